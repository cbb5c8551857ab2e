"""Questions about the order and the place of calls."""

from bisect import bisect_left
from collections.abc import Container

from transpile.lint.checks import LintContext
from transpile.model.ir.facts import Truth
from transpile.model.ir.paths import conditions_of
from transpile.model.ir.values import Test
from transpile.model.job import Call
from transpile.model.launch.launches import Launch
from transpile.syntax import nodes
from transpile.syntax.source import Span

_SIMPLE_COMMANDS = (nodes.Simple, nodes.Declaration, nodes.Conditional, nodes.ArithCommand)
# These pass a job's results on, or mark it as done.
_PUBLISHERS = ("cp", "mv", "ln", "touch", "tar", "rsync", "scp", "aws", "gsutil", "hf", "sbatch")


def shell_of(call: Call) -> Call | None:
    """The call that started the shell in which this one runs; None for the script's own."""
    return next((outer for outer in call.ancestors() if not (outer.builtin or outer.step)), None)


def job_calls(context: LintContext) -> list[Call]:
    """The calls of the linted file that start a job or lead to one, in order."""
    found = {stage.call for launch in context.launches for stage in launch.stages}
    return [c for c in context.job.calls if c in found and c.span.source is context.source]


def step_despite_errexit(context: LintContext, call: Call) -> Call | None:
    """A later step that `set -e` should keep from running, were this call to fail."""
    if not any(one.option("errexit") is Truth.YES for one in (call, *call.ancestors())):
        return None
    calls, jobs = context.job.calls, set(job_calls(context))
    for later in calls[calls.index(call) + 1 :]:
        first, second = call.outermost, later.outermost
        in_same_pipe = first.context.pipeline and first.context.pipeline is second.context.pipeline
        if first.node is second.node or in_same_pipe or later.context.captured:
            continue
        if context.index.exclude_each_other(first.node, second.node):
            continue
        if later in jobs or (later.name in _PUBLISHERS and later.guard is call.guard):
            return second
    return None


def status_is_read(context: LintContext, command: Span) -> bool:
    """Does the next command read `$?`?"""
    commands = context.once(_commands_in_order)
    at = bisect_left(commands, command.end, key=lambda span: span.start)
    reads = context.job.reads_of("?")
    return at < len(commands) and any(commands[at].contains(read.span) for read in reads)


def _commands_in_order(context: LintContext) -> list[Span]:
    spans = (one.span for one in context.index.nodes if isinstance(one, _SIMPLE_COMMANDS))
    return sorted(spans, key=lambda span: span.start)


def conditions_from(launch: Launch, tests: Container[Test]) -> tuple[str, ...]:
    """How these tests came out on the launch's path, in words for a finding's `when`."""
    return conditions_of(one for one in launch.variant.decisions if one.test in tests)


def command_label(call: Call) -> str:
    """What to call a command in a message. Its arguments may hold secrets."""
    name = (call.name or "").rpartition("/")[2]
    if name in ("bash", "sh"):
        scripts = (str(word) for word in call.words[1:] if not str(word).startswith("-"))
        script = next(scripts, "").rpartition("/")[2]
        name = script if script.endswith(".sh") and " " not in script else ""
    return f"`{name}`" if name else "the job"
