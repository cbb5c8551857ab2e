"""The one outcome of each script, which the overview counts and filters by."""

from typing import NamedTuple

from transpile.views.report.page_data import ScriptPage

SAFE = "safe to merge"


class Outcome(NamedTuple):
    name: str
    plural: str  # it follows a count
    meaning: str


OUTCOMES = (
    Outcome(SAFE, SAFE, "no warning, nothing to decide"),
    Outcome("has warnings", "with warnings", "read them before you merge"),
    Outcome("not verified", "not verified", "--verify could not tell"),
    Outcome("needs a person", "need a person", "the port left something to decide"),
    Outcome("differs", "differ", "--verify saw other behaviour"),
    Outcome("refused", "refused", "no output"),
    Outcome("left as shell", "left as shell", "only there to be sourced"),
    Outcome("stayed", "stayed", "not folded, and still needed"),
)


def outcome_of(script: ScriptPage) -> str:
    """The worst that applies."""
    if script.state in ("refused", "left as shell", "stayed"):
        return script.state
    if script.verdict == "differs":
        return script.verdict
    if script.state == "needs a person":
        return script.state
    if any(one.kind in ("warning", "error") for one in script.remarks):
        return "has warnings"
    return script.verdict if script.verdict == "not verified" else SAFE
