"""The words of the command line as a program holds them, and its attempts to parse them."""

import ast
import re
from abc import ABC
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from transpile.project.files import Project
from transpile.project.python.declarations import any_of, merged, optional
from transpile.project.python.evaluation.names import load, resolve
from transpile.project.python.evaluation.outline import MUTATORS, last_name, names_in, own_nodes
from transpile.project.python.evaluation.values import (
    UNKNOWN,
    Deferred,
    Given,
    Imported,
    Instance,
    Items,
    Modelled,
    OneOf,
    Opaque,
    Thing,
    Trail,
    Value,
    alternatives,
    constants,
)
from transpile.project.python.evaluation.walk import Exhausted, Leave, Walk, Way
from transpile.project.python.interface import DeclaredOption, Interface
from transpile.project.python.modules import code_of

_STEPS_FOR_A_PARSE = 1000
_ARGV = Imported("sys", ("argv",))
_IF_ANY = ("{}", "len({})", "len({}) > 0", "len({}) != 0", "len({}) >= 1", "{} != []")
_NO_OPTION_LEFT = re.compile(
    r"all\([\[(]*('--?' not in \w+|not \w+\.startswith\('--?'\)) for \w+ in \w+[\])]+"
)
_PARSER_ERROR = re.compile(r"(.*parser|a?p)\.error")  # a logger's `error` goes on
_IF_NONE = ("not {}", "not len({})", "len({}) == 0", "{} == []")


@dataclass(eq=False)
class Words(Opaque):
    """`sys.argv[start:]`; without `start`, something made of it."""

    start: int | None

    def is_list(self) -> bool:
        return self.start is not None

    def derived(self) -> Value:
        return EDITED

    def tail(self, start: int) -> Value:
        return EDITED if self.start is None else Words(self.start + start)

    def change(self, name: str) -> None:
        self.start = None

    def method(self, name: str) -> Callable[[Given], Value]:
        if name in MUTATORS:
            self.change(name)
        return lambda given: self.tail(0) if name == "copy" else EDITED


EDITED = Words(None)


@dataclass(eq=False)
class Attempt(Opaque):
    """One parse of the command line. As a value, it is the list of the words that were left."""

    view: Interface
    trail: Trail
    is_last: bool = False  # the walk ended here
    is_used: bool = False

    def derived(self) -> Value:
        self.is_used = True
        return EDITED

    def escape(self, why: str) -> None:
        self.is_used = True


