"""Join the `reexport` calls of a stretch that starts no program into one."""

from collections import Counter
from keyword import iskeyword

from transpile.emit.python import tree as py
from transpile.emit.python.plan.variable_plan import Kind
from transpile.emit.python.plan.variable_scopes import Variables

# Helpers that neither start a program nor end the launcher in a way that a trap could see.
_QUIET_HELPERS = frozenset(
    """element lookup carrying_on reexport
    absolute basename column cut date dirname divide env flags integer is_word item lines matches
    number numeric os platform pwd random re remainder setting substitute substring sys test
    trim_end trim_start words""".split()
)
_FUNCTIONS = (py.SymbolKind.FUNCTION, py.SymbolKind.FUNCTION_VARIABLE)


def gather_reexports(module: py.LauncherModule, variables: Variables) -> None:
    # These hold the caller's value until the script assigns them. Their updates may leave a
    # branch, since on the other paths they change nothing.
    inherited = {
        py.read_of(symbol)
        for symbol, one in variables.by_symbol.items()
        if one.kind is Kind.STR
        and not (one.starts_empty or one.shadowed_in or variables.has_sources)
    }
    for function in (module.main, *module.function_defs):
        _gather(function.body, inherited)


def is_reexport(statement: py.Statement) -> bool:
    return isinstance(statement, py.ExprStatement) and py.is_call_of(statement.value, "reexport")


def shares_globals(suite: py.Suite) -> bool:
    """Does it hand the launcher's globals to bash?"""
    return any(py.FixedName("globals") in line for line in py.lines_in(suite))


def _movable_update(statement: py.Statement) -> dict[str, py.Expr]:
    """The name and value, if it is the `reexport` of one variable or field."""
    if isinstance(statement, py.ExprStatement) and not statement.comment:
        given = py.call_arguments(statement.value, "reexport")
        if len(given) == 1 and isinstance(one := given[0], py.Keyword) and not iskeyword(one.name):
            holder = one.value.owner if isinstance(one.value, py.Attribute) else one.value
            return {one.name: one.value} if isinstance(holder, py.Name) else {}
    return {}


def _can_wait(pending: dict[str, py.Expr], statement: py.Statement) -> bool:
    """Can the pending updates of the environment wait until after the statement?"""
    changes_course = py.Jump | py.FunctionDef | py.ForLoop | py.WhileLoop
    if any(isinstance(one, changes_course) for one in py.statements_in([statement])):
        return False
    return not shares_globals([statement]) and not any(
        (isinstance(node, py.HelperName) and node.name not in _QUIET_HELPERS)
        or (isinstance(node, py.Name) and node.symbol.kind in _FUNCTIONS)
        or (isinstance(node, py.Str) and node.constant in pending)  # as in env("NAME")
        for line in py.lines_in([statement])
        for node in line
    )


def _gather(suite: py.Suite, inherited: set[py.Expr]) -> None:
    result: py.Suite = []
    pending: dict[str, py.Expr] = {}
    values: Counter[py.Expr] = Counter()  # of `pending`
    place = 0  # in `result`, after the last statement that a pending value depends on

    def postpone(updates: dict[str, py.Expr]) -> None:
        nonlocal place
        values.subtract(pending[name] for name in updates if name in pending)
        values.update(updates.values())
        pending.update(updates)
        place = len(result)

    def flush() -> None:
        if pending:
            result.insert(
                place, py.ExprStatement(py.call("reexport", *py.keywords(pending.items())))
            )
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
        if (
            can_wait
            and isinstance(statement, py.IfChain)
            and (lifted := _lift(statement, inherited))
        ):
            postpone(lifted)
        for body in py.blocks_of(statement):
            _gather(body, inherited)
        if any(
            values[py.read_of(name.symbol)] for name in py.names_in([statement]) if name.written
        ):
            place = len(result)
    flush()
    suite[:] = result


def _lift(chain: py.IfChain, inherited: set[py.Expr]) -> dict[str, py.Expr]:
    """Take out of the branches the updates that can follow the whole statement."""
    inside = [one for clause in chain.clauses for one in clause.body]
    updates = (update for one in inside for update in _movable_update(one).items())
    found = {name: value for name, value in updates if value in inherited}
    if not all(_can_wait(found, one) for one in inside):
        return {}
    for clause in chain.clauses:
        clause.body = [one for one in clause.body if found.keys().isdisjoint(_movable_update(one))]
    return found
