import pytest

from transpile.emit.python.printing.layout import lay_out

SCRIPT = """#!/bin/bash
#SBATCH -N 2

# Opening.

STEPS=10
OPTS=(
  # Twice.
  --lr 1e-4
  --min-lr 1e-4 --warmup 5
)
# Twice.
for seed in 1 2; do
  train "${OPTS[@]}" \\
    $seed $STEPS
done
"""


@pytest.fixture
def origins(convert):
    """For a piece of the launcher, the script's line behind each line that holds it."""
    emitted = convert(SCRIPT)
    (code,) = lay_out([emitted.code])
    mapped = emitted.source_map(code)
    lines = code.split("\n")
    assert lines[mapped.own_length :][:3] == ["", "", "# Helpers"]

    def closest(number):
        around = [one for one in mapped.lines if one.first <= number <= one.last]
        return min(around, key=lambda one: one.last - one.first).origin.line

    own = list(enumerate(lines[: mapped.own_length], 1))
    return lambda piece: [closest(number) for number, line in own if piece in line]


@pytest.mark.parametrize(
    ("piece", "lines"),
    [
        ("#SBATCH", [2]),
        ("# Opening.", [4]),
        ("STEPS = 10", [6]),
        ("1e-4", [9, 10]),
        ("# Twice.", [8, 12]),
        ("for seed", [13]),
        ("run(", [14]),
    ],
)
def test_lines_lead_to_their_origins(origins, piece, lines):
    assert origins(piece) == lines
