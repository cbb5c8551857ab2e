"""Settings that the owner has commented out."""

import re

import pytest

SCRIPT = """\
#!/bin/bash

# Uncomment this to run the script:

# PROMPT=v1

layers=24
ROOT=${1:-/data}
# layers=48
# export NCCL_DEBUG=INFO
train --layers $layers --load "$ROOT" --prompt "$PROMPT"
"""


def test_it_keeps_its_text_and_follows_its_variable(main_of):
    top, main = main_of(SCRIPT).split("def main")
    assert "LAYERS = 24\n# LAYERS = 48  # layers=48\n" in top
    assert "# export NCCL_DEBUG=INFO\n" in main


def test_one_in_the_heading_moves_into_main_with_its_instruction(main_of):
    main = main_of(SCRIPT).split("def main")[1]
    assert main.index("# Uncomment this") < main.index("# PROMPT=v1")


@pytest.mark.parametrize(
    "line", ["layers=48", "LR=6.0e-4  # more", 'FLASH="false"', "TP=4", "OUT="]
)
def test_uncommenting_it_does_what_it_did_in_the_script(line, convert, compare):
    script = f"""layers=24\nLR=3.0e-4\nFLASH=true\nTP=2\nOUT=a\n# {line}\n
if [ "$FLASH" = true ]; then train flash; fi
train $((layers * TP)) "lr-$LR" "$OUT"
"""
    code = re.sub(rf"(?m)^# (.*{re.escape(line)})$", r"\1", convert(script).code)
    for expected, found in compare(script.replace(f"# {line}", line), code):
        assert found == expected


def test_one_that_is_no_plain_value_names_its_variable(main_of):
    assert '# ROOT="$HOME/a"  (now root)' in main_of(
        'ROOT=${1:-b}\n# ROOT="$HOME/a"\ntrain "$ROOT" $2'
    )
