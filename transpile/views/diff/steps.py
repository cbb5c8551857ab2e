"""A job as plain text that can be compared: its steps, and what each is given."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from transpile.diagnostics import Diagnostic
from transpile.model.ir.values import ALWAYS, Condition
from transpile.secrets import Secrets

# In the order in which they are shown.
Section = Literal[
    "scheduler", "topology", "launcher", "program", "options", "environment", "shell",
    "variables", "files", "commands",
]  # fmt: skip

# "ambient": it lasts from step to step, so a difference in it is told once.
# "detail": it is compared only among the jobs that have it.
# "spare": it is told only where nothing else parts two jobs.
Role = Literal["plain", "ambient", "detail", "spare"]

PRESENT = "(set)"  # the value of a switch


class Aspect(NamedTuple):
    """The name of one thing in which jobs can differ."""

    section: Section
    name: str
    role: Role = "plain"
    beside: str = ""  # if it is the place of an option: the argument that this is told by


Values = dict[Aspect, str]  # secrets are not masked yet


@dataclass(eq=False)
class JobStep:
    """One command. Steps of one kind are matched with each other."""

    kind: str
    title: str
    line: str  # the whole command, for where it is not compared option by option
    parts: Values = field(default_factory=dict)  # the same, option by option
    around: Values = field(default_factory=dict)  # all that is not in the line
    section: Section = "commands"
    is_launch: bool = False
    by_option: bool = False  # its options are named, and their order does not count
    is_quoted: bool = False  # it is in `$(...)`, and some value spells it out
    guard: Condition = ALWAYS


@dataclass(eq=False)
class Outline:
    name: str
    values: Values  # those of the job as a whole
    steps: list[JobStep]
    secrets: Secrets
    notes: list[Diagnostic]
    doubts: list[Diagnostic]  # places that the values do not tell all about
    code: str  # a digest, which settles whether jobs with doubts are the same
