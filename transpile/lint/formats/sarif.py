"""SARIF 2.1.0, for code scanning services and editors."""

import json
import os
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from urllib.parse import quote

from transpile import __version__
from transpile.lint.formats.message_text import full_message, readable
from transpile.lint.reports import Place, Report
from transpile.lint.rule_catalog import RuleDescription, catalog

_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_LEVELS = {"error": "error", "warning": "warning", "hint": "note"}


def render(reports: Sequence[Report]) -> str:
    ids = sorted({report.rule for report in reports})
    seen: Counter[tuple[str, str]] = Counter()
    results = []
    for report in reports:
        key = report.place.path, report.fingerprint
        seen[key] += 1
        related = [
            {"id": index, **_location(label), "message": _message(label.label)}
            for index, label in enumerate(report.labels)
        ]
        results.append(
            {
                "ruleId": report.rule,
                "ruleIndex": ids.index(report.rule),
                "level": _LEVELS[report.severity],
                "message": _message(full_message(report)),
                "locations": [_location(report.place)],
                "relatedLocations": related,
                "partialFingerprints": {"transpile/v1": f"{key[1]}:{seen[key]}"},
            }
        )
    rules = [_descriptor(catalog()[rule]) for rule in ids]
    run = {
        "tool": {"driver": {"name": "transpile", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": results,
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _message(text: str) -> dict[str, str]:
    """Single braces mark placeholders in a message (SARIF 3.11.5)."""
    return {"text": readable(text).replace("{", "{{").replace("}", "}}")}


def _descriptor(rule: RuleDescription) -> dict[str, object]:
    explained = _message(rule.documentation)["text"]
    return {
        "id": rule.id,
        "shortDescription": _message(rule.summary),
        "fullDescription": _message(" ".join(rule.documentation.split())),
        "help": {"text": explained, "markdown": explained},
        "defaultConfiguration": {"level": _LEVELS[rule.severity]},
        "properties": {"tags": [rule.group]},
    }


def _location(place: Place) -> dict[str, object]:
    region = {
        "startLine": place.line,
        "startColumn": place.column,
        "endLine": place.end_line,
        "endColumn": place.end_column,
    }
    return {"physicalLocation": {"artifactLocation": {"uri": _uri(place.path)}, "region": region}}


def _uri(name: str) -> str:
    """Relative where possible: services match it against the repository's files."""
    path = Path(os.path.abspath(name))
    if path.is_relative_to(Path.cwd()):
        return quote(os.fsencode(path.relative_to(Path.cwd())))
    return path.as_uri()
