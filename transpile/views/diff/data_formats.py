"""A comparison as JSON data and as CSV. docs/diff.md describes both."""

import csv
import io
import re
from typing import Any

from transpile.views.diff.comparison import JobComparison
from transpile.views.plain_text import printable

# Raised when a key goes or changes its meaning; a new key does not raise it.
SCHEMA_VERSION = 1

# A spreadsheet keeps these as they are: whole numbers within its precision, words and paths.
_KEPT = re.compile(r"(?:0|[1-9][0-9]{0,10})\Z|[A-Za-z_/{]|\.\.?/|\(set\)\Z")
_READ_AS_VALUE = re.compile(
    r"(?i)(?:true|false|inf(?:inity)?|nan)\s*\Z"
    r"|(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*[\s./,-]*[0-9][\s\w.:/,-]*\Z"
)


def as_data(comparison: JobComparison) -> dict[str, Any]:
    return {
        "schema_version": SCHEMA_VERSION,
        "scripts": comparison.scripts,
        "same": comparison.same,
        "groups": comparison.groups,
        "differences": [
            {
                "section": one.section,
                "step": one.step,
                "name": one.name,
                "values": list(one.values),
                "odd": list(one.odd),
            }
            for one in comparison.variations
        ],
        "messages": [
            {"level": one.level, "path": one.path, "line": one.line, "message": one.message}
            for one in comparison.diagnostics
        ],
    }


def as_csv(comparison: JobComparison) -> str:
    """A row for each script, and a column for each setting that varies."""
    columns = comparison.variations
    rows = [["script", *(f"{one.section}: {one.title}" for one in columns)]]
    for number, script in enumerate(comparison.scripts):
        rows.append([script, *(one.values[number] or "" for one in columns)])
    output = io.StringIO()
    # With every cell quoted, no other separator that a spreadsheet accepts can start a new one.
    csv.writer(output, quoting=csv.QUOTE_ALL).writerows([map(_as_text, row) for row in rows])
    return output.getvalue()


def _as_text(cell: str) -> str:
    """An apostrophe keeps a spreadsheet from seeing a formula, a number or a date."""
    cell = "\n".join(map(printable, cell.split("\n")))
    safe = not cell or (_KEPT.match(cell) and not _READ_AS_VALUE.match(cell))
    return cell if safe else f"'{cell}"
