"""A syntax error hides no finding above it, and causes none."""

import pytest

PORT = "port-out-of-range"
BAD = "torchrun --master_port 70000 train.py\n"
OPTIONS = 'LR=0.1\nTRAIN_ARGS="--learning-rate $LR"\n'
BROKEN = [
    'echo "abc',
    "NAME='a",
    "echo $(date",
    "echo ${NAME",
    "LIST=(a b",
    "if [ -z ",
    'if [ -n "$1" ]; then',
    'if [[ -n "$1 ]]; then\n  echo\nelse\n  echo\nfi',
    "for seed in 1 2; do",
    "while",
    "run() {",
    "case $1 in",
    "case $1 in\n  a) echo ;;",
    "case $1 in\n" + "  a) echo ;;\n" * 6 + "esa",
    "fi",
    "echo a | ;",
    'run() {\n  if true; then\n    echo "a',
    "fi\ndone\n)\n" * 5,
]


@pytest.mark.parametrize("broken", BROKEN)
@pytest.mark.parametrize("below", ["", "python train.py $TRAIN_ARGS\n"])
def test_findings_above_stay(editor, folder, broken, below):
    above = OPTIONS + BAD if below else BAD
    editor.lint(folder / "job.sh", f"#!/bin/bash\n{above}{broken}\n{below}")
    assert editor.rules(folder / "job.sh") == [PORT, "syntax-error"]


@pytest.mark.parametrize(
    "text",
    [
        f'if [ -n "$(ls)" ]; then\n  {BAD}',
        f'if [ -n "$1" ]; then\n{BAD}',
        f'if [ -n "$1" ]; then\n  {BAD}  echo "abc\nfi\n',
        f'for a in 1 2; do\n  if [ -n "$1" ]; then\n    {BAD}',
        f"run() {{\n  {BAD}\nrun\n",
        f'run() {{\n  {BAD}  echo "abc\n}}\nrun\n',
        'torchrun --master_port 70000 \\\n  train.py \\\n  --name "a \\\n  --learning-rate 1\n',
    ],
)
def test_findings_in_an_unfinished_construct_stay(editor, folder, text):
    editor.lint(folder / "job.sh", text)
    assert set(editor.rules(folder / "job.sh")) == {PORT, "syntax-error"}


@pytest.mark.parametrize(
    "text",
    [
        f'{OPTIONS}python train.py\npython train.py $TRAIN_ARGS --name "a\n',
        'run() { python train.py --name $RUN_NAME; }\nRUN_NAME="a\nrun\n',
        "# transpile: ignore[port-out-of-range]\ntorchrun --master_port 70000 'train.py\n",
        f"{BAD}echo 'a\n# transpile: ignore-file[port-out-of-range]\n",
    ],
)
def test_the_broken_line_may_hold_the_answer(editor, folder, text):
    editor.lint(folder / "job.sh", text)
    assert editor.rules(folder / "job.sh") == ["syntax-error"]


def test_what_is_unused_everywhere_is_still_found(editor, folder):
    editor.lint(folder / "job.sh", f'{OPTIONS}echo "a\npython train.py\n')
    assert editor.rules(folder / "job.sh") == ["unused-option-group", "syntax-error"]
