from __future__ import annotations

import re
from collections.abc import Iterator

from transpile.lint.checks.flow._job_calls import command_label, job_calls
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding, Repair
from transpile.lint.registry import rule
from transpile.model.ir.facts import Truth
from transpile.model.ir.values import ALWAYS
from transpile.model.job import Call
from transpile.rewrite.edits import Edit


@rule("tee-hides-exit-status", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A job is piped into `tee` or another filter, which hides its failure.

    A pipeline returns the status of its last command. After a crash, `set -e` does not stop, later
    steps go ahead, and the scheduler records a success. Add `set -o pipefail`, or read
    `${PIPESTATUS[0]}`.
    """
    if "PIPESTATUS" in context.source.text:
        return
    jobs = job_calls(context)
    awaited = any(call.name == "wait" and len(call.words) > 1 for call in context.job.calls)
    hidden = [
        call for call in jobs if _is_hidden(call) and (awaited or not call.context.background)
    ]
    if not hidden:
        return
    harmed = ((call, harm) for call in hidden if (harm := _harm(context, call, jobs)))
    call, harm = next(harmed, (hidden[0], None))
    pipeline = call.context.pipeline
    assert pipeline is not None
    reader = pipeline.commands[-1].span.text.split()[0]
    reader = f"`{reader}`" if reader.isidentifier() else "its last command"
    yield Finding(
        call.span,
        f"the pipeline returns the status of {reader}, so if {command_label(call)} fails, "
        f"{harm or 'the script still reports success'}",
        "add `set -o pipefail` before it, in the same shell",
        repair=_add_pipefail(context, call),
    )


def _is_hidden(call: Call) -> bool:
    context = call.context
    if not context.piped or context.pipeline is None or context.captured:
        return False
    # The status of `grep` is a question of its own.
    asks = context.tested and "grep" in context.pipeline.commands[-1].span.text
    return call.option("pipefail") is Truth.NO and not asks


def _harm(context: LintContext, call: Call, jobs: list[Call]) -> str | None:
    if call.context.tested:
        return "the test of its status takes that for a success"
    if any(one.option("errexit") is Truth.YES for one in (call, *call.ancestors())):
        return "`set -e` does not stop the script"
    end = call.span.last_line
    if any(0 <= read.span.line - end <= 2 for read in context.job.reads_of("?")):
        return "`$?` is still 0"
    if any(directive.effective for directive in context.job.directives):
        return "the scheduler records a success"
    later = jobs[jobs.index(call) + 1 :]
    if any(one.guard in (ALWAYS, call.guard) and call not in one.ancestors() for one in later):
        return "nothing shows it and the next job starts"
    return None


def _add_pipefail(context: LintContext, call: Call) -> Repair | None:
    statement = next((c for c in context.script.body.commands if c.span.contains(call.span)), None)
    if call.parent or statement is None or statement.span.column != 1:
        return None
    if not re.match(r"#!.*\bbash\b", context.source.text):
        return None
    return Repair.of(Edit.before(statement.span, "set -o pipefail\n"))
