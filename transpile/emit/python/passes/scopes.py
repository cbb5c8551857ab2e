"""Add `global` and `nonlocal`, and find the locals that nothing reads."""

from collections.abc import Iterator
from typing import Literal

from transpile.emit.python import tree as py
from transpile.emit.python.passes.data_flow import DataFlow
from transpile.emit.python.plan.variable_scopes import Variables

_NAMES_ON_A_LINE = 4


def declare_scopes(module: py.LauncherModule, variables: Variables) -> None:
    for function in (module.main, *module.function_defs):
        _declare(function, module.globals, set())


def _declare(
    function: py.FunctionDef, globals_: set[py.PythonSymbol], outer: set[py.PythonSymbol]
) -> set[py.PythonSymbol]:
    """Returns what the function reads from the scopes around it."""
    parameters = {one.name.symbol for one in function.parameters if isinstance(one.name, py.Name)}
    own = list(_own_scope(function.body))
    written = {one.symbol for one in own if isinstance(one, py.Name) and one.written} - parameters
    inherited = written & outer
    if py.EXIT_STATUS in inherited and py.EXIT_STATUS not in DataFlow([]).exposed(function.body):
        inherited.remove(py.EXIT_STATUS)
    local = written - globals_ - inherited
    reads = {one.symbol for one in own if isinstance(one, py.Name) and not one.written}
    for nested in own:
        if isinstance(nested, py.FunctionDef):
            reads |= _declare(nested, globals_, outer | local | parameters)
    rebound = parameters & {one.symbol for one in own if isinstance(one, py.Name) and one.written}
    function.unused = (local | rebound) - reads
    function.body[:0] = [
        *_declarations("global", written & globals_),
        *_declarations("nonlocal", inherited - globals_),
    ]
    return reads - local - parameters


def _own_scope(suite: py.Suite) -> Iterator[py.Expr | py.FunctionDef]:
    """The expression nodes of one Python scope, and the functions that are defined in it."""
    for statement in suite:
        if isinstance(statement, py.FunctionDef):
            yield statement
            continue
        for line, body in py.clauses_of(statement):
            yield from py.nodes_of(line)
            yield from _own_scope(body)


def _declarations(
    keyword: Literal["global", "nonlocal"], symbols: set[py.PythonSymbol]
) -> py.Suite:
    names = tuple(map(py.Name, sorted(symbols)))
    starts = range(0, len(names), _NAMES_ON_A_LINE)
    return [
        py.ScopeDeclaration(keyword, names[start : start + _NAMES_ON_A_LINE]) for start in starts
    ]
