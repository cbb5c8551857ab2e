"""Values and conditions as text that is equal where they are equal, however a script spells them.

`ir.render` will not do: it leaves out conditions, and shows `$(...)` with its variables' names.
"""

import hashlib
import os
import re
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path as FilePath
from typing import Literal

from transpile.model.ir import values as ir
from transpile.model.ir.operations import apply
from transpile.model.ir.option_words import is_whole_value
from transpile.model.ir.path_cache import arm, identity
from transpile.model.ir.paths import Decision, Path, PathCache
from transpile.model.job import Call, Job, Redirection
from transpile.model.launch.irrelevant_tests import conjuncts, irrelevant_tests
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.views.diff.cases import (
    EMPTY,
    Outcome,
    Premise,
    cases_text,
    condition_text,
    find_cases,
    is_simple,
)
from transpile.views.diff.command_lookup import CommandLookup

OWN_FOLDER = "$(dirname $0)"
_MOST_TESTS = 24  # in a condition whose paths are tried
_LONGEST_CONDITION = 400
_CHANGING = re.compile(r"\b(?:date|mktemp|shuf|uuidgen)\b")
_READS_FILES = frozenset(("awk", "cat", "find", "git", "grep", "head", "ls", "sed", "tail", "wc"))
_NEEDS_QUOTES = re.compile(r"\s|^'|^(?:\(set\)|then)$")  # the last two are words of our own
_LINE_NUMBER = re.compile(r" on line \d+")


def digest(text: str) -> str:
    return "digest " + hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:12]


def escaped(text: str) -> str:
    """Known text, told apart from an expansion."""
    return text.replace("$", "\\$")


