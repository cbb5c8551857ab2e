"""Ports from `accelerate launch`."""

import pytest

from transpile.diagnostics import ScriptError

CONFIG = "distributed_type: MULTI_GPU\nnum_processes: 4\nmixed_precision: bf16\ngpu_ids: all\n"
MACHINES = "--num_machines $N --machine_rank $K --main_process_ip $H"


@pytest.fixture
def to_torchrun(port, tmp_path):
    def run(options, config=CONFIG):
        (tmp_path / "c.yaml").write_text(config)
        result = port(f"accelerate launch {options} t.py\n", "torchrun")
        lines = [one for one in result.text.splitlines() if not one.startswith("#")]
        result.command = " ".join(" ".join(lines).replace("\\", "").split())
        return result

    return run


@pytest.mark.parametrize(
    ("options", "command"),
    [
        ("--multi_gpu --num_processes 2", "torchrun --nproc_per_node 2"),
        ("--num-processes=2 --main_process_port 0", "torchrun --standalone --nproc_per_node=2"),
        ("--num_processes 1 --main_process_port 6000", "python"),
        (
            "--multi_gpu --gpu_ids 2,3 --num_processes 2 --dynamo_backend eager",
            "ACCELERATE_DYNAMO_BACKEND=EAGER CUDA_VISIBLE_DEVICES=2,3 torchrun --nproc_per_node 2",
        ),
        (
            f"--num_processes $((G * N)) {MACHINES}",
            'torchrun --nproc_per_node "$G" --nnodes $N --node_rank $K --master_addr $H',
        ),
        (
            f"--num_processes 16 {MACHINES} --rdzv_backend c10d",
            "torchrun --nproc_per_node $((16 / N)) --nnodes $N --node_rank $K "
            '--rdzv_endpoint "$H:29500" --rdzv_backend c10d',
        ),
        ("--config_file c.yaml", "ACCELERATE_MIXED_PRECISION=bf16 torchrun --nproc_per_node 4"),
        (
            "--config_file c.yaml --num_processes 2 --mixed_precision no",
            "torchrun --nproc_per_node 2",
        ),
    ],
)
def test_commands(to_torchrun, options, command):
    result = to_torchrun(options)
    assert (result.command, result.todo) == (f"{command} t.py", "")


def test_the_rank_in_a_configuration_is_one_nodes_own(to_torchrun):
    more = "num_machines: 2\nmachine_rank: 0\nmain_process_ip: head\n"
    result = to_torchrun("--config_file c.yaml", CONFIG + more)
    assert '--node_rank "${NODE_RANK:?}" --nproc_per_node 2 --master_addr head' in result.command
    assert result.start.startswith("NODE_RANK=K bash job.sh")


def test_a_job_that_states_nothing_went_by_the_default_configuration(to_torchrun):
    assert "default configuration" in to_torchrun("").todo


@pytest.mark.parametrize(
    ("options", "config", "reason"),
    [
        ("--use_fsdp", "", "--use_fsdp sets up FSDP"),
        ("--cpu", "", "--cpu starts the program in another way"),
        ("--config_file c.yaml", "distributed_type: DEEPSPEED\n", "DEEPSPEED in c.yaml sets up"),
        ("--config_file c.yaml", "distributed_type: MULTI_GPU\n", "state --num_processes"),
        ("--config_file c.yaml", "a: [\n", "cannot be found or read"),
        ("--config_file absent.yaml", "", "cannot be found or read"),
        ("--config_file ${C:-c.yaml}", CONFIG, "does not always name the same file"),
    ],
)
def test_refusals(to_torchrun, options, config, reason):
    with pytest.raises(ScriptError, match=reason):
        to_torchrun(options, config)
