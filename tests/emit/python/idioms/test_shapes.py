"""The shapes that make a launcher worth keeping."""

import ast

import pytest

from transpile.diagnostics import ScriptError


def test_option_string_becomes_a_table(main_of):
    code = main_of('ARGS="--lr 1e-4 --layers 12 --bf16"\ntrain $ARGS')
    assert '"--lr": "1e-4",' in code and '"--layers": 12,' in code and '"--bf16": True,' in code


def test_arguments_get_the_names_of_their_variables(main_of):
    code = main_of("SIZE=$1  # of the model\ntrain --size $SIZE --steps $2")
    assert 'size: str = ""  # of the model' in code and "args.steps" in code


def test_duplicated_branches_become_one_launch(main_of):
    arms = "".join(f"{k}) numactl --membind={k // 2} train;;\n" for k in range(4))
    code = main_of(f"case $LOCAL_RANK in\n{arms}esac")
    assert code.count('"numactl"') == 1 and code.count("Binding(numa_node=") == 4


def test_every_comment_survives(main_of):
    code = main_of(
        "# c1\nA=(  # c2\n  --x 1  # c3\n  # c4\n)\nif train; then  # c5\n  # c6\n  :\nfi  # c7\n"
        'f() {\n  # c8\n  train "${A[@]}"\n}\ncase $1 in\n  # c9\n  a) f ;;  # c10\nesac\n# c11\n'
    )
    assert [number for number in range(1, 12) if f"# c{number}\n" not in code + "\n"] == []


def test_scheduler_lines_stay_ahead_of_the_code(convert):
    code = convert(
        "#!/bin/bash\n#SBATCH -N 2  # two\n\n#SBATCH -t 1\ntrain\n#SBATCH -p late\n"
    ).code
    assert "# fmt: off\n#SBATCH -N 2  # two\n\n#SBATCH -t 1\n# fmt: on\n" in code
    assert "\n#SBATCH -p late" not in code


@pytest.mark.parametrize("text", ['"""', "{x}", "\\N{DASH}", "\x01a\x04", "\r import os", "\\"])
def test_text_stays_text(text, convert):
    script = f"# {text} end\nA='{text}'\ncat <<'EOF'\n{text}\n{text}\nEOF\ntrain \"$A$B\"'{text}'\n"
    tree = ast.parse(convert(script).code, feature_version=(3, 8))
    assert text in {node.value for node in ast.walk(tree) if isinstance(node, ast.Constant)}


def test_refusal_names_the_line(convert):
    with pytest.raises(ScriptError) as raised:
        convert("train\ntrap 'train' DEBUG\n")
    assert raised.value.diagnostic.line == 2


def test_what_python_cannot_nest_is_refused(convert):
    with pytest.raises(ScriptError, match="too many statically nested blocks"):
        convert("while train; do\n" * 25 + "train\n" + "done\n" * 25)
