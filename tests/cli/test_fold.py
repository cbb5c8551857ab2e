"""`transpile fold`: what it writes, what it leaves alone, and what it says."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import transpile
from transpile import api
from transpile.cli.app import main
from transpile.driver.fold import drafts
from transpile.emit.header import read_generated

ROOT = Path(transpile.__file__).parent.parent
SCRIPT = (ROOT / "fixtures/family/pretrain_7b.sh").read_text()
SIZES = ("1b", "2b", "3b", "4b")
each_form = pytest.mark.parametrize("form, suffix", [("python", ".py"), ("shell", ".sh")])


@pytest.fixture(autouse=True)
def inside(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PYTHONPATH", str(ROOT))


@pytest.fixture
def cli(capfd):
    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main(arguments)
        return (stop.value.code, *capfd.readouterr())

    return run


@pytest.fixture
def folds(cli):
    """By launcher, its recipes."""

    def run(*arguments):
        status, out, err = cli("fold", "--format", "json", *arguments)
        assert status == 0, err
        return {one["launcher"]: one["recipes"] for one in json.loads(out)}

    return run


def make(name, text):
    Path(name).parent.mkdir(parents=True, exist_ok=True)
    Path(name).write_text(text)


def family(pattern="jobs/pre_{}.sh", sizes=SIZES, text=SCRIPT):
    for size in sizes:
        own = text.replace("heron-7b", f"heron-{size}").replace("layers 32", f"layers {size[0]}")
        make(pattern.format(size), own)
    return [pattern.format(size) for size in sizes]


def files():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


def arguments_of(*command):
    make("bin/torchrun", '#!/bin/sh\nprintf "%s\\n" "$@"\n')
    Path("bin/torchrun").chmod(0o755)
    environment = {**os.environ, "PATH": f"{Path('bin').absolute()}:{os.environ['PATH']}"}
    return subprocess.check_output(command, env=environment, text=True).splitlines()


@each_form
def test_each_recipe_runs_as_its_script(folds, form, suffix):
    scripts = family()
    found = folds("jobs", "--to", form)
    assert found == {f"jobs/pre{suffix}": dict(zip(SIZES, scripts, strict=True))}
    for size, script in zip(SIZES, scripts, strict=True):
        assert arguments_of(f"jobs/pre{suffix}", size, "--", "a b") == arguments_of(
            "bash", script, "a b"
        )


@each_form
def test_a_second_run_changes_nothing(cli, form, suffix):
    family()
    assert cli("fold", "jobs", "--to", form)[0] == 0
    before = files()
    status, out, err = cli("fold", "jobs", "--to", form, "--check")
    assert status == 0 and out.startswith(f"jobs/pre{suffix} is up to date")
    assert "stayed" not in err and "named in" not in out
    assert cli("fold", "jobs", "--to", form)[0] == 0
    assert files() == before


def test_a_folded_shell_launcher_is_converted_only_by_name(cli):
    family()
    cli("fold", "jobs", "--to", "shell")
    status, _, err = cli("jobs")
    assert status == 0 and "jobs/pre.sh: note: a folded launcher is left as it is" in err
    assert not Path("jobs/pre.py").exists()
    assert "it is a folded launcher already" in cli("fold", "jobs/pre.sh")[2]


def test_the_summary_accounts_for_every_script(cli):
    family()
    make("jobs/other.sh", "python evaluate.py --quick\n")
    make("jobs/settings.sh", "export A=1\n")
    make("jobs/broken.sh", "fi\n")
    status, out, err = cli("fold", "jobs")
    assert status == 1
    assert re.match(r"jobs/pre.py: 4 scripts, 132 lines of code in \d+ \(\d+ without its h", out)
    assert "replaces jobs/{pre_1b.sh, pre_2b.sh, pre_3b.sh, pre_4b.sh}" in out
    assert "1 stayed: no other script is like it\n  jobs/other.sh\n" in err
    assert "no program\n  jobs/settings.sh\n" in err and "jobs/broken.sh:1:1: error" in err
    assert err.endswith("; 2 stayed; 1 failed.\n")
    assert "  2b replaces jobs/pre_2b.sh\n" in cli("fold", "jobs", "-v")[1]


def test_files_that_name_the_scripts_are_listed():
    family()
    os.mkdir(".git")
    make("README.md", "Run `bash jobs/pre_1b.sh`.\n")
    make(".github/workflows/ci.yml", "run: ${{ github.workspace }}/jobs/pre_2b.sh\n")
    make("jobs/all.sh", 'bash "$(dirname "$0")"/pre_3b.sh\n')
    make("docs/guide.md", "See [this](../jobs/pre_4b.sh).\n")
    make("docs/near.md", "Neither old_pre_1b.sh nor elsewhere/pre_1b.sh.\n")
    make("old/pre_1b.sh", "true\n")
    make("old/notes.txt", "pre_1b.sh is the one beside this file\n")
    (launcher,) = api.fold("jobs").launchers
    expected = [".github/workflows/ci.yml", "README.md", "docs/guide.md", "jobs/all.sh"]
    assert list(map(str, launcher.named_by)) == expected


def test_the_output_mirrors_the_folder_that_holds_the_family(folds):
    family("jobs/gpt/small/pre_{}.sh", SIZES[:2])
    family("jobs/gpt/large/pre_{}.sh", SIZES[2:])
    (launcher,) = folds("jobs", "-o", "out")
    assert Path(launcher).parent == Path("out/gpt")


def test_order_and_repeats_make_no_difference(folds):
    scripts = family("jobs/gpt/pre_{}.sh")
    outcomes = []
    for paths in (["jobs"], [*scripts, "jobs"], ["jobs/gpt", os.path.abspath(scripts[1]), "jobs"]):
        for ordered in (paths, paths[::-1]):
            outcomes.append((folds(*ordered, "-o", "out"), files()))
            shutil.rmtree("out")
    assert all(one == outcomes[0] for one in outcomes)


def test_absolute_and_relative_paths_mix(folds):
    first, *rest = family()
    ((launcher, recipes),) = folds(os.path.abspath(first), *rest).items()
    assert os.path.samefile(launcher, "jobs/pre.py") and len(recipes) == 4


@pytest.mark.parametrize(
    "pattern, other, expected",
    [
        ("jobs/pretrain_gpt_{}.sh", None, "pretrain_gpt_launcher.py"),  # the program
        ("jobs/random_{}.sh", None, "random_launcher.py"),  # a module
        ("jobs/pre_{}.sh", "pre.py", "pre_launcher.py"),
        ("jobs/pre_{}.sh", "pre.sh", "pre_launcher.py"),  # its conversion would be pre.py
    ],
)
@pytest.mark.parametrize("folder", ["jobs", "out"])
def test_a_name_that_is_taken_is_avoided(folds, pattern, other, expected, folder):
    family(pattern)
    if other:
        make(f"jobs/{other}", "true\n")
    assert list(folds("jobs", "-o", folder)) == [f"{folder}/{expected}"]


def test_both_forms_of_a_family_have_one_name(folds):
    family()
    assert [*folds("jobs", "--to", "shell"), *folds("jobs")] == ["jobs/pre.sh", "jobs/pre.py"]


def test_a_folder_that_cannot_be_written_is_an_error(cli):
    family()
    os.symlink("loop", "loop")
    status, _, err = cli("fold", "jobs", "-o", "loop/out")
    assert status == 1 and "error: cannot write loop/out/pre.py" in err


def another_family():
    text = SCRIPT.replace("pretrain_gpt.py", "tune.py")
    return family(sizes=("5b", "6b", "7b", "8b", "9b"), text=text)


def test_two_families_that_want_one_name_are_told_apart_by_their_own_scripts(folds):
    family()
    another_family()
    assert list(folds("jobs", "-o", "a")) == ["a/pre_1b_etc.py", "a/pre_5b_etc.py"]
    family(sizes=("2c", "3c"))
    assert list(folds("jobs", "-o", "b")) == ["b/pre_1b_etc.py", "b/pre_5b_etc.py"]
    assert Path("a/pre_5b_etc.py").read_text() == Path("b/pre_5b_etc.py").read_text()


def test_a_family_keeps_its_launcher_when_another_wants_the_name(folds):
    family()
    before = folds("jobs"), Path("jobs/pre.py").read_text()
    another_family()
    after = folds("jobs")
    assert len(after) == 2
    assert ({"jobs/pre.py": after["jobs/pre.py"]}, Path("jobs/pre.py").read_text()) == before


def test_a_new_script_is_a_new_recipe(cli, folds):
    family()
    folds("jobs")
    family(sizes=["5b"])
    assert cli("fold", "jobs", "--check")[1].startswith("jobs/pre.py is out of date")
    status, out, _ = cli("fold", "jobs", "--diff")
    assert status == 1 and '+    "5b": ' in out
    assert "5b" in folds("jobs")["jobs/pre.py"]


@pytest.mark.parametrize(
    "change, message",
    [
        (lambda: make("jobs/pre.py", Path("jobs/pre.py").read_text() + "# mine\n"), "was edited"),
        (lambda: os.remove("jobs/pre_4b.sh"), "has a recipe for pre_4b.sh"),
    ],
)
def test_only_force_loses_what_a_launcher_alone_holds(cli, folds, change, message):
    family()
    folds("jobs")
    change()
    before = files()
    status, out, err = cli("fold", "jobs", "--format", "json")
    assert (status, json.loads(out)) == (1, []) and message in err
    assert files() == before
    assert list(folds("jobs", "--force")) == ["jobs/pre.py"]
    assert not read_generated(Path("jobs/pre.py")).edited


def test_a_launcher_whose_scripts_are_gone_is_not_taken_over(folds):
    scripts = family()
    folds("jobs")
    before = Path("jobs/pre.py").read_text()
    for script in scripts:
        os.remove(script)
    another_family()
    assert list(folds("jobs")) == ["jobs/pre_launcher.py"]
    assert Path("jobs/pre.py").read_text() == before


def test_a_stale_launcher_is_named_and_kept(cli, folds):
    family("jobs/a/pre_{}.sh")
    folds("jobs")
    family("jobs/b/pre_{}.sh", ["5b"])
    status, _, err = cli("fold", "jobs")
    assert status == 0 and "jobs/a/pre.py: warning: this earlier launcher is stale" in err
    assert Path("jobs/a/pre.py").exists()


def test_a_launcher_is_as_private_as_its_most_private_script(folds):
    Path(family()[2]).chmod(0o600)
    folds("jobs")
    assert Path("jobs/pre.py").stat().st_mode & 0o777 == 0o700


def test_a_fault_in_one_family_spares_the_others(cli, monkeypatch):
    family()
    another_family()
    fold_family = drafts.fold_family
    monkeypatch.setattr(
        drafts, "fold_family", lambda some, rules: fold_family(some, rules) if some[4:] else 1 / 0
    )
    status, out, err = cli("fold", "jobs")
    assert status == 0 and "5 scripts" in out
    assert "a fault in transpile" in err and "4 stayed" in err


@pytest.mark.parametrize(
    "flags",
    ["--in-place", "--relink", "--no-clean", "--diff --format json", "--to shell --python p", "-"],
)
def test_wrong_usage_writes_nothing(cli, flags):
    family()
    before = files()
    assert cli("fold", "jobs", *flags.split())[0] == 2
    assert files() == before


def test_a_shared_runtime_is_verified_and_written(cli, sandboxed):
    family()
    status, _, err = cli("fold", "jobs", "--runtime", "shared", "--verify")
    assert status == 0 and "Recipes: 4 same." in err
    assert len(list(Path("jobs").glob("launch_helpers_*.py"))) == 1
    assert "checkpoints/heron-2b" in arguments_of("jobs/pre.py", "2b")


@each_form
def test_a_recipe_that_differs_is_taken_out(cli, monkeypatch, sandboxed, form, suffix):
    def spoiled(members, rules):
        folded = fold_family(members, rules)
        (fold,) = folded.folds
        recipes = [
            replace(one, values={**one.values, "num_layers": "99"}) if one.name == "3b" else one
            for one in fold.recipes
        ]
        return replace(folded, folds=[replace(fold, recipes=tuple(recipes))])

    family()
    fold_family = drafts.fold_family
    monkeypatch.setattr(drafts, "fold_family", spoiled)
    status, out, err = cli("fold", "jobs", "--verify", "--to", form, "--format", "json")
    assert status == 0
    assert list(json.loads(out)[0]["recipes"]) == ["1b", "2b", "4b"]
    assert "differs: jobs/pre_3b.sh" in err and "+ --num-layers 99" in err
    assert "Recipes: 3 same, 1 differs." in err
    assert "3b" not in Path(f"jobs/pre{suffix}").read_text()


@each_form
def test_batch_scripts_are_verified_with_their_sbatch_lines(cli, sandboxed, form, suffix):
    for nodes, script in enumerate(family(sizes=SIZES[:3]), 1):
        make(script, Path(script).read_text().replace("set -e", f"#SBATCH -N {nodes}\nset -e"))
    status, _, err = cli("fold", "jobs", "--verify", "--to", form)
    assert status == 0 and "Recipes: 3 same." in err
    assert "#SBATCH -N" not in Path(f"jobs/pre{suffix}").read_text()


@pytest.mark.parametrize("port", ["--accelerator ascend --from cuda", "--launcher srun"])
def test_a_port_is_folded_and_verified(cli, sandboxed, port):
    family(sizes=SIZES[:3], text=SCRIPT.replace("OMP_NUM_THREADS", "CUDA_VISIBLE_DEVICES"))
    status, _, err = cli("fold", "jobs", "--verify", *port.split())
    assert status == 0 and "Recipes: 3 same." in err
    assert re.search(r"jobs/pre_2b.sh:\d+: changed: ", err)
    assert re.search("HCCL|ASCEND|srun", Path("jobs/pre.py").read_text())


def test_half_a_port_is_not_folded(cli):
    family(text=SCRIPT.replace("set -e\n", 'set -e\nsource "$(dirname "$0")/devices.sh"\n'))
    make("jobs/devices.sh", "export CUDA_VISIBLE_DEVICES=0,1\n")
    status, out, err = cli("fold", "jobs", "--accelerator", "ascend", "-v")
    assert (status, out) == (0, "")
    assert "pre_1b.sh: stayed: it uses jobs/devices.sh, which is not ported" in err


def family_with_secrets(start):
    for script in family():
        secret = f"MINE={start}{Path(script).stem}\nexport HF_TOKEN=$MINE\n"
        make(script, Path(script).read_text().replace("set -e\n", f"set -e\n{secret}"))


@each_form
def test_a_diff_masks_secrets_that_became_fields(cli, form, suffix):
    family_with_secrets("Zq7madeUpOld")
    cli("fold", "jobs", "--to", form)
    assert "Zq7madeUpOld" in Path(f"jobs/pre{suffix}").read_text()
    family_with_secrets("Zq7madeUpNew")
    status, out, err = cli("fold", "jobs", "--to", form, "--diff")
    assert status == 1 and "***" in out and "Zq7madeUp" not in out + err


def test_the_report_shows_each_script_beside_its_launcher(cli):
    family_with_secrets("Zq7madeUp")
    make("jobs/other.sh", "python evaluate.py\n")
    status, *said = cli("fold", "jobs", "--diff", "--report", "review.html")
    html = Path("review.html").read_text()
    assert status == 1 and "Zq7madeUp" not in html + "".join(said)
    other, first, *_ = map(json.loads, re.findall('application/json">(.*)</script>', html))
    assert (other["state"], first["state"]) == ("stayed", "folded")
    assert first["output_name"] == "jobs/pre.py"
    linked = [
        (first["lines"][link[0] - 1].strip(), first["output"]["lines"][link[2] - 1].strip())
        for link in first["output"]["links"]
    ]
    assert ("--bf16", '"--bf16": True,') in linked


def test_a_conversion_says_what_a_fold_would_save(cli):
    scripts = family()
    last_line = cli("jobs", "-o", "out")[2].splitlines()[-1]
    assert last_line.startswith("`transpile fold` would replace about 4 of these scripts with 1 ")
    for script in scripts[1:]:
        os.remove(script)
    assert "fold" not in cli("jobs", "-o", "out")[2]


def test_progress_counts_each_stage():
    family()
    steps = []
    api.fold("jobs", api.Options(write=False), on_progress=lambda *step: steps.append(step))
    finished = [(stage, total) for stage, done, total in steps if done == total]
    assert finished == [("Reading", 4), ("Folding", 1), ("Generating", 1)]


def test_ctrl_c_leaves_nothing_behind(tmp_path):
    family()
    os.mkfifo("stalls.sh")
    os.mkdir("scratch")
    with (
        subprocess.Popen(
            [sys.executable, "-m", "transpile", "fold", "jobs", "stalls.sh", "-o", "out"],
            stderr=subprocess.PIPE,
            env={**os.environ, "TMPDIR": str(tmp_path / "scratch")},
            start_new_session=True,
            preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        ) as process,
        open("stalls.sh", "w"),
    ):  # this returns once a worker has begun to read
        os.killpg(process.pid, signal.SIGINT)
        _, err = process.communicate(timeout=60)
    assert (process.returncode, err) == (130, b"Interrupted.\n")
    assert os.listdir("scratch") == [] and not os.path.exists("out")
