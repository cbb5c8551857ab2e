"""What a verification found. Plain data, which can cross processes; secrets are not masked."""

import shlex
from dataclasses import dataclass, field
from enum import Enum
from typing import Literal

from transpile.secrets import NO_SECRETS, Secrets


class SandboxUnavailable(Exception):
    """There is no working sandbox. The message says how to get one."""


class Verdict(Enum):
    SAME = "same"
    DIFFERS = "differs"
    NOT_VERIFIED = "not verified"


@dataclass(frozen=True)
class TargetLaunch:
    """One launch of a run."""

    start: str  # of its command line
    occurrence: int  # among the launches that start so, from 1


@dataclass(frozen=True)
class Scenario:
    """The inputs of one run."""

    name: str
    args: tuple[str, ...] = ()
    env: dict[str, str] = field(default_factory=dict)
    sourced: dict[str, str] = field(default_factory=dict)  # set by stand-ins for sourced files
    status: int = 0  # with which the target ends; without one, every recorded program
    output: str = "2"  # what every recorded program prints
    files_exist: bool = False  # whatever the script tests for or writes is there already
    from_parent: bool = False  # started from the folder above the script's
    slow: bool = False  # programs last long enough to show which run side by side
    target: TargetLaunch | None = None
    signal: str = ""  # sent to the script while the target runs, such as "USR1"
    overwritten: tuple[str, ...] = ()  # in `env`, but a conversion need not update them

    @property
    def values(self) -> dict[str, str]:
        """Arguments by number, and variables."""
        return {str(place): word for place, word in enumerate(self.args, 1)} | self.env

    @property
    def inputs(self) -> str:
        """As typed in a shell, with SCRIPT for the script."""
        variables = [f"{name}={shlex.quote(value)}" for name, value in self.env.items()]
        return " ".join([*variables, "SCRIPT", *map(shlex.quote, self.args)])


@dataclass(frozen=True)
class Invocation:
    """One start of a program."""

    argv: tuple[str, ...]
    environment: dict[str, str | None]  # changes since the script began; None for a removal
    folder: str
    stdin: str
    files: dict[str, str]  # those among its arguments that the script wrote, as they were then
    descriptors: dict[str, str]  # where each inherited one leads
    limits: dict[str, str]
    umask: str
    wrappers: tuple[str, ...] = ()  # such as `timeout 4h` and `exec`, the outermost first


Aspect = Literal[
    "launch",  # only one side starts the program
    "argv",
    "environment",
    "folder",
    "stdin",
    "descriptor",
    "limit",
    "umask",
    "wrapper",
    "removal",
    "signal",  # those that are passed on to a program
    "order",
    "concurrency",
    "stdout",
    "file",
    "status",
    "directives",
    "ranks",  # their number, and the place of each
    "address",  # MASTER_ADDR and MASTER_PORT
    "meeting",  # the ranks would wait for each other for ever
]


@dataclass(frozen=True)
class Difference:
    """One thing that differs. Each side is a list of words or lines, or None if it is absent."""

    scenario: Scenario
    aspect: Aspect
    name: str  # of the variable, descriptor, limit or file
    original: tuple[str, ...] | None
    converted: tuple[str, ...] | None
    launches: tuple[Invocation | None, Invocation | None] = (None, None)  # the original's first
    errors: str = ""  # the end of the conversion's error stream
    ranks: tuple[int, ...] = ()  # in which it shows, if ranks were compared


@dataclass(frozen=True, order=True)
class BranchArm:
    """An arm of an `if` or a `case` in the original."""

    line: int
    text: str


@dataclass(frozen=True)
class Verification:
    original: str
    converted: str
    verdict: Verdict
    reason: str = ""  # why it is not verified
    differences: tuple[Difference, ...] = ()
    scenarios: tuple[Scenario, ...] = ()  # those that were compared
    skipped: tuple[tuple[Scenario, str], ...] = ()  # the others, each with the reason
    launches: int = 0  # compared, over all scenarios
    reached: tuple[BranchArm, ...] = ()
    not_reached: tuple[BranchArm, ...] = ()
    ruled_out: tuple[BranchArm, ...] = ()  # by the script's own constants; not among the two above
    stand_ins: tuple[str, ...] = ()  # files and folders that were missing
    by_rank: bool = False  # ranks were compared, and `launches` counts their programs
    notes: tuple[str, ...] = ()  # such as how each script was started
    secrets: Secrets = field(default=NO_SECRETS, repr=False)  # to mask wherever they turn up
