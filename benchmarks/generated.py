"""Scripts of any length, each of which repeats one shape that real scripts have."""

from __future__ import annotations

_LAUNCH = 'torchrun --nproc_per_node 8 train.py $ARGS "${MORE[@]}"\n'
_BLOCKS = {
    "ifs that add to one string": """\
if [ "$USE_@" = true ]; then
    ARGS="$ARGS --option-@ @"
fi
""",
    "ifs that add to one array": """\
if [ "$USE_@" = true ]; then
    MORE+=(--option-@ @)
fi
""",
    "settings and launches": """\
export SIZE_@=${SIZE_@:-@}
OUTPUT=runs/step-@
mkdir -p "$OUTPUT"
python step_@.py --size "$SIZE_@" --output "$OUTPUT" 2>&1 | tee "$OUTPUT/log"
unset SIZE_@
""",
    "functions with a loop": """\
stage_@() {
    for seed in 1 2; do
        python stage_@.py --seed "$seed" --data "$1"
    done
}
stage_@ data/part-@
""",
}


def scripts(blocks: int) -> dict[str, str]:
    """The text of each shape, by its description."""
    return {
        name: '#!/bin/bash\nARGS="--bf16"\nMORE=()\n'
        + "".join(block.replace("@", str(number)) for number in range(1, blocks + 1))
        + _LAUNCH
        for name, block in _BLOCKS.items()
    }
