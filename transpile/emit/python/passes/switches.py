"""Hold a variable as a `bool` where it is only ever "true" or "false", and is compared.

Python prints a `bool` as "True" or "False", so a variable with that spelling needs no comparison.
"""

from collections import defaultdict

from transpile.emit.python import tree as py
from transpile.emit.python.plan.variable_scopes import Variables
from transpile.model.ir.option_words import override_key

_AS_PYTHON = ("True", "False")
_SPELLINGS = (("true", "false"), _AS_PYTHON)
Spellings = dict[py.PythonSymbol, tuple[str, str]]


def make_switches(module: py.LauncherModule, variables: Variables) -> None:
    switches = _switches(module, variables)
    if not switches:
        return
    for statement in py.statements_in(module.body):
        py.rewrite_lines(statement, lambda node: _with_switches(node, switches))
        py.rewrite_lines(statement, lambda node: _as_python_prints(node, switches))
        if isinstance(statement, py.Assign) and isinstance(statement.target, py.Name):
            if spelling := switches.get(statement.target.symbol):
                statement.value = py.boolean(statement.value.constant == spelling[0])


def _switches(module: py.LauncherModule, variables: Variables) -> Spellings:
    values: dict[py.PythonSymbol, list[str | None]] = defaultdict(list)
    for statement in py.statements_in(module.body):
        if isinstance(statement, py.Assign) and isinstance(statement.target, py.Name):
            values[statement.target.symbol].append(statement.value.constant)
    compared: dict[py.PythonSymbol, set[str | None]] = defaultdict(set)
    writes: dict[py.PythonSymbol, int] = defaultdict(int)
    for node in (node for line in py.lines_in(module.body) for node in line):
        if isinstance(node, py.Name):
            writes[node.symbol] += node.written
        elif _is_equality(node) and isinstance(name := node.children[0], py.Name):
            compared[name.symbol].add(node.children[1].constant)
    return {
        symbol: spelling
        for symbol in values
        for spelling in _SPELLINGS
        if symbol in variables.by_symbol
        and symbol not in module.shared_with_bash
        and symbol not in module.never_assigned
        and len(values[symbol]) == writes[symbol]
        and {*compared[symbol], *values[symbol]} <= set(spelling)
        and (compared[symbol] or spelling == _AS_PYTHON)
    }


def _is_equality(node: py.Expr) -> bool:
    return isinstance(node, py.BinOp) and node.operator in ("==", "!=")


def _with_switches(node: py.Expr, switches: Spellings) -> py.Expr:
    """Each read becomes the script's text, and a comparison of that text the switch again."""
    if isinstance(node, py.Name) and not node.written and node.symbol in switches:
        on, off = map(py.string, switches[node.symbol])
        return py.choice(on, node.typed(py.Type.BOOL), off)
    if not isinstance(node, py.BinOp | py.Str) or not node.children:
        return node
    text = node.children[0]
    if not isinstance(text, py.IfExp):
        return node
    if _spelling(text.test, switches) != (text.then.constant, text.otherwise.constant):
        return node
    if isinstance(node, py.Str):
        return text if py.is_conversion(node) else node
    if not _is_equality(node):
        return node
    is_on = (node.right.constant == text.then.constant) == (node.operator == "==")
    return text.test if is_on else py.negate(text.test)


def _as_python_prints(node: py.Expr, switches: Spellings) -> py.Expr:
    """`str(switch)`, and the switch alone in an f-string or as the value of an override."""
    if isinstance(node, py.IfExp) and _spelling(node.test, switches) == _AS_PYTHON:
        spelled = (node.then.constant, node.otherwise.constant)
        return py.Str((node.test,)) if spelled == _AS_PYTHON else node
    if isinstance(node, py.Str) and any(isinstance(one, py.Str) for one in node.parts):
        return py.Str(py.merged_pieces(node.parts), node.block)
    if isinstance(node, py.KeyValue) and isinstance(text := node.value, py.Str):
        is_override = "." in node.key.prefix and override_key(f"{node.key.prefix}=")
        if is_override and py.is_conversion(text) and _spelling(text.children[0], switches):
            return py.KeyValue(node.key, text.children[0])
    return node


def _spelling(node: py.Expr, switches: Spellings) -> tuple[str, str] | None:
    return switches.get(node.symbol) if isinstance(node, py.Name) else None
