"""Join the `reexport` calls of a stretch that starts no program into one."""

from __future__ import annotations

from collections import Counter
from keyword import iskeyword

from transpile.emit.python.plan.variable_plan import Kind
from transpile.emit.python.plan.variables import Variables
from transpile.emit.python.tree.builders import call, keywords, read_of
from transpile.emit.python.tree.expressions import (
    Attribute,
    Expr,
    FixedName,
    HelperName,
    Keyword,
    Name,
    Str,
    call_arguments,
    is_call_of,
)
from transpile.emit.python.tree.launcher import LauncherModule
from transpile.emit.python.tree.statements import (
    ExprStatement,
    ForLoop,
    FunctionDef,
    IfChain,
    Jump,
    Statement,
    Suite,
    WhileLoop,
    blocks_of,
    lines_in,
    names_in,
    statements_in,
)
from transpile.emit.python.tree.symbols import SymbolKind

# Helpers that neither start a program nor end the launcher in a way that a trap could see.
_QUIET_HELPERS = frozenset(
    """element lookup carrying_on reexport
    absolute basename column cut date dirname divide env flags integer is_word item lines matches
    number numeric os platform pwd random re remainder setting substitute substring sys test
    trim_end trim_start words""".split()
)
_FUNCTIONS = (SymbolKind.FUNCTION, SymbolKind.FUNCTION_VARIABLE)


def gather_reexports(module: LauncherModule, variables: Variables) -> None:
    # These hold the caller's value until the script assigns them. Their updates may leave a
    # branch, since on the other paths they change nothing.
    inherited = {
        read_of(symbol)
        for symbol, one in variables.by_symbol.items()
        if one.kind is Kind.STR
        and not (one.starts_empty or one.shadowed_in or variables.has_sources)
    }
    for function in (module.main, *module.function_defs):
        _gather(function.body, inherited)


def is_reexport(statement: Statement) -> bool:
    return isinstance(statement, ExprStatement) and is_call_of(statement.value, "reexport")


def shares_globals(suite: Suite) -> bool:
    """Does it hand the launcher's globals to bash?"""
    return any(FixedName("globals") in line for line in lines_in(suite))


def _movable_update(statement: Statement) -> dict[str, Expr]:
    """The name and value, if it is the `reexport` of one variable or field."""
    if isinstance(statement, ExprStatement) and not statement.comment:
        given = call_arguments(statement.value, "reexport")
        if len(given) == 1 and isinstance(one := given[0], Keyword) and not iskeyword(one.name):
            holder = one.value.owner if isinstance(one.value, Attribute) else one.value
            return {one.name: one.value} if isinstance(holder, Name) else {}
    return {}


def _can_wait(pending: dict[str, Expr], statement: Statement) -> bool:
    """Can the pending updates of the environment wait until after the statement?"""
    changes_course = Jump | FunctionDef | ForLoop | WhileLoop
    if any(isinstance(one, changes_course) for one in statements_in([statement])):
        return False
    return not shares_globals([statement]) and not any(
        (isinstance(node, HelperName) and node.name not in _QUIET_HELPERS)
        or (isinstance(node, Name) and node.symbol.kind in _FUNCTIONS)
        or (isinstance(node, Str) and node.constant in pending)  # as in env("NAME")
        for line in lines_in([statement])
        for node in line
    )


def _gather(suite: Suite, inherited: set[Expr]) -> None:
    result: Suite = []
    pending: dict[str, Expr] = {}
    values: Counter[Expr] = Counter()  # of `pending`
    place = 0  # in `result`, after the last statement that a pending value depends on

    def postpone(updates: dict[str, Expr]) -> None:
        nonlocal place
        values.subtract(pending[name] for name in updates if name in pending)
        values.update(updates.values())
        pending.update(updates)
        place = len(result)

    def flush() -> None:
        if pending:
            result.insert(place, ExprStatement(call("reexport", *keywords(pending.items()))))
            pending.clear()
            values.clear()

    for statement in suite:
        if update := _movable_update(statement):
            postpone(update)
            continue
        can_wait = _can_wait(pending, statement)
        if not can_wait:
            flush()
        result.append(statement)
        if can_wait and isinstance(statement, IfChain) and (lifted := _lift(statement, inherited)):
            postpone(lifted)
        for body in blocks_of(statement):
            _gather(body, inherited)
        if any(values[read_of(name.symbol)] for name in names_in([statement]) if name.written):
            place = len(result)
    flush()
    suite[:] = result


def _lift(chain: IfChain, inherited: set[Expr]) -> dict[str, Expr]:
    """Take out of the branches the updates that can follow the whole statement."""
    inside = [one for clause in chain.clauses for one in clause.body]
    updates = (update for one in inside for update in _movable_update(one).items())
    found = {name: value for name, value in updates if value in inherited}
    if not all(_can_wait(found, one) for one in inside):
        return {}
    for clause in chain.clauses:
        clause.body = [one for one in clause.body if found.keys().isdisjoint(_movable_update(one))]
    return found
