"""Operating a folded launcher: from a shell, and after an import."""

import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from tests.differential.recording import RECORDER, outcome
from tests.emit.python.folds import PRETRAIN, emitted, fold_of, launcher, recipe, text
from transpile.emit.target import load_target

HYDRA = fold_of(
    'O=(\noptim.lr=1\nmodel.frozen=True\n)\nrecipe_options O\ntrain "${O[@]}"', [], recipe("a")
)
BATCH = fold_of(
    "#SBATCH --time=10\n#SBATCH --output=log\nO=(\n--output out\n)\nrecipe_options O\n"
    'train $recipe_nnodes "${O[@]}" "$@"',
    [text("nnodes", "1")],
    recipe("small", sbatch=("--nodes=1",)),
    recipe("large", sbatch=("--nodes=8", "--exclusive"), nnodes="8"),
)
SECRET = fold_of(
    "WANDB_KEY=$recipe_wandb_key\ntrain $WANDB_KEY",
    [text("wandb_key")],
    recipe("a", wandb_key="s3cr3t42"),
)
FOLDS = {"pretrain": PRETRAIN, "hydra": HYDRA, "batch": BATCH, "secret": SECRET}


@pytest.fixture(scope="module")
def files():
    return {"bin/sbatch": RECORDER} | {f"{name}.py": launcher(one) for name, one in FOLDS.items()}


@pytest.fixture
def start(tmp_path, files):
    def run(line, **env):
        name, *args = line.split(" ") if isinstance(line, str) else line
        return outcome(tmp_path, f"{name}.py", files, args, env)

    return run


@pytest.mark.parametrize(
    ("line", "wanted", "gone"),
    [
        ("pretrain 1b --set NNODES=2", "<--ranks> <16>", "<--nnodes> <1>"),
        ("pretrain --set=num-layers=2 1b --set lr=1e-4", "<2> <--lr> <1e-4>", "<3e-4>"),
        ("pretrain 1b --set kv_channels=0", "<--kv-channels> <0>", "None"),
        ("pretrain 70b --set kv_channels=", "<--lr>", "--kv-channels"),
        ("pretrain 70b --set moe=False", "<--save>", "--num-experts"),
        ("pretrain 70b --set packing=false", "<--packing> <false>", "<true>"),
        ("pretrain 1b --set weight_decay=0.20", "<--weight-decay> <0.20> <--betas>", "<0.10>"),
        ("pretrain 1b --set weight-decay=", "<3e-4> <--betas>", "--weight-decay"),
        ("pretrain 1b --set swiglu=false", "<0.95> <--do-eval>", "--swiglu"),
        ("pretrain 1b --set moe-grouped-gemm=true", "<--moe-grouped-gemm> <--ranks>", "<true>"),
        ("pretrain 1b --set --sequence-parallel=true", "<--sequence-parallel> <--weight", "<true>"),
        ("pretrain 1b --set do_eval=False", "<--do-eval> <False>", "<True>"),
        ("pretrain 1b --set --lr=5", "<--lr> <5>", "<3e-4>"),
        ("pretrain 1b --set --new-flag=a=3", "<--new-flag> <a=3> <--ranks>", "None"),
        ("pretrain 1b --set=--new-flag=true", "<--new-flag> <--ranks>", "<true>"),
        (["pretrain", "1b", "--set", "betas=1 2"], "<--betas> <1> <2> <--swiglu>", "<0.9>"),
        ("pretrain 1b -- --list --set a=1 --", "<--list> <--set> <a=1> <-->", "None"),
        (
            "hydra a --set optim.lr=2 --set +b.c=d",
            "<optim.lr=2> <model.frozen=True> <+b.c=d>",
            "=1",
        ),
        ("hydra a --set model.frozen=False", "<model.frozen=False>", "True"),
        ("batch large --set nodes=4", "train <4> <--output> <out>", "sbatch"),
        (
            "batch large --submit --set nodes=4 --set time=5 --set output=o -- a",
            "sbatch <--exclusive> <--nodes=4> <--time=5> <",
            "<--output=o>",
        ),
        ("batch large --submit --set nnodes=4", "<--exclusive> <--nodes=4>", "<--nodes=8>"),
        ("batch large --submit --set exclusive=false", "sbatch <--nodes=8> <", "<--exclusive>"),
        ("batch --submit small -- --submit", "batch.py> <small> <--> <--submit> in", "train"),
        ("batch small --submit --dry-run", "sbatch --nodes=1 ", "--dry-run"),
        ("secret a --dry-run", "train ***", "s3cr3t42"),
        ("secret --list", "a", "s3cr3t42"),
        ("pretrain --help", "Usage: RECIPE", "--submit"),
    ],
)
def test_command_lines(start, line, wanted, gone):
    done = start(line)
    assert (done.status, done.errors) == (0, "")
    assert wanted in done.output and gone not in done.output


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("pretrain", "expected one recipe"),
        ("pretrain 7B", "such as 7b"),
        ("pretrain 7b --hf-token s3cr3t42", "--hf-token ***"),
        ("pretrain 7b --submit", "expected one recipe"),
        ("pretrain 7b --set", "expected one recipe"),
        ("pretrain 7b --set lr", "expected one recipe"),
        ("pretrain 7b --set num_layer=2", "try num_layers"),
        ("pretrain 7b --set master_port=2", "no setting is called master_port"),
        ("pretrain 7b --set --nnodes=2", "--nnodes stands in a table that --set cannot change"),
        ("pretrain 7b --set options=2", "no setting is called options"),
        ("pretrain 7b --set num_layers=many", "a whole number"),
        ("pretrain 7b --set num_layers=", "a whole number"),
        ("pretrain 7b --set moe=1", "true or false"),
        ("pretrain 7b --set swiglu=3", "true or false"),
        ("secret a --set --new=1", "no setting is called --new"),
        ("batch small --submit --set colour=red", "no setting is called colour"),
    ],
)
def test_wrong_usage_starts_nothing(start, line, message):
    done = start(line)
    assert (done.status, done.output, done.files) == (2, "", {})
    assert message in done.errors and done.errors.count("\n") == 1


