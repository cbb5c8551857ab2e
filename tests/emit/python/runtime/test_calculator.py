import random

from tests.emit.python.runtime.bash_table import assert_like_bash, shell
from tests.tools import needs_program
from transpile.emit.python.runtime import calculator
from transpile.emit.python.runtime.calculator import bc

needs_bc = needs_program("bc")


def expression(generator, depth):
    if depth == 0:
        return generator.choice(["1", "2", "7", "1000", "0.035", ".5", "2.50", "-3", "0", "1.0"])
    a, b = (expression(generator, generator.randrange(depth)) for _ in "ab")
    divisor = generator.choice(["3", "0.7", "-8"])
    forms = [f"{a} + {b}", f"{a} - {b}", f"{a}*{b}", f"({a})*({b})", f"{a} / {divisor}"]
    forms += [f"({a})%{divisor}", f"({a})^2", f"{divisor}^-2", f"sqrt(({a})^2)", f"({a} < {b})"]
    return generator.choice(forms)


@needs_bc
def test_known_expressions_start_no_program(monkeypatch):
    monkeypatch.delattr(calculator, "_bc_program")
    generator = random.Random(1)
    cases = []
    for library, option in [(False, ""), (True, "-l")]:
        texts = ["2^300", "-2^2", "2^3^2", "1 == 1.0 && 2 > 3", "0 || 2", "1;2", "", "5.", "007"]
        texts += [f"scale={scale}; {expression(generator, 3)}" for scale in [0, 1, 4] * 40]
        texts += [expression(generator, 2) for _ in range(20)]
        cases += [(f'printf %s "$(bc {option} <<< {shell(t)})"', bc(t, library)) for t in texts]
    assert_like_bash(cases)


@needs_bc
def test_the_rest_goes_to_bc():
    texts = ["l(2)", "x=3; x*2", "1/0", "1e-4*2", " * 8", "(1", "sqrt(-1)", "2^.5", "1 2", "2--1"]
    assert_like_bash((f'printf %s "$(bc -l <<< {shell(t)})"', bc(t, True)) for t in texts)


def test_missing_bc_is_reported(monkeypatch, capsys):
    monkeypatch.setenv("PATH", "/nowhere")
    assert (bc("scale=2; 1/2"), bc("l(2)")) == (".50", "")
    assert "bc: command not found" in capsys.readouterr().err
