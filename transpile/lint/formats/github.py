"""Workflow commands, which GitHub Actions shows beside the lines of a pull request."""

from collections.abc import Sequence

from transpile.lint.formats.message_text import full_message, readable
from transpile.lint.reports import Report

_COMMANDS = {"error": "error", "warning": "warning", "hint": "notice"}
_CONTROLS = {code: f"\\x{code:02x}" for code in (*range(9), *range(11, 32), *range(127, 160))}
_IN_MESSAGE = _CONTROLS | str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTY = _IN_MESSAGE | str.maketrans({":": "%3A", ",": "%2C"})


def render(reports: Sequence[Report]) -> str:
    return "".join(map(_annotation, reports))


def _annotation(report: Report) -> str:
    place = report.place
    properties = {"file": readable(place.path), "line": place.line, "endLine": place.end_line}
    if place.line == place.end_line:  # GitHub takes columns within one line only
        properties |= {"col": place.column, "endColumn": place.end_column}
    properties["title"] = f"transpile ({report.rule})"
    listed = ",".join(
        f"{key}={str(one).translate(_IN_PROPERTY)}" for key, one in properties.items()
    )
    message = full_message(report).translate(_IN_MESSAGE)
    return f"::{_COMMANDS[report.severity]} {listed}::{message}\n"
