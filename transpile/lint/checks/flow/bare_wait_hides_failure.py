from collections.abc import Iterator
from dataclasses import replace

from transpile.lint.checks import Edit, Finding, Label, LintContext, Repair, rule
from transpile.lint.checks.flow._job_calls import (
    command_label,
    job_calls,
    shell_of,
    status_is_read,
    step_despite_errexit,
)
from transpile.model.ir.facts import Truth
from transpile.model.job import Call
from transpile.syntax import nodes
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name


@rule("bare-wait-hides-failure", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """`wait` reports success although a job has failed.

    Without an argument, `wait` returns 0 whatever the jobs did, and `set -e` does not notice. With
    several, it returns the status of the last. As a script's closing command it also replaces the
    status of a job that ran in the foreground, so the scheduler sees a crash as a success. Save
    each `$!` and wait for it separately, or drop a `wait` that has nothing to wait for. It is
    a hint unless the script tests the status, or has `set -e` and goes on to use the results.
    """
    jobs = set(job_calls(context))
    pending: dict[Call | None, list[Call]] = {}
    for call in context.job.calls:
        if call in jobs:
            pending.setdefault(shell_of(call), []).append(call)
        elif call.name == "wait" and not call.context.trap and call.span.source is context.source:
            started = pending.pop(shell_of(call), [])
            if call.context.background:  # a subshell cannot wait for the jobs of another
                started = [one for one in started if one.outermost is call.outermost]
            if found := _in_background(context, call, started) or _closing(context, call, started):
                yield found if _is_relied_on(context, call) else replace(found, severity="hint")
                return


def _is_relied_on(context: LintContext, wait: Call) -> bool:
    is_tested = wait.context.tested or status_is_read(context, wait.span)
    return is_tested or step_despite_errexit(context, wait) is not None


def _in_background(context: LintContext, wait: Call, started: list[Call]) -> Finding | None:
    unchecked = [
        call
        for call in started
        if call.context.background and not (call.context.tested and _has_fallback(context, call))
    ]
    operands = wait.words[1:]
    if not unchecked or any(str(word).startswith("-") for word in operands):
        return None
    if len(operands) == 1 and not any(map(_lists_jobs, walk(wait.node))):
        return None
    effect = "only the status of the last job" if operands else "0 whatever the jobs did"
    return Finding(
        wait.span,
        f"this `wait` returns {effect}, so a crash of {command_label(unchecked[0])} goes unnoticed",
        'save each `$!`, then run `wait "$pid" || exit` for each one',
        (Label(unchecked[0].span, "started in the background here"),),
    )


def _lists_jobs(node: nodes.Node) -> bool:
    """As in `wait "${pids[@]}"` and `wait $(jobs -p)`."""
    if isinstance(node, nodes.Param):
        return node.index is not None and node.index.every
    return isinstance(node, nodes.Simple) and command_name(node) == "jobs"


def _has_fallback(context: LintContext, call: Call) -> bool:
    """A job that stands before `||` or in an `if` has its failure dealt with."""
    chain = context.index.enclosing(call.node, nodes.AndOr)
    return chain is None or "&&" not in chain.operators


def _closing(context: LintContext, wait: Call, started: list[Call]) -> Finding | None:
    if not started or len(wait.words) > 1 or context.script.body.commands[-1] is not wait.node:
        return None
    last = started[-1]
    if last.context.background or last.context.tested or last.option("errexit") is not Truth.NO:
        return None
    if any(read.span.start > last.span.start for read in context.job.reads_of("?")):
        return None
    idle = not any(map(context.index.nodes_of, (nodes.Background, nodes.ProcessSub)))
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
