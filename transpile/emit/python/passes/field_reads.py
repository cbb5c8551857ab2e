"""Plainer uses of a recipe's fields, and a way to the recipe for the script's functions."""

from transpile.emit.python import tree as py
from transpile.emit.python.passes.environment_tables import exported_by
from transpile.emit.python.plan.recipe_fields import is_of_recipe, tested_field
from transpile.emit.python.plan.variable_scopes import Variables

_RECIPE = py.Name(py.RECIPE)
_CURRENT = py.global_name("STATE.recipe")
_TRUTH_WORDS = {"true": True, "True": True, "false": False, "False": False}


def simplify_field_reads(module: py.LauncherModule, variables: Variables) -> None:
    if variables.fold is None:
        return
    for function in (module.main, *module.function_defs):
        for statement in py.statements_in([function]):
            py.rewrite_lines(statement, _plain_test)
            for block in py.blocks_of(statement):
                block[:] = [_optional_export(one) or one for one in block]
    functions_read = py.RECIPE in py.symbols_in(module.functions)
    for statement in py.statements_in(module.functions):
        py.rewrite_lines(statement, lambda node: _CURRENT if node == _RECIPE else node)
    if functions_read or "STATE.secret_names" in module.needs:
        module.main.body.insert(0, py.Assign(_CURRENT, py.read_of(py.RECIPE)))


def _plain_test(node: py.Expr) -> py.Expr:
    """A `bool` field is tested itself, and not the word that it stands for."""
    if not isinstance(node, py.BinOp) or node.operator not in ("==", "!="):
        return node
    text, word = node.left, node.right.constant or ""
    if isinstance(text, py.IfExp) and word in (text.then.constant, text.otherwise.constant):
        field = text.test
    elif isinstance(text, py.Str) and py.is_conversion(text) and word in ("True", "False"):
        field = text.children[0]
    else:
        return node
    if not is_of_recipe(field) or field.type is not py.Type.BOOL or word not in _TRUTH_WORDS:
        return node
    return field if _TRUTH_WORDS[word] == (node.operator == "==") else py.negate(field)


def _optional_export(statement: py.Statement) -> py.Statement | None:
    """`export` leaves out a value that is None, so it needs no `if` around it."""
    if not isinstance(statement, py.IfChain) or len(statement.clauses) != 1:
        return None
    [clause] = statement.clauses
    test, body = clause.test, clause.body
    entry = exported_by(body[0]) if len(body) == 1 and isinstance(body[0], py.Assign) else None
    if entry is None or test is None or clause.comment:
        return None
    field, value = tested_field(test), entry.value
    if field and value in (field, py.Str((field,))):
        value = field
    elif (field or is_of_recipe(test)) and not py.call_count(value):
        value = py.IfExp(value, test, py.NONE)
    else:
        return None
    call = py.call("export", py.Keyword(entry.name, value))
    return py.ExprStatement(call, origin=body[0].origin, comment=body[0].comment)
