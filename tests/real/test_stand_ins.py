"""The stand-ins of `verify --by-rank` start the ranks that the real launchers start.

Each job runs on the test cluster and in the simulation, and every rank has to get the same host,
arguments and variables in both.
"""

import json
import sys

import pytest

from tests.real.cluster import HOSTS
from transpile.verify.ranks.compared_scripts import ComparedScript
from transpile.verify.ranks.inside.torchrun import FREE_PORT
from transpile.verify.ranks.requirements import Requirements
from transpile.verify.ranks.simulation import simulate, site_of
from transpile.verify.ranks.start_commands import NODE_RANK, Start
from transpile.verify.results import Scenario
from transpile.verify.stubbed_system import RECORDER, ScriptFile, stubbed_system

PROBE = f"""#!{sys.executable}
import json, os, socket, sys
with open(f"rank-{{os.getpid()}}.json", "w") as file:
    json.dump([socket.gethostname(), sys.argv[1:], dict(os.environ)], file)
"""
OWN = ["A", "B", "OMPI_MCA_pml"]
SLURM = """SLURM_PROCID SLURM_LOCALID SLURM_NODEID SLURM_NTASKS SLURM_NNODES SLURM_JOB_NUM_NODES
    SLURM_NTASKS_PER_NODE SLURM_TASKS_PER_NODE SLURM_JOB_NODELIST SLURM_STEP_NODELIST
    SLURM_CPUS_PER_TASK SLURMD_NODENAME""".split()
OPEN_MPI = [
    f"OMPI_COMM_WORLD_{name}" for name in "RANK SIZE LOCAL_RANK LOCAL_SIZE NODE_RANK".split()
]
TORCHRUN = """RANK LOCAL_RANK WORLD_SIZE LOCAL_WORLD_SIZE GROUP_RANK GROUP_WORLD_SIZE MASTER_ADDR
    MASTER_PORT OMP_NUM_THREADS TORCHELASTIC_USE_AGENT_STORE""".split()

