"""A finding as one text, for formats that have no fields for its parts."""

from transpile.lint.reports import Report


def full_message(report: Report) -> str:
    lines = [report.message]
    for label in report.labels:
        place = "line " if label.path == report.place.path else f"{label.path}:"
        lines.append(f"{place}{label.line}: {label.label}")
    if report.when:
        lines.append(f"when: {' and '.join(report.when)}")
    if report.advice:
        lines.append(f"help: {report.advice}")
    return readable("\n".join(lines))


def brief_message(report: Report) -> str:
    """With its branch and its rule, and without labels or advice."""
    when = f" (when {' and '.join(report.when)})" if report.when else ""
    return f"{report.message}{when} [{report.rule}]"


def readable(text: str) -> str:
    """Bytes that were not valid in the script's encoding are spelt out."""
    return text.encode(errors="backslashreplace").decode()
