"""The stand-ins for deepspeed and accelerate tell right ports from wrong ones."""

import pytest

from transpile import api
from transpile.verify.results import Verdict

pytestmark = pytest.mark.usefixtures("sandboxed")

MASK = "CUDA_VISIBLE_DEVICES"
ON_EACH_NODE = (
    "torchrun --nnodes 2 --node_rank $NODE_RANK --nproc_per_node 2 --master_addr $MASTER_ADDR"
)


@pytest.mark.parametrize(
    ("original", "port", "expected"),
    [
        ("deepspeed", "torchrun --nproc_per_node gpu", set()),
        ("deepspeed --num_gpus 2", "torchrun --nproc_per_node gpu", {"ranks t.py"}),
        ("deepspeed -i localhost:2,3", f"{MASK}=2,3 torchrun --nproc_per_node gpu", set()),
        ("deepspeed -i localhost:2,3", "torchrun --nproc_per_node 2", {f"environment {MASK}"}),
        (
            f"{MASK}=2,3 deepspeed --num_gpus 2",
            f"{MASK}=2,3 torchrun --nproc_per_node 2",
            {f"environment {MASK}"},
        ),
        ("A=1 deepspeed -H hosts", f"A=1 PYTHONPATH=$PWD {ON_EACH_NODE}", set()),
        ("deepspeed -H hosts", ON_EACH_NODE, {"environment PYTHONPATH"}),
        ("A=1 deepspeed -H hosts", f"A=2 PYTHONPATH=$PWD {ON_EACH_NODE}", {"environment A"}),
        ("accelerate launch --num_processes 2", "torchrun --nproc_per_node 2", set()),
        (
            "accelerate launch --config_file c.yaml",
            "torchrun --nproc_per_node 2",
            {"environment ACCELERATE_MIXED_PRECISION"},
        ),
    ],
)
def test_ports(tmp_path, original, port, expected):
    (tmp_path / "hosts").write_text("a slots=2\nb slots=2\n")
    config = "distributed_type: MULTI_GPU\nnum_processes: 2\nmixed_precision: bf16\n"
    (tmp_path / "c.yaml").write_text(config)
    for name, command in (("old.sh", original), ("new.sh", port)):
        (tmp_path / name).write_text(f"#!/bin/bash\n{command} t.py\n")
    [found] = api.verify(tmp_path / "old.sh", tmp_path / "new.sh", by_rank=True)
    assert {f"{one.aspect} {one.name}".strip() for one in found.differences} == expected
    assert (found.verdict is Verdict.SAME) == (not expected), found.reason
