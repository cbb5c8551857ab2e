"""Facts claim what emitters need, and no more."""

import pytest

from transpile.model.interpret.analysis import analyze
from transpile.model.ir.facts import Step, Truth
from transpile.syntax import nodes
from transpile.syntax.parser import parse_text
from transpile.syntax.walk import walk


def last(text, kind):
    script = parse_text(text)
    return analyze(script).facts, [node for node in walk(script) if isinstance(node, kind)][-1]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("if a; then X=1; else X=2; fi", {"constants": {"1", "2"}, "may_be_unset": False}),
        ("if a; then X=1; else exit; fi", {"integer": True, "inherited": False}),
        ("case $1 in a) X=1 ;; *) exit 1 ;; esac", {"may_be_unset": False}),
        ("a && X=1 || X=2", {"may_be_unset": False}),
        ("if a; then X=1; fi", {"may_be_unset": True, "inherited": True, "integer": False}),
        ("F=false; X=1; if [ $F = true ]; then X=2; fi", {"constants": {"1", "2"}}),
        ("X=${X:-8}", {"may_be_empty": False, "inherited": False, "from_outside": True}),
        (": ${X:=8}", {"may_be_empty": False, "may_be_unset": False, "inherited": True}),
        ("shift 2; A=$1; X=$A", {"argument": 3, "written": set()}),
        ("f() { X=$1; }; f a || f b", {"constants": {"a", "b"}, "argument": None}),
        ("X=$(nproc)", {"integer": True, "non_negative": True}),
        ("X=$(($1 - 1))", {"integer": True, "non_negative": False}),
        ("X=0; while a; do X=$((X + 1)); done", {"constants": None, "non_negative": True}),
        ("for X in $(seq 0 $1); do :; done", {"may_be_unset": True}),
        ("for X in a b; do :; done", {"constants": {"a", "b"}, "may_be_unset": False}),
        ('X=$(cd "$(dirname "$0")" && pwd)', {"from_output": False, "constants": None}),
        ("X=$(date +%F-%H)", {"from_output": False, "may_be_empty": False}),
        ("X=$(cat f)", {"from_output": True}),
        ("X='a b'; . ./f", {"overridable": True, "may_be_unset": False, "written": set("a b")}),
        ("X=1; module load cuda", {"overridable": False, "constants": {"1"}}),
        ("export X=1; module load cuda", {"overridable": True, "integer": False}),
        ('X=1; eval "$1"', {"overridable": True}),
        ('X=1; C="python t.py --lr $1"; eval $C', {"constants": {"1"}}),
        ("X=1; trap 'X=2' EXIT", {"constants": {"1"}}),
        ("trap 'X=2' INT; X=1", {"constants": None}),
    ],
)
def test_shape_of_a_read(text, expected):
    facts, node = last(f"{text}; run $X", nodes.Param)
    assert {name: getattr(facts.read(node), name) for name in expected} == expected


@pytest.mark.parametrize("use", ["export -f f; f", "trap f INT; f", ""])
def test_a_function_that_may_run_at_any_time_assumes_nothing(use):
    facts, node = last(f"X=1; f() {{ run $X; }}; {use}", nodes.Param)
    assert facts.read(node).constants is None


def test_settings_follow_the_shebang_and_set():
    facts, node = last("#!/bin/bash -e\nif a; then set -u; fi; IFS=,; run", nodes.Simple)
    settings = facts.before(node)
    assert (settings.errexit, settings.nounset) == (Truth.YES, Truth.MAYBE)
    assert not settings.default_ifs and not settings.after_source


@pytest.mark.parametrize(
    ("text", "expected"),
    [("X=1", Truth.NO), ("export X; X=1", Truth.YES), ("a && export X; X=1", Truth.MAYBE)],
)
def test_exports(text, expected):
    facts, node = last(text, nodes.Assignment)
    assert facts.exported(node, "X") is expected


@pytest.mark.parametrize(
    ("text", "step"), [("conda activate x", Step.ENVIRONMENT), (". ./conf.sh", Step.SOURCE)]
)
def test_steps(text, step):
    facts, node = last(text, nodes.Simple)
    assert facts.steps[node] is step
