"""`eval` of a command that the script built."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import takewhile

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import builtins
from transpile.emit.python.lower.translator import Translator
from transpile.emit.python.lower.words import arguments, variable_reads, word_text
from transpile.emit.python.lower.words.argument_lists import argument_list
from transpile.emit.python.plan.revisions import Revision
from transpile.emit.python.plan.variable_plan import Storage, VariablePlan
from transpile.model.index.eval_text import HOLE, EvalText, read_eval_text
from transpile.model.ir.exit_statuses import eval_hides_status
from transpile.model.ir.option_words import (
    assigned_tokens,
    flat_parts,
    lone_param,
    split_tokens,
    takes_value,
    written_text,
)
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, literal_text

_NEEDS_THE_SHELL = "$`;&|<>()"
_QUOTING = "'\"\\[]{}^!#"  # with what else the short helper does not take for plain text
_QUOTED_TEXT = re.compile(r"""\\[^\n]|'[^']*'|"[^"$`\\]*\"""")
_PLAIN_TEXT = re.compile(r"[\w \t\n=:,./+@%-]*")
_SAFE_BUILTINS = frozenset({"cd", "pwd", "echo", "true", ":", "wait"})


def built_command(t: Translator, command: n.Simple) -> py.Expr | None:
    """The arguments of one program, unless the script put operators or variables in the text."""
    words = command.words[1:]
    if not words or command in t.index.embedded or not _starts_program(t, words[0], set()):
        return None
    if not all(_is_plain(t, word, set(), top=True) for word in words):
        return None
    warn_of_status(t, command)
    _warn_of_shell_inputs(t, command)
    return _reparsed(t, command, words)


def _needs_long_helper(t: Translator, words: Sequence[n.Word]) -> bool:
    """The short helper leaves quotes and assignments to bash, so the script's own need the long."""
    parts = [part for word in words for part, _ in flat_parts(word)]
    quotes = any(
        not set(part.text).isdisjoint(_QUOTING)
        if isinstance(part, n.Literal | n.Quoted)
        else arguments.writes_any(t.facts.result(part), _QUOTING)
        for part in parts
    )
    return quotes or _may_assign(t, words, set())


def _reparsed(t: Translator, command: n.Simple, words: Sequence[n.Word]) -> py.Expr:
    script = _quoted_script(t, words) if command in t.evaluated else None
    found = arguments.arguments(t, words[:-1] if script else words)
    given = argument_list(t, found, command.span, numbers=True)
    movable = not t.frame.lazy and not py.program_count(given)
    if py.is_multiline(given) and movable:
        given = t.hold("command", given)
    if script:
        text = py.as_str(word_text.text(t, script))
        text = t.hold("shell_text", text) if movable and not py.program_count(text) else text
        reader = [py.global_name("reparsed_quotes")] * _needs_long_helper(t, words[:-1])
        return py.call("with_script", given, text, *reader, gives=py.Type.LIST)
    if _needs_long_helper(t, words):
        return py.call("reparsed_quotes", given, gives=py.Type.LIST)
    if all(_is_final(t, word) for word in words):
        return given
    return py.call("reparsed", given, gives=py.Type.LIST)


def _is_final(t: Translator, word: n.Word) -> bool:
    """Is it unquoted, and made of nothing but the script's own plain text?"""
    for part, quoted in flat_parts(word):
        shape = t.facts.result(part)
        if quoted or not isinstance(part, n.Param) or shape.from_outside or shape.from_output:
            return False
        if shape.written is None or not _PLAIN_TEXT.fullmatch("".join(shape.written)):
            return False
        if not (variable := t.variables.at(part, part.name)).split:
            return False
        tokens = (one for node in variable.writers for one in _tokens_written(node))
        if any(literal_text(one) in ("time", "exec", "command") for one in tokens):
            return False
    return True


def _tokens_written(writer: n.Node) -> list[n.Word]:
    return assigned_tokens(writer) if isinstance(writer, n.Assignment) else []


