"""The model's counts, and the ranks and variables after a port, against Slurm and Open MPI."""

from collections import Counter

import pytest

from transpile.model.interpret.analysis import analyze
from transpile.model.launch.launches import launches
from transpile.syntax.parser import parse
from transpile.syntax.source import Source

PROBE = """\
import os, socket, sys
values = [os.environ.get(name, "-") for name in sys.argv[1:]]
with open(f"{os.getpid()}.rank", "w") as file:
    print(socket.gethostname(), *values, file=file)
"""
JOBS = [
    ("--gpus=4 --gpus-per-task=1", "srun"),
    ("-N 2 --gpus-per-node=2 --gpus-per-task=1", "srun"),
    ("-N 2 --gres=gpu:2 --ntasks-per-gpu=2", "srun"),
    ("-N 2 -n 4 --ntasks-per-node=4", "srun"),
    ("-n 6 --ntasks-per-node=4", "srun"),
    ("-N 2 --ntasks-per-node=4", "srun -n 2 --ntasks-per-node=2"),
    ("-N 2 --ntasks-per-node=4", "mpirun -np 4"),
    ("-N 2 --ntasks-per-node=2", "mpirun"),
    ("-N 2 --ntasks-per-node=4", "mpirun -npernode 1"),
    ("", "mpirun -np 2 -H node1:2,node2:2"),
    ("", "mpirun -x PATH -H node1,node1,node2,node2"),
]
MODEL_ONLY = [
    ("-N 2 --ntasks-per-node=4", "mpirun -np 4 --map-by node"),
    ("-N 2 --ntasks-per-node=4", "mpirun -np 6"),
    ("-N 2 --ntasks-per-node=2", "mpirun -np 8 --oversubscribe"),
    ("-N 2 -n 8", "srun --ntasks-per-node=1"),
]


def script(header, command, names=""):
    lines = ["#!/bin/bash", f"#SBATCH {header}" if header else "", f"{command} python probe.py"]
    return "\n".join(lines) + f" {names}\n"


def ranks_of(workspace, text, target=None):
    """What each rank reports, from the job as it stands or from its port."""
    (workspace.folder / "probe.py").write_text(PROBE)
    original = workspace.folder / "original" / "job.sh"
    original.parent.mkdir(exist_ok=True)
    original.write_text(text)
    if target:
        (workspace.folder / original.name).unlink(missing_ok=True)
        command = workspace.convert(original, "shell", "--launcher", target)
    else:
        command = f"{'sbatch' if '#SBATCH' in text else 'bash'} {original}"
    assert set(workspace.start(command)) == {0}
    reports = [path.read_text().split() for path in workspace.folder.glob("*.rank")]
    for path in [*workspace.folder.glob("*.rank"), *workspace.folder.glob("*.out")]:
        path.unlink()
    return reports


def per_host(reports):
    return sorted(Counter(host for host, *_ in reports).values())


@pytest.mark.parametrize(("header", "command"), JOBS + MODEL_ONLY)
def test_model_counts_as_the_launcher_does(workspace, header, command):
    text = script(header, command)
    real = per_host(ranks_of(workspace, text))
    [launch] = launches(analyze(parse(Source("job.sh", text, None))))
    topology = launch.topology
    assert topology.world_size.number == sum(real)
    assert topology.uneven == (len(set(real)) > 1)
    if topology.nodes:
        assert topology.nodes.number == len(real)


@pytest.mark.parametrize(("header", "command"), JOBS)
def test_port_keeps_the_ranks(workspace, header, command):
    text = script(header, command)
    before = per_host(ranks_of(workspace, text))
    other = "mpirun" if command.startswith("srun") else "srun"
    # Open MPI cannot start its daemons in a job that asks for tasks by the GPU.
    for target in ["torchrun"] if "gpu" in header else ["torchrun", other]:
        assert per_host(ranks_of(workspace, text, target)) == before, target


@pytest.mark.parametrize(
    ("command", "names", "values", "targets"),
    [
        (
            "export MASTER_ADDR=head MASTER_PORT=1\ntorchrun --master_port 29601 --no_python",
            "MASTER_ADDR MASTER_PORT",
            ["127.0.0.1", "29601"],
            ["srun", "mpirun"],
        ),
        (
            "export A=old\nsrun -N1 -n1 --export=ALL,A=new,B=new",
            "A B",
            ["old", "new"],
            ["torchrun", "mpirun"],
        ),
        ("export A=old\nsrun -N1 -n1 --export=PATH,A=new", "A", ["new"], ["torchrun", "mpirun"]),
        (
            'export A=old\nmpirun -np 1 --mca mca_base_env_list "A=new;B=1,2"',
            "A B",
            ["new", "1,2"],
            ["torchrun", "srun"],
        ),
        ("mpirun -np 1 --mca pml ob1", "OMPI_MCA_pml", ["ob1"], ["srun"]),
    ],
)
def test_port_keeps_the_variables(workspace, command, names, values, targets):
    for target in [None, *targets]:
        [(_, *found)] = ranks_of(workspace, script("", command, names), target)
        assert found == values, target
