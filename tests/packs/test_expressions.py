import pytest

from transpile.packs.expressions import options_needed


@pytest.mark.parametrize(
    ("text", "holds", "needed"),
    [
        ('given("--a", "--b") and tp > 1 and on("--c")', True, [{"--a", "--b"}, {"--c"}]),
        ('given("--a") or tp > 1', True, []),
        ('not given("--a")', True, []),
        ('not given("--a") or tp > 1', False, [{"--a"}]),
        ('not given("--a") and tp > 1', False, []),
        ('given("--a-*")', True, []),
    ],
)
def test_options_without_which_an_expression_cannot_come_out_so(text, holds, needed):
    assert options_needed(text, holds) == needed
