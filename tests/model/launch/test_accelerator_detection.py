import pytest

from transpile.model.interpret.analysis import analyze
from transpile.model.launch.accelerator import detect
from transpile.packs import load_rules
from transpile.syntax.parser import parse_text


def detected(text):
    return detect(analyze(parse_text(text + "\n")), load_rules())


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
        ("export HABANA_VISIBLE_MODULES=0 HCCL_SOCKET_IFNAME=e", {"gaudi"}),
        ("export HCCL_GAUDI_DIRECT=1", {"gaudi"}),
        ("export HCCL_SOCKET_IFNAME=e", {"ascend", "gaudi"}),
        ("export MCCL_IB_GID_INDEX=3", {"musa", "maca"}),
        ("export MCCL_ALGOS=1", {"musa"}),
        ("export MACA_PATH=/m CUDA_VISIBLE_DEVICES=0 MCCL_DEBUG=WARN", {"maca"}),
        ("xpu-smi", {"kunlun", "xpu"}),
        ("xpu-smi; export BKCL_PCIE_RING=1", {"kunlun"}),
        ("export CUDA_VISIBLE_DEVICES=0 PATH=/usr/local/corex/bin", {"corex"}),
        ("unset A ROCR_VISIBLE_DEVICES", {"cuda"}),
        ("env -u HIP_VISIBLE_DEVICES python t.py", {"cuda"}),
        ("cnmon", {"mlu"}),
        ("python -c 'import torch_npu' || exit 1", {"ascend"}),
        ("if ! python -c 'import torch_npu'; then exit 1; fi", {"ascend"}),
        ("if [ $PROFILER = hip ]; then hipprof t; else t; fi", {"dtk"}),
    ],
)
def test_detection(text, expected):
    assert {one.id for one in detected(text).candidates} == expected


@pytest.mark.parametrize(
    "probe",
    [
        "D=$(python -c 'import torch_npu' 2>/dev/null && echo npu || echo gpu)",
        "command -v npu-smi && D=npu",
        "if npu-smi info; then D=npu; fi",
        "if python -c 'import torch_npu'; then export HCCL_BUFFSIZE=9; fi",
    ],
)
def test_a_probe_shows_a_script_for_two_vendors(probe):
    found = detected(probe)
    assert [one.id for one in found.candidates] == ["cuda"]
    assert found.describe().startswith("serves cuda and ascend, going by")


@pytest.mark.parametrize(
    ("text", "target", "source"),
    [
        ("export MCCL_DEBUG=WARN", "musa", "cuda"),
        ("export MCCL_DEBUG=WARN", "cuda", "maca"),
        ("rocm-smi", "dtk", "dtk"),
        ("rocm-smi", "cuda", "rocm"),
    ],
)
def test_the_source_of_a_port_where_several_fit(text, target, source):
    assert detected(text).source_for(load_rules().accelerators.all[target]).id == source
