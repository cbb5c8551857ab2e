"""Make arithmetic read as Python's own, as far as the results stay those of bash."""

from collections import Counter
from functools import partial

from transpile.emit.python import tree as py
from transpile.emit.python.plan.variable_scopes import Variables

_READERS = ("integer", "divisor", "printed_integer")
_DIVIDERS = ("divide", "remainder")
_ZERO = py.number(0)
_ROOM = py.LINE_WIDTH - 12


def tidy_arithmetic(module: py.LauncherModule, variables: Variables) -> None:
    if "remainder" in py.helpers_in(module.body):
        _use_modulo(module)
    named: list[py.PythonSymbol] = []
    for function in (module.main, *module.function_defs):
        _name_inputs(function.body, named, may_share=not variables.has_traps)


def _use_modulo(module: py.LauncherModule) -> None:
    """`%` and `remainder` differ in sign, but are 0 for the same numbers."""
    nodes = [node for line in py.lines_in(module.body) for node in line]
    reads = Counter(one for one in nodes if isinstance(one, py.Name) and not one.written)
    tests = Counter(map(_tested_for_zero, nodes))
    only_tested = {one.symbol for one, count in reads.items() if tests[one] == count}
    only_tested -= module.shared_with_bash
    for statement in py.statements_in(module.body):
        py.rewrite_lines(statement, _test_with_modulo)
        if isinstance(statement, py.Assign) and isinstance(statement.target, py.Name):
            if statement.target.symbol in only_tested:
                statement.value = _modulo(statement.value)


def _tested_for_zero(node: py.Expr) -> py.Expr | None:
    if isinstance(node, py.BinOp) and node.operator in ("==", "!=") and node.right == _ZERO:
        return node.left
    return None


def _test_with_modulo(node: py.Expr) -> py.Expr:
    tested = _tested_for_zero(node)
    if isinstance(node, py.BinOp) and tested and py.is_call_of(tested, "remainder"):
        return py.compare(_modulo(tested), node.operator, _ZERO)
    return node


def _modulo(value: py.Expr) -> py.Expr:
    given = py.call_arguments(value, "remainder")
    return py.integer_operation(given[0], "%", given[1]) if given else value


def _name_inputs(suite: py.Suite, named: list[py.PythonSymbol], may_share: bool) -> None:
    """Read the inputs of a long formula on lines of their own, once for a run of formulas."""
    result: py.Suite = []
    known: dict[py.Expr, py.Expr] = {}
    for statement in suite:
        for block in py.blocks_of(statement):
            _name_inputs(block, named, may_share)
        if isinstance(statement, py.Assign) and _is_formula(statement):
            for reader in _inputs_to_name(statement, known):
                named.append(_symbol_for(reader, len(named)))
                known[reader] = py.read_of(named[-1], py.Type.INT)
                result.append(py.Assign(py.write_to(named[-1]), reader, origin=statement.origin))
            statement.value = py.rewritten(statement.value, partial(_by_name, known))
            changed = {py.Name(one.symbol) for one in py.names_in([statement]) if one.written}
            known = {
                reader: name
                for reader, name in known.items()
                if may_share and changed.isdisjoint(reader.nodes)
            }
        elif py.is_code(statement):
            known = {}
        result.append(statement)
    suite[:] = result


def _by_name(known: dict[py.Expr, py.Expr], node: py.Expr) -> py.Expr:
    return known.get(node, node)


def _is_formula(statement: py.Assign) -> bool:
    """Does it set a variable by arithmetic in which every operand is worked out?"""
    return isinstance(statement.target, py.Name) and _is_arithmetic(statement.value)


def _is_arithmetic(node: py.Expr) -> bool:
    if isinstance(node, py.BinOp):
        return node.operator in ("+", "-", "*", "//", "%") and all(
            map(_is_arithmetic, node.children)
        )
    if given := py.call_arguments(node, *_READERS):
        calls = (one for one in given[0].nodes if isinstance(one, py.FunctionCall))
        return all(py.is_call_of(one, "env") for one in calls)
    if given := py.call_arguments(node, *_DIVIDERS):
        return all(map(_is_arithmetic, given))
    if isinstance(node, py.Str) and py.is_conversion(node):
        return _is_arithmetic(node.children[0])
    return isinstance(node, py.Name | py.Int)


def _inputs_to_name(statement: py.Assign, known: dict[py.Expr, py.Expr]) -> list[py.Expr]:
    value = py.rewritten(statement.value, partial(_by_name, known))
    readers = [*dict.fromkeys(one for one in value.nodes if py.is_call_of(one, *_READERS))]
    return readers if py.width(statement.target) + py.width(value) > _ROOM else []


def _symbol_for(reader: py.Expr, number: int) -> py.PythonSymbol:
    text, label = py.call_arguments(reader, *_READERS)
    name = label.constant or ""
    if not name.isidentifier():
        name = text.name if isinstance(text, py.Attribute) else "operand"
    has_variable = any(isinstance(one, py.Name) and one.symbol.name == name for one in text.nodes)
    # Lowering numbers its temporaries from 1 upwards.
    return py.PythonSymbol(
        f"{name}_int" if has_variable else name, py.SymbolKind.TEMPORARY, -number
    )


def guard_products(module: py.LauncherModule, variables: Variables) -> None:
    """A constant that is edited into a string must not be repeated: `"4" * 2` is `"44"`."""
    fields = variables.fold.fields.values() if variables.fold else ()
    settings: set[py.Expr] = {one.attribute for one in fields if one.is_integer}
    for statement in py.statements_in(module.body):
        if isinstance(statement, py.Assign) and isinstance(statement.target, py.Name):
            is_constant = statement.target.symbol in module.upper_case
            if statement.value in settings or (is_constant and isinstance(statement.value, py.Int)):
                settings.add(py.Name(statement.target.symbol))
    for statement in py.statements_in(module.body):
        nodes = [node for line, _ in py.clauses_of(statement) for node in py.nodes_of(line)]
        if not any(isinstance(one, py.BinOp) and one.operator == "*" for one in nodes):
            continue
        # Any other operation fails on a string.
        checked = {
            inner
            for one in nodes
            if py.is_call_of(one, *_DIVIDERS)
            or (isinstance(one, py.BinOp) and one.operator in ("-", "//", "%"))
            for inner in one.nodes
        }
        py.rewrite_lines(statement, partial(_guarded, settings, checked))


def _guarded(settings: set[py.Expr], checked: set[py.Expr], node: py.Expr) -> py.Expr:
    if not isinstance(node, py.BinOp) or node.operator != "*" or node in checked:
        return node
    if settings.isdisjoint(node.children):
        return node
    left, right = (
        py.call("int", one, gives=py.Type.INT) if one in settings else one for one in node.children
    )
    return py.integer_operation(left, "*", right)
