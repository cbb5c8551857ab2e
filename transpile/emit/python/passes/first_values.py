"""Assign each variable that may be read before the script sets it, and find the globals."""

from __future__ import annotations

from collections import Counter
from itertools import takewhile

from transpile.emit.python.passes.data_flow import DataFlow
from transpile.emit.python.plan.initial_values import initial_value
from transpile.emit.python.plan.revisions import Revision
from transpile.emit.python.plan.variable_plan import Kind
from transpile.emit.python.plan.variables import Variables
from transpile.emit.python.tree.builders import NONE, call, number, write_to
from transpile.emit.python.tree.expressions import Expr
from transpile.emit.python.tree.launcher import LauncherModule
from transpile.emit.python.tree.statements import Assign, CommentLine, Suite, names_in, symbols_in
from transpile.emit.python.tree.symbols import (
    ARGUMENT_LIST,
    EXIT_STATUS,
    GIVEN_ARGUMENTS,
    OPTION_PARSER,
    SCRIPT_NAME,
    PythonSymbol,
    SymbolKind,
)

_ONE_FOR_EACH_FUNCTION = frozenset({EXIT_STATUS, ARGUMENT_LIST, GIVEN_ARGUMENTS})


def add_first_values(module: LauncherModule, variables: Variables) -> None:
    functions = module.function_defs
    defined = symbols_in(module.definitions) | {one.symbol for one in functions} | {SCRIPT_NAME}
    flow = DataFlow(functions)
    module.read_first = flow.exposed([module.main]) - defined
    shared: set[PythonSymbol] = set()
    for function in functions:
        exposed = flow.exposed_by(function.symbol) - defined
        own = {one for one in exposed if one.kind is SymbolKind.LOCAL}
        _initialise(function.body, own, flow, variables)
        shared |= exposed - own
        if function.symbol in flow.mentioned(function.body):  # recursive
            shared |= {one for one in symbols_in([function]) if one.kind is SymbolKind.GLOBAL}
    _initialise(module.main.body, module.read_first, flow, variables)
    users = Counter(symbol for one in (module.main, *functions) for symbol in symbols_in([one]))
    shared |= {symbol for symbol, count in users.items() if count > 1} - _ONE_FOR_EACH_FUNCTION
    written = {name.symbol for name in names_in([module.main, *functions]) if name.written}
    module.never_assigned = sorted(shared - defined - written)
    module.globals |= shared | defined | module.shared_with_bash


def _initialise(
    body: Suite, symbols: set[PythonSymbol], flow: DataFlow, variables: Variables
) -> None:
    """Assign each symbol ahead of the first statement that has to do with it."""
    result: Suite = []
    pending = set(symbols)
    for statement in body:
        if pending and (due := pending & flow.mentioned([statement])):
            own = [name.symbol for name in names_in([statement]) if name.symbol in due]
            comments = takewhile(lambda one: isinstance(one, CommentLine), reversed(result))
            place = len(result) - len(list(comments))
            result[place:place] = [
                Assign(write_to(symbol), _first_value(symbol, variables))
                for symbol in dict.fromkeys([*own, *sorted(due)])
            ]
            pending -= due
        result.append(statement)
    body[:] = result


def _first_value(symbol: PythonSymbol, variables: Variables) -> Expr:
    variable = variables.by_symbol.get(symbol)
    if variable is None:
        return {OPTION_PARSER: call("Getopts"), EXIT_STATUS: number(0)}.get(symbol, NONE)
    if variable.kind is Kind.INT:
        variables.revisions.request(Revision.PLAIN_TYPE, symbol)
    if variable.kind is Kind.TABLE and not variable.starts_empty:
        if variables.has_sources or variable.reexported or not variable.is_array:
            variables.revisions.request(Revision.NO_OPTION_TABLE, symbol)
    return initial_value(variables, variable)
