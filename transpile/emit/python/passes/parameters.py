"""Hand a function the variables of `main` that it reads, so that they need not be global."""

from collections import Counter
from dataclasses import replace

from transpile.emit.python import tree as py
from transpile.emit.python.passes.data_flow import DataFlow
from transpile.emit.python.plan.variable_scopes import Variables

_MOST_PARAMETERS = 6
_ANNOTATIONS = {py.Type.STR: "str", py.Type.INT: "int", py.Type.LIST: "list[str]"}


def pass_as_parameters(module: py.LauncherModule, variables: Variables) -> None:
    functions = module.function_defs
    if not functions or variables.has_traps:  # a trap can change a variable during a call
        return
    flow = DataFlow(functions)
    reads = {one.symbol: flow.mentioned([one]) for one in functions}
    fixed = py.symbols_in([*module.constants, *module.definitions]) | module.shared_with_bash
    fixed |= {name.symbol for name in py.names_in([*functions]) if name.written}
    passed = (module.globals & variables.by_symbol.keys()) - fixed
    only_called = _only_called(module)
    for function, symbols in reads.items():
        if function not in only_called or len(symbols & passed) > _MOST_PARAMETERS:
            passed -= symbols
    given = {function: sorted(symbols & passed) for function, symbols in reads.items()}

    def with_arguments(node: py.Expr) -> py.Expr:
        if not (isinstance(node, py.FunctionCall) and isinstance(node.function, py.Name)):
            return node
        ahead = map(py.read_of, given.get(node.function.symbol, []))
        return replace(node, arguments=(*ahead, *node.arguments))

    for statement in py.statements_in([module.main, *functions]):
        py.rewrite_lines(statement, with_arguments)
    for one in functions:
        one.parameters = (
            *(_parameter(name, variables) for name in given[one.symbol]),
            *one.parameters,
        )
    module.globals -= passed


def _only_called(module: py.LauncherModule) -> set[py.PythonSymbol]:
    """The functions that no code hands on as a value."""
    nodes = [node for line in py.lines_in(module.body) for node in line]
    calls = Counter(one.function for one in nodes if isinstance(one, py.FunctionCall))
    uses = Counter(one for one in nodes if isinstance(one, py.Name))
    names = [py.Name(one.symbol) for one in module.function_defs]
    return {name.symbol for name in names if calls[name] == uses[name]}


def _parameter(symbol: py.PythonSymbol, variables: Variables) -> py.Parameter:
    variable = variables.by_symbol[symbol]
    annotation = "str | None" if variable.optional else _ANNOTATIONS.get(variable.type, "")
    return py.Parameter(py.write_to(symbol), annotation)
