"""Switch a commented-out line on in the script and in its launcher, and compare the two."""

import pytest

SCRIPT = """\
#!/bin/bash

# Uncomment this to run the script:

# PROMPT=v1

# Small
# layers=12
# LR=3e-4  # or less

layers=24
LR=1e-4
FLASH=true
# layers=48
# FLASH=false
ROOT=${1:-/data}
CKPT=$ROOT/base
# CKPT="${ROOT}/a b"
# export NCCL_DEBUG=${GIVEN:-INFO}
export A=1
# export B=$layers
export C=3
export D=4
OPTS="--lr $LR --layers $layers"
OPTS+=" --seed 1"
# OPTS+=" --recompute"
MORE=(
    --batch 2
    # --save $LR --fast \\
    --steps 3
)
if [ $FLASH = true ]; then OPTS+=" --flash"; fi
train $OPTS "${MORE[@]}" --load "$CKPT" --prompt "$PROMPT" $((layers * 2))
echo "$NCCL_DEBUG $B"
"""


@pytest.mark.parametrize(
    ("shell", "python"),
    [
        ("layers=48", "LAYERS = 48"),
        ("layers=12", "LAYERS = 12"),
        ("LR=3e-4  # or less", 'LR = "3e-4"  # or less'),
        ("FLASH=false", "FLASH = False"),
        ('CKPT="${ROOT}/a b"', 'ckpt = f"{root}/a b"'),
        ("export NCCL_DEBUG=", 'os.environ["NCCL_DEBUG"] = env("GIVEN", "INFO")'),
        ("export B=$layers", "B=str(LAYERS),"),
        ('OPTS+=" --recompute"', 'opts["--recompute"] = True'),
        ("--save $LR --fast", '"--save": LR, "--fast": True,'),
    ],
)
def test_a_line_works_when_it_is_switched_on(shell, python, convert, compare):
    code = convert(SCRIPT).code
    assert f"# {python}\n" in code, code.split("# Helpers")[0]
    script, code = SCRIPT.replace(f"# {shell}", shell), code.replace(f"# {python}", python)
    for expected, found in compare(script, code):
        assert found == expected


def test_a_setting_in_the_heading_moves_into_main_with_its_instruction(convert, compare):
    top, main = convert(SCRIPT).code.split("def main")
    assert "# Uncomment this" in main
    code = top + "def main" + main.replace('# os.environ["PROMPT"]', 'os.environ["PROMPT"]')
    for _, found in compare(SCRIPT, code):
        assert "<--prompt> <v1>" in found.output


@pytest.mark.parametrize(
    "comment",
    ["# A=1 is needed here", "#   A=1", "# A=1 \\", "# A=$(hostname)", "# run=1", "# A=$OTHER"],
)
def test_other_comments_stay(comment, main_of):
    assert f"{comment}\n" in main_of(f'train 0\n{comment}\ntrain "$A"\n')
