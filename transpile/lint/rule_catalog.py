"""The ids and documentation of all rules, with those that the engine reports by itself."""

from dataclasses import dataclass
from functools import cache

from transpile.lint.registry import all_rules, rule_groups
from transpile.lint.reports import Severity

GROUP = "general"


@dataclass(frozen=True)
class RuleDescription:
    id: str
    severity: Severity
    documentation: str
    group: str = GROUP

    @property
    def summary(self) -> str:
        return " ".join(self.documentation.partition("\n\n")[0].split())


SYNTAX_ERROR = RuleDescription(
    "syntax-error",
    "error",
    "The script cannot be parsed.\n\n"
    "bash runs the commands above the fault and then stops. No other rule can check the file\n"
    "until this is mended. An unclosed quote, bracket or block is reported where it opened.",
)
UNREADABLE_FILE = RuleDescription(
    "unreadable-file",
    "error",
    "A file or folder cannot be read as shell.\n\n"
    "It is missing, forbidden, empty, binary or too large, so nothing in it was checked. Mend the\n"
    "path, or list it under `exclude`.",
)
INTERNAL_ERROR = RuleDescription(
    "internal-error",
    "warning",
    "The linter failed on this script.\n\n"
    "The fault is in `transpile`, not in the script. If the message names a rule, all other rules\n"
    "still ran, and `--ignore` with that rule's id avoids it.",
)
UNUSED_IGNORE = RuleDescription(
    "unused-ignore",
    "warning",
    "A `# transpile: ignore[ID]` comment silences nothing.\n\n"
    "The fault is gone, the id is misspelt, or the comment stands at another command. Left there,\n"
    "it may hide the next fault. Remove or correct it.",
)
# A file that was not checked must not pass as clean, whatever is selected.
ALWAYS_SELECTED = frozenset({SYNTAX_ERROR.id, UNREADABLE_FILE.id, INTERNAL_ERROR.id})
# Its repair has no edits, since the reader has already taken the CRs out of the text.
SAVED_WITH_LF = "crlf-line-endings"
_OF_THE_ENGINE = (SYNTAX_ERROR, UNREADABLE_FILE, INTERNAL_ERROR, UNUSED_IGNORE)


def groups_by_id() -> dict[str, str]:
    """Of the same ids as the catalog. No check is loaded."""
    return {one.id: one.group for one in _OF_THE_ENGINE} | rule_groups()


@cache
def catalog() -> dict[str, RuleDescription]:
    """Every id that a finding can have."""
    entries = [*_OF_THE_ENGINE]
    entries += [
        RuleDescription(r.id, r.severity, r.documentation, r.group) for r in all_rules().values()
    ]
    return {entry.id: entry for entry in sorted(entries, key=lambda entry: entry.id)}
