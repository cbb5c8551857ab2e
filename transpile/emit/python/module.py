"""The whole launcher: header, tables, functions, main and the helpers that they use."""

from __future__ import annotations

import re
from collections import Counter
from dataclasses import dataclass
from pathlib import PurePath

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.emit.python import functions, reads, scopes, settings, statements, tidying
from transpile.emit.python.bundle import bundle, helper_names
from transpile.emit.python.code import (
    MARK,
    PROVIDED,
    Expr,
    call,
    comment_text,
    concat,
    provided,
    read_of,
    string,
    write_to,
)
from transpile.emit.python.context import Refusal, Translator, Unsupported, Want
from transpile.emit.python.docstring import docstring, handles_help
from transpile.emit.python.naming import MODULES, reserved_names
from transpile.emit.python.tree import Clause, Compound, Line, Suite, pieces_of_code, render
from transpile.emit.python.usage import Usage
from transpile.emit.python.variables import Kind
from transpile.model.job import Job
from transpile.packs import load_rules
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name

_DIRECTIVE = re.compile(r"#(SBATCH|PBS|BSUB|COBALT)\b|#\$ ")
_OWN_NAMES = {
    "argv#": "argv",
    "given#": "given",
    "status#": "status",
    "args#": "args",
    "main#": "main",
    "SCRIPT_NAME#": "SCRIPT_NAME",
    "Args#": "Args",
}


@dataclass(frozen=True)
class PythonOptions:
    python: str | None = None  # the interpreter for the #! line


@dataclass(frozen=True)
class Emitted:
    code: str  # not yet laid out
    diagnostics: tuple[Diagnostic, ...]


@dataclass
class _Draft:
    translator: Translator
    head: list[str]
    constants: Suite
    functions: Suite
    main: Compound
    module_level: set[str]
    upper: set[str]


def emit_python(job: Job, options: PythonOptions) -> Emitted:
    """Raises ScriptError if the script cannot be converted faithfully."""
    usage, plain = Usage(job.script), set[str]()
    while True:  # an idiom that turns out not to fit is ruled out, and the work is done again
        t = Translator(usage, job.facts, load_rules(), plain)
        try:
            draft = _translate(t)
        except (Refusal, Unsupported) as fault:
            message = f"cannot be converted: {fault.reason}"
            raise ScriptError(Diagnostic.at("error", t.span_of(fault.node), message)) from None
        if t.misfits <= plain:
            return Emitted(_assemble(job, draft, options), tuple(t.diagnostics))
        plain |= t.misfits


def _head(t: Translator) -> tuple[list[str], int]:
    """The comments that open the script, and where they end. Scheduler lines stay as they are."""
    script, commands = t.script, t.script.body.commands
    first = commands[0].span.start if commands else script.span.end
    opening = [one for one in script.comments if one.span.start < first]
    text = script.source.text
    directives = [one for one in opening if _DIRECTIVE.match(one.text)]
    apart = [
        one
        for one, end in zip(
            opening, [*[one.span.start for one in opening[1:]], first], strict=False
        )
        if text.count("\n", one.span.end, end) > 1
        or one.span.start == 0
        and one.text.startswith("#!")
    ]
    if commands and isinstance(commands[0], n.Simple) and command_name(commands[0]) == "set":
        apart = opening
    end = max((one.span.end for one in (*directives, *apart)), default=0)
    if t.script.source.text.startswith("#!"):
        t.take_comments(script.span, 0, 1)
    lines = []
    if directives:
        last = directives[-1].span.end
        start = opening[0].span.end if text.startswith("#!") else 0
        kept = [
            line if _DIRECTIVE.match(line.lstrip()) else comment_text(line)
            for line in text[start:last].strip("\n").split("\n")
        ]
        t.take_comments(script.span, 0, last)
        lines = ["# fmt: off", *kept, "# fmt: on"]
    rest = statements.comment_lines(
        t, script.span, directives[-1].span.end if directives else 0, end, closing=True
    )
    tidying.trim_blank_lines(rest)
    return [*lines, "\0", *render(rest)], end


def _translate(t: Translator) -> _Draft:
    head, start = _head(t)
    with t.collecting() as body:
        settings.shebang(t)
        statements.block(t, t.script.body, Want.RETURN, (start, t.script.span.end))
    defined = {one: functions.definition(t, one) for one in functions.in_calling_order(t)}
    above = [
        part for one in sorted(defined, key=lambda one: one.span.start) for part in defined[one]
    ]
    body += statements.comment_lines(t, t.script.span, 0, t.script.span.end, closing=True)
    _name_arguments(t, body)
    main = Compound(
        [Clause(f"def {write_to('main#')}({write_to('argv#')}: list[str]) -> int", body)]
    )
    return _place_variables(t, head, above, main)


def _name_arguments(t: Translator, body: Suite) -> None:
    if not t.argument_names:
        return
    count = max(t.argument_names)
    fields: Suite = [Line('"""Positional arguments, in order."""'), Line()]
    for number in range(1, count + 1):
        name = t.argument_names.setdefault(number, "") or f"unused_{number}"
        t.argument_names[number] = name
        fields.append(Line(f'{name}: str = ""', "  ".join(t.argument_comments.get(number, []))))
    t.preamble.insert(
        0, Compound([Clause(f"class {write_to('Args#')}({provided('NamedTuple').code})", fields)])
    )
    body.insert(
        0, Line(f"{write_to('args#')} = {read_of('Args#').code}(*{reads.ARGV.code}[:{count}])")
    )


