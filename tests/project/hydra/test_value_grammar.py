import pytest
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.errors import HydraException

from transpile.project.hydra.value_grammar import mapping_keys, refused_character

VALUES = [
    *("", "a b", "/a/b-1.2_c", "s3://a/b*", "a@b|c?%$+", r"a\=b", "${a.b}/c", "${now:%H,%M}"),
    *("[1, [a, 'b=c']]", "{a: 1, b: {c: [d:e]}}", "[int(1.5)]", "range(start=1, stop=3)"),
    *("a=b", "a&b", "a!", "a^b", "a;b", "a#b", "~/a", "é", "a(b)", "a)", "[a,\nb]", "[a=b]"),
    *("part[0-3].json", "ckpt-{step}", "run}", "[a]b", "'a'b", "it's", '{"a": 1}', "[a}"),
]


@pytest.mark.parametrize("value", VALUES)
def test_a_value_is_refused_if_hydra_refuses_it(value):
    try:
        OverridesParser.create().parse_override(f"key={value}")
        is_refused = False
    except HydraException:
        is_refused = True
    assert (refused_character(value) is not None) is is_refused


@pytest.mark.parametrize("value", ["[a,", "{a:", "'a"])
def test_a_value_that_the_shell_cut_is_left_to_another_rule(value):
    assert refused_character(value) is None


def test_the_keys_of_a_dictionary():
    found = mapping_keys("{a: {b: 1, c: [{x: 1}, y]}, d: 'e, f: g', h: int(1)}")
    assert [".".join(path) for path in found] == ["a", "a.b", "a.c", "d", "h"]
