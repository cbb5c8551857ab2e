"""What a conversion is asked for, and what comes of it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path
from typing import TYPE_CHECKING

from transpile.diagnostics import Diagnostic
from transpile.driver.convert.family import Ties
from transpile.driver.files.finding import Input

if TYPE_CHECKING:
    from transpile.views.report.sheet import Sheet


@dataclass(frozen=True)
class Options:
    folder: Path | None = None  # outputs go here, or else beside their scripts
    python: str | None = None  # the interpreter in the shebang
    force: bool = False  # replace generated files that were edited
    write: bool = True
    shared_runtime: bool = False  # launchers import their helpers from one file in their folder
    relink: bool = False  # calls of converted scripts start the conversions
    shell: bool = False  # write shell, not Python
    clean: bool = True  # tidy shell output
    in_place: bool = False
    accelerator: str | None = None  # to port to
    origin: str | None = None  # the accelerator to port from, if it is not to be detected
    launcher: str | None = None
    packs: tuple[Path, ...] = ()  # further rule packs
    given: tuple[Path, ...] = ()  # every script of the batch, resolved
    report: bool = False  # give each result a sheet

    @property
    def ports(self) -> bool:
        return bool(self.accelerator or self.launcher)


@dataclass(frozen=True)
class Entry:
    """One change, or one thing that a person has to decide."""

    line: int
    rule: str
    effect: str  # "changed", "dropped" or "needs a person"
    reason: str
    text: str = ""  # what it edited, before and after


@dataclass(frozen=True)
class Account:
    """What a port did to one script."""

    entries: tuple[Entry, ...] = ()
    start: str = ""  # the new way to start the job
    renamed_inputs: Mapping[str, str] = field(default_factory=dict)
    new_inputs: frozenset[str] = frozenset()

    @property
    def needs_a_person(self) -> bool:
        return any(entry.effect == "needs a person" for entry in self.entries)


class Status(Enum):
    WRITTEN = "written"
    UNCHANGED = "unchanged"  # the output was up to date
    OUTDATED = "outdated"  # the output is missing or differs, and writing was not asked for
    RETURNED = "returned"  # no file was asked for, so the code goes back to the caller
    KEPT = "kept"  # the file is only there to be sourced, so it stays shell
    FAILED = "failed"


@dataclass(frozen=True)
class Result:
    script: Input
    status: Status
    diagnostics: tuple[Diagnostic, ...] = ()
    output: Path | None = None
    code: str = ""
    previous: str | None = None  # what the output held before
    ties: Ties = field(default_factory=Ties)
    before_relinking: str | None = None  # the code with its calls kept, if any were relinked
    account: Account = field(default_factory=Account)
    cleanups: tuple[Entry, ...] = ()
    data: bytes | None = None  # shell output, in the script's encoding and line ends
    shell_copy: Path | None = None  # the ported script, written for the launchers that call it
    sheet: Sheet | None = field(default=None, repr=False)  # what a report shows of the script

    def failed(self, message: str) -> Result:
        error = Diagnostic("error", message, self.script.name)
        return replace(self, status=Status.FAILED, diagnostics=(error,))