def _quoted_script(t: Translator, words: Sequence[n.Word]) -> n.Word | None:
    """What is inside the single quotes, if plain words that end in `-c` are followed by them."""
    if len(words) < 4 or literal_text(words[-2]) not in ("-c", "-lc"):
        return None
    last = words[-1]
    if variable_reads.field_separators(t, last):
        return None
    first, *inner = last.parts
    if not isinstance(first, n.Quoted) or not inner or not isinstance(inner[-1], n.Quoted):
        return None
    if not re.fullmatch(r"'[^']*'", written_text(last)):
        return None
    if any(
        arguments.writes_any(t.facts.result(one), "*?") for one in inner if one in t.facts.results
    ):
        return None
    parts = [replace(first, text=first.text[1:]), *inner[:-1]]
    return n.Word(last.span, (*parts, replace(inner[-1], text=inner[-1].text[:-1])))


def _may_assign(t: Translator, words: Sequence[n.Word], seen: set[VariablePlan]) -> bool:
    """Can the script's own text start the command with `NAME=value`?"""
    for token in (one for word in words for one in split_tokens(word)):
        param = lone_param(token)
        if param is None:
            return "=" in written_text(token)
        variable = t.variables.at(param, param.name)
        if variable not in seen:
            seen.add(variable)
            writers = [one for one in variable.writers if isinstance(one, n.Assignment)]
            if any(_may_assign(t, assigned_tokens(one), seen) for one in writers if not one.append):
                return True
        if not t.facts.result(param).may_be_empty:
            break
    return False


def warn_of_status(t: Translator, command: n.Simple) -> None:
    holder, settings = t.index.parents.get(command), t.facts.before(command)
    if eval_hides_status(command, holder, settings, bool(t.index.of("PIPESTATUS"))):
        message = "a failure now gives the program's own status, where `set -e` made it 1"
        t.warn(command, message)


def words_of(t: Translator, command: n.Simple) -> py.Expr | None:
    """The arguments of a command in `eval` text, if its values have to be read as shell text."""
    if command not in t.evaluated:
        return None
    return _reparsed(t, command, t.evaluated[command])


def _warn_of_shell_inputs(t: Translator, command: n.Simple) -> None:
    """An input that stands for whole options may hold `$NAME`, which eval would expand."""
    seen: set[VariablePlan] = set()
    pending, inputs = [list(command.words[1:])], []
    while pending:
        tokens = [token for word in pending.pop() for token in split_tokens(word)]
        for previous, token in zip([None, *tokens], tokens, strict=False):
            param = lone_param(token)
            if param is None or takes_value(previous):
                continue
            variable = t.variables.at(param, param.name)
            writers = [one.node for one in variable.writes if isinstance(one.node, n.Assignment)]
            if not writers and t.facts.read(param).from_outside:
                inputs.append(param.name)
            elif variable not in seen:
                seen.add(variable)
                pending += [assigned_tokens(one) for one in writers]
    hidden = (one for one in t.variables.by_symbol.values() if one.writes and one not in seen)
    if inputs and any(one.storage is Storage.PYTHON and not one.exported for one in hidden):
        message = f"a `$NAME` inside the input ${inputs[0]} now expands only if NAME is exported"
        t.warn(command, message)


def _is_plain(t: Translator, word: n.Word, seen: set[VariablePlan], top: bool = False) -> bool:
    """Does the script's text in it hold nothing but words and quotes?"""
    if re.search(f"[{_NEEDS_THE_SHELL}]", _QUOTED_TEXT.sub("", written_text(word))):
        return False
    for part, quoted in flat_parts(word):
        if isinstance(part, n.Literal | n.Quoted):
            if top and "\n" in part.text:
                return False
            continue
        shape = t.facts.result(part)
        if top and quoted and arguments.writes_any(shape, "\n"):
            return False
        if arguments.writes_any(shape, _NEEDS_THE_SHELL) and not _assigned_plain(t, part, seen):
            return False
    return True


def _assigned_plain(t: Translator, part: n.Part, seen: set[VariablePlan]) -> bool:
    if not isinstance(part, n.Param) or part.operator or part.prefix:
        return False
    variable = t.variables.at(part, part.name)
    writers = [mention.node for mention in variable.writes]
    return variable in seen or (
        bool(writers)
        and all(
            isinstance(one, n.Assignment)
            and _is_plain(t, _joined(one, assigned_tokens(one)), seen | {variable})
            for one in writers
        )
    )


