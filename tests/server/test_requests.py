"""Code actions, hover and go to definition, over the protocol."""

from pathlib import Path

import pytest

REPAIRABLE = Path(__file__).parents[2] / "fixtures/lint/duplicated-branches"


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_a_safe_repair_is_preferred_and_part_of_fix_all(editor, folder, line_end):
    script, unsafe = folder / "job.sh", "python train.py \\ \n  --name a\n"
    (folder / "transpile.toml").write_text('select = ["default", "duplicated-branches"]')
    text, fixed = (
        ((REPAIRABLE / name).read_text() + unsafe).replace("\n", line_end)
        for name in ("bad.sh", "bad.fixed")
    )
    editor.type(script, text)
    (one,) = editor.actions(script, "case", only=["quickfix"])
    (every,) = editor.actions(script, "#!", only=["source.fixAll"])
    assert one.is_preferred and "unsafe" not in one.title
    assert editor.applied(script, one) == editor.applied(script, every) == fixed
    editor.type(script, text + "fi" + line_end)
    (one,) = editor.actions(script, "case")
    assert not one.is_preferred and editor.applied(script, one) == fixed + "fi" + line_end


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
def test_an_unsafe_repair_says_so(editor, folder, line_end):
    script = folder / "job.sh"
    text = "#!/bin/bash\necho 训练😀; python train.py \\ \n  --name a\n".replace("\n", line_end)
    editor.lint(script, text)
    (action,) = editor.actions(script, "\\")
    assert "unsafe" in action.title and not action.is_preferred
    assert editor.applied(script, action) == text.replace("\\ ", "\\")
    assert editor.actions(script, "#!") == []


def test_hover_gives_values_with_their_places_and_branches(editor, folder):
    script = folder / "job.sh"
    (folder / "env.sh").write_text("# defaults\nSIZE=${SIZE:-7b}\n")
    editor.type(
        script,
        'source "$(dirname "$0")/env.sh"\nif [ "$1" = large ]; then\n  SIZE=70b\nfi\n'
        "echo 😀😀😀; python train.py --name $SIZE\n",
    )
    large, small = (line for line in editor.hover(script, "$SIZE").split("\n") if "set at" in line)
    assert "`70b`" in large and "job.sh:3" in large and '$1 is "large"' in large
    assert "`7b`" in small and "env.sh:2" in small and '$1 is not "large"' in small
    assert set(editor.definitions(script, "IZE")) == {
        (script.as_uri(), 2, 2),
        ((folder / "env.sh").as_uri(), 1, 0),
    }
    assert "`7b`" not in editor.hover(script, "SIZE=")
    assert editor.hover(script, "python") is None


def test_hover_in_loops_functions_and_arithmetic(editor, folder):
    script = folder / "job.sh"
    editor.type(
        script,
        "run() { echo $((seed + 1)) ${HOME}; }\nfor seed in 11 22; do run; done\n"
        "OPTS=(--a 1)\nOPTS+=(--b `date`)\n",
    )
    assert all(value in editor.hover(script, "seed +") for value in ("`11`", "`22`"))
    assert "not set by the script" in editor.hover(script, "HOME")
    assert "--a 1 --b $(date)" in editor.hover(script, "OPTS+")


def test_hover_masks_secrets_wherever_they_went(editor, folder):
    script = folder / "job.sh"
    editor.type(
        script,
        'RAW=q8Zr71mKpw\nexport WANDB_API_KEY=$RAW\nOPTS="--name x --api-key $WANDB_API_KEY"\n'
        "python train.py $OPTS\n",
    )
    for name in ("$RAW", "$WANDB_API_KEY", "$OPTS"):
        assert "***" in editor.hover(script, name) and "q8Zr" not in editor.hover(script, name)
    assert "--name x" in editor.hover(script, "$OPTS")
    editor.type(script, "RAW=q8Zr71mKpw\nexport WANDB_API_KEY=$RAW $(\n")
    assert "`***`" in editor.hover(script, "RAW=")


def test_hover_masks_a_secret_default(editor, folder):
    script, program = folder / "job.sh", folder / "train.py"
    program.write_text(program.read_text().replace('"--name"', '"--api-key", default="q8Zr71mKpw"'))
    editor.type(script, "python train.py --api-key $1\n")
    shown = editor.hover(script, "api")
    assert "default=" in shown and "q8Zr" not in shown


@pytest.mark.parametrize(
    "text",
    [
        "python train.py --name a --learning-rate 1\n",
        "python train.py --learning-rate=$LR\n",
        'OPTS="--name a\n  --learning-rate 1"\ntorchrun train.py $OPTS\n',
        'OPTS=(--learning-rate 1)\npython train.py "${OPTS[@]}"\nif [ -z "\n',
    ],
)
def test_an_option_leads_to_its_declaration(editor, folder, text):
    script = folder / "job.sh"
    editor.type(script, text)
    shown = editor.hover(script, "rate")
    assert "train.py:4" in shown and "how far a step goes" in shown and "--name" not in shown
    assert editor.definitions(script, "rate") == [((folder / "train.py").as_uri(), 3, 4)]


def test_an_option_that_only_a_table_knows(editor, folder):
    editor.type(folder / "job.sh", "vllm serve model --tensor-parallel-size 2\n")
    assert "in vllm" in editor.hover(folder / "job.sh", "tensor")
    assert editor.definitions(folder / "job.sh", "tensor") == []


def test_a_hydra_override_leads_to_its_config(editor, folder):
    script, config = folder / "job.sh", folder / "conf/main.yaml"
    (folder / "conf/db").mkdir(parents=True)
    (folder / "conf/db/big.yaml").write_text("size: 1\n")
    config.write_text("defaults:\n  - db: big\noptim:\n  # The peak.\n  lr: 0.1\n")
    (folder / "app.py").write_text(
        'import hydra\n@hydra.main(config_path="conf", config_name="main")\n'
        "def main(cfg): print(cfg)\nmain()\n"
    )
    editor.type(script, "python app.py db=big optim.lr=$LR\n")
    assert "# The peak.\nlr: 0.1" in editor.hover(script, "lr=")
    assert editor.definitions(script, "optim") == [(config.as_uri(), 4, 2)]
    assert editor.definitions(script, "db=") == [((folder / "conf/db/big.yaml").as_uri(), 0, 0)]
    editor.type(config, config.read_text().replace("0.1", "0.25"), "yaml")
    assert "lr: 0.25" in editor.hover(script, "lr=")
    editor.type(config, "api_key: q8Zr71mKpw\n", "yaml")
    editor.type(script, "python app.py api_key=$1\n")
    assert "api_key: ***" in editor.hover(script, "api")
