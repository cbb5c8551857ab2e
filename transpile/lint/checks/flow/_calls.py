"""Questions about the order and the place of calls."""

from __future__ import annotations

from collections.abc import Iterator

from transpile.lint.subject import Subject
from transpile.model.job import Call
from transpile.model.launches import Launch
from transpile.model.options import Option


def shell_of(call: Call) -> Call | None:
    """The call that started the shell in which this one runs; None for the script's own."""
    return next((outer for outer in call.ancestors() if not (outer.builtin or outer.step)), None)


def job_calls(subject: Subject) -> list[Call]:
    """The calls of the linted file that start a job or lead to one, in order."""
    found = {stage.call for launch in subject.launches for stage in launch.stages}
    return [c for c in subject.job.calls if c in found and c.span.source is subject.source]


def title(call: Call) -> str:
    """What to call a command in a message. Its arguments may hold secrets."""
    return f"`{call.name.rpartition('/')[2]}`" if call.name else "the job"


def options_of(launch: Launch) -> Iterator[Option]:
    """The options of every launcher, wrapper and program on the way."""
    for stage in launch.stages:
        for layer in stage.layers:
            yield from layer.options
        if stage.program:
            yield from stage.program.options
