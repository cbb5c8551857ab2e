"""What a task had from srun or mpirun besides its rank, once torchrun stands in between."""

import pytest

from transpile.diagnostics import ScriptError

JOB = "#SBATCH --nodes=2\n#SBATCH --ntasks-per-node=4\n"
MEET = "export MASTER_ADDR=a MASTER_PORT=6000\n"
both_ways = pytest.mark.parametrize("keep", [False, True])


@pytest.fixture(autouse=True)
def programs(tmp_path):
    (tmp_path / "t.py").write_text("import torch\ntorch.distributed.init_process_group('gloo')\n")
    reads = "os.environ['SLURM_PROCID'], os.environ['SLURM_TASKS_PER_NODE']"
    (tmp_path / "slurm.py").write_text(f"import os\nprint({reads})\n")


@both_ways
def test_the_count_of_tasks_on_a_node_is_that_of_ranks(port, keep):
    ported = port(f"{JOB}srun python slurm.py\n", "torchrun", keep_starter=keep)
    assert "SLURM_TASKS_PER_NODE=$LOCAL_WORLD_SIZE" in ported.text and not ported.todo


def test_a_rank_is_told_its_own_share_of_the_cpus(port):
    text = port(f"{JOB}srun -c 8 python t.py\n", "torchrun", keep_starter=True).text
    assert "--cpus-per-task=32" in text and "env SLURM_CPUS_PER_TASK=8 " in text


@both_ways
def test_torchrun_comes_from_the_programs_python(port, keep):
    text = port(f"{JOB}srun /opt/env/bin/python t.py\n", "torchrun", keep_starter=keep).text
    assert "/opt/env/bin/python -m torch.distributed.run --nnodes" in text


def test_a_lone_node_is_told_its_rank(port):
    text = "#SBATCH -N1\nsrun bash -c 'torchrun --node_rank $SLURM_PROCID t.py'\n"
    ported = port(text, "torchrun")
    assert ported.text.endswith("env NODE_RANK=0 bash -c 'torchrun --node_rank $NODE_RANK t.py'\n")
    assert not ported.start


def test_an_address_among_the_options_is_used(port):
    text = "mpirun -np 4 -H a:2,b:2 -x MASTER_ADDR=a -x MASTER_PORT=7 python t.py\n"
    assert "--master_port 7 " in port(text, "torchrun", keep_starter=True).text


def test_a_driver_keeps_its_starter_with_its_rank_script(port, tmp_path):
    (tmp_path / "rank.sh").write_text("python t.py --local-rank $SLURM_LOCALID\n")
    ported = port(f"{JOB}srun bash rank.sh\n", "torchrun", ["rank.sh"], keep_starter=True)
    assert ported.text.endswith("--no_python bash rank.sh\n")


@pytest.mark.parametrize(
    ("text", "marked"),
    [
        ("srun -N1 -n2 --gres=gpu:2 python t.py &", "give each a device mask"),
        (f"{JOB}srun apptainer exec i.sif python t.py", "outside the apptainer container"),
        (f"{JOB}python prepare.py > list\nsrun python t.py", "Every node now runs prepare.py"),
    ],
)
def test_marked(port, text, marked):
    assert marked in port(f"{text}\n", "torchrun").todo


@pytest.mark.parametrize(
    ("text", "keep", "reason"),
    [
        (f"{JOB}srun bash -c 'CACHE=/tmp/$$ python t.py'", False, r"would replace \$\$"),
        ("cat $OMPI_MCA_orte_default_hostfile\nmpirun -np 4 python t.py", False, "a setting"),
        (f'RUN="srun -N1 -n2 python"\n{MEET}$RUN t.py', False, "set it further up"),
        (f'{JOB}RUN="srun python"\n$RUN slurm.py\n$RUN t.py', False, "need different ports"),
        (f'{JOB}RUN="srun -l"\n$RUN hostname\n$RUN python t.py', True, "shares its text"),
        ("#SBATCH -N2 --gpus=4 --ntasks-per-gpu=1\nsrun python t.py", True, "cannot undo"),
    ],
)
def test_refused(port, text, keep, reason):
    with pytest.raises(ScriptError, match=reason):
        port(f"{text}\n", "torchrun", keep_starter=keep)
