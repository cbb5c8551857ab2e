"""The files to write for one script, and its result if they are written."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from transpile.driver.convert.results import Result, Status
from transpile.driver.convert.translation import Translation
from transpile.driver.files.atomic_writes import FileWrite, write_together
from transpile.driver.files.provenance import record_source


@dataclass(eq=False)
class WritePlan:
    translation: Translation
    result: Result
    writes: list[FileWrite] = field(default_factory=list)
    cause: WritePlan | None = None  # another script of its job, whose failure holds this one back

    @classmethod
    def failure(cls, translation: Translation) -> WritePlan:
        return cls(translation, translation.result(Status.FAILED))

    @property
    def failed(self) -> bool:
        return self.result.status is Status.FAILED

    def fail(self, message: str) -> WritePlan:
        self.result, self.writes = self.result.failed(message), []
        return self


def write_plans(plans: Sequence[WritePlan]) -> bool:
    """Write all of their files. If one cannot be written, its plan fails and none is."""
    failures = write_together([write for one in plans for write in one.writes])
    for plan in plans:
        if write := next((one for one in plan.writes if one in failures), None):
            plan.fail(f"cannot write {write.path}: {failures[write].strerror}")
    for plan in [] if failures else plans:
        script, output = plan.result.script.path, plan.result.output
        # An output that is up to date gets its attribute again, since a git clone drops it.
        outputs = [output] if output and plan.result.status is Status.UNCHANGED else []
        for path in outputs + [write.path for write in plan.writes if write.script]:
            if script and os.path.realpath(path) != os.path.realpath(script):
                record_source(script, path)
    return not failures
