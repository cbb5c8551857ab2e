from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, LintContext, Repair, rule
from transpile.lint.checks.flow._job_calls import command_label, job_calls
from transpile.model.ir.facts import Truth
from transpile.model.ir.values import ALWAYS
from transpile.model.job import Call
from transpile.syntax import nodes
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name

_SIMPLE_COMMANDS = (nodes.Simple, nodes.Declaration, nodes.Conditional, nodes.ArithCommand)


@rule("tee-hides-exit-status", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A job is piped into `tee` or another filter, which hides its failure.

    A pipeline returns the status of its last command. After a crash, `set -e` does not stop, later
    steps go ahead, and the scheduler records a success. Add `set -o pipefail`, or read
    `${PIPESTATUS[0]}`.
    """
    jobs = job_calls(context)
    awaited = any(call.name == "wait" and len(call.words) > 1 for call in context.job.calls)
    hidden = [
        call for call in jobs if _is_hidden(call) and (awaited or not call.context.background)
    ]
    index = context.index
    if not hidden or index.expansions_of("PIPESTATUS") or "PIPESTATUS" in index.read_in_text:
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
    last = walk(context.pipeline.commands[-1])
    names = (command_name(one) or "" for one in last if isinstance(one, nodes.Simple))
    asks = context.tested and any(name.endswith("grep") for name in names)
    return call.option("pipefail") is Truth.NO and not asks


def _harm(context: LintContext, call: Call, jobs: list[Call]) -> str | None:
    if call.context.tested:
        return "the test of its status takes that for a success"
    if any(one.option("errexit") is Truth.YES for one in (call, *call.ancestors())):
        return "`set -e` does not stop the script"
    if _status_is_read(context, call):
        return "`$?` is still 0"
    if any(directive.effective for directive in context.job.directives):
        return "the scheduler records a success"
    later = jobs[jobs.index(call) + 1 :]
    if any(one.guard in (ALWAYS, call.guard) and call not in one.ancestors() for one in later):
        return "nothing shows it and the next job starts"
    return None


def _status_is_read(context: LintContext, call: Call) -> bool:
    """Does the command after the pipeline read `$?`?"""
    pipeline = call.context.pipeline
    end = (context.own_span(pipeline.span if pipeline else None) or call.span).end
    commands = (one.span for one in context.index.nodes if isinstance(one, _SIMPLE_COMMANDS))
    following = next((span for span in commands if span.start >= end), None)
    return any(following and following.contains(read.span) for read in context.job.reads_of("?"))


def _add_pipefail(context: LintContext, call: Call) -> Repair | None:
    statement = next((c for c in context.script.body.commands if c.span.contains(call.span)), None)
    if call.parent or statement is None or statement.span.column != 1:
        return None
    if context.index.shebang is None or context.index.shebang.shell != "bash":
        return None
    return Repair.of(Edit.before(statement.span, "set -o pipefail\n"))
