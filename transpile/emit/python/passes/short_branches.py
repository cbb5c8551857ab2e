"""Write a branch that only chooses a value as one assignment, and drop a needless `else`."""

from transpile.emit.python import tree as py
from transpile.emit.python.plan.variable_scopes import Variables
from transpile.syntax.source import Span

_LONGEST_GUARD = 3
_ROOM = py.LINE_WIDTH - 12


def shorten_branches(module: py.LauncherModule, variables: Variables) -> None:
    for function in (module.main, *module.function_defs):
        _shorten(function.body)


def _shorten(suite: py.Suite) -> None:
    result: py.Suite = []
    for statement in suite:
        if isinstance(statement, py.IfChain):
            if result and _fills_in_default(statement, result[-1]):
                continue
            statement = _as_choice(statement) or statement
        for block in py.blocks_of(statement):
            _shorten(block)
        result.append(statement)
        if isinstance(statement, py.IfChain) and _needs_no_else(statement):
            result += statement.clauses.pop().body
    suite[:] = result


def _needs_no_else(chain: py.IfChain) -> bool:
    """Is it a guard, or a last resort? Two long alternatives read better side by side."""
    *tested, last = chain.clauses
    if not tested or min(len(tested[0].body), len(last.body)) > _LONGEST_GUARD:
        return False
    return chain.is_complete and not last.comment and all(py.leaves(one.body) for one in tested)


def _lone_assignment(clause: py.IfClause) -> py.Assign | None:
    only = clause.body[0] if len(clause.body) == 1 else None
    if not isinstance(only, py.Assign) or only.comment or clause.comment:
        return None
    return None if py.is_multiline(only.value) else only


def _as_choice(chain: py.IfChain) -> py.Assign | None:
    if len(chain.clauses) != 2 or not chain.is_complete or chain.comment:
        return None
    test = chain.clauses[0].test
    then, otherwise = map(_lone_assignment, chain.clauses)
    if not (test and then and otherwise) or then.target != otherwise.target:
        return None
    value = py.IfExp(then.value, test, otherwise.value, type=then.value.type)
    is_nested = sum(isinstance(one, py.IfExp) for one in value.nodes) > 1
    if is_nested or py.width(then.target) + py.width(value) > _ROOM:
        return None
    return py.Assign(then.target, value, origin=_whole_span(chain, otherwise))


def _whole_span(chain: py.IfChain, last: py.Statement) -> Span | None:
    if chain.origin and last.origin:
        return Span(chain.origin.source, chain.origin.start, last.origin.end)
    return chain.origin


def _fills_in_default(chain: py.IfChain, before: py.Statement) -> bool:
    """Fold `if not x: x = default` into the assignment of x above it."""
    (clause, *others), default = chain.clauses, _lone_assignment(chain.clauses[0])
    if others or chain.comment or not default or not isinstance(before, py.Assign):
        return False
    if not isinstance(before.target, py.Name) or default.target != before.target:
        return False
    symbol, given = before.target.symbol, py.call_arguments(before.value, "env")
    if len(given) != 1 or clause.test not in (py.negate(py.Name(symbol)), py.negate(before.value)):
        return False
    if py.Name(symbol) in default.value.nodes or py.call_count(default.value):
        return False
    before.value = py.either(before.value, default.value, py.Type.STR)
    before.origin = _whole_span(chain, default)
    return True
