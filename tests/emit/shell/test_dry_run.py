"""A folded shell launcher's dry run prints its commands, and starts and writes nothing."""

import pytest

from tests.emit.shell.launchers import build, recipe
from transpile.rewrite.fold.recipes import FieldKind, RecipeField

SECRET = "s3cr3tVALUE99"


def dry_run(launcher, *args, **env):
    before = launcher.files()
    done = launcher.run("a", "--dry-run", *args, **env)
    assert launcher.files() == before
    return done


def test_commands_are_printed_with_their_variables(tmp_path):
    text = """\
set -eux
export A="1 2"
mkdir -p out
cd out
echo starting
B=3 train --name "$(basename /x/y)" --gpus "$(nvidia-smi -L)" "it's" "$@" 2>&1 | tee log
"""
    launcher = build(tmp_path, text)
    done = dry_run(launcher, "--", "--z")
    assert done.stdout.splitlines() == [
        r"A=1\ 2 mkdir -p out",
        r"A=1\ 2 nvidia-smi -L",
        r"A=1\ 2 B=3 train --name y --gpus '<output-of-nvidia-smi>' 'it'\''s' --z",
        r"A=1\ 2 tee log",
    ]
    assert done.returncode == 0 and "starting" in done.stderr
    assert launcher.run("a", "--", "--z", LAUNCH_DRY_RUN="1").stdout == done.stdout


ESCAPES = [
    "bin/train go",
    "P=bin/train\n$P go",
    'eval "bin/train go >log"',
    "exec train go",
    "command train go",
    'export PATH="$HOME/bin:$PATH"\ntrain go',
    "PATH=$HOME/bin train go",
    "f() { export PATH=$HOME/bin; train go; }\n(f)",
    "x=$(PATH=$HOME/bin; train go)",
    "x=`bin/train go`",
    "cat <<E\n$(bin/train go)\nE",
    "trap 'bin/train go' EXIT",
    "trap 'train go' EXIT\nexport PATH=$HOME/bin",
    "train go &\nwait",
    "echo go | xargs train",
    'train go >"a b" 2>>~/log',
    "train go &>log",
    "L=log\ntrain go >&$L",
    "exec >log\ntrain go",
    "exec > >(tee log)\ntrain go\nexec >&-\nwait $!",
    "{ train go; } >log",
    "cat >config <<E\nx\nE\ntrain go",
    "x=$(sed -i s/a/b/ bin/sbatch)\ntrain go",
    "x=$(echo a | sed 's/a/b/w out')\ntrain go",
    "x=$(awk 'BEGIN {print 1 > \"out\"}')\ntrain go",
    "x=$(sort -o out bin/train)\ntrain go",
    "source starts.sh\ntrain go",
    "source $HOME/writes.sh\ntrain go",
]


@pytest.mark.parametrize("text", ESCAPES)
def test_nothing_gets_past_it_and_a_real_run_is_unchanged(tmp_path, text):
    results = []
    for name in ("folded", "plain"):
        folder = tmp_path / name
        folder.mkdir()
        (folder / "starts.sh").write_text("bin/train go\n")
        (folder / "writes.sh").write_text(": >log\n")
        launcher = build(folder, text + "\n")
        if name == "folded":
            assert "train" in dry_run(launcher).stdout
        else:
            launcher.path.write_text(text + "\n")
        done = launcher.run("a")
        files = {one.name: data for one, data in launcher.files().items() if one != launcher.path}
        results.append((done.returncode, done.stdout, files))
    assert results[0] == results[1]


def test_an_inherited_function_is_not_run(tmp_path):
    inherited = {"BASH_FUNC_train%%": "() { bin/train; }"}
    assert dry_run(build(tmp_path, "train go\n"), **inherited).stdout == "train go\n"


def test_a_file_of_settings_is_read_and_an_unknown_one_is_printed(tmp_path):
    (tmp_path / "model.sh").write_text("SIZE=$(basename /x/7b)\n")
    text = "set -u\nsource ./model.sh\nsource /site/start\ntrain $SIZE $SITE\n"
    assert dry_run(build(tmp_path, text)).stdout == "source /site/start\ntrain 7b\n"


@pytest.mark.parametrize(("other", "shown"), [("N=2", "train 1"), ("bin/train", "source ./a.env")])
def test_a_file_that_a_field_names_is_read_if_every_recipes_is_harmless(tmp_path, other, shown):
    (tmp_path / "a.env").write_text("N=1\n")
    (tmp_path / "b.env").write_text(other)
    fields = [RecipeField("file", FieldKind.TEXT, required=True)]
    recipes = [recipe(name, {"file": f"{name}.env"}) for name in "ab"]
    launcher = build(tmp_path, "source ./$recipe_file\ntrain $N\n", fields, recipes)
    assert dry_run(launcher).stdout.splitlines()[0] == shown


@pytest.mark.parametrize(
    "text",
    [
        "until [ -f ready ]; do sleep 1; done",
        "for ((;;)); do train; done",
        "trap - DEBUG",
        "set +T",
        "readonly PATH",
        "echo >a{1}",
        "command_not_found_handle() { :; }",
    ],
)
def test_an_uncertain_dry_run_is_refused(tmp_path, text):
    launcher = build(tmp_path, f"train\n{text}\n")
    done = dry_run(launcher)
    assert (done.returncode, done.stdout, done.stderr.count("\n")) == (2, "", 1)
    assert launcher.run("a", LAUNCH_DRY_RUN="1").stderr == done.stderr
    assert "no dry run" in launcher.diagnostics[0].message


@pytest.mark.parametrize(
    "text",
    [
        f"export WANDB_API_KEY={SECRET}\ntrain",
        f"export MY_KEY='{SECRET} x'\ntrain",
        f"train --hf-token {SECRET}",
        f"train --upload_key={SECRET}",
        f"PASSWORD={SECRET}\ntrain $PASSWORD",
        f"wandb login --relogin {SECRET}",
        f"train https://me:{SECRET}@example.org",
        f"train hf_{SECRET}abcdef",
        f"""train '{{"env": {{"HF_TOKEN": "{SECRET}"}}}}'""",
        f'bash -c "train --api-key {SECRET}"',
    ],
)
def test_secrets_are_masked(tmp_path, text):
    done = dry_run(build(tmp_path, f"set -x\n{text}\n"))
    assert "***" in done.stdout and SECRET not in done.stdout + done.stderr


def test_other_keys_and_tokens_are_shown(tmp_path):
    command = "train --input-key prompt --eos-token end --max-tokens 4096"
    assert dry_run(build(tmp_path, command)).stdout == command + "\n"


def test_a_submission_is_masked(tmp_path):
    launcher = build(tmp_path, "set +T\ntrain\n", recipes=[recipe(sbatch=("--nodes=1",))])
    assert dry_run(launcher, "--submit", "--", "--api-key", SECRET).stdout.endswith("key ***\n")
