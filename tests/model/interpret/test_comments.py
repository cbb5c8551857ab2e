"""A comment inside a command changes nothing that the model says of it."""

from transpile.model.interpret.analysis import analyze
from transpile.model.launch.varying_values import varying_parts
from transpile.syntax.parser import parse_text


def test_a_comment_in_a_substitution_is_no_part_of_its_name():
    job = analyze(parse_text("A=$(cat a#b | # not /dev/urandom\n  head -1)\ntrain $A\n"))
    value = job.calls[-1].words[1].value
    assert [symbol.name for symbol in value] == ["cat a#b | head -1"]
    assert varying_parts(job, [value]) == []