def _starts_program(t: Translator, word: n.Word, seen: set[VariablePlan]) -> bool:
    tokens = split_tokens(word)
    while len(tokens) > 1 and re.match(r"\w+=", written_text(tokens[0])):
        tokens = tokens[1:]
    if not tokens:
        return False
    text, param = written_text(tokens[0]), lone_param(tokens[0])
    if param is None:
        return "/" in text.split("=")[0] or not (_runs_here(t, text) or re.search(r"[\0=]", text))
    variable = t.variables.at(param, param.name)
    if variable in seen:
        return True
    writers = [mention.node for mention in variable.writes]
    return bool(writers) and all(
        isinstance(one, n.Assignment)
        and (
            one.append
            or not (assigned := assigned_tokens(one))
            or _starts_program(t, _joined(one, assigned), seen | {variable})
        )
        for one in writers
    )


def _runs_here(t: Translator, name: str) -> bool:
    return name in builtins.ONLY_BUILTIN or name in t.index.functions or t.sourced.defines(name)


def _joined(node: n.Node, tokens: list[n.Word]) -> n.Word:
    blank = n.Literal(node.span, " ")
    return n.Word(node.span, tuple(part for one in tokens for part in (*one.parts, blank)))


def spelled_out(t: Translator, command: n.Simple) -> n.Block | None:
    """The commands behind `eval $text`, where one assignment holds all of their operators."""
    param = lone_param(command.words[1]) if len(command.words) == 2 else None
    if param is None or command.assignments or command.redirects or param.operator:
        return None
    variable = t.variables.at(param, param.name)
    writer = variable.writes[0].node if len(variable.writes) == 1 else None
    if not isinstance(writer, n.Assignment) or not isinstance(writer.value, n.Word):
        return None
    only_use = len(variable.reads) == 1 and not (variable.exported or variable.reexported)
    moves = only_use and _directly_follows(t, writer, command)
    if not moves and not _still_holds(t, writer, command):
        return None
    quoted = flat_parts(command.words[1])[0][1]
    word = writer.value if quoted else _joined(writer, assigned_tokens(writer))
    body = _parsed(t, command, word, quoted)
    if body is not None and moves:
        t.revisions.request(Revision.DROP_ASSIGNMENT, variable.symbol)
    return body


def _directly_follows(t: Translator, writer: n.Assignment, command: n.Simple) -> bool:
    block, holder = t.index.parents[command], t.index.parents[writer]
    if not isinstance(block, n.Block) or not isinstance(holder, n.Simple):
        return False
    place = block.commands.index(command)
    return place > 0 and block.commands[place - 1] is holder and len(holder.assignments) == 1


def _still_holds(t: Translator, writer: n.Assignment, command: n.Simple) -> bool:
    """Would the text come out the same, if it were built where it is run?"""
    block = t.index.enclosing(writer, n.Block)
    if (
        block is None
        or block not in t.index.ancestors(command)
        or writer.span.end > command.span.start
    ):
        return False
    if t.index.repeats(command) and t.index.enclosing(command, n.Block) is not block:
        return False
    inner = list(walk(writer.value))
    if any(isinstance(one, n.CommandSub | n.ArithAssign | n.Increment) for one in inner):
        return False
    between = Span(command.span.source, writer.span.end, command.span.start)
    if any(between.contains(one.span) for one in t.facts.steps):
        return False
    names = {one.name for one in inner if isinstance(one, n.Param | n.ArithName)}
    if names & {"RANDOM", "?", "!", "SECONDS", "EPOCHSECONDS", "PWD", "OLDPWD", "PIPESTATUS"}:
        return False
    return not any(
        one.writes and (one.function or between.start < one.position <= between.end)
        for name in {*names, "@"}
        for one in t.index.of(name)
        if name != "@" or any(not found.isidentifier() for found in names)
    )


