"""Lower a whole script: its opening comments, its functions and its `main`."""

from __future__ import annotations

from pathlib import PurePath

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.emit.python.lower.commands import functions, self_kill, set_options, statements
from transpile.emit.python.lower.heading import heading
from transpile.emit.python.lower.translator import (
    Refusal,
    ShellIdioms,
    Translator,
    Unsupported,
    Want,
)
from transpile.emit.python.plan.variables import Variables
from transpile.emit.python.tree.builders import (
    ARGV,
    EMPTY,
    call,
    concat,
    read_of,
    spread,
    string,
    write_to,
)
from transpile.emit.python.tree.expressions import Parameter, Slicing
from transpile.emit.python.tree.launcher import LauncherModule
from transpile.emit.python.tree.statements import (
    Assign,
    BlankLine,
    ClassField,
    FunctionDef,
    NamedTupleDef,
    Suite,
    symbols_in,
)
from transpile.emit.python.tree.symbols import (
    ARGUMENT_LIST,
    ARGUMENTS_CLASS,
    MAIN,
    NAMED_ARGUMENTS,
    SCRIPT_NAME,
)
from transpile.model.job import Job


def lower_script(
    job: Job, variables: Variables, idioms: ShellIdioms
) -> tuple[LauncherModule, list[Diagnostic]]:
    """Raises ScriptError if the script cannot be converted faithfully."""
    t = Translator(job, variables, idioms)
    try:
        return _module(t, job), t.diagnostics
    except (Refusal, Unsupported) as fault:
        message = f"cannot be converted: {fault.reason}"
        raise ScriptError(Diagnostic.at("error", t.span_of(fault.node), message)) from None


def _module(t: Translator, job: Job) -> LauncherModule:
    directives, opening_comments, start = heading(t)
    with t.collecting() as body:
        set_options.shebang(t)
        self_kill.survive_hidden_killers(t, job)
        statements.block(t, t.script.body, Want.RETURN, (start, t.script.span.end))
    defined = {one: functions.definition(t, one) for one in functions.in_calling_order(t)}
    in_order = sorted(defined, key=lambda one: one.span.start)
    body += t.comments.take_lines(t.script.span, 0, t.script.span.end, closing=True)
    _name_arguments(t, body)
    for text, symbol in t.shell_functions.items():
        t.definitions.append(Assign(write_to(symbol), concat(text + "\n", block=True)))
    module = LauncherModule(
        directives,
        opening_comments,
        t.definitions,
        [statement for one in in_order for statement in defined[one]],
        FunctionDef(MAIN, (Parameter(write_to(ARGUMENT_LIST), "list[str]"),), "int", body),
        {position: field.name for position, field in t.argument_fields.items()},
        t.features,
        t.shared_with_bash,
    )
    if SCRIPT_NAME in symbols_in(module.body):
        name = string(PurePath(t.script.source.name).name)
        module.constants += [Assign(write_to(SCRIPT_NAME), name), BlankLine()]
    return module


def _name_arguments(t: Translator, body: Suite) -> None:
    if not t.argument_fields:
        return
    count = max(t.argument_fields)
    fields: Suite = [
        t.argument_fields.setdefault(position, ClassField(f"unused_{position}", "str", EMPTY))
        for position in range(1, count + 1)
    ]
    t.definitions.insert(
        0, NamedTupleDef(ARGUMENTS_CLASS, fields, "Positional arguments, in order.")
    )
    given = call(read_of(ARGUMENTS_CLASS), spread(Slicing(ARGV, None, count)))
    body.insert(0, Assign(write_to(NAMED_ARGUMENTS), given))