# The #SBATCH line, if any, and the command, to which the probe is added.
SRUN_JOBS = [
    ("", "srun"),
    ("", "srun -N2 --ntasks-per-node 2 -lu"),
    ("", "srun -n6 --ntasks-per-n=3"),
    ("-N1-2 --ntasks-per-node=2", "srun"),
    ("", "srun -N2 -n1"),
    ("-N2", "srun"),
    ("-N2 --ntasks-per-node=2 -c2", "srun -K"),
    ("-N2 --ntasks=4 --ntasks-per-node=4", "srun"),
    ("-N2 -n5 --exclusive", "srun"),
    ("-N2 -n4 --exclusive", "srun -m cyclic"),
    ("--gpus=4 --gpus-per-task=1", "srun"),
    ("-N2 --gpus-per-node=2 --gpus-per-task=1", "srun"),
    ("-N2 --gres=gpu:2 --ntasks-per-gpu=1", "srun"),
    ("-N2 --ntasks-per-node=4", "srun -n4"),
    ("-N2 --ntasks-per-node=2", "srun -N1 -n1 -w node2"),
    ("-N2 --ntasks-per-node=2", "srun -N1 -n2 -r1"),
    ("-N2 --ntasks-per-node=2", "srun --ntasks-per-node=1"),
    ("-N2 --ntasks-per-node=1 -c4", "srun --nodes=2 --ntasks=4 --ntasks-per-node=2 -c1"),
    ("-N2 --exclusive", "srun --ntasks-per-node=3"),
    ("-N2 --exclusive", "srun --nodes=2 --ntasks=4 --ntasks-per-node=2"),
    ("-N1", "srun -N2"),
    ("-N2", "A=caller srun --export=ALL,A=listed,B=listed"),
    ("-N2", "A=caller B=caller srun --export=PATH,A=listed"),
    ("-N2 --export=NONE", "A=caller srun"),
    ("-N2", "A=$(scontrol show hostnames $SLURM_JOB_NODELIST | tail -n 1) B=$(hostname) srun"),
]
MPIRUN_JOBS = [
    ("", "mpirun -np 2 --oversubscribe --bind-to none"),
    ("", "mpirun -np 4 -H node2:2,node1:2"),
    ("", "mpirun -H node1,node2,node2"),
    ("", "mpirun -np 5 -H node1:2,node2:1 --oversubscribe"),
    ("", "mpirun -np 4 -H node1,node2 -npernode 2"),
    ("", "mpirun -np 3 --hostfile slots"),
    ("", "mpirun -np 5 --hostfile slots"),
    ("", "mpirun -np 3 --hostfile slots --map-by node"),
    ("", "mpirun -np 4 --hostfile slots --map-by node --rank-by slot"),
    ("", "mpirun -np 4 --hostfile slots -N 2 --rank-by node"),
    ("", "mpirun -np 6 --hostfile slots -N 2 --oversubscribe"),
    ("", "mpirun --hostfile hosts --map-by ppr:3:node --oversubscribe --bind-to none"),
    ("", "mpirun --hostfile slots --pernode"),
    ("", "A=1 B=1 mpirun -H node1,node2 -x A --mca pml ob1"),
    ("", "A=1 mpirun -H node1,node2 -x A=2 -x B=3"),
    ("", "B=1 mpirun -H node1,node2 --mca mca_base_env_list 'A=2;B'"),
    ("", "mpirun -H node1,node2 --mca mca_base_env_list A=1 -x B=1"),
    ("-N2 --ntasks-per-node=2", "A=1 mpirun"),
    ("-N2 --ntasks-per-node=2", "mpirun -np 2"),
    ("-N2 --ntasks-per-node=1", "mpirun -np 4"),
    ("-N2 --ntasks-per-node=1", "mpirun -np 4 --map-by ppr:2:node --oversubscribe --bind-to none"),
]
STATIC = "--nnodes 2 --node_rank $K --master_addr node1 --master_port 6010"
C10D = "--nnodes 2 --rdzv_backend c10d --rdzv_endpoint node1:6011 --rdzv_id 7"
# The hosts that start it, the #SBATCH line, and the whole command.
TORCHRUN_JOBS = [
    (1, "", "MASTER_ADDR=far torchrun --standalone --nproc-per 2 probe.py '$local_rank' '$$'"),
    (
        1,
        "",
        "MASTER_PORT=1 PET_NPROC_PER_NODE=2 torchrun --master_port 6012 --no_python ./probe.py",
    ),
    (1, "", "python -m torch.distributed.launch --nproc_per_node=2 probe.py --lr 1"),
    (1, "", "torchrun --nproc_per_node 2 probe.py --m 1"),
    (2, "", f"OMP_NUM_THREADS=3 torchrun {STATIC} --nproc_per_node 2 probe.py"),
    (1, "-N2", f"srun torchrun {C10D} --nproc_per_node 2 probe.py"),
]
DEEPSPEED = """RANK LOCAL_RANK WORLD_SIZE LOCAL_SIZE CROSS_RANK CROSS_SIZE MASTER_ADDR MASTER_PORT
    OMP_NUM_THREADS CUDA_VISIBLE_DEVICES PYTHONPATH UCX_A""".split()
# On the CPU, DeepSpeed takes LOCAL_SIZE for the number of devices.
EIGHT_DEVICES = "export DS_ACCELERATOR=cpu LOCAL_SIZE=8"
MASTER = "--master_addr node1"
DEEPSPEED_JOBS = [
    (1, "MASTER_ADDR=far MASTER_PORT=1 deepspeed --master_addr other probe.py"),
    (1, "CUDA_VISIBLE_DEVICES=5,3 deepspeed --num_nodes 1 probe.py"),
    (1, "CUDA_VISIBLE_DEVICES=5,3 deepspeed --master_p 6013 probe.py"),
    (1, "CUDA_VISIBLE_DEVICES=4,5 deepspeed --num_gpus 2 --no_local_rank --no_python ./probe.py"),
    (1, "CUDA_VISIBLE_DEVICES=4,5 deepspeed -i localhost:3,1 probe.py"),
    (1, "deepspeed --exclude localhost:0,1,2,3,4,6 probe.py"),
    (1, "deepspeed --num_nodes 1 --num_gpus 1 --hostfile slots --master_addr node1 probe.py"),
    (1, "deepspeed --hostfile hosts probe.py"),
    (1, "A=1 UCX_A=1 PYTHONPATH=/x deepspeed -H slots --master_addr node1 probe.py '\"q\"' ''"),
    (
        1,
        f"echo B=2 > .deepspeed_env; deepspeed -H slots -i node2:1@node1:1 {MASTER} probe.py",
    ),
    (2, "A=1 deepspeed -H slots --no_ssh --node_rank $K --master_addr node1 probe.py"),
]
# On the CPU accelerate sets no mask, so --gpu_ids is not held to it.
ACCELERATE = """ACCELERATE_MIXED_PRECISION ACCELERATE_DYNAMO_BACKEND ACCELERATE_DYNAMO_MODE
    ACCELERATE_DYNAMO_USE_FULLGRAPH ACCELERATE_DEBUG_MODE ACCELERATE_CPU_AFFINITY""".split()