class CommandLineWalk(Walk, ABC):
    def __init__(self, project: Project, roots: Sequence[Path], file: Path) -> None:
        super().__init__(project, roots, file)
        self.main_file = file
        self.argv = Words(0)
        self.attempts: list[Attempt] = []
        self.gaps: list[str] = []  # those that concern every parser
        self.helped_at: Trail | None = None  # where the program last printed its usage
        self.may_exit_early = False  # and without an error
        self.may_skip_parsing = False  # some path ends well without a parse that refuses words

    def is_global(self, parser: Thing) -> bool:
        """Whether any module that imports another could have got the parser from it."""
        modules = [one for one in self.modules.values() if one and one.is_finished]
        values = [one for module in modules for one in module.names.values()]
        held = (one for one in values if isinstance(one, Modelled | Instance | OneOf | Deferred))
        self.renew_patience()
        return parser in self.reachable(held)

    def run_imports(self) -> None:
        try:
            for name in self.imports:  # which grows meanwhile
                load(self, name)
                load(self, Imported(name.name, (), name.folder))
        except Exhausted:
            self.gaps.append("more modules could add to the parser than were read")
            self.renew_patience()

    def parse(self, view: Interface, words: Value, refuses: bool) -> Value:
        """Record a parse of `words`, and give the leftovers. To refuse them ends the path."""
        self.limit = 0  # what was granted for declaring options is no longer needed
        self.renew_patience()
        self.spend(_STEPS_FOR_A_PARSE)
        words = resolve(self, words)
        if isinstance(words, Items) and words.exact and constants(words) is not None:
            return UNKNOWN  # not the command line
        view = replace(view, gaps=tuple(dict.fromkeys((*view.gaps, *self.gaps))))
        if isinstance(words, Attempt) and not words.is_used:
            view = _in_two_stages(words.view, view)
            words.is_used = True
        elif not self._is_whole_command_line(words):
            view = _loosened(view, "the program changes its command line before it parses it")
            refuses = False  # this may be a part of it, with the whole still to come
        attempt = Attempt(view, self.trail)
        self.attempts.append(attempt)
        if refuses:
            self._end_with(attempt)
        return attempt

    def _is_whole_command_line(self, words: Value) -> bool:
        # An alternative that owes nothing to the command line is for another kind of caller.
        choices = [one for one in alternatives(words) if one is not UNKNOWN]
        untouched = "sys.argv" not in self.replaced and self.argv.start == 0
        whole = (one is None or isinstance(one, Words) and one.start == 1 for one in choices)
        return untouched and bool(choices) and all(whole)

    def _end_with(self, attempt: Attempt) -> None:
        attempt.is_last = True
        if attempt.view.leftovers == "ignored":
            attempt.view = replace(attempt.view, leftovers="refused")
        raise Leave(Way.END)

    def before_test(self, node: ast.If | ast.Assert) -> None:
        """Notice a program that refuses the leftovers itself, as in `if unknown: raise`."""
        for name in sorted(names_in(node.test)) if self.attempts else ():
            if isinstance(attempt := self.scope.names.get(name), Attempt) and not attempt.is_used:
                self._check_leftovers(node, name, attempt)

    def _check_leftovers(self, node: ast.If | ast.Assert, name: str, attempt: Attempt) -> None:
        test = code_of(node.test)
        forms = _IF_ANY if isinstance(node, ast.If) else _IF_NONE
        if isinstance(node, ast.Assert) and _NO_OPTION_LEFT.fullmatch(test):
            plain_words = DeclaredOption(("words",))
            attempt.view = replace(
                attempt.view, declarations=(*attempt.view.declarations, plain_words)
            )
        elif test not in (form.format(name) for form in forms):
            attempt.is_used = True
            return
        if isinstance(node, ast.If) and not any(map(_fails, node.body)):
            if not (switches := _switches_of_failure(node.body, attempt.view)):
                return
            attempt.view = replace(attempt.view, lenient_with=switches)
        self._end_with(attempt)

    def result(self) -> Interface | None:
        view = self._whole_view()
        return _passed_down(view) if view else None

    def _whole_view(self) -> Interface | None:
        last = [one for one in self.attempts if one.is_last]
        others = [one for one in self.attempts if not one.is_last]
        if not self.may_skip_parsing and not self.may_exit_early:
            others = [one for one in others if not any(_meet(one, end) for end in last)]
        views = [one.view for one in last + others]
        if not any(map(_declares_anything, views)):
            return None
        view = any_of(views)
        view = replace(view, gaps=tuple(dict.fromkeys((*view.gaps, *self.gaps))))
        looks_at_words = _ARGV in self.resolved or _ARGV in self.escaped
        if last and (self.may_skip_parsing or self.may_exit_early and looks_at_words):
            return _loosened(view, "the program does not always parse its command line")
        if any(one.is_used for one in others) or not last and (view.gaps or looks_at_words):
            return replace(view, leftovers="passed on")
        if last and all(any(_meet(one, end) for end in last) for one in others):
            return replace(view, leftovers=any_of([one.view for one in last]).leftovers)
        return view


def _passed_down(view: Interface) -> Interface:
    """What a subcommand leaves over goes back to the parser above it."""
    inner = {name: replace(one, leftovers=view.leftovers) for name, one in view.subcommands.items()}
    return replace(view, subcommands={name: _passed_down(one) for name, one in inner.items()})


def _declares_anything(view: Interface) -> bool:
    return bool(view.subcommands) or any(one.declared or one.releases for one in view.declarations)


def _meet(one: Attempt, other: Attempt) -> bool:
    """Whether the two can lie on one path."""
    return all(left == right for left, right in zip(one.trail, other.trail, strict=False))


def _fails(node: ast.AST) -> bool:
    if isinstance(node, ast.Expr) and isinstance(node.value, ast.Call):
        called = code_of(node.value.func)
        return called in ("exit", "sys.exit") or _PARSER_ERROR.fullmatch(called) is not None
    return isinstance(node, ast.Raise)


def _switches_of_failure(block: Sequence[ast.stmt], view: Interface) -> tuple[str, ...]:
    """The options on which it depends whether the block fails."""
    tests = [
        one.test for one in block if isinstance(one, ast.If) and any(map(_fails, own_nodes([one])))
    ]
    nodes = [one for test in tests for one in ast.walk(test)]
    words = {one.value if isinstance(one, ast.Constant) else last_name(one) for one in nodes}
    return tuple(
        spelling
        for one in view.declarations
        for spelling in one.spellings
        if spelling.lstrip("-").replace("-", "_") in words
    )


def _in_two_stages(first: Interface, second: Interface) -> Interface:
    gaps = first.gaps + second.gaps
    if first.subcommands:
        gaps += ("an earlier parser has subcommands",)
    return replace(
        second,
        declarations=merged(first.declarations + second.declarations),
        gaps=gaps,
        leftovers=second.leftovers if first.leftovers == "ignored" else "passed on",
        abbreviations=first.abbreviations or second.abbreviations,
        file_prefixes=first.file_prefixes + second.file_prefixes,
    )


def _loosened(view: Interface, why: str) -> Interface:
    return replace(
        view,
        declarations=tuple(map(optional, view.declarations)),
        gaps=(*view.gaps, why),
        leftovers="passed on",
        subcommands={name: _loosened(one, why) for name, one in view.subcommands.items()},
    )
