"""Assign each variable that may be read before the script sets it, and find the globals."""

from collections import Counter
from itertools import takewhile

from transpile.emit.python import tree as py
from transpile.emit.python.passes.data_flow import DataFlow
from transpile.emit.python.plan.initial_values import initial_value
from transpile.emit.python.plan.revisions import Revision
from transpile.emit.python.plan.variable_plan import Kind
from transpile.emit.python.plan.variable_scopes import Variables

_ONE_FOR_EACH_FUNCTION = frozenset({py.EXIT_STATUS, py.ARGUMENT_LIST, py.GIVEN_ARGUMENTS})


def add_first_values(module: py.LauncherModule, variables: Variables) -> None:
    functions = module.function_defs
    defined = (
        py.symbols_in(module.definitions) | {one.symbol for one in functions} | {py.SCRIPT_NAME}
    )
    flow = DataFlow(functions)
    module.read_first = flow.exposed([module.main]) - defined
    shared: set[py.PythonSymbol] = set()
    for function in functions:
        exposed = flow.exposed_by(function.symbol) - defined
        own = {one for one in exposed if one.kind is py.SymbolKind.LOCAL}
        _initialise(function.body, own, flow, variables)
        shared |= exposed - own
        if function.symbol in flow.mentioned(function.body):  # recursive
            shared |= {one for one in py.symbols_in([function]) if one.kind is py.SymbolKind.GLOBAL}
    _initialise(module.main.body, module.read_first, flow, variables)
    users = Counter(symbol for one in (module.main, *functions) for symbol in py.symbols_in([one]))
    shared |= {symbol for symbol, count in users.items() if count > 1} - _ONE_FOR_EACH_FUNCTION
    written = {name.symbol for name in py.names_in([module.main, *functions]) if name.written}
    module.never_assigned = sorted(shared - defined - written)
    module.globals |= shared | defined | module.shared_with_bash


def _initialise(
    body: py.Suite, symbols: set[py.PythonSymbol], flow: DataFlow, variables: Variables
) -> None:
    """Assign each symbol ahead of the first statement that has to do with it."""
    result: py.Suite = []
    pending = set(symbols)
    for statement in body:
        if pending and (due := pending & flow.mentioned([statement])):
            own = [name.symbol for name in py.names_in([statement]) if name.symbol in due]
            comments = takewhile(lambda one: isinstance(one, py.CommentLine), reversed(result))
            place = len(result) - len(list(comments))
            result[place:place] = [
                py.Assign(py.write_to(symbol), _first_value(symbol, variables))
                for symbol in dict.fromkeys([*own, *sorted(due)])
            ]
            pending -= due
        result.append(statement)
    body[:] = result


def _first_value(symbol: py.PythonSymbol, variables: Variables) -> py.Expr:
    variable = variables.by_symbol.get(symbol)
    if variable is None:
        return {py.OPTION_PARSER: py.call("Getopts"), py.EXIT_STATUS: py.number(0)}.get(
            symbol, py.NONE
        )
    if variable.kind is Kind.INT:
        variables.revisions.request(Revision.PLAIN_TYPE, symbol)
    if variable.kind is Kind.TABLE and not variable.starts_empty:
        if variables.has_sources or variable.reexported or not variable.is_array:
            variables.revisions.request(Revision.NO_OPTION_TABLE, symbol)
    return initial_value(variables, variable)
