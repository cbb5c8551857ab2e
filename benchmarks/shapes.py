"""Scripts in the shapes that are hardest on the analysis and the emitters, at any size.

`generated.py` repeats blocks that are independent of each other. In these, one value, one branch
or one loop grows with the script.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple


class Shape(NamedTuple):
    body: Callable[[int], str]
    size: int  # far beyond what real scripts have

    def script(self, size: int | None = None) -> str:
        return "#!/bin/bash\n" + self.body(size or self.size)


def _each(text: str, count: int) -> str:
    """The text once for each number, which takes the place of `@`."""
    return "".join(text.replace("@", str(number)) for number in range(1, count + 1))


def _nested(opening: str, inside: str, closing: str, depth: int) -> str:
    return _each(opening, depth) + inside + closing * depth


def _blend_in_a_string(size: int) -> str:
    return f'BLEND="{_each("0.5 /data/part@ ", size)}"\ntorchrun train.py --data-path $BLEND\n'


def _blend_in_an_array(size: int) -> str:
    rows = _each("    0.5 $ROOT/part@\n", size)
    return f'BLEND=(\n{rows})\ntorchrun train.py --data-path "${{BLEND[@]}}"\n'


def _appends_to_a_string(size: int) -> str:
    appends = _each('BLEND="$BLEND 0.5 ${ROOT}/part@"\n', size)
    return f'BLEND=""\n{appends}torchrun train.py --data-path $BLEND\n'


def _appends_to_an_array(size: int) -> str:
    return "ARGS=()\n" + _each("ARGS+=(--option-@ @)\n", size) + 'torchrun train.py "${ARGS[@]}"\n'


def _options_of_one_command(size: int) -> str:
    return "torchrun train.py" + _each(" \\\n    --option-@ $VALUE_@", size) + "\n"


def _elif_chain(size: int) -> str:
    arms = _each('elif [ "$1" = model@ ]; then\n    ARGS+=(--layers-@ @)\n', size)
    return (
        f'ARGS=(--bf16)\nif [ -z "$1" ]; then\n    :\n{arms}fi\ntorchrun train.py "${{ARGS[@]}}"\n'
    )


def _case_arms(size: int) -> str:
    arms = _each('    model@) ARGS="$ARGS --layers-@ @"; SIZE=@ ;;\n', size)
    return f'ARGS=--bf16\ncase $1 in\n{arms}esac\ntorchrun train.py --size "$SIZE" $ARGS\n'


def _option_loop(size: int) -> str:
    arms = _each("        --option-@) VALUE_@=$2; shift 2 ;;\n", size)
    loop = f"while [ $# -gt 0 ]; do\n    case $1 in\n{arms}        *) exit 2 ;;\n    esac\ndone\n"
    return _each("VALUE_@=@\n", size) + loop + _options_of_one_command(size)


def _early_exits(size: int) -> str:
    return _each('[ -f "$ROOT/part@" ] || exit 1\n', size) + "torchrun train.py\n"


def _nested_for_loops(depth: int) -> str:
    return _nested("for v@ in 1 2; do\nname@=run$v@\n", "python train.py $name1\n", "done\n", depth)


def _nested_while_loops(depth: int) -> str:
    opening = 'i@=0\nwhile [ $i@ -lt "$COUNT" ]; do\ni@=$((i@ + 1))\nNAME=$NAME-$i@\n'
    return _nested(opening, 'python train.py "$NAME"\n', "done\n", depth)


def _nested_ifs(depth: int) -> str:
    ifs = _nested('if [ -n "$USE_@" ]; then\nARGS="$ARGS --option-@"\n', "", "fi\n", depth)
    return f'ARGS=""\n{ifs}torchrun train.py $ARGS\n'


def _functions_that_call_twice(depth: int) -> str:
    calls = (
        f'f{level}() {{ f{level - 1} "$1"a; f{level - 1} "$1"b; }}\n' for level in range(1, depth)
    )
    return 'f0() { python train.py --name "$1"; }\n' + "".join(calls) + f"f{depth - 1} run\n"


def _doubling_string(size: int) -> str:
    return 'ARGS="--bf16 $1"\n' + 'ARGS="$ARGS $ARGS"\n' * size + "torchrun train.py $ARGS\n"


def _sources_among_variables(size: int) -> str:
    return _each('SIZE_@=@\nsource "$ROOT/env@.sh"\necho "$SIZE_@"\n', size) + "torchrun train.py\n"


def _evals_among_variables(size: int) -> str:
    return _each('SIZE_@=@\neval "$HOOK_@"\necho "$SIZE_@"\n', size) + "torchrun train.py\n"


def _launches_among_exports(size: int) -> str:
    return _each("export SIZE_@=@\ntorchrun --nproc_per_node 8 train.py --seed @\n", size)


SHAPES = {
    "weights and paths in one string": Shape(_blend_in_a_string, 5000),
    "weights and paths in one array": Shape(_blend_in_an_array, 5000),
    "appends to one string": Shape(_appends_to_a_string, 1000),
    "appends to one array": Shape(_appends_to_an_array, 1000),
    "options of one command": Shape(_options_of_one_command, 1000),
    "elifs that add to one array": Shape(_elif_chain, 300),
    "case arms that add to one string": Shape(_case_arms, 300),
    "case arms in an option loop": Shape(_option_loop, 300),
    "early exits": Shape(_early_exits, 1000),
    "nested for loops": Shape(_nested_for_loops, 19),
    "nested while loops": Shape(_nested_while_loops, 19),
    "nested ifs": Shape(_nested_ifs, 40),
    "functions that each call the last twice": Shape(_functions_that_call_twice, 20),
    "doublings of one string": Shape(_doubling_string, 40),
    "sourced files among variables": Shape(_sources_among_variables, 300),
    "evals among variables": Shape(_evals_among_variables, 300),
    "launches among exports": Shape(_launches_among_exports, 300),
}
