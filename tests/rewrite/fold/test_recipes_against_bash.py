"""A recipe does what its script did, above all where the check by the job model cannot tell."""

import pytest

from tests.rewrite.fold.drawing import draw_family
from tests.rewrite.fold.families import FAILING_JOB, FAILING_STEP, PLAIN, Family, Situation

JOB = "python train.py --lr «1¦2¦3»"
# A larger family may have more branches.
JOB_OF_FIVE = "python train.py --lr «1¦2¦3¦4¦5»"
FILES = {
    "a.txt": "",
    "b.txt": "",
    "sub/c.txt": "",
    "sizes.sh": "HIDDEN=$((SIZE * 2))$EXTRA\n",
    "inner.sh": 'python inner.py "$*" $MODE\n',
    "name.sh": "NAME=$(basename $0 .sh)\n",
    "caller.sh": "NAME=${BASH_SOURCE[1]##*/}\n",
}

# By the situation that would show a fault: the families that must fold.
FOLDING = {
    "a last command in one": (FAILING_JOB, f"{JOB_OF_FIVE}\n«echo done¦»"),
    "status read at the end": (FAILING_JOB, f"{JOB}\nX=«1¦2¦3»\nexit $?"),
    "status of a setting": (FAILING_JOB, f"{JOB}\nX=«1¦2¦3»\nexit"),
    "status of a group": (
        FAILING_STEP,
        'prepare\nARGS="--a 1 --b «2¦3¦4»"\nif [ $? != 0 ]; then exit 3; fi\npython train.py $ARGS',
    ),
    "status of a pipeline": (FAILING_JOB, f"«set -o pipefail¦»\n{JOB} | tee «a¦b».log"),
    "errexit in one": (FAILING_STEP, f"«set -e¦»\nprepare\n{JOB}"),
    "nounset and an unread value": (PLAIN, f"set -u\n«X=$MISSING¦»\n{JOB}"),
    "a group that may fail": (
        PLAIN,
        'ARGS="--a ${MISSING:?} --b «2¦3¦4»"\nprepare\npython train.py $ARGS',
    ),
    "exec in one": (PLAIN, f"«exec ¦»{JOB}\nnotify"),
    "a trap's variable": (
        PLAIN,
        "«OUT¦DIR»=«a¦b¦c»\ntrap 'notify $OUT' EXIT\npython train.py --out $«OUT¦DIR»",
    ),
    "a local of a setting's name": (
        PLAIN,
        "LR=«1¦2¦3»\ngo() { local LR=$1; python train.py --lr $LR «--x¦»; }\ngo 5\ngo $LR",
    ),
    "what a sourced file sees": (
        PLAIN,
        "SIZE=«1¦2¦3»\n«EXTRA=1¦»\nsource sizes.sh\npython train.py --hidden $HIDDEN",
    ),
    "inherited exports": (
        Situation((), {"MASTER_PORT": "1", "MODE": "x"}),
        f"«MASTER_PORT=5¦MASTER_PORT=6¦»\nMODE=«a¦b¦c»\nbash inner.sh\n{JOB}",
    ),
    "inherited defaults": (
        Situation((), {"OUT": "9"}),
        f"OUT=${{OUT:-«x¦y¦z»}}\n{JOB} --out $OUT",
    ),
    "quoted values": (PLAIN, """python train.py --a «"x y"¦'$z'¦""¦"it's"¦'*'¦$'é\\t'»"""),
    "quoted extra options": (
        PLAIN,
        """python train.py --n 1 «--a "x y"¦--b '$z' ""¦--c="a b"¦--d *.txt»""",
    ),
    "a setting that is split": (
        PLAIN,
        """V=«"x y"¦""¦'*.txt'¦'{a,b}'¦'~/x'»\npython train.py --a $V --b "$V" --c=$V""",
    ),
    "numbers keep their spelling": (PLAIN, "N=«010¦1e-4¦0.10¦True»\npython train.py --n $N"),
    "a pattern in an array": (
        PLAIN,
        'ARGS=(--data *.txt --k «1¦2¦3»)\ncd sub\npython train.py "${ARGS[@]}"',
    ),
    "a group ahead of a shift": (
        FAILING_JOB,
        'ARGS="--data $1 --k «1¦2¦3»"\nshift\npython train.py $ARGS "$@"',
    ),
    "a group written to a file": (
        PLAIN,
        'ARGS="--a «1¦2¦3»\n--k 1"\necho "$ARGS" > args.txt\npython train.py $ARGS',
    ),
    "here-documents": (
        PLAIN,
        f"N=«1¦2¦3»\ncat > c.json <<EOF\n[$N, «a\\$b¦c\\\\d¦'é'»]\nEOF\n{JOB} <<'EOF'\n«$N¦b»\nEOF",
    ),
    "eval": (PLAIN, f"CMD=\"{JOB} --t «'x y'¦\\$HOME¦z»\"\necho $CMD\neval $CMD"),
    "bash -c": (PLAIN, f"export N=«a¦b¦c»\nbash -c '{JOB} --n $N «--x 1¦»'"),
    "repeated and opposite options": (
        PLAIN,
        "python train.py --lr 1 «--lr 3¦¦--lr 4» --x «¦--no-x¦»",
    ),
    "the caller's arguments": (FAILING_JOB, 'python train.py «--x 1¦» "$@" --lr «1¦2¦3» «¦--y 2¦»'),
    "a subcommand": (PLAIN, "python main.py «--debug¦» pos_fit --lr «1¦2¦3» «--x 1¦¦--y»"),
    "an option that takes the rest": (PLAIN, f"{JOB} «--amp¦» --opts pos_a 1 pos_b «2¦3¦4»"),
    "a script that cares for order": (PLAIN, "bash inner.sh «--a 1¦» --b «1¦2¦3»"),
    "a list ahead of the caller's words": (FAILING_JOB, 'python train.py «--gpus 0 1¦» --n 1 "$@"'),
    "overrides ahead of an option": (PLAIN, "python -m app a.b=«1¦2¦3» «c.d=1¦» --multirun"),
    "overrides as an option's values": (
        PLAIN,
        "python train.py --cfg-options a.b=«1¦2¦3¦4¦5» «c.d=1¦» --launcher pytorch",
    ),
    "an exported list of flags": (PLAIN, f'export XLA_FLAGS="--xla_a=1 --xla_b=«2¦3»"\n{JOB}'),
    "a time zone in one": (PLAIN, f"«export TZ=JST-9¦»\nZONE=$(date +%Z)\n{JOB} --zone $ZONE"),
    "overrides of one key": (PLAIN, "python -m app a.b=«1¦2¦3» «~x.y¦» +x.y=2"),
    "a read between additions": (
        PLAIN,
        'OPTS="--a «1¦2¦3»"\nprepare $OPTS\nOPTS+=" --b 2 «--x¦»"\npython train.py $OPTS',
    ),
    "an addition on a condition": (
        PLAIN,
        'OPTS="--a «1¦2¦3»"\n[ -n "$1" ] && OPTS+=" --a 9"\npython train.py $OPTS',
    ),
    "words that read the command's own variables": (
        Situation((), {"A": "7"}),
        'A=«1¦2¦3» B=$A python train.py --lr "$A" > "log$A"',
    ),
    "the command's own variables and a trap": (PLAIN, f"trap notify EXIT\nA=«1¦2¦3» {JOB}"),
    "a variable for the rest": (PLAIN, f'REST="pos_a 1 pos_b 2"\n{JOB} «--amp¦» --opts $REST'),
    "a block ahead of a subcommand": (
        PLAIN,
        f"{JOB_OF_FIVE} «¦¦--a 1 --b 2 --c 3» pos_fit --z 1",
    ),
    "an option that the caller continues": (
        FAILING_JOB,
        f'{JOB} «--amp¦» --name "x$1" --data a $@',
    ),
    "its own name": (PLAIN, f"NAME=$(basename $0 .sh)\n{JOB} --name $NAME > ${{0##*/}}.log"),
}

