"""What a launcher port has decided so far. Each step of the port adds to it."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.model.ir.values import Read, Write
from transpile.model.job import Job
from transpile.packs import Rules
from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.launchers.launcher_commands import LauncherCommand
from transpile.rewrite.ports.port_comments import PortComment
from transpile.syntax import nodes
from transpile.syntax.source import Span

KEEP_HINT = "--launcher torchrun --keep-starter can keep it"


def refusal(span: Span, reason: str) -> ScriptError:
    return ScriptError(Diagnostic.at("error", span, f"cannot port the launcher: {reason}"))


def launcher_fix(rule: str, span: Span, reason: str, edits: Iterable[Edit]) -> Fix:
    return Fix(f"launcher/{rule}", tuple(edits), reason, safe=False, at=span)


class Shim(NamedTuple):
    """Shell text that the launcher runs ahead of the program, kept in a variable."""

    name: str
    purpose: str  # the comment above it
    first_use: Span


@dataclass(frozen=True)
class LauncherGoal:
    target: str
    given: frozenset[Path] = frozenset()  # the scripts that are ported together
    keeps_starter: bool = False  # srun or mpirun stays, and starts one torchrun on each node
    is_first_step: bool = False  # the result is ported on, to mpirun or srun


@dataclass
class LauncherPlan:
    job: Job
    goal: LauncherGoal
    commands: list[LauncherCommand]
    command_fixes: list[Fix] = field(default_factory=list)
    renames: list[Fix] = field(default_factory=list)  # of rank variables
    inputs: list[Fix] = field(default_factory=list)  # each makes a computed value an input
    input_names: dict[str | Span, str] = field(default_factory=dict)  # by what they replace
    comments: list[PortComment] = field(default_factory=list)  # for the script
    notes: list[tuple[Span, str]] = field(default_factory=list)  # for the terminal
    shims: dict[str, Shim] = field(default_factory=dict)  # by their text
    renamed_inputs: dict[str, str] = field(default_factory=dict)
    start: str = ""  # the command that starts the ported script
    start_inputs: dict[str, str] = field(default_factory=dict)  # to set ahead of that command

    @property
    def target(self) -> str:
        return self.goal.target

    @property
    def keeps_starter(self) -> bool:
        return self.goal.keeps_starter

    @property
    def rules(self) -> Rules:
        return self.job.rules

    @property
    def script(self) -> nodes.Script:
        return self.job.script

    def is_own(self, span: Span) -> bool:
        return span.source is self.script.source

    def is_replaced(self, span: Span) -> bool:
        """Whether it lies in text that the port replaces with an input."""
        return any(fix.span.contains(span) for fix in self.inputs)

    def is_given(self, path: Path | None) -> bool:
        return path is not None and self.job.project.resolve(path) in self.goal.given

    def comment(self, span: Span, rule: str, text: str, *, todo: bool = True) -> None:
        self.comments.append(PortComment(f"launcher/{rule}", span, text, todo))

    def free_name(self, name: str) -> str:
        """A variable that the script does not set."""
        while self.job.writes_of(name):
            name = f"JOB_{name}"
        return name

    def reads_in(self, span: Span) -> list[Read]:
        return [read for read in self.job.reads if span.contains(read.span)]

    def own_writes(self, name: str) -> list[Write]:
        return [write for write in self.job.writes_of(name) if self.is_own(write.span)]
