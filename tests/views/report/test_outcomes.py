import pytest

from transpile.views.report.outcomes import OUTCOMES, outcome_of
from transpile.views.report.page_data import Remark, ScriptPage


@pytest.mark.parametrize(
    ("state", "kind", "verdict", "expected"),
    [
        ("converted", "note", "", "safe to merge"),
        ("folded", "changed", "same", "safe to merge"),
        ("converted", "warning", "same", "has warnings"),
        ("folded", "warning", "not verified", "has warnings"),
        ("converted", "note", "not verified", "not verified"),
        ("needs a person", "warning", "same", "needs a person"),
        ("needs a person", "warning", "differs", "differs"),
        ("refused", "error", "", "refused"),
        ("left as shell", "warning", "", "left as shell"),
        ("stayed", "note", "differs", "stayed"),
    ],
)
def test_the_worst_counts(state, kind, verdict, expected):
    assert outcome_of(ScriptPage("a.sh", state, [Remark(kind, 1, "why")], verdict)) == expected
    assert expected in [one.name for one in OUTCOMES]
