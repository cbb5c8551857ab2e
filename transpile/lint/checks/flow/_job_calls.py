"""Questions about the order and the place of calls."""

from collections.abc import Container

from transpile.lint.checks import LintContext
from transpile.model.ir.values import Test
from transpile.model.job import Call
from transpile.model.launch.launches import Launch


def shell_of(call: Call) -> Call | None:
    """The call that started the shell in which this one runs; None for the script's own."""
    return next((outer for outer in call.ancestors() if not (outer.builtin or outer.step)), None)


def job_calls(context: LintContext) -> list[Call]:
    """The calls of the linted file that start a job or lead to one, in order."""
    found = {stage.call for launch in context.launches for stage in launch.stages}
    return [c for c in context.job.calls if c in found and c.span.source is context.source]


def conditions_from(launch: Launch, tests: Container[Test]) -> tuple[str, ...]:
    """How these tests came out on the launch's path, in words for a finding's `when`."""
    decisions = launch.variant.decisions
    return tuple(str(one) for one in decisions if one.test in tests and one.noteworthy)


def command_label(call: Call) -> str:
    """What to call a command in a message. Its arguments may hold secrets."""
    return f"`{call.name.rpartition('/')[2]}`" if call.name else "the job"
