"""A finding for people: the message, the source lines that matter, the branch and the fix."""

import sys
from itertools import groupby

import typer

from transpile.cli.terminal import display_width, printable, printable_code, wants_colour
from transpile.lint.formats.message_text import brief_message
from transpile.lint.reports import Place, Report

_COLOURS = {"error": "red", "warning": "yellow", "hint": "cyan"}
_FRAME = "blue"
_FIX_FLAGS = {"safe": "--fix", "unsafe": "--unsafe-fixes"}


def format_concisely(report: Report) -> str:
    """One line, in the form that editors know from compilers."""
    place = report.place
    where = f"{place.path}:{place.line}:{place.column}"
    return printable(f"{where}: {report.severity}: {brief_message(report)}") + "\n"


def format_report(report: Report, to_stderr: bool = False) -> str:
    colour = wants_colour(sys.stderr if to_stderr else sys.stdout)

    def paint(text: str, shade: str | None = None) -> str:
        return typer.style(text, fg=shade, bold=True) if colour else text

    main, shade = report.place, _COLOURS[report.severity]
    places = sorted(
        [main, *report.labels], key=lambda one: (one.path != main.path, one.path, one.line)
    )
    margin = " " * max(len(str(one.line)) for one in places)
    bar = paint(f"{margin} |", _FRAME)
    heading = paint(f"{report.severity}[{report.rule}]", shade)
    lines = [heading + paint(f": {printable(report.message)}")]
    for path, in_file in groupby(places, lambda one: one.path):
        marks = list(in_file)
        arrow, first = ("-->", main) if path == main.path else (":::", marks[0])
        lines.append(
            f"{margin}{paint(arrow, _FRAME)} {printable(path)}:{first.line}:{first.column}"
        )
        above: Place | None = None
        for place in marks:
            if not any(place.excerpt) and not place.label:
                continue
            before, within, after = map(printable_code, place.excerpt)
            if above is None:
                lines.append(bar)
            elif place.line > above.line + 1:
                lines.append(paint("...", _FRAME))
            # A long line is cut around each mark, so it may have to be shown again.
            if above is None or _shown_line(above) != _shown_line(place):
                number = paint(f"{place.line:>{len(margin)}} |", _FRAME)
                lines.append(f"{number} {before}{within}{after}".rstrip())
            above = place
            if place is main and any(one.label and _same_text(one, main) for one in marks):
                continue  # that label carries the carets
            mark, tint = ("^", shade) if _same_text(place, main) else ("-", _FRAME)
            underline = f"{mark * max(1, display_width(within))} {printable(place.label)}".rstrip()
            lines.append(f"{bar} {' ' * display_width(before)}{paint(underline, tint)}")
    notes = {
        "when": " and ".join(report.when),
        "help": report.advice,
        "fix": f"{_FIX_FLAGS[report.fix]} repairs this" if report.fix else "",
    }
    for name, text in notes.items():
        if text:
            indented = f"\n{margin}     {' ' * len(name)}".join(map(printable, text.split("\n")))
            lines.append(f"{margin} {paint('=', _FRAME)} {paint(name)}: {indented}")
    return "\n".join(lines) + "\n\n"


def _shown_line(place: Place) -> tuple[int, str]:
    return place.line, "".join(place.excerpt)


def _same_text(one: Place, other: Place) -> bool:
    return (one.path, one.line, one.excerpt) == (other.path, other.line, other.excerpt)
