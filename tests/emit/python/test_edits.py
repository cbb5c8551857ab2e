"""Change one constant in a script and in its launcher, and compare the two again."""

import re

import pytest

from tests.differential.recording import outcome

SCRIPT = """\
SAVE="your model save ckpt path"
EXTRA="--bf16"
NOTHING=""
NAME=run1
SHUFFLE=True
FLASH=true
LAYERS=24
SEED=1

OPTS="--shuffle $SHUFFLE --layers $LAYERS --save ${SAVE} --log=logs/$NAME"
if [ "$FLASH" = true ]; then OPTS="$OPTS --flash"; fi
train $OPTS $EXTRA $NOTHING --name "$NAME"
train data.seed="$SEED" data.shuffle="$SHUFFLE" trainer.name="$NAME" trainer.nodes=1 trainer.gpus=8
"""
EDITS = {"''": '""', "'/my data/x'": '"/my data/x"', "0": "0", "true": '"true"'}
# The script leaves these unquoted, but they were one word, so the launcher does not split them.
ONE_ARGUMENT = {"NAME", "SHUFFLE", "LAYERS"}
CASES = [
    (name, shell, python)
    for name in ("SAVE", "EXTRA", "NOTHING", "NAME", "SHUFFLE", "LAYERS", "SEED")
    for shell, python in EDITS.items()
]
CASES += [("FLASH", "true", "True"), ("FLASH", "false", "False"), ("FLASH", "0", "0")]
CASES += [
    ("FLASH", "''", '""'),
    ("SHUFFLE", "False", "False"),
    ("EXTRA", "'-a -b'", '["-a", "-b"]'),
]


def edited(text, start, value):
    changed, count = re.subn(f"(?m)^{start}.*", start + value, text)
    assert count == 1
    return changed


@pytest.mark.parametrize(("name", "shell", "python"), CASES)
def test_an_edited_constant(name, shell, python, convert, tmp_path):
    script = edited(SCRIPT, f"{name}=", shell)
    launcher = edited(convert(SCRIPT).code, f"{name} = ", python)
    if name in ONE_ARGUMENT:  # bash keeps it whole if eval finds it in quotes
        script = re.sub(rf"(?m)^(OPTS=.*)\${name}\b", rf"\1'${name}'", script)
        script = script.replace("train $OPTS", "eval train $OPTS").replace(
            'e "$NAME"', "e \"'$NAME'\""
        )
    expected = outcome(tmp_path / "bash", "job.sh", {"job.sh": script}, [], {})
    assert expected.output.count("train <") == 2
    assert outcome(tmp_path / "python", "job.py", {"job.py": launcher}, [], {}) == expected
