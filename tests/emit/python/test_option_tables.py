"""Options and overrides as tables: how they read, and that they give bash's arguments."""

import pytest

LONG = "--num-layers 24 --hidden-size 1024 --seq-length 2048 --lr 1e-4"
HYDRA = "data.train_batch_size=16 +actor.optim.lr=5e-7 data.shuffle=False trainer.logger=[console]"

CASES = {
    "a switch repeats": (f'A="--bf16 {LONG} --bf16"; train t.py $A', '"--bf16 (2)": True'),
    "a list is a value": (
        f'P=(a "b c"); train t.py {LONG} --save "${{P[@]}}" --bf16 --seed 1',
        '"--save": P',
    ),
    "other options in between": (
        f"train t.py {LONG} \\\n $EXTRA \\\n --save out --seed 1",
        '"(extra)": words(env("EXTRA"))',
    ),
    "a table in between": (
        f'A="--tp 1 --pp 2"; train t.py {LONG} \\\n $A \\\n --save out --seed 1',
        "**a",
    ),
    "a table with the same name in between": (
        f'A="--lr 1 --pp 2"; train t.py {LONG} \\\n $A \\\n --save out --seed 1',
        '"--lr (2)": "1e-4"',
    ),
    "two tables that share a name": (
        f'A="--tp 1 --pp 2"; B="--tp 2 --ep 2"; train t.py {LONG} $A $B --save out',
        '"(b)": flags(b)',
    ),
    "added on a branch": (
        f'A="{LONG}"; if [ -n "$1" ]; then A="$A --bf16"; else A+=" --bf16 2"; fi; train t.py $A',
        'a["--bf16"] = True if args.arg1 else 2',
    ),
    "options under a name like a setting's": (
        'OMP_ARGS="--env A=$1 "; OMP_ARGS+="--env B=2 "; train $OMP_ARGS',
        '"--env", "B=2"',
    ),
    "two added at once": (
        f'A="{LONG}"; if [ -n "$1" ]; then A+=" --x $1 --y=2"; fi; train t.py $A',
        'a["--y="] = 2',
    ),
    "added again": (
        f'A="{LONG}"; if [ -n "$1" ]; then A="$A --lr 2"; fi; A+=" --lr 3"; train t.py $A',
        'a["--lr (3)"] = 3',
    ),
    "added by a case that falls through": (
        f'A="{LONG}"; case $1 in 7B) A+=" --x";& *) A+=" --x";; esac; train t.py $A',
        'a["--x (2)"] = True',
    ),
    "put in front": (
        f'A="{LONG}"; if [ -n "$1" ]; then A="--lr 2 $A"; fi; train t.py $A',
        '"--lr (2)": 2',
    ),
    "added in a loop": (
        f'A="{LONG}"; for x in 1 2; do A+=" --x $x"; done; train t.py $A',
        'a += ["--x", str(x)]',
    ),
    "started anew in a loop": (
        f'for x in 1 2; do A="{LONG}"; A+=" --x $x"; train t.py $A; done',
        'a["--x"] = x',
    ),
    "built line by line": (
        'A=""\n' + "".join(f'A+=" --{x} 1"\n' for x in "abcde") + "train t.py $A",
        "a = {\n",
    ),
    "an array": (
        f'A=({LONG} --name "$2"); A+=(--x "a b"); train t.py "${{A[@]}}" ${{A[@]}}',
        'a["--x"] = "a b"',
    ),
    "an exported string": (f'export A="{LONG}"; train t.py', "flags(a)"),
    "named by the first word": (
        f"torchrun -np 8 -q -H h -x PATH -x PORT=$GIVEN --mca a b --mca c d train t.py {LONG}",
        '"-x PORT=": env("GIVEN")',
    ),
    "overrides": (f'train -m main {HYDRA} "$@"', '"data.shuffle": False'),
    "an override repeats": (
        f"train -m main {HYDRA} data.shuffle=True",
        '"data.shuffle (2)": True',
    ),
    "overrides around a list": (f'train -m main {HYDRA} "$@" a.b=1', '"(argv)": argv'),
    "an array of overrides": (
        f'A=({HYDRA}); [ -z "$1" ] || A+=(a.b="$2"); train -m main "${{A[@]}}"',
        "*overrides(a)",
    ),
    "a joined path": ("OUT=$GIVEN/logs; train t.py --out $OUT", '"--out", out]'),
    "an input alone": ("OUT=$EXTRA; train t.py --out $OUT", "*words(out)"),
    "a switch": (
        'F=true; [ -z "$1" ] || F=false; [ $F != true ] || train t.py $F --f=$F',
        "f = True",
    ),
    "a switch that Python spells alike": (
        f"F=False; train {HYDRA} a.b=$F; train {LONG} --f $F --g=x$F; train $F",
        '"a.b": F,',
    ),
    "shell text": (
        f'A="{LONG} --by \'a|b\'"; C="train $A"; bash -c "$C --rank 1"',
        """"--by": "'a|b'",""",
    ),
    "shell text with a blank in quotes": (
        f'A="{LONG} --by \'a  b\'"; bash -c "train $A"',
        "--by 'a  b'",
    ),
    "one number from awk": (
        """S=$(seq 3 | awk '{s+=$1} END {printf("%.1f",s/NR)}'); train 'a b'$S""",
        'f"a b{s}"]',
    ),
    "a folder of a folder": ("D=$(dirname $(dirname $GIVEN/a/b)); train $D/t.py", 'f"{d}/t.py"]'),
    "a tool's operands": (
        'find -L "$PWD" -maxdepth 1 -type f -name "*.json" -newer job.json -size +1 -print0',
        '"find", "-L"',
    ),
    "a script behind a switch": (
        'A="--check-bounds=no --project main.jl"; train $A',
        '["--check-bounds=no", "--project", "main.jl"]',
    ),
    "a script that an option takes": (
        f'A="{LONG} --config c.py"; train t.py $A',
        '"--config": "c.py"',
    ),
    "a group of one option": ('A="\n  --fp16 \\\n"; train t.py $A', 'a = {"--fp16": True}'),
    "one option many times": (
        'A=""; for x in 1; do A+=" -x PATH -x HOME -x LD_LIBRARY_PATH -x A=$x -x NCCL_DEBUG=INFO '
        '-x PYTHONPATH"; done; train $A',
        '"-x", "PATH"',
    ),
    "a few options": (
        "train -n 4 --ppn 2 --depth=8 --cpu-bind depth ./hello_affinity_of_each_rank $GIVEN",
        '"-n", "4", "--ppn", "2"',
    ),
    "no switch": ('F=true; [ -z "$1" ] || F=no; [ $F = true ] || train t.py', 'f = "true"'),
    "long text": (
        "NAME=" + "-".join(f"setting{x}-$GIVEN" for x in range(9)) + '; train t.py "$NAME"',
        'name = (f"',
    ),
}


@pytest.mark.parametrize(("script", "piece"), CASES.values(), ids=CASES)
def test_reads_well_and_behaves_the_same(script, piece, main_of, assert_same):
    assert piece.lower() in main_of(script).lower()
    assert_same(script)


def test_an_array_of_options_leaves_the_environment_alone(main_of, assert_same):
    assert "environ.pop" not in main_of('WANDB_ARGS=(--a); train t.py "${WANDB_ARGS[@]}"')
    assert_same("MASTER_PORT=(1 2); train t.py")


@pytest.mark.parametrize("read", ["$(cat blend.txt)", "`cat blend.txt`", "$(<blend.txt)"])
@pytest.mark.parametrize("start", ['bash -c "train $A"', 'eval "train $A"', "eval train $A"])
def test_a_line_end_in_a_file_acts_in_shell_text(read, start, assert_same):
    write = "printf '0.7 web\\ntrain books\\n' > blend.txt"
    assert_same(f'{write}; BLEND={read}; A="{LONG} --data-path $BLEND --bf16"; {start}')
