"""The commands that start a ported script. Words in capitals are the user's to fill in."""

import shlex

from transpile.model.ir.values import Origin
from transpile.model.launch.accelerator import detect
from transpile.rewrite.ports.launchers.launcher_plan import LauncherPlan
from transpile.rewrite.ports.launchers.shell_counts import ShellCount


def invocation(plan: LauncherPlan) -> str:
    source = plan.script.source
    name = source.path.name if source.path else source.name
    takes = any(one.origin is Origin.ARGUMENT for one in plan.job.inputs)
    return f"bash {shlex.quote(name)}{' ARGS...' if takes else ''}"


def shown(count: ShellCount | None, placeholder: str) -> str:
    return str(count.number) if count and count.number else placeholder


def batch(plan: LauncherPlan, nodes: ShellCount | None, each: ShellCount | None) -> str:
    """`--wrap` keeps $0, which in a submitted file would name Slurm's copy."""
    count = shown(each, "PER_NODE")
    devices, remark = f"--gpus-per-node={count}", ""
    candidates = detect(plan.job, plan.rules).candidates
    if candidates and all(one.gres != "gpu" for one in candidates):
        devices = f"--gres={candidates[0].gres or candidates[0].id}:{count}"
        remark = "  # your site may have another name for the devices"
    request = f"--nodes={shown(nodes, 'NODES')} --ntasks-per-node={count} {devices}"
    return f"sbatch {request} --wrap {shlex.quote(invocation(plan))}{remark}"


def of_rank_script(plan: LauncherPlan, port: str, *, per_node: bool, needs_rendezvous: bool) -> str:
    """`needs_rendezvous`: the ranks need MASTER_ADDR and MASTER_PORT from outside."""
    run, each = invocation(plan), "1" if per_node else "PER_NODE"
    if plan.target == "torchrun" and per_node:
        return f"NNODES=NODES NODE_RANK=K {run}  # on each node, K from 0"
    if plan.target == "torchrun":
        return (
            "torchrun --nnodes NODES --node_rank K --nproc_per_node PER_NODE --master_addr HOST "
            f"--master_port {port} --no_python {run}  # on each node, K from 0; HOST is node 0"
        )
    if plan.target == "mpirun":
        rendezvous = f"-x MASTER_ADDR=HOST -x MASTER_PORT={port} " if needs_rendezvous else ""
        return (
            f"mpirun --hostfile HOSTFILE --map-by ppr:{each}:node --bind-to none -x PATH "
            f"{rendezvous}{run}  # once, on the host file's first HOST"
        )
    rendezvous = f"--export=ALL,MASTER_ADDR=HOST,MASTER_PORT={port} " if needs_rendezvous else ""
    where = "  # HOST is the job's first node" if needs_rendezvous else ""
    request = f"--nodes=NODES --ntasks-per-node={each} --kill-on-bad-exit=1"
    return f"srun {request} {rendezvous}{run}{where}"


def first_node(node_list: str) -> str:
    """Shell text for the first host in one of Slurm's variables."""
    return f'$(scontrol show hostnames "${node_list}" | head -n 1)'
