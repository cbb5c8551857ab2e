"""The fuzz target passes on its starting points, and on odd input that it has to survive."""

import runpy
from pathlib import Path

import pytest

from transpile.syntax.parser import parse_text

HERE = Path(__file__).parent
pipeline = runpy.run_path(str(HERE / "pipeline.py"))
SCRIPTS = sorted((HERE.parents[1] / "fixtures/scripts").iterdir())
ODD = [
    "[[ ${!name} ]]",
    "f() { A=$1 train; }",
    "echo $((2**-1)) $((1/0)) {1..1000000000} ${@:0} ${A[@]:-1}",
    "torchrun --nnodes",
    "train a'${' `date`",
    "A=(); A[1]=2; unset A; exit 99999999999999999999",
]


@pytest.mark.parametrize(
    "text", [*ODD, *(path.read_text() for path in SCRIPTS)], ids=lambda text: str(len(text))
)
def test_no_step_crashes(text):
    assert parse_text(text).body.commands  # so that the later steps are reached
    pipeline["exercise"](text.encode())


def test_a_crash_is_not_swallowed(monkeypatch):
    def broken(*_):
        raise KeyError

    monkeypatch.setitem(pipeline["exercise"].__globals__, "emit_python", broken)
    with pytest.raises(KeyError):
        pipeline["exercise"](b"train")
