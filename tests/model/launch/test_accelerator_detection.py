import pytest

from transpile.model.interpret.analysis import analyze
from transpile.model.launch.accelerator import detect
from transpile.packs import load_rules
from transpile.syntax.parser import parse_text


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("python t.py", {"cuda"}),
        ("# source /opt/dtk/env.sh\nnvidia-smi", {"cuda"}),
        ("export CUDA_VISIBLE_DEVICES=0 NCCL_DEBUG=INFO HCCL_BUFFSIZE=9", {"ascend"}),
        ("export HIP_VISIBLE_DEVICES=0", {"rocm", "dtk"}),
        ("export HIP_VISIBLE_DEVICES=0 ROCM_PATH=/opt/rocm", {"rocm"}),
        ("ls /opt/rocm; amd-smi; module load compiler/dtk/24.04", {"dtk"}),
        ("#SBATCH --gres=dcu:4\ntrue", {"dtk"}),
        ("export MUSA_VISIBLE_DEVICES=0", {"musa"}),
        ("case $1 in npu) npu-smi info ;; esac", {"cuda"}),
    ],
)
def test_detection(text, expected):
    found = detect(analyze(parse_text(text + "\n")), load_rules())
    assert {one.id for one in found.candidates} == expected
