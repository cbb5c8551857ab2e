"""Each idiom gives plainer code, and the launcher does what bash does with it or without."""

import pytest

from transpile.emit.python.idioms.catalog import Idioms
from transpile.emit.python.module import PythonOptions, emit_python
from transpile.model.interpret.analysis import analyze
from transpile.syntax.parser import parse_text

# A script, what its idiom makes of it, and the general form.
CASES = [
    ('P=a/b/$1\ntrain "${P##*/}" "${P%%/*}"', '.rsplit("/", 1)[-1]', "trim_start("),
    ('P=a-b-$1\ntrain "${P//-/_}" "${P/-/+}"', '.replace("-", "_")', "substitute("),
    ("n=1\nfor _ in a b; do n=$((n + 2)); done\ntrain $n", "n += 2", "n = n + 2"),
    ("mkdir -p out/a\ntrain", "mkdir(", '["mkdir"'),
    ('train "$(dirname "a/b/$1")"', "dirname(", '["dirname"'),
    ("for n in $(seq 1 2 5); do train $n; done", "range(", '["seq"'),
    ("case $1 in 7B) L=32;; 13B) L=40;; esac\ntrain $L", '"13B": ', "elif"),
]


@pytest.mark.parametrize(("script", "plain", "general"), CASES)
def test_an_idiom_is_optional(script, plain, general, main_of, assert_same, compare):
    assert plain in main_of(script) and general not in main_of(script)
    assert_same(script)
    code = emit_python(analyze(parse_text(script, "job.sh")), PythonOptions(), Idioms()).code
    assert general in code.split("# Helpers")[0]
    for expected, found in compare(script, code):
        assert found == expected
