"""Join each script's result, sheet and verification into what the page says of it."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from transpile.diagnostics import Diagnostic
from transpile.driver.convert.results import Result, Status
from transpile.driver.files.finding import Input
from transpile.verify.results import Verdict, Verification
from transpile.verify.wording import describe
from transpile.views.report.hiding import shown
from transpile.views.report.sheet import Listing, Picture, Sheet

_URGENCY = ("error", "needs a person", "warning", "dropped", "changed", "note")
_DELIVERY = {
    Status.WRITTEN: "written",
    Status.UNCHANGED: "up to date",
    Status.OUTDATED: "not written",
    Status.RETURNED: "not written",
}


class Remark(NamedTuple):
    kind: str  # one of _URGENCY
    line: int  # of the original; 0 for the whole file, or for another one
    text: str
    rule: str = ""


class Relation(NamedTuple):
    verb: str
    name: str
    number: int | None  # the other script's place in the report, if it has one


@dataclass
class Review:
    """All text here is masked."""

    name: str
    state: str  # "converted", "needs a person", "left as shell" or "refused"
    remarks: list[Remark]  # the most urgent first
    verdict: str = ""
    verification: list[str] = field(default_factory=list)
    start: str = ""
    accelerator: str = ""
    launchers: tuple[str, ...] = ()
    lines: list[str] = field(default_factory=list)
    output_name: str = ""
    delivery: str = ""
    output: Listing | None = None
    pictures: tuple[Picture, ...] = ()
    ported_pictures: tuple[Picture, ...] = ()
    uses: list[Relation] = field(default_factory=list)
    used_by: list[Relation] = field(default_factory=list)


def reviews(
    results: Sequence[Result],
    outcomes: Mapping[Path, Verification | Diagnostic],
    not_found: Sequence[Diagnostic],
    starts: Mapping[Input, str],
) -> list[Review]:
    results = sorted(results, key=lambda one: one.script.name)
    found = [
        _review(one, outcomes.get(Path(one.script.name)), starts.get(one.script, ""))
        for one in results
    ]
    numbers = {
        Path(os.path.realpath(one.script.path)): number
        for number, one in enumerate(results)
        if one.script.path
    }
    for number, (result, review) in enumerate(zip(results, found, strict=True)):
        for tie in result.sheet.ties if result.sheet else ():
            other = numbers.get(tie.path) if tie.path else None
            if other is None:
                note = "not given" if tie.path else "not found"
                review.uses.append(Relation(tie.verb, f"{tie.name} ({note})", None))
            else:
                review.uses.append(Relation(tie.verb, found[other].name, other))
                verb = "is sourced by" if tie.verb == "sources" else "is started by"
                found[other].used_by.append(Relation(verb, review.name, number))
    return found + [
        Review(shown(one.path), "refused", [Remark(one.level, 0, shown(one.message))])
        for one in not_found
    ]


def _review(result: Result, outcome: Verification | Diagnostic | None, start: str) -> Review:
    sheet = result.sheet or Sheet()
    remarks = dict.fromkeys(_remarks(result, sheet))
    review = Review(
        shown(result.script.name),
        _state(result),
        sorted(remarks, key=lambda one: (_URGENCY.index(one.kind), one.line)),
        accelerator=sheet.accelerator,
        launchers=sheet.launchers,
        lines=sheet.lines,
        pictures=sheet.pictures,
    )
    if result.status in _DELIVERY:
        review.output = sheet.python if result.data is None else sheet.shell
        review.output_name = shown(str(result.output or "standard output"))
        review.delivery = _DELIVERY[result.status]
        review.ported_pictures = sheet.ported_pictures
        review.start = shown(start, sheet.secrets)
    if isinstance(outcome, Verification):
        review.verdict = outcome.verdict.value
        head, *rest = describe(outcome)
        head = head.replace(f": {outcome.original}", "", 1)
        if result.account.entries and outcome.verdict is Verdict.SAME:
            head += ", apart from the changes listed here"
        review.verification = [shown(line, sheet.secrets) for line in (head, *rest)]
    elif outcome:
        review.verdict = Verdict.NOT_VERIFIED.value
        review.verification = [shown(outcome.message, sheet.secrets)]
    return review


def _state(result: Result) -> str:
    if result.status is Status.FAILED:
        return "refused"
    if result.status is Status.KEPT:
        return "left as shell"
    return "needs a person" if result.account.needs_a_person else "converted"


def _remarks(result: Result, sheet: Sheet) -> Iterator[Remark]:
    for one in result.diagnostics:
        if one.path == result.script.name:
            yield Remark(one.level, one.line, shown(one.message, sheet.secrets))
        else:
            place = f"{one.path}:{one.line}" if one.line else one.path
            yield Remark(one.level, 0, shown(f"{place}: {one.message}", sheet.secrets))
    if result.status is not Status.FAILED:
        for entry in (*result.account.entries, *result.cleanups):
            yield Remark(entry.effect, entry.line, shown(entry.reason, sheet.secrets), entry.rule)
    if sheet.fault:
        yield Remark("warning", 0, sheet.fault)
