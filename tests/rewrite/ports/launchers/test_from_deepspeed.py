"""Ports from deepspeed. The program takes no --local_rank unless a test says so."""

import pytest

from transpile.diagnostics import ScriptError

PROGRAM = "import os\nprint(os.environ['LOCAL_RANK'])\n"


@pytest.fixture
def to_torchrun(port, tmp_path):
    (tmp_path / "t.py").write_text(PROGRAM)
    return lambda text, **options: port(f"{text}\n", "torchrun", **options)


def code(result):
    lines = (line for line in result.text.splitlines() if not line.lstrip().startswith("#"))
    return " ".join("\n".join(lines).replace("\\\n", " ").split())


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("deepspeed t.py --lr 1", "torchrun --nproc_per_node gpu t.py --lr 1"),
        (
            "ds --num_gpus=4 --master_p 6000 t.py",
            "torchrun --nproc_per_node=4 --master_port 6000 t.py",
        ),
        (
            "deepspeed --num_nodes 1 --num_gpus $N t.py",
            "torchrun --nnodes 1 --nproc_per_node $N t.py",
        ),
        ("deepspeed -H /dev/null --module t", "torchrun --nproc_per_node gpu --module t"),
        ("deepspeed --master_addr far t.py", "torchrun --nproc_per_node gpu t.py"),
        ("deepspeed --num_gpus 2 t.py --log x", "torchrun --nproc_per_node 2 -- t.py --log x"),
        ('"$E/bin/deepspeed" t.py', '"$E/bin/torchrun" --nproc_per_node gpu t.py'),
        (
            "python -m deepspeed.launcher.runner --num_gpus 2 t.py",
            "python -m torch.distributed.run --nproc_per_node 2 t.py",
        ),
        ("L=deepspeed\n$L t.py", "L=torchrun $L --nproc_per_node gpu t.py"),
        (
            'A=(--num_gpus 2 --no_ssh_check)\ndeepspeed "${A[@]}" t.py',
            'A=(--nproc_per_node 2) torchrun "${A[@]}" t.py',
        ),
    ],
)
def test_options_keep_their_places(to_torchrun, old, new):
    result = to_torchrun(old)
    assert (code(result), result.todo, result.start) == (new, "", "")


@pytest.mark.parametrize(
    ("old", "mask", "count"),
    [
        ("deepspeed --include localhost:3,1", "1,3", "2"),
        ("deepspeed --include=localhost:$GPUS", "$GPUS", "gpu"),
        ("I=localhost:0,1\ndeepspeed -i $I", "${I#*:}", "gpu"),
        ("CUDA_VISIBLE_DEVICES=4,5 deepspeed --num_gpus 2", "0,1", "2"),
        ("CUDA_VISIBLE_DEVICES=4,5 deepspeed -i localhost:6", "6", "1"),
        ("CUDA_VISIBLE_DEVICES=5,4 deepspeed", "4,5", "gpu"),
        ("CUDA_VISIBLE_DEVICES=4,5 deepspeed", "4,5", "gpu"),
    ],
)
def test_the_ranks_keep_their_devices(to_torchrun, old, mask, count):
    text = code(to_torchrun(f"{old} t.py"))
    assert text.endswith(f"CUDA_VISIBLE_DEVICES={mask} torchrun --nproc_per_node {count} t.py")
    assert text.count("VISIBLE") == 1


def test_ascend_has_its_own_mask_and_no_gpu_count(to_torchrun):
    ascend = "export HCCL_CONNECT_TIMEOUT=600\n"
    assert "ASCEND_RT_VISIBLE_DEVICES=2 " in to_torchrun(f"{ascend}ds -i localhost:2 t.py").text
    assert to_torchrun(f"{ascend}deepspeed t.py").start == "NPROC_PER_NODE=PER_NODE bash job.sh"


def test_a_count_on_one_branch_wins_over_the_default(to_torchrun):
    result = to_torchrun('[ -n "$1" ] && W="--num_gpus 2" || W=""\neval "deepspeed $W t.py"')
    assert 'W="--nproc_per_node 2"' in result.text
    assert "torchrun --nproc_per_node gpu $W t.py" in result.text


