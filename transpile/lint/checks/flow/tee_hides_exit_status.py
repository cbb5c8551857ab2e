from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, LintContext, Repair, rule
from transpile.lint.checks.flow._job_calls import (
    command_label,
    job_calls,
    status_is_read,
    step_despite_errexit,
)
from transpile.model.ir.facts import Truth
from transpile.model.job import Call
from transpile.syntax import nodes
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name

_FILTERS = ("tee", "tail", "ts", "cat")


@rule("tee-hides-exit-status", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A job is piped into `tee` or another filter, which hides its failure.

    A pipeline returns the status of its last command. After a crash, `set -e` does not stop, later
    steps go ahead, and the scheduler records a success. Add `set -o pipefail`, or read
    `${PIPESTATUS[0]}`. It is a hint unless the script relies on the status: it tests it, it has
    `set -e` and goes on to use the job's results, or it does nothing but wrap this one job.
    """
    awaited = any(call.name == "wait" and len(call.words) > 1 for call in context.job.calls)
    hidden = [
        call
        for call in job_calls(context)
        if _is_hidden(call) and (awaited or not call.context.background)
    ]
    index = context.index
    if not hidden or index.expansions_of("PIPESTATUS") or "PIPESTATUS" in index.read_in_text:
        return
    harmed = ((call, harm) for call in hidden if (harm := _harm(context, call)))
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
        severity=None if harm else "hint",
    )


def _is_hidden(call: Call) -> bool:
    context = call.context
    if not context.piped or context.pipeline is None or context.captured:
        return False
    # The status of `grep` is a question of its own.
    last = walk(context.pipeline.commands[-1])
    names = (command_name(one) or "" for one in last if isinstance(one, nodes.Simple))
    asks = context.tested and any(name.endswith("grep") for name in names)
    # The options that count are those of the shell that holds the pipe, and not of a `bash -c`.
    chain = (call, *call.ancestors())
    owner = [one for one in chain if one.context.pipeline is context.pipeline][-1]
    return owner.option("pipefail") is Truth.NO and not asks


def _harm(context: LintContext, call: Call) -> str | None:
    pipeline = call.context.pipeline
    assert pipeline is not None
    last = pipeline.commands[-1]
    if not isinstance(last, nodes.Simple) or command_name(last) not in _FILTERS:
        return None  # it does a part of the work, and its status counts too
    if call.context.tested:
        return "the test of its status takes that for a success"
    if status_is_read(context, context.own_span(pipeline.span) or call.span):
        return "`$?` is still 0"
    if step := step_despite_errexit(context, call):
        return f"`set -e` does not stop the script, and line {step.span.line} runs"
    if context.script.body.commands == (pipeline,):
        return "the script, which stands for this job alone, reports success"
    return None


def _add_pipefail(context: LintContext, call: Call) -> Repair | None:
    statement = next((c for c in context.script.body.commands if c.span.contains(call.span)), None)
    if call.parent or statement is None or statement.span.column != 1:
        return None
    if context.index.shebang is None or context.index.shebang.shell != "bash":
        return None
    return Repair.of(Edit.before(statement.span, "set -o pipefail\n"))
