"""Quotes the values that splitting and file name patterns provably leave alone."""

import re
from collections.abc import Iterator, Sequence

from transpile.model.ir.facts import Facts
from transpile.model.ir.option_words import splitting_parts, takes_value
from transpile.model.job import Job
from transpile.rewrite.clean.array_text import is_list
from transpile.rewrite.edits import Edit, Fix
from transpile.syntax import nodes
from transpile.syntax.walk import children
from transpile.syntax.words import command_name

_SPECIAL = frozenset(" \t\n*?[(\\")
_FILE_OPERATORS = frozenset({"<", ">", ">>", ">|", "<>", "&>", "&>>"})
_LISTS_AND_COUNTS = frozenset("@*#?$!-")
_PLAIN = re.compile(r"[\w@%+=:,./-]+")
_LABEL = re.compile(r"[\w+.-]+=")
# These read their arguments as shell text or as names, which quotes make no safer.
_LEFT_ALONE = frozenset({"eval", "trap", "alias", "let", "unset"})


def quote_values(job: Job) -> Iterator[Fix]:
    for command, previous, word in _split_words(job.script):
        if any(isinstance(part, nodes.Param | nodes.CommandSub) for part in word.parts):
            edits = _quotes(word, job.facts, splitting_parts(word, takes_value(previous)))
            if job.facts.before(command).default_ifs and edits:
                yield Fix("clean/quote", edits, _reason(word), at=word.span)


def _reason(word: nodes.Word) -> str:
    names = [f"${part.name}" for part in word.parts if isinstance(part, nodes.Param)]
    return f"Quotes are put around {', '.join(names) or '`$( )`'}, as the value is one word."


def _split_words(
    script: nodes.Script,
) -> Iterator[tuple[nodes.Node, nodes.Word | None, nodes.Word]]:
    """Arguments, array elements and file names, each with its command and the word ahead."""
    pending: list[tuple[nodes.Node, nodes.Node]] = [(script, script)]
    while pending:
        command, node = pending.pop()
        if isinstance(node, nodes.Command):
            command = node
        in_backticks = isinstance(node, nodes.CommandSub) and node.backticks
        if in_backticks or isinstance(node, nodes.Heredoc | nodes.Param):
            continue
        words = _own_split_words(node)
        yield from ((command, *pair) for pair in zip((None, *words), words, strict=False))
        pending += [(command, child) for child in reversed(children(node))]


def _own_split_words(node: nodes.Node) -> Sequence[nodes.Word]:
    if isinstance(node, nodes.Simple):
        name = command_name(node)
        # With quotes, ShellCheck starts to call `cat $file` a useless cat.
        return () if name in _LEFT_ALONE or (name == "cat" and len(node.words) == 2) else node.words
    if isinstance(node, nodes.ArrayLiteral):
        return [one.value for one in node.elements if one.index is None]
    if isinstance(node, nodes.Redirect) and node.operator in _FILE_OPERATORS:
        return [node.target]
    return ()


def _quotes(word: nodes.Word, facts: Facts, splitting: set[nodes.Part]) -> tuple[Edit, ...]:
    literals = [part for part in word.parts if isinstance(part, nodes.Literal)]
    if any(isinstance(part, nodes.Quoted | nodes.DoubleQuoted) for part in word.parts):
        return ()  # more quotes would only make a patchwork
    if any(set(part.text) & set("{[($") for part in literals):
        return ()  # the value may be a part of a brace list or of a pattern's range
    safe = [part for part in word.parts if _stays_whole(part, facts, part not in splitting)]
    if any(not isinstance(part, nodes.Literal | nodes.Tilde) for part in {*word.parts} - {*safe}):
        return ()  # it may split anyway
    if not literals and all(facts.result(part).may_be_empty for part in safe):
        return ()  # an empty word vanishes, and a quoted one does not
    plain = [part for part in literals if _PLAIN.fullmatch(part.span.text)]
    spans = [part.span for part in safe]
    if safe and len(safe) + len(plain) == len(word.parts):
        first = word.parts[0]
        label = _LABEL.match(first.text) if isinstance(first, nodes.Literal) else None
        spans = [word.span._replace(start=word.span.start + (label.end() if label else 0))]
    # Where two values meet, one pair of quotes serves both.
    places = sorted({span.start for span in spans} ^ {span.end for span in spans})
    return tuple(Edit(word.span._replace(start=at, end=at), '"') for at in places)


def _stays_whole(part: nodes.Part, facts: Facts, joined: bool) -> bool:
    if isinstance(part, nodes.Param):
        if is_list(part) or part.prefix or part.name in _LISTS_AND_COUNTS:
            return False
        if set(part.span.text) & set("'\"\\~`"):  # these read differently inside quotes
            return False
    elif not isinstance(part, nodes.CommandSub) or part.backticks:
        return False
    shape = facts.result(part)
    if shape.written is None or shape.written & _SPECIAL or shape.from_output:
        return False
    return joined or not shape.from_outside
