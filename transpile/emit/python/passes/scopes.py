"""Add `global` and `nonlocal`, and find the locals that nothing reads."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Literal

from transpile.emit.python.passes.data_flow import DataFlow
from transpile.emit.python.plan.variables import Variables
from transpile.emit.python.tree.expressions import Expr, Name
from transpile.emit.python.tree.launcher import LauncherModule
from transpile.emit.python.tree.statements import (
    FunctionDef,
    ScopeDeclaration,
    Suite,
    clauses_of,
    names_in,
    nodes_of,
)
from transpile.emit.python.tree.symbols import EXIT_STATUS, PythonSymbol

_NAMES_ON_A_LINE = 4


def declare_scopes(module: LauncherModule, variables: Variables) -> None:
    for function in (module.main, *module.function_defs):
        _declare(function, module.globals, set())


def _declare(function: FunctionDef, globals_: set[PythonSymbol], outer: set[PythonSymbol]) -> None:
    parameters = {one.name.symbol for one in function.parameters if isinstance(one.name, Name)}
    own = list(_own_scope(function.body))
    written = {one.symbol for one in own if isinstance(one, Name) and one.written} - parameters
    inherited = written & outer
    if EXIT_STATUS in inherited and EXIT_STATUS not in DataFlow([]).exposed(function.body):
        inherited.remove(EXIT_STATUS)
    local = written - globals_ - inherited
    for nested in own:
        if isinstance(nested, FunctionDef):
            _declare(nested, globals_, outer | local | parameters)
    function.unused = local - {name.symbol for name in names_in(function.body) if not name.written}
    function.body[:0] = [
        *_declarations("global", written & globals_),
        *_declarations("nonlocal", inherited - globals_),
    ]


def _own_scope(suite: Suite) -> Iterator[Expr | FunctionDef]:
    """The expression nodes of one Python scope, and the functions that are defined in it."""
    for statement in suite:
        if isinstance(statement, FunctionDef):
            yield statement
            continue
        for line, body in clauses_of(statement):
            yield from nodes_of(line)
            yield from _own_scope(body)


def _declarations(keyword: Literal["global", "nonlocal"], symbols: set[PythonSymbol]) -> Suite:
    names = tuple(map(Name, sorted(symbols)))
    starts = range(0, len(names), _NAMES_ON_A_LINE)
    return [ScopeDeclaration(keyword, names[start : start + _NAMES_ON_A_LINE]) for start in starts]
