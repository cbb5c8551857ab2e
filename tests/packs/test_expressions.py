from types import SimpleNamespace

import pytest

from transpile.packs.expressions import UNKNOWN, compile_expression

QUANTITIES = {"tp": 2, "pp": UNKNOWN}
FACTS = SimpleNamespace(quantity=QUANTITIES.get, ask=lambda _, patterns: "--a" in patterns)


@pytest.mark.parametrize(
    ("text", "result"),
    [
        ("8 % tp == 0", True),
        ("tp * pp", UNKNOWN),
        ("1 // (tp - 2)", UNKNOWN),
        ("pp > 1 or tp > 1", True),
        ("pp > 1 and tp > 1", UNKNOWN),
        ("not known(pp)", True),
        ('given("--b", "--a") and not given("--c")', True),
    ],
)
def test_what_is_unknown_spreads_unless_the_rest_decides(text, result):
    assert compile_expression(text, QUANTITIES)(FACTS) is result


@pytest.mark.parametrize(
    "text", ["dp", "1 < tp < 3", "tp ** 2", "-tp", "b''", "open('x')", "given(tp)", "known()", "("]
)
def test_other_python_is_refused(text):
    with pytest.raises(ValueError):
        compile_expression(text, QUANTITIES)
