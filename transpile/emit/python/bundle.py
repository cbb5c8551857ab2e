"""Choose the runtime helpers that a launcher needs, as source text.

A statement inside a helper whose first line ends with `# with: name[, name]` is kept only if one of
those helpers is in the bundle, so a launcher carries no code for features that it never uses.
"""

import ast
import re
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cache
from pathlib import Path

RUNTIME = Path(__file__).with_name("runtime")
PACKAGE = "transpile.emit.python.runtime"
MARKER = re.compile(r"\s*# with: (\w+(?:, *\w+)*)$")
# It tells the launcher's lines from the helpers' by its own line number.
FIRST_HELPER = "complain"
# What a reader looks for comes first; the other modules follow by name.
MODULE_ORDER = ("options", "variables", "process", "jobs", "streams")
LAST_MODULES = ("signals", "steps", "dry_run", "launch")

_FUNCTIONS = (ast.FunctionDef, ast.Lambda)
_COMPREHENSIONS = (ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


@dataclass(frozen=True)
class Import:
    module: str
    member: str | None = None  # None for `import module`

    @property
    def bound_name(self) -> str:
        return self.member or self.module


@dataclass(frozen=True)
class Bundle:
    imports: frozenset[Import]
    code: str
    names: frozenset[str]  # that its definitions and imports bind


@dataclass(frozen=True)
class _OptionalLines:
    """The lines of a marked statement, and the helpers that call for it."""

    lines: range
    triggers: frozenset[str]


@dataclass(frozen=True, eq=False)
class _Helper:
    names: tuple[str, ...]
    lines: dict[int, str]
    uses: tuple[tuple[str, int], ...]  # global names, each with its line
    needs_to_load: tuple[str, ...]
    optional: tuple[_OptionalLines, ...]
    imports: dict[str, list[Import]]  # of its module, by the name that they bind
    is_data: bool

    def dropped(self, present: set[str]) -> set[int]:
        return {n for part in self.optional if not part.triggers & present for n in part.lines}

    def used(self, present: set[str]) -> set[str]:
        dropped = self.dropped(present)
        return {name for name, line in self.uses if line not in dropped}

    def text(self, present: set[str]) -> str:
        dropped = self.dropped(present)
        kept = (MARKER.sub("", text) for n, text in self.lines.items() if n not in dropped)
        return "\n".join(kept).rstrip()


@cache
def helper_names() -> frozenset[str]:
    """Every top-level name of the runtime."""
    return frozenset(_index())


@cache
def imported_names() -> frozenset[str]:
    """Every name that a bundle's imports may bind, which a launcher must not rebind."""
    return frozenset(name for helper in _index().values() for name in helper.imports)


def bundle(used: Iterable[str]) -> Bundle:
    """The named helpers and all that they need. Raises KeyError for an unknown name."""
    return _bundle(frozenset(used))


def bundle_for(used: set[str]) -> Bundle:
    """The helpers of a launcher whose own code names these helpers and modules."""
    return bundle((used | {"launch"}) & helper_names())


def helper_module(used: Iterable[str]) -> str:
    """The helpers for these names, as a module that launchers import."""
    helpers = bundle_for(set(used))
    opening = ["#!/usr/bin/env python3", '"""Helpers for the launchers in this folder."""', ""]
    imports = ["from __future__ import annotations", *import_lines(helpers.imports)]
    return "\n".join([*opening, *imports, "", "", helpers.code])


@cache
def _bundle(used: frozenset[str]) -> Bundle:
    index = _index()
    present: set[str] = set()
    wanted = set(used)
    while wanted - present:
        present |= {name for each in wanted for name in index[each].names}
        wanted = {name for each in present for name in index[each].used(present) if name in index}
    helpers = _in_loading_order(present)
    imports = {
        item
        for helper in helpers
        for name in helper.used(present)
        for item in helper.imports.get(name, ())
    }
    code = ""
    for position, helper in enumerate(helpers):
        if position:
            code += "\n" if helper.is_data and helpers[position - 1].is_data else "\n\n\n"
        code += helper.text(present)
    if "HELPER_DATA" in present:
        data = "|".join(name for helper in helpers if helper.is_data for name in helper.names)
        code = re.sub(r"(?m)^HELPER_DATA = .*", f'HELPER_DATA = "{data}"', code)
    names = present | {item.bound_name for item in imports}
    return Bundle(frozenset(imports), code and code + "\n", frozenset(names))


def _in_loading_order(present: set[str]) -> list[_Helper]:
    index = _index()
    ordered: dict[_Helper, None] = {}

    def place(name: str) -> None:
        if name in present and index[name] not in ordered:
            for needed in index[name].needs_to_load:
                if needed not in index[name].names:
                    place(needed)
            ordered[index[name]] = None

    for name in (FIRST_HELPER, *index):
        place(name)
    return list(ordered)


def import_lines(imports: Set[Import]) -> tuple[str, ...]:
    members: dict[str, list[str]] = {}
    for item in imports:
        if item.member:
            members.setdefault(item.module, []).append(item.member)
    return (
        *sorted(f"import {item.module}" for item in imports if not item.member),
        *(f"from {name} import {', '.join(sorted(members[name]))}" for name in sorted(members)),
    )


@cache
def _index() -> dict[str, _Helper]:
    others = sorted({path.stem for path in RUNTIME.glob("*.py")} - {*MODULE_ORDER, *LAST_MODULES})
    index: dict[str, _Helper] = {}
    for module in (*MODULE_ORDER, *others, *LAST_MODULES):
        for helper in _read_module((RUNTIME / f"{module}.py").read_text(encoding="utf-8")):
            for name in helper.names:
                if name in index:
                    raise ValueError(f"the runtime defines {name} twice, once in {module}.py")
                index[name] = helper
    return index


def _read_module(text: str) -> Iterator[_Helper]:
    tree = ast.parse(text)
    lines = text.split("\n")
    if siblings := _sibling_modules(tree):
        _drop_qualifiers(tree, lines, siblings)
        tree = ast.parse("\n".join(lines))
    imports = _standard_imports(tree)
    for node in tree.body:
        if isinstance(node, ast.FunctionDef | ast.ClassDef):
            names: tuple[str, ...] = (node.name,)
            first = min(part.lineno for part in (node, *node.decorator_list))
        elif isinstance(node, ast.Assign | ast.AnnAssign):
            names, first = tuple(sorted(_bound_names(node))), node.lineno
        else:
            continue
        while first > 1 and lines[first - 2].startswith("#"):
            first -= 1
        yield _Helper(
            names,
            {n: lines[n - 1] for n in range(first, _last_line(node) + 1)},
            tuple(_global_uses(node, frozenset())),
            tuple(_evaluated_on_load(node)),
            tuple(_optional_parts(node, lines)),
            imports,
            is_data=isinstance(node, ast.Assign | ast.AnnAssign),
        )


def _last_line(node: ast.stmt) -> int:
    return node.end_lineno or node.lineno


def _sibling_modules(tree: ast.Module) -> set[str]:
    return {
        alias.name
        for node in tree.body
        if isinstance(node, ast.ImportFrom) and node.module == PACKAGE
        for alias in node.names
    }


def _drop_qualifiers(tree: ast.Module, lines: list[str], modules: set[str]) -> None:
    """Turn `process.run` into `run`, since all modules end up in one file."""
    spots = [
        (node.value.lineno - 1, node.value.col_offset, len(node.value.id) + 1)
        for node in ast.walk(tree)
        if isinstance(node, ast.Attribute)
        and isinstance(node.value, ast.Name)
        and node.value.id in modules
    ]
    for row, column, length in sorted(spots, reverse=True):
        line = lines[row].encode()
        lines[row] = (line[:column] + line[column + length :]).decode()


def _standard_imports(tree: ast.Module) -> dict[str, list[Import]]:
    found: dict[str, list[Import]] = {}
    for statement in tree.body:
        for node in statement.body if isinstance(statement, ast.If) else [statement]:
            if not isinstance(node, ast.Import | ast.ImportFrom):
                continue
            for alias in node.names:
                written = alias.name + (f" as {alias.asname}" if alias.asname else "")
                bound = alias.asname or alias.name.partition(".")[0]
                if isinstance(node, ast.Import):
                    found.setdefault(bound, []).append(Import(written))
                elif node.module and not node.level and not node.module.startswith(PACKAGE):
                    found.setdefault(bound, []).append(Import(node.module, written))
    return found


def _optional_parts(helper: ast.stmt, lines: list[str]) -> Iterator[_OptionalLines]:
    for node in ast.walk(helper):
        if isinstance(node, ast.stmt) and (marker := MARKER.search(lines[node.lineno - 1])):
            triggers = frozenset(re.findall(r"\w+", marker[1]))
            yield _OptionalLines(range(node.lineno, _last_line(node) + 1), triggers)


def _bound_names(scope: ast.AST) -> set[str]:
    """The names that a function or statement binds, leaving out the scopes nested in it."""
    bound: set[str] = set()
    declared_global: set[str] = set()
    pending = list(ast.iter_child_nodes(scope))
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Name) and not isinstance(node.ctx, ast.Load):
            bound.add(node.id)
        elif isinstance(node, ast.arg):
            bound.add(node.arg)
        elif isinstance(node, ast.FunctionDef | ast.ClassDef | ast.ExceptHandler) and node.name:
            bound.add(node.name)
        elif isinstance(node, ast.Global):
            declared_global.update(node.names)
        if not isinstance(node, (*_FUNCTIONS, *_COMPREHENSIONS, ast.ClassDef)):
            pending += ast.iter_child_nodes(node)
    return bound - declared_global


def _global_uses(node: ast.AST, local: frozenset[str]) -> Iterator[tuple[str, int]]:
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load) and node.id not in local:
        yield node.id, node.lineno
    elif isinstance(node, ast.Global):
        yield from ((name, node.lineno) for name in node.names)
    is_scope = isinstance(node, (*_FUNCTIONS, *_COMPREHENSIONS))
    inner = local | _bound_names(node) if is_scope else local
    for child in ast.iter_child_nodes(node):
        yield from _global_uses(child, local if isinstance(child, ast.arguments) else inner)


def _evaluated_on_load(node: ast.AST) -> Iterator[str]:
    """The names read when a definition runs: decorators, defaults, bases and values."""
    if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load):
        yield node.id
    children: list[ast.AST | None] = list(ast.iter_child_nodes(node))
    if isinstance(node, _FUNCTIONS):
        decorators = getattr(node, "decorator_list", [])
        children = [*decorators, *node.args.defaults, *node.args.kw_defaults]
    elif isinstance(node, ast.AnnAssign):
        children = [node.value]
    for child in filter(None, children):
        yield from _evaluated_on_load(child)
