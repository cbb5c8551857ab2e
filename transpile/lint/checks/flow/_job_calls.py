"""Questions about the order and the place of calls."""

from __future__ import annotations

from transpile.lint.context import LintContext
from transpile.model.job import Call


def shell_of(call: Call) -> Call | None:
    """The call that started the shell in which this one runs; None for the script's own."""
    return next((outer for outer in call.ancestors() if not (outer.builtin or outer.step)), None)


def job_calls(context: LintContext) -> list[Call]:
    """The calls of the linted file that start a job or lead to one, in order."""
    found = {stage.call for launch in context.launches for stage in launch.stages}
    return [c for c in context.job.calls if c in found and c.span.source is context.source]


def command_label(call: Call) -> str:
    """What to call a command in a message. Its arguments may hold secrets."""
    return f"`{call.name.rpartition('/')[2]}`" if call.name else "the job"
