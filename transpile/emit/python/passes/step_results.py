"""Read what a bash step left in a variable where it is needed, and keep no second variable."""

from collections import Counter
from functools import partial

from transpile.emit.python import tree as py
from transpile.emit.python.passes.inherited_exports import QUIET_HELPERS
from transpile.emit.python.plan.initial_values import SET_BY_BASH
from transpile.emit.python.plan.variable_plan import VariablePlan
from transpile.emit.python.plan.variable_scopes import Variables
from transpile.syntax import nodes as n

_MOST_READS = 2
# They change only the variables that they are given by name.
_KEEP_VARIABLES = QUIET_HELPERS | frozenset(
    """background capture Command DEVNULL File number_left pipeline reparsed run run_piped
    STDOUT array mapping""".split()
)


def inline_step_results(module: py.LauncherModule, variables: Variables) -> None:
    if variables.has_traps or not variables.has_sources:
        return
    body = module.main.body
    for statement in [one for one in body if isinstance(one, py.Assign) and one.is_from_step]:
        assert isinstance(statement.target, py.Name)
        symbol, later = statement.target.symbol, body[body.index(statement) + 1 :]
        variable = variables.by_symbol[symbol]
        uses = [one for one in py.names_in(later) if one.symbol == symbol]
        if not 0 < len(uses) <= _MOST_READS or any(one.written for one in uses):
            continue
        if symbol in module.globals or variable.name in (*SET_BY_BASH, "OLDPWD"):
            continue
        last = max(at for at, one in enumerate(later) if symbol in py.symbols_in([one]))
        if not _may_change(later[: last + 1], variable.name):
            value = _shortest(statement.value, variable)
            for one in py.statements_in(later):
                py.rewrite_lines(one, partial(_replaced, py.Name(symbol), value))
            body.remove(statement)
    _drop_argument_copies(module)


def _drop_argument_copies(module: py.LauncherModule) -> None:
    """`size = args.size` was there for a step to replace, and none does any more."""
    body = module.main.body
    writes = Counter(one.symbol for one in py.names_in(body) if one.written)
    for statement in [one for one in body if isinstance(one, py.Assign) and not one.comment]:
        target, value = statement.target, statement.value
        if not (isinstance(target, py.Name) and isinstance(value, py.Attribute)):
            continue
        is_copy = value.owner == py.Name(py.NAMED_ARGUMENTS) and writes[target.symbol] == 1
        if is_copy and target.symbol not in module.globals:
            body.remove(statement)
            for one in py.statements_in(body):
                py.rewrite_lines(one, partial(_replaced, py.Name(target.symbol), value))


def _may_change(suite: py.Suite, name: str) -> bool:
    nodes = [node for line in py.lines_in(suite) for node in line]
    if any(isinstance(one, py.FunctionDef) for one in py.statements_in(suite)):
        return True
    quoted, pop = py.string(name), py.global_name("os.environ.pop")
    return any(
        (isinstance(one, py.HelperName) and one.name not in _KEEP_VARIABLES)
        or (isinstance(one, py.Name) and one.symbol.kind is py.SymbolKind.FUNCTION)
        or (isinstance(one, py.FunctionCall) and isinstance(one.function, py.Name))
        or (isinstance(one, py.Keyword) and one.name == name)
        or (isinstance(one, py.Indexing) and _is_entry_for(one, name))
        or quoted in py.call_arguments(one, "unset", "setting")
        or one == pop
        for one in nodes
    )


def _is_entry_for(entry: py.Indexing, name: str) -> bool:
    return entry.owner == py.global_name("os.environ") and entry.index.constant in (None, name)


def _shortest(value: py.Expr, variable: VariablePlan) -> py.Expr:
    """A plain `$NAME` needs no default: under `set -u` it fails in bash too."""
    reads = (one.node for one in variable.reads)
    has_operator = any(isinstance(one, n.Param) and one.operator for one in reads)
    is_tested = any(isinstance(one.node, n.Word) for one in variable.reads)
    if py.is_call_of(value, "env") and not (has_operator or is_tested):
        return py.call("env", py.string(variable.name))
    return value


def _replaced(name: py.Name, value: py.Expr, node: py.Expr) -> py.Expr:
    return value.typed(node.type) if node == name else node
