"""The fuzz target passes on its starting points, and on odd input that it has to survive."""

from pathlib import Path

import pytest

from tests.fuzz import pipeline
from transpile.syntax.parser import parse_text

SCRIPTS = sorted((Path(__file__).parents[2] / "fixtures/scripts").iterdir())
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
    pipeline.exercise(text.encode())


def test_a_crash_is_not_swallowed(monkeypatch):
    def broken(*_):
        raise KeyError

    monkeypatch.setattr(pipeline, "emit_python", broken)
    with pytest.raises(KeyError):
        pipeline.exercise(b"train")
