"""Gathers what the scenarios of one verification show."""

from dataclasses import replace

from transpile.verify.coverage import Coverage
from transpile.verify.recording import Run
from transpile.verify.results import Difference, Scenario, Verdict, Verification
from transpile.verify.run_setup import RunSetup


class ResultBuilder:
    def __init__(self, setup: RunSetup) -> None:
        self.differences: list[Difference] = []
        self.compared: list[Scenario] = []
        self.skipped: list[tuple[Scenario, str]] = []
        self._launches = 0
        self._coverage = Coverage(setup.job, setup.original.name)
        self._workspace = setup.workspace

    def add(
        self, scenario: Scenario, original: Run, found: list[Difference], launches: int
    ) -> None:
        self.differences += found
        self.compared.append(scenario)
        self._coverage.add(original)
        self._launches += launches

    def result(self, blank: Verification, idle: str) -> Verification:
        """`idle` is the reason to give if no scenario had anything to compare."""
        verdict, reason = Verdict.SAME, ""
        if self.differences:
            verdict = Verdict.DIFFERS
        elif not self._launches:
            verdict = Verdict.NOT_VERIFIED
            reason = self.skipped[0][1] if self.skipped else idle
        return replace(
            blank,
            verdict=verdict,
            reason=reason,
            differences=tuple(self.differences),
            scenarios=tuple(self.compared),
            skipped=tuple(self.skipped),
            launches=self._launches,
            reached=tuple(sorted(self._coverage.reached)),
            not_reached=tuple(sorted(self._coverage.not_reached)),
            ruled_out=tuple(sorted(self._coverage.ruled_out)),
            stand_ins=tuple(sorted(self._workspace.stand_ins)),
        )
