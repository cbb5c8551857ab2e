"""A job to the text of a launcher: plan, lower, idioms, passes, print."""

from dataclasses import dataclass
from functools import partial

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.emit.python.idioms.catalog import IDIOMS, Idioms, apply_idioms
from transpile.emit.python.idioms.long_helpers import long_helper_notes
from transpile.emit.python.lower.script import lower_script
from transpile.emit.python.passes.order import DRAFT_PASSES, FINAL_PASSES
from transpile.emit.python.plan.fold_plan import FoldPlan
from transpile.emit.python.plan.planning import plan_variables
from transpile.emit.python.plan.revisions import Revisions
from transpile.emit.python.plan.sourced import Sourced
from transpile.emit.python.printing.docstring import usage_text
from transpile.emit.python.printing.frame import PythonOptions, print_module
from transpile.emit.python.printing.line_origins import map_lines
from transpile.emit.source_map import SourceMap
from transpile.model.job import Job

__all__ = ["Emitted", "PythonOptions", "emit_python"]


@dataclass(frozen=True)
class Emitted:
    code: str  # not yet laid out
    diagnostics: tuple[Diagnostic, ...]
    source_map: SourceMap
    used: frozenset[str]  # the helpers, modules and features that the launcher's own code needs


def emit_python(
    job: Job, options: PythonOptions, idioms: Idioms = IDIOMS, fold: FoldPlan | None = None
) -> Emitted:
    """Raises ScriptError if the script cannot be converted faithfully."""
    job.require_followed()
    sourced, revisions = Sourced(job), Revisions()
    while True:
        variables = plan_variables(job, sourced, revisions, fold)
        module, diagnostics = lower_script(job, variables, idioms.shell)
        apply_idioms(module, idioms)
        for run_pass in DRAFT_PASSES:
            run_pass(module, variables)
        if not revisions.apply_requested():
            break
    for run_pass in FINAL_PASSES:
        run_pass(module, variables)
    try:
        code = print_module(module, usage_text(job, module, variables), options)
    except SyntaxError as error:
        message = f"the generated code is not valid Python ({error.msg})"
        raise ScriptError(Diagnostic("error", message, job.script.source.name)) from None
    distinct = dict.fromkeys([*diagnostics, *sourced.warnings(), *long_helper_notes(module)])
    source_map = partial(map_lines, module, not options.helpers_from)
    used = frozenset(module.needs)
    return Emitted(code, tuple(distinct), source_map, used)