# Here a script may stay out of the fold instead.
HAZARDS = {
    "eval with a log in one": (PLAIN, f"eval {JOB} --n «1¦2¦3¦4¦5¦6» «| tee log¦»"),
    "an opposite that one lacks": (
        PLAIN,
        "python train.py --bf16 1 --lr «1¦2¦3¦4¦5¦6¦7¦8» «--no-bf16 1¦¦--no-bf16 1»",
    ),
    "an addition without a blank": (
        PLAIN,
        'OPTS="--a «1¦2¦3»"\nOPTS+="0 --b 2"\npython a.py $OPTS',
    ),
    "an option with a computed name": (
        PLAIN,
        "F=«--fp16¦--bf16»\nK=«lr¦rate¦lr»\npython train.py $F --$K 1 «--lr 3¦»",
    ),
    "the place of an export": (
        PLAIN,
        f"«export A=1¦»\nprepare\n«¦export A=2¦»\n{JOB}",
    ),
    "a program that cares for order": (PLAIN, f"ffmpeg «-ss 1¦» -i a «¦-t 2¦» out.mp4\n{JOB}"),
    "a bare exit": (FAILING_JOB, f"{JOB}\n«echo done¦»\nexit"),
    "a bare return": (FAILING_JOB, f"go() {{\n{JOB}\n«echo done¦»\nreturn\n}}\ngo"),
    "status read by a function": (
        FAILING_JOB,
        f"report() {{ notify $?; }}\n{JOB}\n«echo done¦»\nreport",
    ),
    "an exported function": (PLAIN, f"go() {{ {JOB}; }}\nexport -f go\nbash -c go\npython end.py"),
    "a function that hides a program": (PLAIN, f"«prepare() {{ echo mine; }}¦»\nprepare\n{JOB}"),
    "one list for two programs": (
        PLAIN,
        'ARGS=(«--a 1 --b 2¦--b 2 --a 1»)\nffmpeg "${ARGS[@]}"\npython train.py "${ARGS[@]}"',
    ),
    "an option in two spellings": (PLAIN, "python train.py «--lr 1¦--lr=2¦--lr 3¦--lr 4»"),
    "a subcommand behind a value": (PLAIN, "python main.py «--seed 1¦» pos_fit --lr «1¦2¦3»"),
    "own name in a sourced file": (PLAIN, f"source name.sh\n{JOB} --name $NAME"),
    "the caller of a sourced file": (PLAIN, f"source caller.sh\n{JOB} --name $NAME"),
    "own name as a default": (PLAIN, f"{JOB} --name ${{NAME:-$(basename $0)}}"),
    "own name in a test": (PLAIN, f"if [[ $(basename $0) == *_a.sh ]]; then prepare; fi\n{JOB}"),
    "own name in a file": (PLAIN, f'echo "running $0" > started.txt\n{JOB}'),
    "a list of the variables": (PLAIN, f"MY_LR=«1¦2¦3»\nset | grep ^MY_ > seen.txt\n{JOB}"),
}


@pytest.mark.parametrize("situation, text", FOLDING.values(), ids=FOLDING)
def test_it_folds_and_behaves_the_same(tmp_path, situation, text):
    family = Family(tmp_path, text, FILES)
    assert family.stayed == []
    family.assert_same([situation])


@pytest.mark.parametrize("situation, text", HAZARDS.values(), ids=HAZARDS)
def test_it_stays_or_behaves_the_same(tmp_path, situation, text):
    # With six scripts, none stays merely for adding a branch.
    Family(tmp_path, f"export RUN=«1¦2¦3¦4¦5¦6»\n{text}", FILES).assert_same([situation])


def test_drawn_families_behave_the_same(tmp_path):
    folded = 0
    for seed in range(3):
        family = Family(tmp_path / f"seed_{seed}", draw_family(seed), FILES)
        family.assert_same([FAILING_JOB, FAILING_STEP])
        folded += len(family.scripts) - len({one.path for one in family.stayed})
    assert folded >= 6, "too few of the 12 scripts fold for this to show much"
