"""What comes of folding a batch."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from transpile.diagnostics import Diagnostic
from transpile.driver.convert.results import Result, Status
from transpile.emit.header import without_helpers
from transpile.rewrite.fold.profiles import code_lines
from transpile.secrets import NO_SECRETS, Secrets
from transpile.verify.results import Verification


@dataclass(frozen=True)
class FoldedLauncher:
    output: Path
    status: Status  # WRITTEN, UNCHANGED, OUTDATED, or FAILED if it could not be written
    recipes: Mapping[str, Path]  # by name: the script that each replaces
    code: str
    script_lines: int  # of code, in all of those scripts
    previous: str | None = None  # what the file held before
    diagnostics: tuple[Diagnostic, ...] = ()
    named_by: tuple[Path, ...] = ()  # the files that still name one of its scripts
    secrets: Secrets = field(default=NO_SECRETS, repr=False)  # those of all its scripts

    @property
    def lines(self) -> int:
        return code_lines(self.code)

    @property
    def own_lines(self) -> int:
        return code_lines(without_helpers(self.code))


@dataclass(frozen=True)
class StayedScript:
    path: Path
    reason: str  # it reads after "stayed: "
    line: int = 0


@dataclass(frozen=True)
class FoldOutcome:
    launchers: list[FoldedLauncher]
    stayed: list[StayedScript]
    # Of the scripts and folders that could not be read, and of earlier launchers.
    diagnostics: list[Diagnostic]
    # By script, also for the recipes that were taken out. Empty unless it was asked for.
    verifications: Mapping[Path, Verification]
    results: list[Result] = field(repr=False)  # one for each script, in a conversion's terms

    @property
    def failed(self) -> bool:
        """Could a script not be read, or a launcher not be written?"""
        unread = any(one.level == "error" for one in self.diagnostics)
        return unread or any(one.status is Status.FAILED for one in self.launchers)