def test_a_host_file_still_gives_the_nodes(to_torchrun):
    result = to_torchrun("export SEED=1\ndeepspeed -H hosts --master_port $((RANDOM + 99)) t.py")
    assert result.start.startswith("NODE_RANK=K MASTER_PORT=PORT bash job.sh  # on each node")
    assert '--nnodes "${#NODE_NAMES[@]}"' in result.text
    assert 'PYTHONPATH="$PWD${PYTHONPATH:+:$PYTHONPATH}" torchrun' in result.text
    assert "now also get SEED" in result.notes
    assert not result.todo


@pytest.mark.parametrize(
    ("old", "inputs"),
    [
        ("deepspeed --num_nodes 2 t.py", "NODE_RANK=K MASTER_ADDR=HOST_OF_NODE_0"),
        ("deepspeed -i a:0@b:0 t.py", "NODE_RANK=K MASTER_ADDR=HOST_OF_NODE_0"),
        ("ds_ssh true\ndeepspeed t.py", "NNODES=NODES NODE_RANK=K MASTER_ADDR=HOST_OF_NODE_0"),
    ],
)
def test_the_default_host_file_gives_way_to_inputs(to_torchrun, old, inputs):
    assert to_torchrun(old).start.startswith(f"{inputs} bash job.sh")


def test_srun_can_stay_around_it(to_torchrun):
    inner = "deepspeed --no_ssh -H hosts --master_addr a --node_rank"
    result = to_torchrun(f'srun -N2 bash -c "{inner} \\$SLURM_NODEID t.py"', keep_starter=True)
    assert 'srun -N2 bash -c "torchrun --nnodes ${#NODE_NAMES[@]}' in result.text
    assert "--node_rank \\$SLURM_NODEID" in result.text
    with pytest.raises(ScriptError, match="another shell reads -H"):
        to_torchrun(f"srun -N2 bash -c '{inner} $SLURM_NODEID t.py'", keep_starter=True)


def test_an_optimizer_on_the_cpu_keeps_its_threads(to_torchrun, tmp_path):
    line = "deepspeed t.py --deepspeed_config ds.json"
    for device, kept in (("cpu", True), ("none", False)):
        config = '{"zero_optimization": {"offload_optimizer": {"device": "DEVICE"}}}'
        (tmp_path / f"{device}.json").write_text(config.replace("DEVICE", device))
        text = to_torchrun(line.replace("ds.json", f"{device}.json")).text
        assert ("OMP_NUM_THREADS=${OMP_NUM_THREADS:-$(nproc)} torchrun" in text) is kept


def test_a_program_that_reads_local_size(to_torchrun, tmp_path):
    (tmp_path / "u.py").write_text(f"{PROGRAM}print(os.environ['LOCAL_SIZE'])\n")
    assert "LOCAL_SIZE=4 torchrun" in to_torchrun("deepspeed --num_gpus 4 u.py").text
    assert "read LOCAL_WORLD_SIZE, and not LOCAL_SIZE" in to_torchrun("deepspeed u.py").todo


@pytest.mark.parametrize(
    ("old", "todo"),
    [
        ("deepspeed --bind_cores_to_rank t.py", "Dropped --bind_cores_to_rank"),
        ("deepspeed t.py --url tcp://localhost:7000", "same host and port"),
        ("echo A=1 > .deepspeed_env\ndeepspeed -H hosts t.py", "does not read .deepspeed_env"),
        ("deepspeed -H hosts t.py --split '\"9,1\"'", "read the argument"),
        ("deepspeed -H hosts --force_multi --num_nodes 1 t.py", "first host of hosts"),
    ],
)
def test_what_is_left_to_a_person(to_torchrun, old, todo):
    assert todo in to_torchrun(old).todo


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ("--autotuning run", "experiments"),
        ("--exclude localhost:0", "name them with --include"),
        ("--include $WHERE", "does not show its hosts"),
        ("--include a:0@b:1,2", "different devices"),
        ("-H uneven", "different numbers of slots"),
        ("-H hosts --launcher openmpi", "may use MPI"),
    ],
)
def test_refusals(to_torchrun, tmp_path, options, reason):
    (tmp_path / "uneven").write_text("a slots=2\nb slots=4\n")
    with pytest.raises(ScriptError, match=reason):
        to_torchrun(f"deepspeed {options} t.py")
