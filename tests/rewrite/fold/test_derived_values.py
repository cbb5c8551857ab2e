"""What `--set` reaches in a folded launcher, beyond the field that it names."""

import subprocess

import pytest

from tests.rewrite.fold.families import FORMS, PLAIN, Family, Situation
from tests.tools import LAUNCHER_PYTHON

LAUNCHERS = [[LAUNCHER_PYTHON, "run.py"], ["bash", "run.sh"]]
JOB = "python train.py --lr «1¦2¦3¦4»"

# A family, a setting for its first recipe, and the options that the program then gets.
FOLLOWING = {
    "a name that each script builds its own way": (
        "TASK=mmlu\npython eval.py --task $TASK --log «a_$TASK.log¦$TASK/b¦c.log»",
        "task=a&b",
        "--log a_a&b.log --task a&b",
    ),
    "a name inside a function": (
        "TP=«1¦2¦4»\ngo() { python train.py --tp $TP --name «a${TP}b¦c¦${TP}d»; }\ngo",
        "tp=8",
        "--name a8b --tp 8",
    ),
    "an option that one script has": (
        f"ITERS=50\n{JOB} --iters $ITERS «--decay $ITERS¦»",
        "iters=7",
        "--decay 7 --iters 7 --lr 1",
    ),
    "a number that one script derives": (
        "SEQ=«8¦16¦32¦64»\npython train.py --seq $SEQ --most «$SEQ¦100¦200¦300»",
        "seq=4",
        "--most 4 --seq 4",
    ),
    "an option that one script repeats": (f"{JOB} --n 8 «--lr 9¦»", "lr=5", "--lr 5 --n 8"),
    "an option that half repeat": (f"{JOB} --n 8 «--lr 9¦--lr 8¦»", "lr=5", "--lr 5 --n 8"),
    "a group that one script passes twice": (
        'DIR=/a\nA="--load $DIR --n 8"\npython train.py --lr «1¦2¦3¦4» $A «$A¦» --out «a¦b»$DIR',
        "dir=/x",
        "--load /x --load /x --lr 1 --n 8 --n 8 --out a/x",
    ),
    "a repeat of an option that some lack": (
        'DIR=/a\nA="«--save $DIR¦--save $DIR¦» --n 8"\npython train.py --lr «1¦2¦3¦4» $A «$A¦»',
        "dir=/x",
        "--lr 1 --n 8 --n 8 --save /x --save /x",
    ),
    "a repeat of several words": (
        "DIR=«'my dir'¦b¦c¦d»\npython train.py --load $DIR --n 8 «--load $DIR¦»",
        "dir=/x",
        "--load /x --load /x --n 8",
    ),
    "an option in a group that may grow": (
        f'LOGS="--every 9"\n[ -z "$KEY" ] || LOGS+=" --wandb"\n{JOB} $LOGS',
        "--every=2",
        "--every 2 --lr 1",
    ),
    "such a group behind others that two commands share": (
        'A=(--lr «1¦2¦3» --n 8)\nLOGS=(--every 9)\nif [ -n "$KEY" ]; then LOGS+=(--wandb); fi\n'
        'if [ -n "$MANY" ]; then\n    torchrun train.py ${A[@]} ${LOGS[@]}\n'
        "else\n    python train.py ${A[@]} ${LOGS[@]}\nfi",
        "--every=2",
        "--every 2 --lr 1 --n 8",
    ),
    "a job whose options are all in such groups": (
        'A="--lr «1¦2¦3» --every 9"\n[ -z "$KEY" ] || A+=" --wandb"\npython train.py $A',
        "--every=2",
        "--every 2 --lr 1",
    ),
    "an option that all repeat": (f"{JOB} --n 8 --n 8", "n=5", "--lr 1 --n 5 --n 5"),
    "a repeat of a field with another name": (
        "RATE=«1¦2¦3¦4»\npython train.py --lr $RATE --n 8 «--lr $RATE¦»",
        "rate=5",
        "--lr 5 --lr 5 --n 8",
    ),
    "an option that the recipe leaves out": (
        "CP=2\npython train.py --lr «1¦2¦3¦4» «¦¦--cp $CP» --log «a¦b¦c$CP¦d_${CP}_x»",
        "cp=4",
        "--cp 4 --log a --lr 1",
    ),
}


@pytest.mark.parametrize("text, setting, options", FOLLOWING.values(), ids=FOLLOWING)
def test_a_setting_reaches_what_was_made_from_it(tmp_path, text, setting, options):
    family = Family(tmp_path, text)
    assert family.stayed == []
    family.assert_same([PLAIN])
    for launcher in LAUNCHERS:
        (job,) = family.run([*launcher, "a", "--set", setting], PLAIN).started
        assert " ".join(job.words[2:]) == options, launcher


def test_braces_that_a_script_wrote_stay_text(tmp_path):
    text = "TASK=x\npython eval.py --task $TASK --log «a_$TASK.log¦$TASK/b¦'{task}.log'»"
    family = Family(tmp_path, text)
    assert family.stayed == []
    family.assert_same([PLAIN])


@pytest.mark.parametrize(
    "text",
    [
        "python train.py --data «$BASE/a¦/b¦${BASE}/c/d»",
        'DATA=«$BASE/a¦/b¦/c»\npython train.py --data "$DATA" --out "$DATA/out"',
        'ARGS="--data «$BASE/a¦/b¦/c» --n 8"\npython train.py $ARGS',
        f'prepare "«$BASE/a¦/b¦/c»"\n{JOB}',
        f"{JOB} | tee «log_$BASE.txt¦b.txt¦c.txt»",
    ],
)
def test_one_field_holds_paths_with_and_without_a_variable(tmp_path, text):
    family = Family(tmp_path, text)
    assert family.stayed == []
    assert any("{BASE}" in str(value) for value in family.row("a").values())
    family.assert_same([PLAIN, Situation((), {"BASE": "x&y"})])


def test_a_recipe_reads_no_variable_that_set_u_would_miss(tmp_path):
    family = Family(tmp_path, "set -u\npython train.py --data «$BASE/a¦/b¦/c»")
    assert family.stayed == []
    family.assert_same([PLAIN, Situation((), {"BASE": "x"})])


@pytest.mark.parametrize("launcher", LAUNCHERS, ids=FORMS)
def test_a_field_whose_switch_is_off_is_reported(tmp_path, launcher):
    lora = "--lora-rank {} --lora-alpha 32 --lora-dropout 0"
    family = Family(tmp_path, f"{JOB} «¦¦{lora.format(8)}¦{lora.format(16)}»")

    def errors(recipe):
        command = [*launcher, recipe, "--set", "lora_rank=4", "--dry-run"]
        return subprocess.run(command, cwd=family.folder, capture_output=True, text=True).stderr

    assert "lora_rank has no effect without with_lora" in errors("a")
    assert errors("c") == ""


@pytest.mark.parametrize("line", ["--nodes=16", "-N 16"])
def test_a_node_count_that_all_share_follows_its_field(tmp_path, line):
    job = "srun python train.py --lr «1¦2¦3» --nodes $NNODES --out run_$NNODES"
    family = Family(tmp_path, f"#SBATCH {line}\nNNODES=16\n{job}")
    for launcher in LAUNCHERS:
        (sbatch,) = family.run([*launcher, "a", "--submit", "--set", "nnodes=8"], PLAIN).started
        assert sbatch.words[:2] == ["sbatch", "--nodes=8"], launcher
