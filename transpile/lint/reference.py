"""The rule reference, made from the docstrings: `python -m transpile.lint.reference FILE`."""

import sys
from pathlib import Path

from transpile.lint.rule_catalog import catalog

_INTRODUCTION = """\
# Lint rules

`scripts/refresh-expected` writes this page from the rules' docstrings; `transpile rules ID` prints
one entry. [Linting](linting.md) explains severities, and how to select and silence rules.
"""


def reference() -> str:
    entries = sorted(catalog().values(), key=lambda entry: (entry.group, entry.id))
    lines = [_INTRODUCTION, "| Rule | Group | Severity | Finds |", "|---|---|---|---|"]
    for entry in entries:
        summary = entry.summary.replace("|", "\\|")
        lines.append(
            f"| [{entry.id}](#{entry.id}) | {entry.group} | {entry.severity} | {summary} |"
        )
    for entry in entries:
        lines += ["", f"## {entry.id}", "", entry.documentation]
    return "\n".join(lines) + "\n"


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(reference(), encoding="utf-8")
