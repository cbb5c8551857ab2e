"""What a call of `add_argument` declares, and how declarations are put together."""

import ast
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from transpile.project.files import FileLine
from transpile.project.python.evaluation.classes import DataField, lineage
from transpile.project.python.evaluation.names import resolve
from transpile.project.python.evaluation.values import (
    Given,
    Imported,
    SourceClass,
    Value,
    constants,
)
from transpile.project.python.evaluation.walk import Walk
from transpile.project.python.interface import DeclaredOption, Interface, ValueType

_NEGATIVE = re.compile(r"-*no[-_]")
_SWITCHES = ("store_true", "store_false", "store_const", "append_const", "count", "help", "version")
_ACCUMULATING = ("append", "append_const", "count", "extend")
_NARGS = {"OPTIONAL": "?", "ZERO_OR_MORE": "*", "ONE_OR_MORE": "+", "REMAINDER": "..."}
_TYPES: dict[str, ValueType] = {
    "builtins.int": "int",
    "builtins.float": "float",
    "builtins.bool": "truthy",
}


def name_of(value: Value) -> str:
    return value.name if isinstance(value, Imported) else ""


def value_type(kind: Value) -> ValueType | None:
    return _TYPES.get(name_of(kind))


def declarations_of(walk: Walk, spellings: tuple[str, ...], given: Given) -> list[DeclaredOption]:
    """More than one if the action brings a negative form."""
    action = resolve(walk, given.get("action")) or "store"
    found = DeclaredOption(spellings, _place(walk, spellings[0]))
    if name_of(action) == "argparse.BooleanOptionalAction":
        found = replace(found, nargs=0, accumulates=False)
        # Either form meets `required`, so neither is marked.
        return [found, *_negative(found, "--no-")]
    required = resolve(walk, given.get("required")) is True
    if not isinstance(action, str):  # it may take any number of values, and convert them itself
        if _may_add_negative(walk, action):
            return [found, *_negative(found, "--no-"), *_negative(found, "--no_")]
        return [replace(found, required=required and not given.open)]
    found = replace(found, required=required, accumulates=action in _ACCUMULATING)
    if not given.open:
        found = replace(found, has_default=resolve(walk, given.get("default")) not in (None, False))
    if action in _SWITCHES:
        return [replace(found, nargs=0)]
    if action not in ("store", "append", "extend"):
        return [DeclaredOption(spellings, found.declared)]
    nargs, kind = _nargs(resolve(walk, given.get("nargs"))), resolve(walk, given.get("type"))
    if found.is_positional:
        found = replace(found, required=nargs not in (None, "?", "*", "..."))
    choices = _choices(kind, resolve(walk, given.get("choices")))
    return [replace(found, nargs=nargs, type=value_type(kind), choices=choices)]


def _place(walk: Walk, spelling: str) -> FileLine:
    """That of the dataclass field from which a loop makes the option, or else of the call."""
    for one in walk.scope.names.values():
        if isinstance(one, DataField):
            if spelling.replace("-", "_").endswith(f"_{one.attributes['name']}"):
                return one.declared
    return walk.place


def _negative(positive: DeclaredOption, prefix: str) -> list[DeclaredOption]:
    spellings = tuple(prefix + one[2:] for one in positive.spellings if one.startswith("--"))
    return [replace(positive, spellings=spellings)] if spellings else []


def _may_add_negative(walk: Walk, action: Value) -> bool:
    if not isinstance(action, SourceClass):
        return not name_of(action).startswith("argparse.")
    for base in lineage(walk, action):
        if isinstance(base, SourceClass):
            nodes = list(ast.walk(base.node))
            walk.spend(len(nodes) // 4)
            texts = (one.value for one in nodes if isinstance(one, ast.Constant))
            if any(isinstance(text, str) and _NEGATIVE.match(text) for text in texts):
                return True
        elif name_of(base).endswith("BooleanOptionalAction") or _may_add_negative(walk, base):
            return True
    return False


def _nargs(value: Value) -> Any:
    if value is None:
        return 1
    if isinstance(value, int) or value in _NARGS.values():
        return value
    return _NARGS.get(name_of(value).removeprefix("argparse."))


def _choices(kind: Value, choices: Value) -> tuple[str, ...] | None:
    """Only where the word itself is compared, and not what some function makes of it."""
    wanted = {"builtins.str": str, "builtins.int": int}.get(name_of(kind), None if kind else str)
    found = constants(choices)
    if not found or not wanted or any(type(one) not in (wanted, type(None)) for one in found):
        return None
    return tuple(dict.fromkeys(str(one) for one in found if one is not None)) or None


def merged(declarations: Iterable[DeclaredOption]) -> tuple[DeclaredOption, ...]:
    """With each spelling declared once, allowing all that any of its declarations allows."""
    by_spelling: dict[str, list[DeclaredOption]] = {}
    for one in declarations:
        for spelling in one.spellings:
            by_spelling.setdefault(spelling, []).append(one)
    groups: dict[tuple[int, ...], list[str]] = {}
    for spelling, holders in by_spelling.items():
        groups.setdefault(tuple(map(id, holders)), []).append(spelling)
    return tuple(_lenient(tuple(names), by_spelling[names[0]]) for names in groups.values())


def _lenient(spellings: tuple[str, ...], holders: Sequence[DeclaredOption]) -> DeclaredOption:
    last = holders[-1]
    if len(holders) == 1 and spellings == last.spellings:
        return last
    differing: dict[str, Any] = {
        name: None
        for name in ("nargs", "type", "choices", "accumulates", "releases")
        if len({getattr(one, name) for one in holders}) > 1
    }
    required = all(one.required and one.spellings == spellings for one in holders)
    return replace(last, spellings=spellings, required=required, **differing)


def any_of(views: Sequence[Interface]) -> Interface:
    """The view of a program that may parse with any one of these."""
    if len(views) == 1:
        return views[0]
    declarations = merged(one for view in views for one in view.declarations)
    everywhere = set.intersection(*({one.spellings for one in view.declarations} for view in views))
    names = dict.fromkeys(name for view in views for name in view.subcommands)
    leftovers = {view.leftovers for view in views}
    gaps = [gap for view in views for gap in view.gaps]
    if len({frozenset(view.subcommands) for view in views}) > 1:
        gaps.append("only some of the program's parsers have subcommands")
    return Interface(
        tuple(one if one.spellings in everywhere else optional(one) for one in declarations),
        tuple(dict.fromkeys(gaps)),
        leftovers.pop() if len(leftovers) == 1 else "passed on",
        abbreviations=any(view.abbreviations for view in views),
        underscores=any(view.underscores for view in views),
        exclusive=tuple(
            group for group in views[0].exclusive if all(group in one.exclusive for one in views)
        ),
        subcommands={
            name: any_of([view.subcommands[name] for view in views if name in view.subcommands])
            for name in names
        },
        file_prefixes="".join(view.file_prefixes for view in views),
        lenient_with=tuple(one for view in views for one in view.lenient_with),
    )


def optional(declaration: DeclaredOption) -> DeclaredOption:
    """For one that the program has only on some paths."""
    nargs = None if declaration.is_positional else declaration.nargs
    return replace(declaration, required=False, nargs=nargs)
