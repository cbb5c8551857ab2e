"""What makes a launcher a folded one: the class `Recipe`, the table, and `launch`."""

import os
import re
from collections.abc import Iterable

from transpile.emit.python import tree as py
from transpile.emit.python.lower.recipe_options import RecipeOptions
from transpile.emit.python.lower.translator import Translator
from transpile.emit.python.plan.fold_plan import FoldPlan, refusal
from transpile.emit.python.plan.recipe_fields import of_recipe
from transpile.emit.python.plan.recipe_lists import marked_list
from transpile.emit.python.plan.variable_plan import Storage
from transpile.rewrite.fold.recipes import Fold, Recipe

_NODES = re.compile(r"(?:^| )(?:--nodes[= ]|-N ?)(\d+)(?: |$)")
_ON_REFERENCES = "# In a value or an option, a field's name in braces stands for that field."
_LONGEST_REMARK = 40  # that stands beside its value

_Item = tuple[py.Expr, tuple[str, ...]]  # with its comments


def add_recipes(t: Translator, module: py.LauncherModule, plan: FoldPlan) -> None:
    _check_env(t, plan)
    rows = [py.DisplayRow(above=_comments(t, _heading(plan, one))) for one in plan.fold.recipes]
    entries = [py.KeyValue(py.string(one.name), _row(t, plan, one)) for one in plan.fold.recipes]
    table = py.Display("{}", tuple(entries), py.RowLayout(tuple(rows)))
    module.definitions += [
        py.RecordDef(py.RECIPE_CLASS, _class_body(t, plan), is_dataclass=True),
        *([py.CommentLine(_ON_REFERENCES)] if plan.fold.has_references else []),
        py.Assign(py.write_to(py.RECIPE_TABLE), table),
    ]
    main = module.main
    main.symbol = py.LAUNCH
    main.parameters = (py.Parameter(py.write_to(py.RECIPE), "Recipe"), *main.parameters)
    module.option_tables = t.option_tables
    module.features.add("launch_filled_in" if plan.fold.has_references else "launch_recipe")
    module.features.add("batch_command_line" if plan.submits else "command_line")
    main.body[:0] = [*_allocation_check(plan), *_switch_checks(plan.fold)]


def _switch_checks(fold: Fold) -> py.Suite:
    recipe = py.read_of(py.RECIPE)
    statements: py.Suite = []
    for switch, fields in fold.switched_fields.items():
        names = [py.string(name) for name in (switch, *(one.name for one in fields))]
        statements.append(py.ExprStatement(py.call("warn_if_unused", recipe, *names)))
    return statements


def _allocation_check(plan: FoldPlan) -> py.Suite:
    shared = _NODES.findall(" ".join(word for one in plan.slurm_lines for word in one.words))
    own = (word for recipe in plan.fold.recipes for word in recipe.sbatch)
    if not shared and not any(map(_NODES.match, own)):
        return []
    given = [*(py.string(f"--nodes={one}") for one in shared[-1:]), py.spread(of_recipe("sbatch"))]
    return [py.ExprStatement(py.call("check_allocation", py.as_list(given)))]


def _comments(t: Translator, texts: Iterable[str]) -> tuple[py.OwnLineComment, ...]:
    return tuple(py.OwnLineComment(t.comments.harmless(one.strip())) for one in texts)


def _heading(plan: FoldPlan, recipe: Recipe) -> list[str]:
    return [f"# was {os.path.relpath(recipe.script, plan.fold.folder)}", *recipe.comments]


def _class_body(t: Translator, plan: FoldPlan) -> py.Suite:
    body: py.Suite = []
    for name, one in sorted(plan.fields.items(), key=lambda item: not item[1].field.required):
        body += [py.CommentLine(comment.text) for comment in _comments(t, one.field.comments)]
        default = None if one.field.required else one.literal(one.field.default)
        body += [*t.field_comments[name], py.ClassField(one.name, one.annotation, default)]
    others = [
        (
            plan.options_read,
            "options",
            "dict[str, object]",
            "# added, changed, or None to leave out",
        ),
        (plan.env_place, "env", "dict[str, object]", "# further variables to export"),
        (plan.submits, "sbatch", "list[str]", "# what --submit gives to sbatch"),
    ]
    for is_there, name, annotation, comment in others:
        maker = py.global_name(annotation.partition("[")[0])
        default = py.call("field", py.Keyword("default_factory", maker))
        body += [py.ClassField(name, annotation, default, comment=comment)] if is_there else []
    return body


def _row(t: Translator, plan: FoldPlan, recipe: Recipe) -> py.Expr:
    def remarks(key: str) -> tuple[str, ...]:
        return recipe.remarks.get(key, ())

    items: list[_Item] = [
        (py.Keyword(one.name, one.literal(recipe.values[name])), remarks(name))
        for one in plan.fields.values()
        if (name := one.field.name) in recipe.values
    ]
    marked = marked_list(t.variables)
    rows = RecipeOptions(t, plan, marked, recipe).rows() if marked else {}
    options = [(row, remarks(name)) for name, row in rows.items()]
    env: list[_Item] = [
        (py.KeyValue(py.string(name), py.as_number(py.string(text))), remarks(name))
        for name, text in recipe.env.items()
    ]
    for name, entries in (("options", options), ("env", env)):
        table = py.Display("{}", tuple(item for item, _ in entries), _layout(t, entries))
        items += [(py.Keyword(name, table), ())] if entries else []
    if recipe.sbatch:
        items.append((py.Keyword("sbatch", py.listing(map(py.string, recipe.sbatch))), ()))
    arguments = tuple(item for item, _ in items)
    return py.FunctionCall(py.read_of(py.RECIPE_CLASS), arguments, _layout(t, items))


def _layout(t: Translator, items: list[_Item]) -> py.RowLayout | None:
    """None if there is no comment, so that as much as fits stays on one line."""
    rows = []
    for item, texts in items:
        above = _comments(t, texts)
        is_short = len(above) == 1 and len(above[0].text) <= _LONGEST_REMARK
        fits = is_short and py.width(item) < _LONGEST_REMARK
        rows.append(py.DisplayRow(comment=above[0].text) if fits else py.DisplayRow(above=above))
    return py.RowLayout(tuple(rows)) if any(texts for _, texts in items) else None


def _check_env(t: Translator, plan: FoldPlan) -> None:
    """A recipe's variable goes to the environment, which a Python variable would not follow."""
    for name in {name for recipe in plan.fold.recipes for name in recipe.env}:
        variable = t.variables.by_symbol.get(py.PythonSymbol(name))
        if variable and variable.storage is Storage.PYTHON:
            raise refusal(plan.fold, f"both a recipe and the text assign {name}")
