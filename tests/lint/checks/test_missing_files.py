"""Programs, modules and files that a repository lacks, and those that it need not have."""

import pytest

from transpile import api

TREE = {
    "train.py": "",
    "configs/zero2.json": "{}",
    "tools/prepare_data.py": "",
    "pkg/__init__.py": "from pkg.rewards import score\n",
    "pkg/rewards.py": "def score(): ...\n",
    "pkg/cli/__main__.py": "",
    "pkg/data/__init__.py": "",
    "nested/run_eval.py": "",
    "nested/setup.py": "",
    "nested/inner/__init__.py": "",
    "nested/tasks/qa.py": "",
    "nested/tasks/rows.csv": "",
    "scripts/models/7b.sh": "LAYERS=32\n",
}


@pytest.fixture
def lint(tmp_path):
    for name, text in TREE.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(text)
    (tmp_path / ".git").mkdir()
    (tmp_path / "Megatron-LM").mkdir()  # as git leaves a submodule that is not checked out

    def run(text):
        (tmp_path / "scripts/run.sh").write_text(text + "\n")
        (linted,) = api.lint(tmp_path / "scripts/run.sh", select=["files"])
        return [f"{one.severity} {one.rule}: {one.advice}" for one in linted.reports]

    return run


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "python tools/prepare.py",
            "error missing-file: the nearest file is tools/prepare_data.py",
        ),
        (
            "python tool/prepare_data.py",
            "warning missing-file: the nearest file is tools/prepare_data.py",
        ),
        (
            "python train.py --deepspeed configs/zero3.json",
            "error missing-file: the nearest file is",
        ),
        ("python train.py --config recipes/x.yaml", "warning missing-file: correct the path"),
        ("torchrun finetune.py", "warning missing-file: correct the path"),
        ("python train", "warning missing-file: the nearest file is train.py"),
        (
            'source "$(dirname "$0")/7b.sh"',
            "error missing-file: the nearest file is scripts/models/7b.sh",
        ),
        (
            'cd "$(dirname "$0")"; python train.py',
            "error missing-file: the nearest file is train.py",
        ),
        (
            "bash scripts/models/8b.sh",
            "error missing-file: the nearest file is scripts/models/7b.sh",
        ),
        ("docker run img python tools/gone.py", "warning missing-file: correct the path"),
        ("python $ROOT/tools/prepare-data.py", "warning missing-file: the nearest file is"),
        ("python /work/repo/tools/prepare_dta.py", "warning missing-file: the nearest file is"),
        (
            "python train.py --rows nested/Tasks/rows.csv",
            "warning missing-file: the nearest file is",
        ),
        (
            "#SBATCH -N 1\nsrun python run_eval.py",
            "warning missing-file: the nearest file is nested/",
        ),
        ("python -m pkg.reward", "error missing-module: did you mean pkg.rewards?"),
        ("python -m inner.gone", "error missing-module: correct the name"),
        (
            "cd nested; python tools/prepare_data.py",
            "warning missing-file: the nearest file is tools/",
        ),
        ("python -m pgk.rewards", "warning missing-module: did you mean pkg.rewards?"),
        ("python -m pkg.gone", "error missing-module: correct the name"),
        ("python -m pkg.data", "warning missing-module: correct the name"),
        ("python -m pkgs.rewards", "warning missing-module: did you mean pkg.rewards?"),
        ("python train.py --fn pkg.rewards.scores", "error missing-module: did you mean"),
        ("python -m train.py", "error module-or-path: write train,"),
        ("deepspeed pkg.rewards", "error module-or-path: put `--module` ahead of it"),
    ],
)
def test_what_is_absent(lint, text, expected):
    (found,) = lint(text)
    assert found.startswith(expected)


@pytest.mark.parametrize(
    "text",
    [
        "python train.py --deepspeed configs/zero2.json",
        "cd tools && python prepare_data.py",
        "cd .. && python tools/prepare_data.py",
        "python tasks/qa.py",
        "python Megatron-LM/pretrain_gpt.py",
        "cd Megatron-LM && python tools/gone.py",
        "cd $OTHER && python tools/gone.py",
        "cd elsewhere && python gone.py",
        "python /opt/other/tools/gone.py",
        "python tools/$TOOL.py",
        "python path/to/your.py",
        "echo {} > configs/made.json; python train.py --config configs/made.json",
        "cp /x/a.py tools/a.py; python tools/a.py",
        "python train.py --out configs/b.yaml; python train.py --config configs/b.yaml",
        "[ -f scripts/local.sh ] && source scripts/local.sh; python train.py",
        "git clone $URL other; python other/run.py",
        "python train.py --data configs/rows.json --output-config configs/new.yaml",
        "start-master.sh",
        'cd "${SLURM_SUBMIT_DIR:-.}" && python train.py',
        "python /work/other/tools/prepare.py --rows nested/tasks/rows2.csv",
        "python -m pkg.cli --fn pkg.score --cls pkg.rewards:score --path model.safetensors",
        "python -m torch.utils.collect_env",
    ],
)
def test_what_is_there_or_may_be(lint, text):
    assert lint(text) == []


@pytest.mark.parametrize(
    ("text", "beside"),
    [
        ("python train.py --config configs/site.json", "echo {} > configs/site.json"),
        ("python subword/apply.py", "git clone $HOST/subword.git"),
        ("python finetune.py", "git clone $HOST/other.git && cp run.sh other"),
        ("python ${TOOLS:-scripts}/prepare_data.py", "TOOLS=tools bash scripts/run.sh"),
    ],
)
def test_a_script_beside_it_may_supply_a_file(lint, tmp_path, text, beside):
    assert len(lint(text)) == 1
    (tmp_path / "scripts/setup.sh").write_text(beside)
    assert lint(text) == []


def test_a_program_in_an_unknown_folder_may_be_another(tmp_path):
    code = "import argparse\np = argparse.ArgumentParser()\np.add_argument('-n')\np.parse_args()\n"
    (tmp_path / "train.py").write_text(code)
    (tmp_path / "run.sh").write_text("python train.py --lr 1\ncd $1\npython train.py --lr 1\n")
    (linted,) = api.lint(tmp_path / "run.sh", select=["unknown-option"])
    assert [one.severity for one in linted.reports] == ["error", "warning"]


def test_with_no_project_in_sight_nothing_is_missing(lint, tmp_path):
    (tmp_path / ".git").rmdir()
    assert lint("python tools/gone.py; python -m pkg.gone") == []
    (tmp_path / "setup.py").touch()
    assert len(lint("python tools/gone.py; python -m pkg.gone")) == 2
