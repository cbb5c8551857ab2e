"""Translate a whole script: its opening comments, its functions and its main."""

from __future__ import annotations

from dataclasses import dataclass

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.emit.python import functions, programs, reads, settings, statements
from transpile.emit.python.assembly import PythonOptions, assemble
from transpile.emit.python.code import (
    provided,
    read_of,
    write_to,
)
from transpile.emit.python.context import Refusal, Translator, Unsupported, Want
from transpile.emit.python.heading import heading
from transpile.emit.python.placement import Draft, place_variables
from transpile.emit.python.sourced import Sourced
from transpile.emit.python.tree import Clause, Compound, Line, Suite
from transpile.model.index.usage import Usage
from transpile.model.job import Job

__all__ = ["Emitted", "PythonOptions", "emit_python"]


@dataclass(frozen=True)
class Emitted:
    code: str  # not yet laid out
    diagnostics: tuple[Diagnostic, ...]


def emit_python(job: Job, options: PythonOptions) -> Emitted:
    """Raises ScriptError if the script cannot be converted faithfully."""
    usage, plain = Usage(job.script), set[str]()
    sourced = Sourced(job, usage)
    while True:  # an idiom that turns out not to fit is ruled out, and the work is done again
        t = Translator(job, usage, sourced, plain)
        try:
            draft = _translate(t, job)
        except (Refusal, Unsupported) as fault:
            message = f"cannot be converted: {fault.reason}"
            raise ScriptError(Diagnostic.at("error", t.span_of(fault.node), message)) from None
        if t.misfits <= plain:
            diagnostics = dict.fromkeys([*t.diagnostics, *sourced.warnings()])
            return Emitted(assemble(job, draft, options), tuple(diagnostics))
        plain |= t.misfits


def _translate(t: Translator, job: Job) -> Draft:
    head, start = heading(t)
    with t.collecting() as body:
        settings.shebang(t)
        programs.survive_hidden_killers(t, job)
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
    return place_variables(t, head, above, main)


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