class Wording:
    """Also keeps count of what the text rests on, and of where it falls short."""

    def __init__(self, job: Job, shared_folder: FilePath | None, given: Collection[str]) -> None:
        self.job = job
        self.variables: set[str] = set()  # those that some value came through
        self.unknown: dict[str, Span | None] = {}  # what the analysis has only a name for
        self.quoted: set[Call] = set()  # those in `$(...)` that some value spells out
        self._given = given
        self._own_paths = _own_paths(job.script.source.path, shared_folder)
        self._paths = PathCache()
        self.commands = CommandLookup(job)
        self._evaluations: dict[str, list[str]] = {}  # by text, the keys of the symbols
        self._outputs: dict[str, str] = {}
        self._open_piece = cache(self._describe_open_piece)
        self._premise = cache(self._describe_decision)
        self._tests = cache(lambda condition: frozenset(ir.tests_in(condition)))
        self._simple_part = cache(self._find_simple_part)
        self._conjunct = cache(self._describe_conjunct)
        self.condition = cache(self._describe_condition)

    # Values

    def value(self, value: ir.Value, guard: ir.Condition = ir.ALWAYS) -> str:
        shown = ""
        for piece in reversed(value):
            self.variables.update(read.name for read in piece.via)
            if isinstance(piece, ir.Text):
                text = self._text(piece)
            elif isinstance(piece, ir.Symbol):
                text = self._symbol(piece)
                if re.fullmatch(r"\$\w+", text) and re.match(r"\w", shown):
                    text = f"${{{text[1:]}}}"
            else:
                text = self._open_piece(piece, guard)
            shown = text + shown
        return shown

    def _text(self, piece: ir.Text) -> str:
        text = escaped(piece.text)
        spelled = piece.span is not None and piece.text in piece.span.text
        if "/" in text and not spelled and piece.text not in self._given:
            for pattern, name in self._own_paths:
                text = pattern.sub(name, text)
        return text

    def _symbol(self, symbol: ir.Symbol) -> str:
        if symbol.origin is ir.Origin.OUTPUT:
            if symbol.key not in self._outputs:
                self._outputs[symbol.key] = f"$({self._output(symbol)})"
            text = self._outputs[symbol.key]
            return self._numbered(text, symbol) if _CHANGING.search(text) else text
        if symbol.origin is ir.Origin.SHELL and symbol.name in ("?", "!") and symbol.via:
            owner = self.commands.ahead_of(symbol.via[0].span, background=symbol.name == "!")
            return f"${{{symbol.name} of {owner}}}"
        if symbol.origin is ir.Origin.SHELL and symbol.name.endswith("RANDOM"):
            return self._numbered(f"${symbol.name}", symbol)
        if (name := outside_array(symbol)) and not self.job.writes_of(name):
            return f"${{{name}[@]}}"
        if symbol.origin is ir.Origin.UNKNOWN:
            self.unknown.setdefault(symbol.name, symbol.span or _first_read(symbol))
        return ir.render((symbol,))

    def _numbered(self, text: str, symbol: ir.Symbol) -> str:
        """A date that is taken twice is not a date that is used twice."""
        keys = self._evaluations.setdefault(text, [])
        keys += [symbol.key] if symbol.key not in keys else []
        number = keys.index(symbol.key) + 1
        return f"{text}(#{number})" if number > 1 else text

    def _describe_open_piece(self, piece: ir.Choice | ir.Operation, guard: ir.Condition) -> str:
        if default := _default(piece):
            subject, operator, fallback = default
            name = self.value(subject, guard).removeprefix("$")
            name = name[1:-1] if re.fullmatch(r"\{\w+\}", name) else name
            return f"${{{name}{operator}{self.value(fallback, guard)}}}"
        if _has_branches((piece,)):
            found = self._cases(lambda path: self.value(_settled((piece,), path)), [piece], guard)
            if found is not False:
                return found or ""
        if isinstance(piece, ir.Choice):
            then, otherwise = (self.value(arm, guard) for arm in (piece.then, piece.otherwise))
            return f"{{{then} if {self.condition(piece.condition)}; {otherwise} otherwise}}"
        operands = tuple(self._operand(one, guard) for one in piece.operands)
        return ir.render((replace(piece, operands=operands),))

    def _operand(self, value: ir.Value, guard: ir.Condition) -> ir.Value:
        only = ir.only_piece(value)
        if isinstance(only, ir.Operation):
            operands = tuple(self._operand(one, guard) for one in only.operands)
            return (replace(only, operands=operands),)
        text = self.value(value, guard)
        return value if text == ir.render(value) else (ir.Text(text),)

    def _cases(
        self,
        outcome_on: Callable[[Path], Outcome],
        parts: Sequence[ir.Piece | ir.Condition],
        guard: ir.Condition,
    ) -> Outcome | Literal[False]:
        """False if there are too many paths."""
        apart = irrelevant_tests(guard, parts)
        parts = [one for one in conjuncts(guard) if self._tests(one).isdisjoint(apart)]
        bearing = self._simple_part(tuple(parts))
        for given in dict.fromkeys((bearing, ir.ALWAYS)):
            if found := find_cases(outcome_on, given, self._premise, self._paths):
                return cases_text(found)
        return False

    def _find_simple_part(self, parts: tuple[ir.Condition, ...]) -> ir.Condition:
        """As much of a guard as is cheap to allow for. The rest only rules out fewer cases."""
        kept: list[ir.Condition] = []
        for part in parts:
            if is_simple(ir.all_of([*kept, part]), self._paths):
                kept.append(part)
        return ir.all_of(kept)

    # Words

    def word(self, word: ir.Field, guard: ir.Condition = ir.ALWAYS) -> str:
        """Quotes show where a word ends, and that a star in it is only a star."""
        text = self.value(word.value, guard)
        literal = "".join(piece.text for piece in word.value if isinstance(piece, ir.Text))
        if _NEEDS_QUOTES.search(literal) or (not word.glob and re.search("[*?]", literal)):
            return f"'{text}'"
        return text or EMPTY

    def words(self, words: Sequence[ir.Field], guard: ir.Condition) -> str:
        shown = (self.varying([one], lambda path: path(one), guard) for one in words)  # noqa: B023
        return " ".join(filter(None, shown))

    def varying(
        self,
        words: Sequence[ir.Field],
        join: Callable[[Callable[[ir.Field], Outcome]], Outcome],
        guard: ir.Condition,
    ) -> Outcome:
        """What `join` makes of some words on each path. It is told the text of each, or None."""
        if all(one.when is ir.ALWAYS and not _is_branch(one.value) for one in words):
            return join(lambda one: self.word(one, guard))

        def outcome_on(path: Path) -> Outcome:
            def text_of(word: ir.Field) -> Outcome:
                if not path.holds(word.when):
                    return None
                value = _settled(word.value, path) if _is_branch(word.value) else word.value
                return self.word(word.with_value(value)) if value else None

            return join(text_of)

        parts = [part for one in words for part in (one.when, *one.value)]
        found = self._cases(outcome_on, parts, guard)
        if found is not False:
            return found
        return join(lambda one: self.only_if(self.word(one, guard), one.when))

    def only_if(self, text: str, when: ir.Condition) -> str:
        condition = self.condition(when)
        return f"{{{text or EMPTY} if {condition}}}" if condition else text

    def redirection(self, redirection: Redirection, guard: ir.Condition) -> str:
        node, target = redirection.node, self.value(redirection.target, guard)
        operator = node.operator.replace(">|", ">")
        if operator.startswith("&>"):
            return f"{operator[1:]} {target} 2>&1"
        descriptor = node.descriptor if node.descriptor != "01"[operator[0] == ">"] else ""
        return f"{descriptor}{operator}{'' if operator[-1] == '&' else ' '}{target}"

    # Conditions

    def _describe_condition(self, condition: ir.Condition) -> str:
        """Empty if it always holds."""
        parts = conjuncts(condition)
        # The single tests go together, since one may imply another.
        single = [one for one in parts if len(self._tests(one)) == 1]
        groups = [tuple(single), *((one,) for one in parts if one not in single)]
        texts = sorted({*map(self._conjunct, groups)} - {""})
        return " and ".join(f"({one})" if texts[1:] and " or " in one else one for one in texts)

    def _describe_conjunct(self, parts: tuple[ir.Condition, ...]) -> str:
        whole, found = ir.all_of(parts), None
        if len(self._tests(whole)) <= _MOST_TESTS:
            found = find_cases(
                lambda path: "" if path.holds(whole) else None,
                ir.ALWAYS,
                self._premise,
                self._paths,
            )
        if found is not None:
            text = "never" if "" not in found else condition_text(found[""]) * (None in found)
            if len(text) <= _LONGEST_CONDITION:
                return text
        text = self._as_built(whole)
        return text if len(text) <= _LONGEST_CONDITION else f"many tests hold ({digest(text)})"

    def _as_built(self, condition: ir.Condition) -> str:
        """Less proof against another spelling than its paths are, but it has no limit."""
        if isinstance(condition, ir.Test):
            test = condition
            return self._describe_decision(Decision(test, test.operator, test.operands, True)).text
        if isinstance(condition, ir.Not):
            return f"not ({self._conjunct((condition.operand,)) or 'always'})"
        joint = " and " if isinstance(condition, ir.AllOf) else " or "
        texts = {self._conjunct((one,)) or "always" for one in condition.operands}
        return joint.join(
            f"({one})" if re.search(" (and|or) ", one) else one for one in sorted(texts)
        )

    def _describe_decision(self, decision: Decision) -> Premise:
        if decision.operator == "?":
            return Premise(self._question(decision), holds=decision.holds)
        operands = [self.value(one) for one in decision.operands]
        text = str(replace(decision, operands=tuple((ir.Text(one),) for one in operands)))
        if decision.operator in ("=", "-eq") and ir.constant(decision.operands[1]) is not None:
            return Premise(text, operands[0], decision.holds, operands[1])
        return Premise(text, holds=decision.holds)

    def _question(self, decision: Decision) -> str:
        """A command whose status is asked for is a step of its own, so its name is enough."""
        span, text = decision.test.span, str(decision)
        if span in self.commands.tested and text.startswith("`"):
            return f"{self.commands.tested[span]} {'succeeds' if decision.holds else 'fails'}"
        self.unknown.setdefault("a condition", span)
        return _LINE_NUMBER.sub("", text)

    # Commands inside values

    def _output(self, symbol: ir.Symbol) -> str:
        if calls := self.commands.pipeline_of(symbol):
            self.quoted.update(calls)
            folder = self.value(calls[0].folder, calls[0].guard)
            moved = folder != "$PWD" and calls[0].name in _READS_FILES
            return f"cd {folder}; " * moved + " | ".join(map(self._captured, calls))
        self.unknown.setdefault("the output of a command", symbol.span or _first_read(symbol))
        return self.code(symbol.span).removeprefix("$(")[:-1] if symbol.span else symbol.name

    def _captured(self, call: Call) -> str:
        prefix = [f"{name}={self.value(one.value)}" for name, one in call.prefix.items()]
        redirections = [self.redirection(one, call.guard) for one in call.context.redirections]
        return " ".join([*prefix, self.words(call.words, call.guard), *redirections])

    def code(self, span: Span) -> str:
        """Shell text with values in place of its variables, for what the model keeps no more of."""
        values: dict[Span, ir.Value] = {}
        for read in self.job.reads:
            plain = isinstance(read.node, nodes.Param) and not read.node.operator
            if plain and span.contains(read.span):
                values.setdefault(read.span, read.value)
        text, done = "", span.start
        for place in sorted(values, key=lambda one: one.start):
            if place.start >= done:
                text += span.source.text[done : place.start] + self.value(values[place])
                done = place.end
        return " ".join((text + span.source.text[done : span.end]).replace("\\\n", "").split())


