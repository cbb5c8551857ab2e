"""`eval` of a command that the script built."""

from __future__ import annotations

import re
from dataclasses import replace

from transpile.emit.python import arguments, builtins
from transpile.emit.python.code import Expr, Type, as_list, call
from transpile.emit.python.context import Translator
from transpile.emit.python.embedded import flat_parts
from transpile.emit.python.tokens import assigned_tokens, lone_param, split_tokens, written_text
from transpile.emit.python.variables import Variable
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.walk import walk

_NEEDS_THE_SHELL = "$`;&|<>()"
_REDIRECTION = re.compile(r"(\d?)(&>>|&>|>>|>&|>|<)(.*)", re.DOTALL)


def built_command(t: Translator, command: n.Simple) -> Expr | None:
    """The arguments of one program, unless the script put operators or variables in the text."""
    words = command.words[1:]
    if not words or command in t.usage.embedded or not _starts_program(t, words[0], set()):
        return None
    if not all(_is_plain(t, word) for word in words):
        return None
    return call("reparsed", as_list(arguments.items(t, words)), gives=Type.LIST)


def _is_plain(t: Translator, word: n.Word) -> bool:
    for part, quoted in flat_parts(word):
        if isinstance(part, n.Literal | n.Quoted):
            written: frozenset[str] | None = frozenset(part.text)
        else:
            written = t.facts.result(part).written
        if written is None or not written.isdisjoint(_NEEDS_THE_SHELL + "\n" * quoted):
            return False
    return True


def _starts_program(t: Translator, word: n.Word, seen: set[Variable]) -> bool:
    tokens = split_tokens(word)
    while len(tokens) > 1 and re.match(r"\w+=", written_text(tokens[0])):
        tokens = tokens[1:]
    if not tokens:
        return False
    text, param = written_text(tokens[0]), lone_param(tokens[0])
    if param is None:
        runs_here = text in builtins.ONLY_BUILTIN or text in t.usage.functions
        return "/" in text.split("=")[0] or not (runs_here or re.search(r"[\0=]", text))
    variable = t.variables.at(param, param.name)
    if variable in seen:
        return True
    writers = [mention.node for mention in variable.writes]
    return bool(writers) and all(
        isinstance(one, n.Assignment)
        and (
            one.append
            or not (tokens := assigned_tokens(one))
            or _starts_program(t, _joined(one, tokens), seen | {variable})
        )
        for one in writers
    )


def _joined(node: n.Node, tokens: list[n.Word]) -> n.Word:
    blank = n.Literal(node.span, " ")
    return n.Word(node.span, tuple(part for one in tokens for part in (*one.parts, blank)))


def spelled_out(t: Translator, command: n.Simple) -> n.Command | None:
    """The command behind `eval $cmd`, where its redirections, pipes and `&` stand in one place."""
    param = lone_param(command.words[1]) if len(command.words) == 2 else None
    if param is None or command.assignments or command.redirects or param.operator:
        return None
    writes = t.variables.at(param, param.name).writes
    writer = writes[-1].node if len(writes) == 1 else None
    if not isinstance(writer, n.Assignment) or not _still_holds(t, writer, command):
        return None
    tokens = assigned_tokens(writer)
    if "\n" in written_text(_joined(writer, tokens)) or not _starts_program(
        t, command.words[1], set()
    ):
        return None
    quoted = flat_parts(command.words[1])[0][1]
    if quoted and arguments.writes_any(t.facts.result(param), "\n"):
        return None
    in_background = written_text(tokens[-1]) == "&"
    parts: list[list[n.Word]] = [[]]
    for token in tokens[:-1] if in_background else tokens:
        if written_text(token) == "|":
            parts.append([])
        else:
            parts[-1].append(token)
    simple = [_simple(t, command, part) for part in parts]
    commands = tuple(one for one in simple if one is not None)
    if len(commands) < len(parts):
        return None
    whole: n.Command = commands[0]
    if len(commands) > 1:
        whole = n.Pipeline(command.span, commands, ("|",) * (len(commands) - 1))
    return n.Background(command.span, whole) if in_background else whole


def _still_holds(t: Translator, writer: n.Assignment, command: n.Simple) -> bool:
    """Would the text come out the same, if it were built where it is run?"""
    block = t.usage.enclosing(writer, n.Block)
    if block not in t.usage.ancestors(command) or writer.span.end > command.span.start:
        return False
    if t.usage.repeats(command) and t.usage.enclosing(command, n.Block) is not block:
        return False
    inner = list(walk(writer.value))
    if any(isinstance(one, n.CommandSub | n.ArithAssign | n.Increment) for one in inner):
        return False
    between = Span(command.span.source, writer.span.end, command.span.start)
    if any(between.contains(one.span) for one in t.facts.steps):
        return False
    names = {one.name for one in inner if isinstance(one, n.Param | n.ArithName)}
    if names & {"RANDOM", "?", "SECONDS", "PWD"}:
        return False
    return not any(
        one.writes and (one.function or between.start < one.position <= between.end)
        for name in {*names, "@"}
        for one in t.usage.of(name)
        if name != "@" or any(not found.isidentifier() for found in names)
    )


def _simple(t: Translator, command: n.Simple, tokens: list[n.Word]) -> n.Simple | None:
    """`eval WORDS REDIRECTIONS`, with the redirections taken out of the text."""
    words: list[n.Word] = []
    found: list[n.Redirect] = []
    rest = iter(tokens)
    for token in rest:
        first = token.parts[0]
        match = _REDIRECTION.match(first.text) if isinstance(first, n.Quoted) else None
        if match is None or not isinstance(first, n.Quoted):
            words.append(token)
            continue
        attached = ((replace(first, text=match[3]),) if match[3] else ()) + token.parts[1:]
        target = n.Word(token.span, attached) if attached else next(rest, None)
        if target is None or not _is_plain(t, target) or re.search("['\"]", written_text(target)):
            return None
        found.append(n.Redirect(token.span, match[2], target, match[1]))
    if not words or not all(_is_plain(t, word) for word in words):
        return None
    simple = n.Simple(command.span, (), (command.words[0], *words), tuple(found))
    t.usage.parents[simple] = command
    return simple if _starts_program(t, _joined(command, words), set()) else None
