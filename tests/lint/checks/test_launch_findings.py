"""How launch faults are reported: once, on the line to change, at a fitting severity."""

import pytest

from transpile.lint.context import LintContext
from transpile.lint.engine import check
from transpile.lint.selection import Selection
from transpile.model.interpret.analysis import analyze
from transpile.packs import load_rules
from transpile.syntax.parser import parse, parse_text
from transpile.syntax.reading import read_source

GROUPS = ["launching", "slurm", "environment", "commands", "missing-backslash", "internal-error"]
NODES = "torchrun --nnodes 2 --master_addr localhost --node_rank"


def findings(text):
    return check(LintContext(analyze(parse_text(text)), load_rules()), Selection.of(GROUPS))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("mpirun -np 2 \\\n  -x A=1\n  ./bench", "error launcher-without-program 2"),
        ("mpirun -np 2 \\\n  -x A=1\n  python a.py", "error missing-backslash 2"),
        ("N=0,1\ntorchrun --nproc_per_node $N a.py", "error launcher-option-value 1"),
        ("torchrun --nnodes = 1 --master_port 1 a.py", "error launcher-option-value 1"),
        ("deepspeed --hostfile= h --num_gpus 2 a.py", "error stray-word-taken-for-program 1"),
        ("#SBATCH -N 1\n#SBATCH --time = 5\nls", "error sbatch-invalid-option 2"),
        ("A_B=1 \\\nOMP_NUM_THREADS=2\npython a.py", "warning env-not-exported 2"),
        (f"{NODES} $1 a.py", "error loopback-master-multinode 1"),
        (f"{NODES} 0 a.py", "hint loopback-master-multinode 1"),
        ("torchrun --master_port PORT a.py", "hint launcher-option-value 1"),
        (
            'IP="the first node"\ntorchrun --master_addr $IP --master_port 1 a.py',
            "hint stray-word-taken-for-program 1",
        ),
        ("python -m torch.distributed.launch a.py", "hint deprecated-launcher 1"),
        ("export HCCL_RDMA_TIMEOUT=22", "hint env-value-out-of-range 1"),
        ("export NCCL_DEBUG=VERBOSE", "warning env-value-out-of-range 1"),
        ("export PYTORCH_CUDA_ALLOC_CONF=new_key:1", "hint malformed-allocator-settings 1"),
        (
            "export PYTORCH_CUDA_ALLOC_CONF=expandable_segment:True",
            "error malformed-allocator-settings 1",
        ),
        ("npu-smi info\nexport CUDA_LAUNCH_BLOCKING=1", "hint foreign-variable 2"),
    ],
)
def test_one_finding_for_one_fault(text, expected):
    found = [f"{one.severity} {one.rule} {one.finding.span.line}" for one in findings(text)]
    assert found == [expected]


@pytest.mark.parametrize(("tool", "vendor"), [("rocm-smi", "AMD ROCm"), ("hy-smi", "Hygon DTK")])
def test_hygon_is_named_only_on_its_own_evidence(tool, vendor):
    (found,) = findings(f"{tool}\nexport NCCL_IB_RETRY_CNT=20")
    assert f"on {vendor} it" in found.finding.message


@pytest.mark.parametrize(("declared", "severity"), [("--num_gpus", "hint"), ("--lr", "warning")])
def test_a_program_may_have_a_launchers_option(tmp_path, declared, severity):
    program = f"import argparse\np = argparse.ArgumentParser()\np.add_argument({declared!r})\n"
    (tmp_path / "train.py").write_text(program + "p.parse_args()\n")
    script = tmp_path / "job.sh"
    script.write_text("deepspeed train.py --num_gpus 2\n")
    context = LintContext(analyze(parse(read_source(script))), load_rules())
    (found,) = check(context, Selection.of(["launcher-flag-after-script"]))
    assert found.severity == severity
