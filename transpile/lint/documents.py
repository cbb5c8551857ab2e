"""Lints the shell blocks of a Markdown document."""

from dataclasses import replace

from transpile.lint.reports import Place, Report
from transpile.lint.rule_catalog import SYNTAX_ERROR
from transpile.lint.selection import Selection, expand
from transpile.syntax.markdown import ShellBlock

# They report what is absent, and a reader may have taken that from the text or an earlier block.
_NEED_A_WHOLE_SCRIPT = (SYNTAX_ERROR.id, "unfilled-placeholder", "undefined-variable")
_ELLIPSES = ("...", "…")


def selection_for(block: ShellBlock, selection: Selection) -> Selection:
    if block.is_whole:
        return selection
    return replace(selection, rules=selection.rules - expand(_NEED_A_WHOLE_SCRIPT))


def in_document(block: ShellBlock, reports: tuple[Report, ...]) -> list[Report]:
    """A block's findings at the document's own columns. Documents are not repaired."""

    def moved(place: Place) -> Place:
        if place.path != block.source.name:
            return place
        return replace(
            place,
            column=place.column + block.margins.get(place.line, 0),
            end_column=place.end_column + block.margins.get(place.end_line, 0),
        )

    return [
        replace(one, place=moved(one.place), labels=tuple(map(moved, one.labels)), fix=None)
        for one in reports
        if one.place.path == block.source.name and one.place.excerpt[1] not in _ELLIPSES
    ]
