from __future__ import annotations

import re
from collections.abc import Iterator

from transpile.lint.checks.flow._calls import job_calls, title
from transpile.lint.finding import Finding, Repair
from transpile.lint.registry import rule
from transpile.lint.subject import Subject
from transpile.model.ir.facts import Truth
from transpile.model.ir.values import ALWAYS
from transpile.model.job import Call
from transpile.rewrite.edits import Edit


@rule("tee-hides-exit-status", "warning")
def check(subject: Subject) -> Iterator[Finding]:
    """A job is piped into `tee` or another filter, which hides its failure.

    A pipeline returns the status of its last command. After a crash, `set -e` does not stop, later
    steps go ahead, and the scheduler records a success. Add `set -o pipefail`, or read
    `${PIPESTATUS[0]}`.
    """
    if "PIPESTATUS" in subject.source.text:
        return
    jobs = job_calls(subject)
    awaited = any(call.name == "wait" and len(call.words) > 1 for call in subject.job.calls)
    hidden = [
        call for call in jobs if _is_hidden(call) and (awaited or not call.context.background)
    ]
    if not hidden:
        return
    harmed = ((call, harm) for call in hidden if (harm := _harm(subject, call, jobs)))
    call, harm = next(harmed, (hidden[0], None))
    pipeline = call.context.pipeline
    assert pipeline is not None
    reader = pipeline.commands[-1].span.text.split()[0]
    reader = f"`{reader}`" if reader.isidentifier() else "its last command"
    yield Finding(
        call.span,
        f"the pipeline returns the status of {reader}, so if {title(call)} fails, "
        f"{harm or 'the script still reports success'}",
        "add `set -o pipefail` before it, in the same shell",
        repair=_add_pipefail(subject, call),
    )


def _is_hidden(call: Call) -> bool:
    context = call.context
    if not context.piped or context.pipeline is None or context.captured:
        return False
    # The status of `grep` is a question of its own.
    asks = context.tested and "grep" in context.pipeline.commands[-1].span.text
    return call.option("pipefail") is Truth.NO and not asks


def _harm(subject: Subject, call: Call, jobs: list[Call]) -> str | None:
    if call.context.tested:
        return "the test of its status takes that for a success"
    if any(one.option("errexit") is Truth.YES for one in (call, *call.ancestors())):
        return "`set -e` does not stop the script"
    end = call.span.last_line
    if any(0 <= read.span.line - end <= 2 for read in subject.job.reads_of("?")):
        return "`$?` is still 0"
    if any(directive.effective for directive in subject.job.directives):
        return "the scheduler records a success"
    later = jobs[jobs.index(call) + 1 :]
    if any(one.guard in (ALWAYS, call.guard) and call not in one.ancestors() for one in later):
        return "nothing shows it and the next job starts"
    return None


def _add_pipefail(subject: Subject, call: Call) -> Repair | None:
    statement = next((c for c in subject.script.body.commands if c.span.contains(call.span)), None)
    if call.parent or statement is None or statement.span.column != 1:
        return None
    if not re.match(r"#!.*\bbash\b", subject.source.text):
        return None
    return Repair.of(Edit.before(statement.span, "set -o pipefail\n"))
