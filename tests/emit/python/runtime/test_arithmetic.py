import operator

import pytest

from tests.emit.python.runtime.bash_table import assert_like_bash, shell
from transpile.emit.python.runtime.arithmetic import divide, integer, number, remainder, seq
from transpile.emit.python.runtime.options import OPTIONS


def test_integer(monkeypatch):
    monkeypatch.setenv("SIZE", "2+010")
    values = [7, -7, "0", "00", " 12\n", "010", "-010", "+3", "0x1F", "2#101", "10#08", "36#z"]
    values += ["2*8", "(1 + 2) * -3", "-7/2", "-7 % 4", "SIZE*2", "not_set", "True"]
    assert_like_bash((f"x={shell(value)}; printf %s $((x))", integer(value)) for value in values)


@pytest.mark.parametrize(
    "value",
    ["", " ", "08", "1.5", "1e3", "1_000", "1 2", "4/0", "0b1", "'1'", "LOOP", "8k", "1//2"],
)
def test_integer_names_the_bad_input(value, monkeypatch):
    monkeypatch.setenv("LOOP", "LOOP")
    gpus, nnodes = "8", value
    with pytest.raises(ValueError, match=r"^cannot do arithmetic with "):
        integer(gpus) * integer(nnodes)


def test_a_dry_run_carries_a_skipped_step_through_arithmetic(monkeypatch):
    monkeypatch.setattr(OPTIONS, "dry_run", True)
    nodes = integer("<output of nproc>")
    assert f"{divide(64, integer(8 * nodes)) - 1}" == "<output of nproc>"
    assert str(remainder(nodes, 2)) == "<output of nproc>"


def test_division():
    assert_like_bash(
        (f"echo $(({a} / {b})) $(({a} % {b}))", f"{divide(a, b)} {remainder(a, b)}\n")
        for a in (-7, -6, 0, 7)
        for b in (-2, 3)
    )
    with pytest.raises(ValueError):
        remainder(1, 0)


def test_number_compares_as_test_does():
    values = ["", "8", "010", " 8 ", "8\n", "\n8", "-1", "+9", "0x8", "1.0", "1_0", "9" * 20]
    assert_like_bash(
        (f"[ {shell(a, '-' + name, b)} ] && printf y", "y" * compare(number(a), number(b)))
        for name in ("eq", "ne", "lt", "le", "gt", "ge")
        for compare in [getattr(operator, name)]
        for value in values
        for a, b in [(value, 8), (8, value)]
    )


def test_seq():
    tables = ["3", "0", "0 -1", "2 4", "08 10", "5 -2 0", "0 0.25 1", "1 2.5", "0.10 0.1 0.3", "x"]
    tables += ["1e-4 1e-4 3e-4", "1e1 12", "1 0 2", "", "1 2 3 4", "-1 .5 0", "1 3 0", "1. 2"]
    assert_like_bash(
        (f"seq {args}", "".join(f"{value}\n" for value in seq(*args.split()))) for args in tables
    )
