"""JSON: a list with one object for each finding."""

import json
from collections.abc import Sequence

from transpile.lint.reports import Place, Report


def render(reports: Sequence[Report]) -> str:
    return json.dumps([_as_data(report) for report in reports], indent=2) + "\n"


def _as_data(report: Report) -> dict[str, object]:
    return {
        **_position(report.place),
        "rule": report.rule,
        "severity": report.severity,
        "message": report.message,
        "advice": report.advice,
        "when": report.when,
        "labels": [{**_position(one), "message": one.label} for one in report.labels],
        "fix": report.fix,
    }


def _position(place: Place) -> dict[str, object]:
    return {
        key: getattr(place, key) for key in ("path", "line", "column", "end_line", "end_column")
    }
