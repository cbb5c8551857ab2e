"""Who else can see a script's variables."""

import pytest

from transpile.model.interpret.analysis import analyze
from transpile.syntax.parser import parse_text


@pytest.mark.parametrize(
    ("line", "seen"),
    [
        ("read x", True),
        ("trap 'echo $x' EXIT", True),
        ('bash -c "echo \\$x"', True),
        ("for x in a; do :; done", True),
        ("echo x $x", False),
        ("# read x", False),
    ],
)
def test_names_that_are_reached_in_other_ways(line, seen):
    assert ("x" in analyze(parse_text(f"x=1\n{line}\ntrain\n")).visibility.names) is seen


@pytest.mark.parametrize(
    ("line", "expected"), [("train $x", False), ("train ${!x}", True), ("mkdir $x", True)]
)
def test_any_name_is_visible_through_indirection_or_without_a_job(line, expected):
    assert analyze(parse_text(f"x=1\n{line}\n")).visibility.any_name is expected
