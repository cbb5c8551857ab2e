"""What a script or its README leaves to the user is no more than a hint."""

import pytest

from transpile import api

MEGATRON = "pretrain_gpt.py --tensor-model-parallel-size 8 --pipeline-model-parallel-size 4"


def severities(script, rule):
    (linted,) = api.lint(script, select=[rule])
    return [report.severity for report in linted.reports]


@pytest.mark.parametrize(("comment", "severity"), [("Change this", "hint"), ("Nodes", "error")])
def test_a_node_count_to_edit(comment, severity):
    script = f"# {comment}\nN=1\ntorchrun --nnodes $N --nproc_per_node 8 {MEGATRON}"
    assert severities(script.encode(), "world-size-not-divisible") == [severity]


def test_a_placeholder_with_blanks_hides_the_process_count():
    script = f'HOST="your first node"\nmsrun --master_addr $HOST --worker_num 32 {MEGATRON}'
    assert severities(script.encode(), "world-size-not-divisible") == []


@pytest.mark.parametrize(
    ("rule", "script", "excuse"),
    [
        ("pbs-starts-in-home", "#PBS -l select=1\nmpiexec -n 2 ./fit", "qsub -I -l select=1"),
        ("sbatch-log-dir-made-too-late", "#SBATCH -o logs/%j\nmkdir logs", "mkdir -p logs"),
        ("missing-option-value", "python3 fit.py --model", None),
    ],
)
def test_instructions_make_a_hint(tmp_path, rule, script, excuse):
    (tmp_path / ".git").mkdir()
    (tmp_path / "fit.py").write_text(
        "import argparse\np = argparse.ArgumentParser()\np.add_argument('--model')\np.parse_args()"
    )
    (path := tmp_path / "job.sh").write_text(f"#!/bin/bash\n{script}\n")
    assert severities(path, rule) in (["warning"], ["error"])
    if excuse:
        (tmp_path / "README.md").write_text(excuse)
    else:
        path.write_text(f"# Fill in your model\n{script}\n")
    assert severities(path, rule) == ["hint"]
