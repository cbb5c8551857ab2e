"""Everything that reads a script, on any bytes. Only ScriptError may come out. Nothing is run."""

import warnings
import zlib
from contextlib import suppress

from tests.syntax.printing import unparse
from transpile.diagnostics import ScriptError
from transpile.emit.python.module import PythonOptions, emit_python
from transpile.lint.context import LintContext
from transpile.lint.registry import all_rules
from transpile.model.interpret.analysis import analyze
from transpile.packs import load_rules
from transpile.rewrite.clean.cleanups import CLEAN_RULES
from transpile.rewrite.edits import rewrite
from transpile.rewrite.ports.accelerators.port_accelerator import plan_accelerator_port
from transpile.rewrite.ports.launchers.launcher_plan import LauncherGoal
from transpile.rewrite.ports.launchers.port_launcher import plan_launcher_port
from transpile.secrets import NO_SECRETS, mask
from transpile.syntax.parser import parse
from transpile.syntax.reading import decode
from transpile.views.inspect.job_summary import Summary
from transpile.views.inspect.summary_json import as_data
from transpile.views.inspect.summary_text import as_lines

ACCELERATORS = ("cuda", "rocm", "dtk", "ascend")
LAUNCHERS = ("torchrun", "mpirun", "srun")


def to_python(job, rules, turn):
    code = emit_python(job, PythonOptions()).code
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        compile(code.split("\n# Helpers\n")[0].encode(errors="replace"), "job.py", "exec")


def to_shell(job, rules, turn):
    rewrite(job, CLEAN_RULES)


def port_accelerator(job, rules, turn):
    rewrite(job, plan_accelerator_port(job, ACCELERATORS[turn % 4], None, rules).rules)


def port_launcher(job, rules, turn):
    rewrite(job, plan_launcher_port(job, LauncherGoal(LAUNCHERS[turn % 3])).rules)


def lint(job, rules, turn):
    context = LintContext(job, rules)
    for rule in all_rules().values():
        for finding in rule.check(context):
            mask(finding.message)


def inspect(job, rules, turn):
    summary = Summary(job, rules, NO_SECRETS)
    as_data(summary)
    list(as_lines(summary))


def exercise(data):
    try:
        source = decode(data, "job.sh")
        script = parse(source)
    except ScriptError:
        return
    assert unparse(script) == source.text
    rules = load_rules()
    job = analyze(script, rules=rules)
    for step in (to_python, to_shell, port_accelerator, port_launcher, lint, inspect):
        with suppress(ScriptError):
            step(job, rules, zlib.crc32(data))