def outside_array(symbol: ir.Symbol) -> str:
    """The name in `${NAME[@]}`, if the symbol is what that holds before the script sets it."""
    read = symbol.via[0] if symbol.via and symbol.name == "..." else None
    if read is None or read.assigned is ir.ALWAYS or not isinstance(read.node, nodes.Param):
        return ""
    return read.name if read.node.index and is_whole_value(read.node) else ""


def _own_paths(
    script: FilePath | None, shared_folder: FilePath | None
) -> list[tuple[re.Pattern[str], str]]:
    """Names for a script's path and folders. Those that all scripts share can stay as they are."""
    names: dict[str, str] = {}
    for path in (script.absolute(), FilePath(os.path.abspath(script))) if script else ():
        names[str(path)] = "$0"
        for level, folder in enumerate(path.parents):
            if shared_folder and shared_folder.is_relative_to(os.path.abspath(folder)):
                break
            names[str(folder)] = OWN_FOLDER + "/.." * level
    return [
        (re.compile(rf"(?<![\w./)-]){re.escape(escaped(path))}(?![\w.-])"), names[path])
        for path in sorted(names, key=len, reverse=True)
    ]


def _first_read(symbol: ir.Symbol) -> Span | None:
    return symbol.via[0].span if symbol.via else None


def _default(piece: ir.Piece) -> tuple[ir.Value, str, ir.Value] | None:
    """The three parts of `${NAME:-x}`, also where an `if` spells it out."""
    if not isinstance(piece, ir.Choice):
        return None
    test, fallback, subject = piece.condition, piece.then, piece.otherwise
    if isinstance(test, ir.Not):
        test, fallback, subject = test.operand, subject, fallback
    if not isinstance(test, ir.Test) or not isinstance(ir.only_piece(subject), ir.Symbol):
        return None
    is_empty = test.operator == "=" and ir.constant(test.operands[1]) == ""
    if (is_empty or test.operator == "unset") and identity(test.operands[0]) == identity(subject):
        return subject, ":-" if is_empty else "-", fallback
    return None


def _is_branch(value: ir.Value) -> bool:
    only = ir.only_piece(value)
    return isinstance(only, ir.Choice) and not _default(only)


def _has_branches(value: Iterable[ir.Piece]) -> bool:
    return any(_is_branch((piece,)) for piece in ir.pieces(tuple(value)))


def _settled(value: ir.Value, path: Path) -> ir.Value:
    """The value on a path. Unlike `Path.resolve`, this leaves defaults and inputs as they are."""
    result: list[ir.Piece] = []
    pending = list(reversed(value))
    while pending:
        piece = pending.pop()
        if isinstance(piece, ir.Choice) and not _default(piece):
            pending += arm(piece, path.holds(piece.condition))
        elif isinstance(piece, ir.Operation):
            operands = tuple(_settled(one, path) for one in piece.operands)
            result += apply(piece.operator, operands, piece.span)
        else:
            result.append(piece)
    return tuple(result)