def test_list(start):
    lines = start("pretrain --list").output.splitlines()
    assert [line.split()[0] for line in lines] == ["1b", "7b", "70b"]


def test_dry_run_starts_nothing(start):
    done = start("pretrain 7b --dry-run")
    assert "X_QUEUE=0 torchrun --nnodes 1" in done.output and not done.files


@pytest.mark.parametrize(("nodes", "errors"), [("8", ""), ("2", "is for 8 node(s), not 2\n")])
def test_allocation(start, nodes, errors):
    done = start("batch large", SLURM_JOB_NUM_NODES=nodes)
    assert done.output.startswith("train <8>")
    assert done.errors.endswith(errors) and bool(errors) == bool(done.errors)


SWEEP = """import os
from pretrain import RECIPES, launch, main, replace
before = dict(os.environ)
assert main(["70b", "--dry-run"]) == 0 and main(["8b"]) == 2
for lr in "1e-4", 0.5:
    assert launch(replace(RECIPES["70b"], lr=lr, kv_channels=0), []) == 0
assert launch(RECIPES["1b"], ["last"]) == 0
assert dict(os.environ) == before
"""


@pytest.mark.parametrize("shares", [False, True])
def test_sweep(tmp_path, shares):
    output, helpers = emitted(PRETRAIN, shared_runtime=shares), load_target("python").shared_helpers
    files = {"sweep.py": SWEEP, "pretrain.py": output.code}
    if shares:
        file = helpers.build(output.needs)
        files |= {file.name: file.code, "pretrain.py": helpers.pointed_at(output.code, file)}
    done = outcome(tmp_path, "sweep.py", files, [], {"PYTHONDONTWRITEBYTECODE": "1"})
    *_, first, second, last = done.output.splitlines()
    assert done.status == 0, done.errors
    assert "<--lr> <1e-4> <--sequence-parallel> <--kv-channels> <0>" in first
    assert "<--lr> <0.5>" in second and "X_TIMEOUT=22" in second
    assert "<last>" in last and "X_TIMEOUT" not in last


def test_a_batch_launcher_keeps_its_helpers_and_its_interpreter():
    fold = replace(HYDRA, recipes=(recipe("a", sbatch=("--nodes=2",)),))
    output = emitted(fold, shared_runtime=True, python="/opt/bin/python")
    assert output.needs is None and output.code.startswith("#!/opt/bin/python\n")
    assert "sbatch" not in launcher(HYDRA)


def test_the_manuals_examples(tmp_path):
    root = Path(__file__).parents[3]
    row, sweep = re.findall(
        r"(?s)```python\n(.*?)```", (root / "docs/folded-launchers.md").read_text()
    )
    command = [sys.executable, "-m", "transpile", "fold", root / "fixtures/family", "-o", tmp_path]
    subprocess.run(command, check=True, capture_output=True)
    code = (tmp_path / "pretrain.py").read_text().replace("RECIPES = {\n", "RECIPES = {\n" + row)
    files, env = {"pretrain.py": code, "sweep.py": sweep}, {"PYTHONDONTWRITEBYTECODE": "1"}
    added = outcome(tmp_path / "added", "pretrain.py", files, ["70b"], env).output
    assert "<--num-query-groups> <8> <--use-flash-attn>" in added and "swiglu" not in added
    swept = outcome(tmp_path / "swept", "sweep.py", files, [], env).output
    assert re.findall(r"<--lr> <(.*?)>", swept) == ["1e-4", "3e-4", "6e-4"]
