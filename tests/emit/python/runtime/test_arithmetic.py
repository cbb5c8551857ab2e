import operator

import pytest

from tests.emit.python.runtime.bash_table import assert_like_bash, shell
from transpile.emit.python.runtime.arithmetic import (
    differ,
    divide,
    divisor,
    integer,
    number,
    printed_integer,
    remainder,
    seq,
)
from transpile.emit.python.runtime.calculator import calculate

NUMBERS = [7, -7, "0", "00", " 12\n", "010", "-010", "+3", "0x1F", "not_set", "True", "EIGHT"]
EXPRESSIONS = ["2#101", "10#08", "36#z", "2*8", "(1 + 2) * -3", "-7/2", "-7 % 4", "SIZE*2"]


@pytest.mark.parametrize(
    ("read", "values"), [(integer, NUMBERS), (calculate, NUMBERS + EXPRESSIONS)]
)
def test_integer(read, values, monkeypatch):
    monkeypatch.setenv("SIZE", "2+010")
    monkeypatch.setenv("EIGHT", "010")
    assert_like_bash((f"x={shell(value)}; printf %s $((x))", read(value, "x")) for value in values)


@pytest.mark.parametrize(
    "value",
    ["", " ", "08", "1.5", "1e3", "1_000", "1 2", "4/0", "0b1", "'1'", "LOOP", "8k", "1//2"],
)
def test_integer_names_the_bad_input(value, monkeypatch):
    monkeypatch.setenv("LOOP", "LOOP")
    for read in integer, calculate:
        with pytest.raises(ValueError, match=r"NNODES|LOOP"):
            read(value, "NNODES")


def test_a_dry_run_carries_a_skipped_step_through_arithmetic():
    nodes = printed_integer("<output of nproc>", "nodes")
    assert f"{divide(64, printed_integer(8 * nodes, 'gpus')) - 1}" == "<output of nproc>"
    assert str(remainder(nodes, 2)) == "<output of nproc>"


def test_division():
    assert_like_bash(
        (f"echo $(({a} / {b})) $(({a} % {b}))", f"{divide(a, b)} {remainder(a, b)}\n")
        for a in (-7, -6, 0, 7)
        for b in (-2, 3)
    )
    with pytest.raises(ValueError, match="GPUS"):
        divisor("0", "GPUS")


def test_number_compares_as_test_does():
    values = ["", "8", "010", " 8 ", "8\n", "\n8", "-1", "+9", "0x8", "1.0", "1_0", "9" * 20]
    assert_like_bash(
        (f"[ {shell(a, '-' + name, b)} ] && printf y", "y" * compare(number(a), number(b)))
        for name in ("eq", "ne", "lt", "le", "gt", "ge")
        for compare in [differ if name == "ne" else getattr(operator, name)]
        for value in values
        for a, b in [(value, 8), (8, value)]
    )


def test_seq():
    tables = ["3", "0", "0 -1", "2 4", "08 10", "5 -2 0", "0 0.25 1", "1 2.5", "0.10 0.1 0.3", "x"]
    tables += ["1e-4 1e-4 3e-4", "1e1 12", "1 0 2", "", "1 2 3 4", "-1 .5 0", "1 3 0", "1. 2"]
    assert_like_bash(
        (f"seq {args}", "".join(f"{value}\n" for value in seq(*args.split()))) for args in tables
    )
