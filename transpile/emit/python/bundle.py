"""Choose the runtime helpers that a launcher needs, as source text.

A launcher gets the helpers that its own code names and those that they name in turn, each without
the code that cannot run in this launcher (see `dead_code`).
"""

import ast
from collections.abc import Iterable, Iterator, Set
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from transpile.emit.python import dead_code

RUNTIME = Path(__file__).with_name("runtime")
PACKAGE = "transpile.emit.python.runtime"
# What a reader looks for comes first; the other modules follow by name.
FIRST_MODULES = ("state", "variables", "exports", "splitting")
LAST_MODULES = (
    *("running", "pipelines", "dry_run"),
    *("environment", "calls", "whole_shell", "shell_text", "launch"),
    *("recipes", "batch_recipes"),
)

_FUNCTIONS = (ast.FunctionDef, ast.Lambda)
_SCOPES = (*_FUNCTIONS, ast.ListComp, ast.SetComp, ast.DictComp, ast.GeneratorExp)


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


@dataclass(frozen=True, eq=False)
class _Helper:
    names: tuple[str, ...]
    text: str
    imports: dict[str, list[Import]]  # of its module, by the name that they bind
    is_data: bool


@cache
def helper_names() -> frozenset[str]:
    """Every top-level name of the runtime."""
    return frozenset(_index())


@cache
def imported_names() -> frozenset[str]:
    """Every name that a bundle's imports may bind, which a launcher must not rebind."""
    return frozenset(name for helper in _index().values() for name in helper.imports)


def bundle(used: Iterable[str]) -> Bundle:
    """The named helpers and all that they need. Raises KeyError for an unknown name.

    A name such as "STATE.trace" stands for a field that the launcher's own code uses.
    """
    return _bundle(frozenset(used))


def bundle_for(used: set[str]) -> Bundle:
    """The helpers of a launcher whose own code names these helpers and modules."""
    fields = {name for name in used if name.startswith(dead_code.FIELD_PREFIX)}
    return bundle((used | {"run_main"}) & helper_names() | fields)


def helper_module(used: Iterable[str]) -> str:
    """The helpers for these names, as a module that launchers import."""
    helpers = bundle_for(set(used))
    opening = ["#!/usr/bin/env python3", '"""Helpers for the launchers in this folder."""', ""]
    imports = ["from __future__ import annotations", *import_lines(helpers.imports)]
    return "\n".join([*opening, *imports, "", "", helpers.code])


@cache
def _bundle(used: frozenset[str]) -> Bundle:
    texts = _needed_texts(used)
    helpers = _in_loading_order(texts)
    imports = {
        item
        for helper in helpers
        for name in _names_used(texts[helper])
        for item in helper.imports.get(name, ())
    }
    code = ""
    for position, helper in enumerate(helpers):
        if position:
            code += "\n" if helper.is_data and helpers[position - 1].is_data else "\n\n\n"
        code += texts[helper]
    names = {name for helper in helpers for name in helper.names}
    names |= {item.bound_name for item in imports}
    return Bundle(frozenset(imports), code and code + "\n", frozenset(names))


def _needed_texts(used: frozenset[str]) -> dict[_Helper, str]:
    index, live = _index(), set(used)
    own_fields = {name for name in used if name.startswith(dead_code.FIELD_PREFIX)}
    # A helper can bring a branch of another to life, and that branch can need further helpers.
    while True:
        helpers = {index[name] for name in live if not name.startswith(dead_code.FIELD_PREFIX)}
        texts = {one: dead_code.without_dead_branches(one.text, live) for one in helpers}
        if live.isdisjoint(dead_code.CHECKED_FIELDS):
            texts = {one: dead_code.without_checks(text) for one, text in texts.items()}
        found = {name for text in texts.values() for name in _names_used(text) & index.keys()}
        found |= {name for text in texts.values() for name in dead_code.fields_set(text)}
        if found <= live:
            break
        live |= found
    read = own_fields.union(*map(dead_code.fields_read, texts.values()))
    return {
        one: dead_code.tidied(dead_code.without_dead_stores(text, read), one.text)
        for one, text in texts.items()
    }


@cache
def _names_used(text: str) -> frozenset[str]:
    return frozenset(_global_uses(dead_code.parsed(text)))


@cache
def _needed_to_load(text: str) -> tuple[str, ...]:
    return tuple(_evaluated_on_load(dead_code.parsed(text)))


def _in_loading_order(texts: dict[_Helper, str]) -> list[_Helper]:
    index = _index()
    ordered: dict[_Helper, None] = {}

    def place(helper: _Helper | None) -> None:
        if helper in texts and helper not in ordered:
            for needed in _needed_to_load(texts[helper]):
                if needed not in helper.names:
                    place(index.get(needed))
            ordered[helper] = None

    for helper in index.values():
        place(helper)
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
    paths = {path.stem: path for path in RUNTIME.rglob("*.py")}
    others = sorted(paths.keys() - {*FIRST_MODULES, *LAST_MODULES})
    index: dict[str, _Helper] = {}
    for module in (*FIRST_MODULES, *others, *LAST_MODULES):
        for helper in _read_module(paths[module].read_text(encoding="utf-8")):
            for name in helper.names:
                if name in index:
                    raise ValueError(f"the runtime defines {name} twice, once in {module}.py")
                index[name] = helper
    return index


def _read_module(text: str) -> Iterator[_Helper]:
    tree = ast.parse(text)
    lines = text.split("\n")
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
        is_data = isinstance(node, ast.Assign | ast.AnnAssign)
        yield _Helper(names, "\n".join(lines[first - 1 : node.end_lineno]), imports, is_data)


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
        if not isinstance(node, (*_SCOPES, ast.ClassDef)):
            pending += ast.iter_child_nodes(node)
    return bound - declared_global


def _global_uses(tree: ast.AST) -> Iterator[str]:
    pending: list[tuple[ast.AST, frozenset[str]]] = [(tree, frozenset())]
    while pending:
        node, local = pending.pop()
        if isinstance(node, ast.Name):
            if isinstance(node.ctx, ast.Load) and node.id not in local:
                yield node.id
        elif isinstance(node, ast.Global):
            yield from node.names
        else:
            inner = local | _bound_names(node) if isinstance(node, _SCOPES) else local
            for child in ast.iter_child_nodes(node):
                pending.append((child, local if isinstance(child, ast.arguments) else inner))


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
