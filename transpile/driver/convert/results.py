"""What comes of converting one script."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from enum import Enum
from pathlib import Path

from transpile.diagnostics import Diagnostic
from transpile.driver.files.script_search import InputScript
from transpile.model.launch.script_dependencies import Dependencies
from transpile.rewrite.fold.profiles import Profile
from transpile.secrets import NO_SECRETS, Secrets
from transpile.views.report.page_data import ScriptDetails


@dataclass(frozen=True)
class ListedChange:
    """One change, or one thing that a person has to decide."""

    line: int
    rule: str
    effect: str  # "changed", "dropped", "needs a person" or "offered"
    reason: str
    text: str = ""  # what it edited, before and after


@dataclass(frozen=True)
class PortRecord:
    """What the ports did to one script."""

    entries: tuple[ListedChange, ...] = ()
    start: str = ""  # the new way to start the job, as a shell script
    renamed_inputs: Mapping[str, str] = field(default_factory=dict)
    new_inputs: frozenset[str] = frozenset()
    offers: tuple[ListedChange, ...] = ()  # the tuning that was not asked for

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
    script: InputScript
    status: Status
    diagnostics: tuple[Diagnostic, ...] = ()
    output: Path | None = None
    code: str = ""
    previous: str | None = None  # what the output held before
    dependencies: Dependencies = field(default_factory=Dependencies)
    before_relinking: str | None = None  # the code with its calls kept, if any were relinked
    account: PortRecord = field(default_factory=PortRecord)  # the API promises this name
    start: str = ""  # `account.start`, naming the output in place of the script
    cleanups: tuple[ListedChange, ...] = ()
    data: bytes | None = None  # an edited script, in its encoding; None for a generated file
    shell_copy: Path | None = None  # the ported script, written for the launchers that call it
    details: ScriptDetails | None = field(default=None, repr=False)  # for the report
    profile: Profile | None = field(default=None, repr=False)  # to tell what a fold would save
    secrets: Secrets = field(default=NO_SECRETS, repr=False)  # to mask in what is shown of it

    def failed(self, message: str) -> Result:
        error = Diagnostic("error", message, self.script.name)
        return replace(self, status=Status.FAILED, diagnostics=(error,))
