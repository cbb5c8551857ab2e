"""Join a run of assignments to `os.environ` into one call, with a variable on each line."""

from keyword import iskeyword

from transpile.emit.python import tree as py
from transpile.emit.python.plan.variable_scopes import Variables

_ENVIRON = py.global_name("os.environ")
_FEWEST_ROWS = 3


def join_environment_runs(module: py.LauncherModule, variables: Variables) -> None:
    for function in (module.main, *module.function_defs):
        _join(function.body, variables)


def _join(suite: py.Suite, variables: Variables) -> None:
    result: py.Suite = []
    start = 0
    while start < len(suite):
        run = _run_at(suite, start, variables.has_traps)
        if sum(map(py.is_code, run)) >= _FEWEST_ROWS:
            result.append(_table(run, may_be_short=variables.fold is not None))
            start += len(run)
            continue
        for block in py.blocks_of(suite[start]):
            _join(block, variables)
        result.append(suite[start])
        start += 1
    suite[:] = result


def exported_by(statement: py.Statement) -> py.Keyword | None:
    """The variable that it sets in the environment, with the value."""
    if isinstance(statement, py.ExprStatement):  # a recipe's optional one
        given = py.call_arguments(statement.value, "export")
        if len(given) != 1 or not isinstance(only := given[0], py.Keyword):
            return None
        return only if only.name and py.Name(py.RECIPE) in only.nodes else None
    if not isinstance(statement, py.Assign) or not isinstance(statement.target, py.Indexing):
        return None
    name = statement.target.index.constant or ""
    is_plain = statement.target.owner == _ENVIRON and name.isidentifier() and not iskeyword(name)
    return py.Keyword(name, statement.value) if is_plain else None


def _run_at(suite: py.Suite, start: int, has_traps: bool) -> py.Suite:
    """The assignments from there on that do not depend on each other, and comments among them."""
    names: set[str] = set()
    end = start
    for place in range(start, len(suite)):
        statement = suite[place]
        if names and isinstance(statement, py.CommentLine):
            continue
        entry = exported_by(statement)
        if entry is None or entry.name in names:
            break
        if names and not _can_come_first(entry.value, names, has_traps):
            break
        names.add(entry.name)
        end = place + 1
    return suite[start:end]


def _can_come_first(value: py.Expr, names: set[str], has_traps: bool) -> bool:
    """Is it the same if it is worked out before these variables are set?"""
    for node in value.nodes:
        if not isinstance(node, py.FunctionCall) or node.function == py.FixedName("str"):
            continue
        read = py.call_arguments(node, "env", "lookup")
        # A read can fail under `set -u`, and a trap would then miss the earlier variables.
        if has_traps or not read or read[0].constant in (None, *names):
            return False
    return True


def _unconverted(value: py.Expr) -> py.Expr:
    return value.children[0] if isinstance(value, py.Str) and py.is_conversion(value) else value


def _table(run: py.Suite, may_be_short: bool) -> py.Statement:
    entries, rows = [], []
    above: list[py.OwnLineComment] = []
    for statement in run:
        if isinstance(statement, py.CommentLine):
            above.append(py.OwnLineComment(statement.text, statement.origin))
        elif entry := exported_by(statement):
            entries.append(entry)
            rows.append(py.DisplayRow(statement.origin, tuple(above), statement.comment))
            above = []
    has_optional = any(isinstance(one, py.ExprStatement) for one in run)
    update = py.global_name("export" if has_optional else "os.environ.update")
    if has_optional:  # `export` makes text of any value
        entries = [py.Keyword(one.name, _unconverted(one.value)) for one in entries]
    has_comments = any(row.above or row.comment for row in rows)
    layout = None if may_be_short and not has_comments else py.RowLayout(tuple(rows))
    call = py.FunctionCall(update, tuple(entries), layout)
    return py.ExprStatement(call, origin=run[0].origin)
