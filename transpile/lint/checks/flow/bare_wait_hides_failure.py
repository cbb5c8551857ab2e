from __future__ import annotations

import re
from collections.abc import Iterator

from transpile.lint.checks.flow._job_calls import command_label, job_calls, shell_of
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding, Label, Repair
from transpile.lint.registry import rule
from transpile.model.ir.facts import Truth
from transpile.model.job import Call
from transpile.rewrite.edits import Edit
from transpile.syntax import nodes


@rule("bare-wait-hides-failure", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """`wait` reports success although a job has failed.

    Without an argument, `wait` returns 0 whatever the jobs did, and `set -e` does not notice. With
    several, it returns the status of the last. As a script's closing command it also replaces the
    status of a job that ran in the foreground, so the scheduler sees a crash as a success. Save
    each `$!` and wait for it separately, or drop a `wait` that has nothing to wait for.
    """
    calls = context.job.calls
    if not any(call.name == "wait" for call in calls):
        return
    jobs = set(job_calls(context))
    pending: dict[Call | None, list[Call]] = {}
    for call in calls:
        if call in jobs:
            pending.setdefault(shell_of(call), []).append(call)
        elif call.name == "wait" and not call.context.trap and call.span.source is context.source:
            started = pending.pop(shell_of(call), [])
            if found := _in_background(call, started) or _closing(context, call, started):
                yield found
                return


def _in_background(wait: Call, started: list[Call]) -> Finding | None:
    unchecked = [
        call
        for call in started
        if call.context.background and not (call.context.tested and _has_fallback(call))
    ]
    operands = wait.words[1:]
    if not unchecked or any(str(word).startswith("-") for word in operands):
        return None
    if len(operands) == 1 and not re.search(r"\[[@*]\]|jobs -", wait.span.text):
        return None
    effect = "only the status of the last job" if operands else "0 whatever the jobs did"
    return Finding(
        wait.span,
        f"this `wait` returns {effect}, so a crash of {command_label(unchecked[0])} goes unnoticed",
        'save each `$!`, then run `wait "$pid" || exit` for each one',
        (Label(unchecked[0].span, "started in the background here"),),
    )


def _has_fallback(call: Call) -> bool:
    """A job that stands before `||` or in an `if` has its failure dealt with."""
    return "&&" not in call.span.source.line_text(call.span.last_line)


def _closing(context: LintContext, wait: Call, started: list[Call]) -> Finding | None:
    if not started or len(wait.words) > 1 or context.script.body.commands[-1] is not wait.node:
        return None
    last = started[-1]
    if last.context.background or last.context.tested or last.option("errexit") is not Truth.NO:
        return None
    if any(read.span.start > last.span.start for read in context.job.reads_of("?")):
        return None
    idle = not context.nodes_of(nodes.Background) and not context.nodes_of(nodes.ProcessSub)
    return Finding(
        wait.span,
        f"the closing `wait` returns 0, so the script reports success "
        f"when {command_label(last)} fails",
        "remove `wait`: nothing runs in the background"
        if idle
        else 'save `status=$?` after the job, and end with `exit "$status"`',
        (Label(last.span, "its exit status is lost"),),
        repair=Repair.of(Edit(wait.span, "")) if idle else None,
    )
