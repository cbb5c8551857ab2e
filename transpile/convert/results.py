"""What a conversion is asked for, and what comes of it."""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from transpile.convert.family import Ties
from transpile.convert.finding import Input
from transpile.diagnostics import Diagnostic


@dataclass(frozen=True)
class Options:
    folder: Path | None = None  # outputs go here, or else beside their scripts
    python: str | None = None  # the interpreter in the shebang
    force: bool = False  # replace generated files that were edited
    write: bool = True
    shared_runtime: bool = False  # launchers import their helpers from one file in their folder
    relink: bool = False  # calls of converted scripts start the conversions


class Status(Enum):
    WRITTEN = "written"
    UNCHANGED = "unchanged"  # the output was up to date
    OUTDATED = "outdated"  # the output is missing or differs, and writing was not asked for
    RETURNED = "returned"  # standard input without an output folder: the code has no file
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
