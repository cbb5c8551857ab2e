"""A folded shell launcher's recipes and command line, under real bash."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from tests.emit.shell.launchers import FIELDS, RECIPES, TEXT, Launcher, build, recipe
from tests.tools import needs_program
from transpile.diagnostics import ScriptError
from transpile.rewrite.fold.recipes import FieldKind, RecipeField

SMALL = "--layers 2 --shards 8 --bias -1 -2 --weight-decay 0.1 --tf32 True --mode=fast --bf16"
BATCH = '#!/bin/bash\n#SBATCH -t 10\n#SBATCH --job-name=x\n\ntrain "$@"\n'
BATCH_RECIPES = [recipe("a", sbatch=("--nodes=2", "--comment=a b")), recipe("b")]
STRING = """\
CMD=" \\
    --lr 1 \\
    --prompt 'a  --b' \\
    --seed 2 \\
    "
recipe_options CMD
eval "train $CMD"
"""
HYDRA = """\
OPTIONS=(
    --config-name base
    optim.lr=1
    +trainer.resume=True
    'logger=[a, b]'
)
recipe_options OPTIONS
train "${OPTIONS[@]}"
"""


def test_each_recipe_gives_its_command(tmp_path):
    launcher = build(tmp_path)
    assert launcher.words("small", "--", "--set", "a b") == [*SMALL.split(), "--set", "a b"]
    assert launcher.words("large-1.5") == [
        *"--layers 8 --shards 2 --parallel --rank 16 --bias 3 --weight-decay 0.1".split(),
        *("--tf32", "True", "--mode=fast", "--note", "it's $x *", "--fused"),
    ]


@pytest.mark.parametrize(
    ("setting", "old", "new"),
    [
        ("TP=2", "--shards 8", "--shards 4"),
        ("parallel=True", "--bias", "--parallel --bias"),
        ("parallel=false", "", ""),
        ("rank=4", "--bias", "--rank 4 --bias"),
        ("rank=", "", ""),
        ("layers=", "--layers 2", ""),
        ("--layers=3", "--layers 2", "--layers 3"),
        ("weight_decay=-0.5", "0.1", "-0.5"),
        ("weight-decay=", "--weight-decay 0.1", ""),
        ("bias=0", "-1 -2", "0"),
        ("bias=4 5", "-1 -2", "4 5"),
        ("tf32=False", "True", "False"),
        ("mode=true", "fast", "true"),
        ("bf16=false", "--bf16", ""),
        ("bf16=true", "", ""),
        ("fused=true", "--bf16", "--bf16 --fused"),
        ("note=false", "--bf16", "--bf16 --note false"),
        ("--new-flag=3", "--bf16", "--bf16 --new-flag 3"),
        ("--new-flag=true", "--bf16", "--bf16 --new-flag"),
    ],
)
def test_set(tmp_path, setting, old, new):
    launcher = build(tmp_path)
    wanted = SMALL.replace(old, new).split()
    assert launcher.words("small", "--set", setting) == wanted
    assert launcher.words(f"--set={setting}", "small") == wanted


@pytest.mark.parametrize(
    "args",
    [
        "",
        "tiny",
        "small large-1.5",
        "small --submit",
        "small --set",
        "small --set tp",
        "small --set tp=two",
        "small --set parallel=2",
        "small --set bf16=2",
        "small --set weight=1",
        "small --set retired=1",
        "small --set .*=1",
    ],
)
def test_wrong_usage_starts_nothing(tmp_path, args):
    done = build(tmp_path).run(*args.split())
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)


def test_a_new_recipe_is_one_arm(tmp_path):
    launcher = build(tmp_path)
    arms = "    new) recipe_layers=2 ;;\n    bare) ;;\n    small)"
    launcher.path.write_text(launcher.path.read_text().replace("    small)", arms))
    assert launcher.words("--list") == ["new", "bare", "small", "large-1.5"]
    assert launcher.words("new") == SMALL.split()
    assert "does not set recipe_layers" in launcher.run("bare", recipe_layers="1").stderr
    assert "layers" in launcher.run("--help").stdout


@pytest.mark.parametrize("shebang", ["#!/bin/bash", "#!/bin/bash -aeux"])
def test_the_job_sees_nothing_of_the_command_line(tmp_path, shebang):
    text = f'{shebang}\necho "$-" "$#"\nshopt\nenv | grep -E "cli_|recipe_|^[a-z]" | sort\n'
    inherited = {"name": "n", "value": "v", "item": "i"}
    launcher = build(tmp_path, text, FIELDS[1:])
    got = launcher.run("a", "--set", "tp=2", **inherited)
    launcher.path.write_text(text)
    wanted = launcher.run(**inherited)
    assert got.stdout == wanted.stdout
    assert "recipe_tp" not in got.stderr


def test_inherited_variables_fill_no_field(tmp_path):
    inherited = {"recipe_rank": "9", "recipe_tp": "8", "cli_changes": "exit", "recipe_env": "A=1"}
    assert build(tmp_path).words("small", **inherited) == SMALL.split()


def test_a_recipe_exports_its_variables_at_the_mark(tmp_path):
    text = "export A=0\nrecipe_env\nprintenv A\n"
    launcher = build(tmp_path, text, recipes=[recipe(env={"A": "1 $2"}), recipe("b")])
    assert (launcher.words("a"), launcher.words("b")) == (["1 $2"], ["0"])


def test_text_stays_text(tmp_path):
    value = "~/'$(touch x)'\n\t\\ é"
    odd = recipe("esac", {"v": value}, comments=("# a\ntouch y",), remarks={"v": ("# b \\",)})
    odd = replace(odd, script=Path("a\ntouch z"))
    field = RecipeField("v", FieldKind.TEXT, required=True, comments=("#SBATCH -N 9",))
    launcher = build(tmp_path, 'printf %s "$recipe_v"\n', [field], [odd])
    before = launcher.files()
    assert launcher.run("esac").stdout == value
    assert launcher.files() == before
    assert "\n#SBATCH" not in launcher.path.read_text()


def test_an_empty_list_is_safe_for_old_bash_under_nounset(tmp_path):
    launcher = build(tmp_path, 'set -u\nA=(${recipe_rank:+-r})\ntrain x "${A[@]}"\n', FIELDS[3:])
    assert launcher.path.read_text().endswith('train x ${A[@]+"${A[@]}"}\n')
    assert (launcher.words("a"), launcher.words("a", "--set=rank=1")) == (["x"], ["x", "-r"])


def test_options_in_a_string(tmp_path):
    launcher = build(tmp_path, STRING, recipes=[recipe(options={"--lr": ("'3 4'",)})])
    assert launcher.words("a") == ["--lr", "3 4", "--prompt", "a  --b", "--seed", "2"]
    assert launcher.words("a", "--set", "prompt=", "--set", "lr=5") == "--lr 5 --seed 2".split()


def test_an_option_ends_at_the_next_name_and_not_in_a_value(tmp_path):
    text = 'A=(\n    --extra "--a 1"\n    --8bit\n)\nrecipe_options A\ntrain "${A[@]}"\n'
    assert build(tmp_path, text).words("a", "--set", "extra=b") == ["--extra", "b", "--8bit"]


@pytest.mark.parametrize(
    "text",
    [
        'A=(\n    $B\n    --x 1\n    $C\n)\nrecipe_options A\ntrain "${A[@]}"\n',
        'A=" \\\n    $B \\\n    --x 1 \\\n    $C \\\n"\nrecipe_options A\ntrain $A\n',
    ],
)
def test_a_recipe_leaves_words_from_outside_alone(tmp_path, text):
    recipes = [recipe(options={"--x": ("2",), "--y": ("3",)}), recipe("b")]
    launcher = build(tmp_path, text, recipes=recipes)
    given = {"B": "--x 0 --y 0", "C": "more --x 9"}
    assert launcher.words("a", **given) == "--x 0 --y 0 --x 2 more --x 9 --y 3".split()
    assert launcher.words("b", **given) == "--x 0 --y 0 --x 1 more --x 9".split()
    assert launcher.words("a", "--set", "x=5", B="--x 0", C="--x 9") == "--x 5 --y 3".split()


def test_overrides(tmp_path):
    launcher = build(tmp_path, HYDRA, recipes=[recipe(options={"optim.lr=": ("2",)})])
    settings = ["config_name=big", "trainer.resume=False", "+new.key=true", "logger="]
    assert launcher.words("a", *(f"--set={one}" for one in settings)) == [
        *("--config-name", "big", "optim.lr=2", "+trainer.resume=False", "+new.key=true")
    ]


@pytest.mark.parametrize(
    ("options", "wanted"),
    [
        ({"--x (2)": ("5",)}, "--x 1 --y --x 5"),
        ({"--x": None, "--x (2)": None}, "--y"),
        ({"--x": None, "--x (3)": ("3",), "--y (2)": ()}, "--y --x 2 --x 3 --y"),
        ({"--y=": ("1",), "--y": None}, "--x 1 --x 2 --y=1"),
    ],
)
def test_repeated_options(tmp_path, options, wanted):
    text = 'A=(\n    --x 1\n    --y\n    --x 2\n)\nrecipe_options A\ntrain "${A[@]}"\n'
    launcher = build(tmp_path, text, recipes=[recipe(options=options)])
    assert launcher.words("a") == wanted.split()
    assert launcher.words("a", "--set", "x=7").count("--x") == 1


def test_submit(tmp_path):
    launcher = build(tmp_path, BATCH, recipes=BATCH_RECIPES)
    assert launcher.path.read_text().startswith(BATCH.partition("\n\n")[0])
    assert launcher.words("b", "--submit") == [str(launcher.path), "b", "--"]
    submitted = launcher.words("a", "--submit", "--set", "nodes=4", "--set", "time=5", "--", "x y")
    assert submitted[:4] == ["--comment=a b", "--nodes=4", "--time=5", str(launcher.path)]
    assert launcher.words(*submitted[4:], SLURM_JOB_NUM_NODES="4") == ["x y"]
    assert launcher.words("a", "--submit", "--dry-run") == [
        f"sbatch --nodes=2 '--comment=a b' {launcher.path} a --"
    ]


def test_set_turns_a_switch_of_sbatch_on_and_off(tmp_path):
    launcher = build(tmp_path, BATCH, recipes=[recipe(sbatch=("--exclusive",)), recipe("b")])
    assert launcher.words("b", "--submit", "--set", "exclusive=true")[0] == "--exclusive"
    assert launcher.words("a", "--submit", "--set", "exclusive=false")[0] == str(launcher.path)


@pytest.mark.parametrize("name", ["nodes", "nnodes"])
def test_a_field_for_the_node_count_changes_with_the_request(tmp_path, name):
    fields = [RecipeField("nnodes", FieldKind.TEXT, "2")]
    launcher = build(tmp_path, "train $recipe_nnodes\n", fields, BATCH_RECIPES[:1])
    assert "--nodes=4" in launcher.words("a", "--submit", "--set", f"{name}=4")
    assert launcher.words("a", "--set", f"{name}=4") == ["4"]


def test_an_allocation_of_another_size_is_named(tmp_path):
    done = build(tmp_path, BATCH, recipes=BATCH_RECIPES).run(
        "a", "--", "x", SLURM_JOB_NUM_NODES="3"
    )
    assert done.stderr == "job.sh: a is for 2 nodes, but this allocation has 3\n"
    assert (done.returncode, done.stdout) == (0, "x\n")


@pytest.mark.parametrize(
    ("text", "options", "why"),
    [
        ("#!/bin/zsh\ntrain\n", {}, "needs bash"),
        ("cli_dry=1\ntrain\n", {}, "needs the name cli_dry"),
        ("train\n", {"--x": ()}, "no list"),
        (HYDRA.replace("base", "a=b"), {"--config-name": ("c",)}, "cannot tell"),
        (TEXT, {"--mode": ("slow",)}, "cannot tell"),
    ],
)
def test_refusals(tmp_path, text, options, why):
    with pytest.raises(ScriptError, match=why):
        build(tmp_path, text, recipes=[recipe(options=options)])


@needs_program("shellcheck")
@pytest.mark.parametrize("text", [TEXT, BATCH, STRING, HYDRA])
def test_shellcheck_has_no_warning(tmp_path, text):
    recipes = {TEXT: RECIPES, BATCH: BATCH_RECIPES}.get(text)
    path = build(tmp_path, text, recipes=recipes).path
    # The fixtures leave fields unquoted, as scripts do.
    command = ["shellcheck", "--severity=warning", "--exclude=SC2206", path]
    assert subprocess.run(command, capture_output=True, text=True).stdout == ""


def test_a_real_family_runs_as_its_scripts_did(tmp_path):
    shared = "".join(f"    --shared-{number} {number} \\\n" for number in range(30))
    for size, extra in (("1", ""), ("7", ""), ("13", "--fused")):
        launch = f'python3 train.py --size $SIZE {extra} \\\n{shared} "$@"\n'
        (tmp_path / f"run_{size}b.sh").write_text(f"#!/bin/bash\nset -eu\nSIZE={size}\n{launch}")
    command = [sys.executable, "-m", "transpile", "fold", tmp_path, "--to=shell", "--format=json"]
    [fold] = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    build(tmp_path)
    (tmp_path / "bin" / "python3").symlink_to("train")
    assert len(fold["recipes"]) == 3
    for name, script in fold["recipes"].items():
        got = Launcher(Path(fold["launcher"]), ()).words(name, "--", "last")
        assert sorted(got) == sorted(Launcher(Path(script), ()).words("last"))
