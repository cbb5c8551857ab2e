"""Where a setting that the owner has commented out goes."""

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
    assert "LAYERS = 24\n# layers=48  (now LAYERS)\n" in top
    assert "# export NCCL_DEBUG=INFO\n" in main


def test_one_in_the_heading_moves_into_main_with_its_instruction(main_of):
    main = main_of(SCRIPT).split("def main")[1]
    assert main.index("# Uncomment this") < main.index("# PROMPT=v1")