def _place_variables(t: Translator, head: list[str], above: Suite, main: Compound) -> _Draft:
    variables, body = t.variables.by_key, main.clauses[0].body
    defined = [one for one in above if isinstance(one, Compound)]
    settled = {
        key
        for key, one in variables.items()
        if one.kind is Kind.STR
        and not one.starts_empty
        and not one.shadowed_in
        and not t.variables.has_sources
    }
    for one in (main, *defined):
        tidying.gather_reexports(one.clauses[0].body, settled)
    fixed = scopes.keys_in(t.preamble) | {scopes.name_of(one) for one in defined}
    fixed |= {"SCRIPT_NAME#", *t.shell_functions.values()}
    flow = scopes.Flow(defined)

    def first_value(key: str) -> Expr:
        variable = variables.get(key)
        if variable is None:
            return {"parser#": call("Getopts"), scopes.STATUS: Expr("0")}.get(key, Expr("None"))
        if variable.kind is Kind.INT:
            t.misfits.add(key)
        if (
            variable.kind is Kind.TABLE
            and not variable.starts_empty
            and (t.variables.has_sources or not any(one.array for one in variable.writes))
        ):
            t.misfits.add(f"{key} table")
        return reads.initial_value(t, variable)

    unassigned = flow.exposed([main]) - fixed
    shared: set[str] = set()
    for one in defined:
        exposed = flow.exposed_by(scopes.name_of(one)) - fixed
        own = {key for key in exposed if "@" in key}
        scopes.initialise(one.clauses[0].body, own, flow, first_value)
        shared |= exposed - own
        if scopes.name_of(one) in flow.mentioned(one.clauses[0].body):  # recursive
            shared |= {key for key in scopes.keys_in([one]) if key in variables and "@" not in key}
    scopes.initialise(body, unassigned, flow, first_value)
    counts = Counter(key for one in (main, *defined) for key in scopes.keys_in([one]))
    shared |= {key for key, count in counts.items() if count > 1} - scopes.PER_FUNCTION
    writes = tidying.written_keys([[main], above])
    never_set = [key for key in sorted(shared - fixed) if not writes[key]]
    allowed = {
        key
        for key, one in variables.items()
        if one.kind in (Kind.STR, Kind.INT) and key not in unassigned and writes[key] == 1
    }
    constants, hoisted = tidying.hoist_constants(body, allowed)
    constants += [Line(f"{write_to(key)} = None") for key in never_set]
    module_level = shared | fixed | hoisted | t.shared_globals
    for one in (main, *defined):
        scopes.declare(one, module_level, set())
    return _Draft(t, head, constants, above, main, module_level, hoisted)


def _assemble(job: Job, draft: _Draft, options: PythonOptions) -> str:
    t = draft.translator
    texts = [
        Line(f"{write_to(key)} = {concat(text + chr(10), block=True).code}")
        for text, key in t.shell_functions.items()
    ]
    module: Suite = [
        *draft.constants,
        Line(),
        *t.preamble,
        *texts,
        Line(),
        *draft.functions,
        draft.main,
    ]
    if "SCRIPT_NAME#" in scopes.keys_in(module):
        name = string(PurePath(job.script.source.name).name)
        module[:0] = [Line(f"{write_to('SCRIPT_NAME#')} = {name.code}"), Line()]
    tidying.trim_blank_lines(module)
    used = {
        key
        for code in pieces_of_code(module)
        for sign, key in MARK.findall(code)
        if sign == PROVIDED
    }
    helpers = bundle(sorted((used | t.features | {"launch"}) & helper_names()))
    imports = _imports(helpers.imports, used)
    taken = set(re.findall(r"(?m)^(?:def |class )?(\w+)", helpers.code)) | set(
        re.findall(r"\w+", " ".join(imports))
    )
    fixed = _OWN_NAMES | {key: key for key in t.shared_globals}
    unread = {
        one.name
        for one in t.variables.by_key.values()
        if one.starts_empty and one.writes and one.mentions[0].writes
    }
    description = docstring(job, t.argument_names, unread)
    scopes.spell_names(
        module,
        fixed,
        draft.upper,
        draft.module_level,
        taken - {"from", "import", "collections", "abc", "typing"} | reserved_names(),
    )
    usage = "" if handles_help(job) else ", __doc__"
    lines = [
        f"#!{options.python or '/usr/bin/env python3'}",
        *[description + "\n" if line == "\0" else line for line in draft.head],
        "",
        imports[0],
        "",
        *imports[1:],
        "",
        *render(module),
        "\n\n# Helpers\n\n",
        helpers.code,
        f'\n\nif __name__ == "__main__":\n    sys.exit(launch(main{usage}))\n',
    ]
    return "\n".join(lines)


def _imports(for_helpers: tuple[str, ...], used: set[str]) -> list[str]:
    future, *lines = [line for line in for_helpers if line]
    modules = {line for line in lines if line.startswith("import ")} | {
        f"import {name}" for name in used & MODULES
    }
    members: dict[str, set[str]] = {"typing": {"NamedTuple"}} if "NamedTuple" in used else {}
    for line in lines:
        if found := re.fullmatch(r"from (\S+) import (.+)", line):
            members.setdefault(found[1], set()).update(found[2].split(", "))
    return [
        future,
        *sorted(modules),
        *[f"from {name} import {', '.join(sorted(members[name]))}" for name in sorted(members)],
    ]
