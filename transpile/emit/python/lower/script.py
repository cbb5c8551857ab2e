"""Lower a whole script: its opening comments, its functions and its `main`."""

from pathlib import PurePath

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import functions, self_kill, set_options, statements
from transpile.emit.python.lower.heading import heading
from transpile.emit.python.lower.preparation import preparation
from transpile.emit.python.lower.recipe_table import add_recipes
from transpile.emit.python.lower.translator import (
    Refusal,
    ShellIdioms,
    Translator,
    Unsupported,
    Want,
)
from transpile.emit.python.plan.variable_scopes import Variables
from transpile.model.job import Job


def lower_script(
    job: Job, variables: Variables, idioms: ShellIdioms
) -> tuple[py.LauncherModule, list[Diagnostic]]:
    """Raises ScriptError if the script cannot be converted faithfully."""
    t = Translator(job, variables, idioms)
    try:
        return _module(t, job), t.diagnostics
    except (Refusal, Unsupported) as fault:
        message = f"cannot be converted: {fault.reason}"
        raise ScriptError(Diagnostic.at("error", t.span_of(fault.node), message)) from None


def _module(t: Translator, job: Job) -> py.LauncherModule:
    directives, opening_comments, start = heading(t)
    with t.collecting() as body:
        set_options.shebang(t)
        self_kill.survive_hidden_killers(t, job)
        statements.block(t, t.script.body, Want.RETURN, (start, t.script.span.end))
    defined = {one: functions.definition(t, one) for one in functions.in_calling_order(t)}
    in_order = sorted(defined, key=lambda one: one.span.start)
    body += t.comments.take_lines(t.script.span, 0, t.script.span.end, closing=True)
    body[:0] = preparation(t, job)
    _name_arguments(t, body)
    for text, symbol in t.shell_functions.items():
        t.definitions.append(py.Assign(py.write_to(symbol), py.concat(text + "\n", block=True)))
    module = py.LauncherModule(
        directives,
        opening_comments,
        t.definitions,
        [statement for one in in_order for statement in defined[one]],
        py.FunctionDef(
            py.MAIN, (py.Parameter(py.write_to(py.ARGUMENT_LIST), "list[str]"),), "int", body
        ),
        {position: field.name for position, field in t.argument_fields.items()},
        t.features,
        t.shared_with_bash,
    )
    if py.SCRIPT_NAME in py.symbols_in(module.body):
        name = py.string(PurePath(t.script.source.name).name)
        module.constants += [py.Assign(py.write_to(py.SCRIPT_NAME), name), py.BlankLine()]
    if t.variables.fold:
        add_recipes(t, module, t.variables.fold)
    return module


def _name_arguments(t: Translator, body: py.Suite) -> None:
    if not t.argument_fields:
        return
    count = max(t.argument_fields)
    fields: py.Suite = []
    for position in range(1, count + 1):
        unused = py.ClassField(f"unused_{position}", "str", py.EMPTY)
        fields += [*t.argument_comments[position], t.argument_fields.setdefault(position, unused)]
    fields += t.argument_comments[count + 1]
    t.definitions.insert(0, py.RecordDef(py.ARGUMENTS_CLASS, fields))
    given = py.call(py.read_of(py.ARGUMENTS_CLASS), py.spread(py.Slicing(py.ARGV, None, count)))
    body.insert(0, py.Assign(py.write_to(py.NAMED_ARGUMENTS), given))