ACCELERATE_CONFIG = """distributed_type: MULTI_GPU
num_processes: 2
mixed_precision: fp16
main_process_port: 6014
debug: true
enable_cpu_affinity: true
rdzv_backend: c10d
dynamo_config:
  dynamo_backend: EAGER
  dynamo_use_fullgraph: true
"""
TWO_MACHINES = "--num_machines 2 --machine_rank $K --main_process_ip node1"
ACCELERATE_JOBS = [
    (1, "--num_processes 1 --mixed_precision fp16"),
    (1, "--multi_gpu --num-processes 2 --num_cpu_threads_per_process 3 --enable_cpu_affinity"),
    (1, "--multi_gpu --num_processes 1"),
    (1, "--config_file config.yaml"),
    (1, "--config_file config.yaml --num_processes 3 --mixed_precision no"),
    (2, f"--config_file config.yaml --num_processes 5 {TWO_MACHINES}"),
]


def real_ranks(workspace, starts, is_batch):
    (workspace.folder / "probe.py").write_text(PROBE)
    (workspace.folder / "probe.py").chmod(0o755)
    command = "sbatch job.sh" if is_batch else "bash job.sh"
    workspace.run({host: f"K={k} {command}" for k, host in enumerate(HOSTS[:starts])})
    return [json.loads(one.read_text()) for one in workspace.folder.glob("rank-*.json")]


def simulated_ranks(folder, starts, is_batch):
    named = ["hosts", "slots", *(one.name for one in folder.glob("*.yaml"))]
    files = {str(folder / name): (folder / name).read_bytes() for name in named}
    files[str(folder / "probe.py")] = RECORDER
    script = ScriptFile(str(folder / "job.sh"), (folder / "job.sh").read_bytes())
    requirements = Requirements(frozenset(), {}, frozenset(), is_batch)
    site = site_of(HOSTS)._replace(slurm=True, per_host=2)
    start = Start({"K": NODE_RANK}, ["sbatch"] * is_batch, HOSTS[:starts])
    with stubbed_system() as system:
        side = ComparedScript(script, requirements, {script.path: script.content})
        outcome = simulate(system, side, start, site, Scenario("a test"), files)
    assert not outcome.unknown
    assert bool(outcome.rejected) != bool(outcome.ranks), outcome.run.stderr
    return [(rank.host, arguments_of(rank.launch.argv), rank.environment) for rank in outcome.ranks]


def arguments_of(argv):
    return list(argv[[word.endswith("probe.py") for word in argv].index(True) + 1 :])


def compare(workspace, header, command, names, starts=1):
    directive = f"#SBATCH {header}\n" if header else ""
    (workspace.folder / "job.sh").write_text(f"#!/bin/bash\n{directive}{command}\n")
    simulated = simulated_ranks(workspace.folder, starts, bool(header))
    if any(variables.get("MASTER_PORT") == FREE_PORT for _, _, variables in simulated):
        names = [name for name in names if name != "MASTER_PORT"]

    def listed(ranks):
        return sorted(
            (host, arguments, [f"{name}={variables.get(name)}" for name in names + OWN])
            for host, arguments, variables in ranks
        )

    assert listed(simulated) == listed(real_ranks(workspace, starts, bool(header)))


@pytest.mark.parametrize(("header", "command"), SRUN_JOBS)
def test_srun(workspace, header, command):
    compare(workspace, header, f"{command} ./probe.py 'a b'", SLURM)


@pytest.mark.parametrize(("header", "command"), MPIRUN_JOBS)
def test_mpirun(workspace, header, command):
    compare(workspace, header, f"{command} ./probe.py -np 'a b'", OPEN_MPI)


@pytest.mark.parametrize(("starts", "header", "command"), TORCHRUN_JOBS)
def test_torchrun(workspace, starts, header, command):
    compare(workspace, header, command, TORCHRUN + SLURM, starts)


@pytest.mark.parametrize(("starts", "command"), DEEPSPEED_JOBS)
def test_deepspeed(workspace, starts, command):
    compare(workspace, "", f"{EIGHT_DEVICES}\n{command} 'a b'", DEEPSPEED, starts)


@pytest.mark.parametrize(("starts", "options"), ACCELERATE_JOBS)
def test_accelerate(workspace, starts, options):
    (workspace.folder / "config.yaml").write_text(ACCELERATE_CONFIG)
    command = f"accelerate launch {options} probe.py 'a b'"
    compare(workspace, "", command, TORCHRUN + ACCELERATE, starts)
