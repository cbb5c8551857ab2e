"""The Python target: the emitter and its layout, as the driver sees them."""

import sys
from collections.abc import Sequence
from pathlib import Path

from transpile.diagnostics import Diagnostic
from transpile.emit.python.module import PythonOptions, emit_python
from transpile.emit.python.plan.fold_plan import FoldPlan, plan_fold
from transpile.emit.python.printing.layout import lay_out
from transpile.emit.python.shared_helpers import UNCHOSEN, PythonHelpers, needs_of
from transpile.emit.target import EmitOptions, LayoutError, Output, Target
from transpile.model.interpret.analysis import analyze
from transpile.model.job import Job
from transpile.model.launch.python_programs import call_that_loads_python, python_modules
from transpile.model.launch.script_dependencies import is_batch_script
from transpile.packs import Rules
from transpile.rewrite.fold.recipes import Fold

_OWN_PYTHON = "loads its own Python, but the launcher needs one (3.8+) beforehand; see --python"
# The launcher may run on another Python than ours, from 3.8 on.
_OTHER_VERSIONS = """
    aifc annotationlib asynchat asyncore audioop binhex cgi cgitb chunk compression crypt distutils
    dummy_threading formatter imghdr imp lib2to3 mailcap msilib nis nntplib ossaudiodev parser pipes
    profiling smtpd sndhdr spwd sunau symbol telnetlib tomllib uu xdrlib
"""
_STANDARD_MODULES = frozenset(
    {*sys.stdlib_module_names, *_OTHER_VERSIONS.split()}
    | {"__init__", "__main__", "sitecustomize", "usercustomize"}
)


def _output(job: Job, options: EmitOptions, fold: FoldPlan | None = None) -> Output:
    # A scheduler runs a copy of a batch script, far from any helper file.
    is_batch = is_batch_script(job) or (fold is not None and fold.submits)
    shares = options.shared_runtime and not is_batch
    chosen = PythonOptions(options.python, UNCHOSEN if shares else None)
    emitted = emit_python(job, chosen, fold=fold)
    needs = needs_of(emitted.used) if shares else None
    return Output(emitted.code, emitted.diagnostics, emitted.source_map, needs)


class PythonTarget(Target):
    title = "Python"
    suffix = ".py"
    interpreter = "python3"
    flags = frozenset({"--python", "--runtime", "--relink", "--verify"})
    shared_helpers = PythonHelpers()

    def emit(self, job: Job, options: EmitOptions) -> Output:
        return _output(job, options)

    def emit_fold(self, fold: Fold, rules: Rules, options: EmitOptions) -> Output:
        plan = plan_fold(fold)
        return _output(analyze(plan.script, rules=rules, fixed=plan.shapes), options, plan)

    def lay_out(self, codes: Sequence[str], scratch: Path | None) -> Sequence[str | LayoutError]:
        return lay_out(codes, scratch)

    def notes(self, original: Job, options: EmitOptions) -> Sequence[Diagnostic]:
        call = None if options.python else call_that_loads_python(original)
        return [Diagnostic.at("note", call.span, _OWN_PYTHON)] if call else []

    def reserved_names(self, original: Job) -> frozenset[str]:
        """A launcher would replace the job's program of its name, or shadow a module."""
        return _STANDARD_MODULES.union(python_modules(original), original.rules.packages)