def _parsed(t: Translator, command: n.Simple, word: n.Word, quoted: bool) -> n.Block | None:
    """The commands in the text, with the script's expansions back in their places."""
    text = read_eval_text([word], word.span, split=not quoted)
    if text is None:
        return None
    for part in text.holes.values():
        if not _is_plain(t, n.Word(part.span, (part,)), set()):
            return None
        if quoted and arguments.writes_any(t.facts.result(part), "\n"):
            return None
    if not all(_fits(t, node, text) for node in walk(text.body)):
        return None
    copies: dict[n.Node, n.Node] = {}
    filled = text.filled(text.body, copies)
    for node, copy in copies.items():
        t.index.parents[copy] = command
        if isinstance(copy, n.Word) and any(part in text.holes.values() for part in copy.parts):
            t.read_again.add(copy)
        if isinstance(node, n.Simple) and _is_read_again(t, node, text):
            t.evaluated[copy] = [_as_given(word, text, quoted) for word in node.words]
            _warn_of_shell_inputs(t, command)
    return filled


def _fits(t: Translator, node: n.Node, text: EvalText) -> bool:
    """Can it be translated without the index of variables, which does not cover it?"""
    if isinstance(node, n.Simple):
        if command_name(node) in _SAFE_BUILTINS:
            return not _holds(t, node, text, "~{")
        return (
            bool(node.words)
            and not any(_runs_here(t, literal_text(one) or "") for one in _heads(node))
            and not _may_name_function(t, node, text)
        )
    if isinstance(node, n.Declaration):
        names = [one.name if isinstance(one, n.Assignment) else "" for one in node.items]
        free = all(name and t.variables.is_environment_only(name) for name in names)
        return node.builtin == "export" and free
    if isinstance(node, n.Quoted | n.DoubleQuoted | n.Assignment):
        special = "'\"\\" + " \t\n~" * isinstance(node, n.Assignment)
        return not _holds(t, node, text, special)
    if isinstance(node, n.Redirect):
        return node.heredoc is None and not _holds(t, node, text, "~{")
    return isinstance(node, n.Block | n.AndOr | n.Pipeline | n.Background | n.Word | n.Literal)


def _holds(t: Translator, node: n.Node, text: EvalText, characters: str) -> bool:
    """Can the script put one of these into the node's expansions?"""
    found = text.expansions(node.span.text)
    return any(arguments.writes_any(t.facts.result(one), characters) for one in found)


def _may_name_function(t: Translator, command: n.Simple, text: EvalText) -> bool:
    """Can an expansion at its head hold a function of a sourced file?"""
    shapes = [t.facts.result(one) for one in text.expansions(command.words[0].span.text)]
    words = (word for one in shapes for value in one.constants or () for word in value.split())
    return any(map(t.sourced.defines, words))


def _is_read_again(t: Translator, command: n.Simple, text: EvalText) -> bool:
    """Can eval find more than words in its values: `~`, `$X`, braces, or `A=1` at its head?"""
    if command_name(command) in _SAFE_BUILTINS:
        return False
    shapes = [
        t.facts.result(one) for word in command.words for one in text.expansions(word.span.text)
    ]
    # A log that tee writes is read like the file of a redirection.
    is_log = command_name(command) == "tee" and all(
        re.fullmatch(r"[\w./-][^'\"\\]*", word.span.text) for word in command.words
    )
    return (
        (not is_log and any(one.from_outside or one.from_output for one in shapes))
        or any(arguments.writes_any(one, "~{#") for one in shapes)
        or any(_holds(t, word, text, "=") for word in _leading_holes(command))
    )


def _leading_holes(command: n.Simple) -> list[n.Word]:
    return list(takewhile(lambda word: HOLE.match(word.span.text), command.words))


def _heads(command: n.Simple) -> tuple[n.Word, ...]:
    """The words that may be the command's name, since an expansion may be empty."""
    return command.words[: len(_leading_holes(command)) + 1]


def _as_given(word: n.Word, text: EvalText, quoted: bool) -> n.Word:
    """A word of the text as eval is handed it, its quotes still in it."""
    parts = tuple(text.filled_parts([n.Literal(word.span, word.span.text)]))
    if quoted:
        return n.Word(word.span, (n.DoubleQuoted(word.span, parts),))
    kept = (
        n.Quoted(one.span, one.text, "'") if isinstance(one, n.Literal) else one for one in parts
    )
    return n.Word(word.span, tuple(kept))
