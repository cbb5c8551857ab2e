"""Lints the shell blocks of a Markdown document."""

from dataclasses import replace

from transpile.lint.context import LintContext
from transpile.lint.engine import check, reports_of
from transpile.lint.reports import Place, Report
from transpile.lint.selection import Selection
from transpile.model.launch.script_dependencies import use_of_own_folder
from transpile.syntax.markdown import ShellBlock

# A reader takes the rest of a piece from the text or from an earlier block, and fills in values.
_NEED_A_WHOLE_SCRIPT = (
    "bad-option-value",
    "conda-activate-without-hook",
    "env-not-exported",
    "loopback-master-multinode",
    "missing-needed-option",
    "missing-required-option",
    "secret-on-command-line",
    "sequence-parallel-without-max-connections",
    "stray-argument",
    "tee-hides-exit-status",
    "undefined-variable",
    "unused-option-group",
    "variables",
)
# A piece that starts no job is often no shell at all: options, a listing, or a program's output.
_NEED_A_JOB = ("flow", "shell", "text")


def block_reports(block: ShellBlock, context: LintContext, selection: Selection) -> list[Report]:
    """A block's findings, at the document's own columns. Documents are not repaired."""
    skipped = [] if block.is_whole else [*_NEED_A_WHOLE_SCRIPT]
    if not (block.is_whole or context.launches):
        skipped += _NEED_A_JOB
    if use_of_own_folder(context.job):  # the script that is quoted lies elsewhere
        skipped.append("missing-file")
    selection = selection.without(skipped)
    reports = reports_of(context, check(context, selection))
    return [in_document(block, one) for one in reports if _applies(block, one)]


def _applies(block: ShellBlock, report: Report) -> bool:
    if report.place.path != block.source.name:
        return False
    is_elided = not {"...", "…"}.isdisjoint("".join(report.place.excerpt).split())
    # Text often says which folder to go to, or which file to write.
    is_unsure = report.rule == "missing-file" and report.severity != "error"
    return not (is_elided or is_unsure)


def in_document(block: ShellBlock, report: Report) -> Report:
    def moved(place: Place) -> Place:
        if place.path != block.source.name:
            return place
        return replace(
            place,
            column=place.column + block.margins.get(place.line, 0),
            end_column=place.end_column + block.margins.get(place.end_line, 0),
        )

    labels = tuple(map(moved, report.labels))
    return replace(report, place=moved(report.place), labels=labels, fix=None)
