"""A script's result, with the writes that have yet to make it true."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass, field

from transpile.driver.convert.results import Result, Status
from transpile.driver.convert.translation import Translation
from transpile.driver.files.provenance import record_source
from transpile.driver.files.writing import Write, write_together


@dataclass(eq=False)
class Delivery:
    translation: Translation
    result: Result
    writes: list[Write] = field(default_factory=list)
    cause: Delivery | None = (
        None  # the script of the same job that keeps this one from being ported
    )

    @property
    def failed(self) -> bool:
        return self.result.status is Status.FAILED

    def fail(self, message: str) -> Delivery:
        self.result, self.writes = self.result.failed(message), []
        return self


def carry_out(deliveries: Sequence[Delivery]) -> bool:
    """Write all of their files. If one cannot be written, its delivery fails and none is."""
    failures = write_together([write for one in deliveries for write in one.writes])
    for delivery in deliveries:
        if write := next((one for one in delivery.writes if one in failures), None):
            delivery.fail(f"cannot write {write.path}: {failures[write].strerror}")
    for delivery in [] if failures else deliveries:
        script, output = delivery.result.script.path, delivery.result.output
        # An output that was up to date may have lost its record in a clone.
        outputs = [output] if output and delivery.result.status is Status.UNCHANGED else []
        for path in outputs + [write.path for write in delivery.writes if write.script]:
            if script and os.path.realpath(path) != os.path.realpath(script):
                record_source(script, path)
    return not failures
