"""Lint's reports as the protocol's diagnostics."""

from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import NamedTuple

from lsprotocol import types as lsp

from transpile.lint.formats.message_text import full_message, readable
from transpile.lint.reports import Place, Report
from transpile.server.buffers import Buffer
from transpile.server.checked_script import CheckedScript
from transpile.server.session import EditorSession

_SEVERITIES = {
    "error": lsp.DiagnosticSeverity.Error,
    "warning": lsp.DiagnosticSeverity.Warning,
    "hint": lsp.DiagnosticSeverity.Hint,
}


class EditorFinding(NamedTuple):
    report: Report
    uri: str  # of the file that it lies in
    diagnostic: lsp.Diagnostic


def findings_of(session: EditorSession, script: CheckedScript) -> list[EditorFinding]:
    """Some may lie in the files that the script sources or names."""
    buffer_named = cache(partial(session.buffer_named, seen_from=script))
    return [
        EditorFinding(
            report, buffer_named(report.place.path).uri, _diagnostic(report, buffer_named)
        )
        for report in script.reports
    ]


def _diagnostic(report: Report, buffer_named: Callable[[str], Buffer]) -> lsp.Diagnostic:
    def location(place: Place) -> lsp.Location:
        buffer = buffer_named(place.path)
        start = buffer.position(place.line, place.column)
        end = buffer.position(place.end_line, place.end_column)
        return lsp.Location(buffer.uri, lsp.Range(start, end))

    related = [
        lsp.DiagnosticRelatedInformation(location(one), readable(one.label))
        for one in report.labels
    ]
    return lsp.Diagnostic(
        range=location(report.place).range,
        message=full_message(replace(report, labels=())),
        severity=_SEVERITIES[report.severity],
        code=report.rule,
        source="transpile",
        related_information=related or None,
    )
