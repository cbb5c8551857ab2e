"""sbatch, srun and scontrol, as in Slurm 22.05 on a cluster that gives a job whole nodes."""

import os
import re
from collections.abc import Mapping

from . import cluster
from .cluster import Caller, LauncherCall, RankTask, Rejected, SimulatedSite, Unknown, count
from .hostlists import compress_counts, compress_hosts, expand_hosts
from .slurm_options import Options, read_directives, read_options

PER_TASK = ("SLURM_PROCID", "SLURM_LOCALID", "SLURM_NODEID", "SLURMD_NODENAME")
_JOB_ID = "4242"
# Options that the job, and each step, gets as variables, if they were given.
_ECHOED = """ntasks-per-node ntasks-per-gpu cpus-per-task gpus gpus-per-node gpus-per-task
    cpus-per-gpu""".split()
_PER_HARDWARE = ("ntasks-per-socket", "ntasks-per-core", "gpus-per-socket")


def sbatch(caller: Caller, words: list[str]) -> int:
    """The job runs at once, and its status is sbatch's, as with --wait."""
    options, command = read_options(words, batch=True)
    if "wrap" in options:
        command = ["sh", "-c", options["wrap"]]
    elif command and os.path.isfile(command[0]):
        with open(command[0], errors="surrogateescape") as file:
            script = file.read()
        options = read_directives(script) | options
        command = ["python3" if re.match(r"#!.*python", script) else "bash", *command]
    else:
        raise Unknown("its script cannot be read")
    hosts, variables = _allocate(options, caller)
    body = RankTask(0, 0, hosts[0], variables)
    variables |= _task_variables(body, hosts)
    if "export" in options:
        variables["SLURM_EXPORT_ENV"] = options["export"]
    if array := re.match(r"[0-9]+", options.get("array", "")):
        variables |= {"SLURM_ARRAY_TASK_ID": array[0], "SLURM_ARRAY_JOB_ID": _JOB_ID}
    caller.log(LauncherCall("sbatch", hosts=hosts, tasks=[body], elastic=_is_range(options)))
    # The script's inputs reach it whatever --export says: its owner has some way to give them.
    given = caller.environment | _exported(options.get("export", "ALL"), caller.environment)
    given |= variables | caller.site.identity(hosts[0])
    return cluster.run(command, given, options.get("chdir"))


def srun(caller: Caller, words: list[str]) -> int:
    options, command = read_options(words, batch=False)
    if not command:
        raise Rejected("it is given no program")
    if ":" in command:
        raise Unknown("a job of several components is not simulated")
    environment, variables, elastic = caller.environment, {}, _is_range(options)
    if "SLURM_JOB_NODELIST" not in environment:
        if elastic and "ntasks" not in options:
            raise Unknown("how many tasks it gives a range of nodes depends on the cluster")
        variables = _allocate(options, caller)[1]
        variables.pop("SLURM_NTASKS_PER_NODE", None)
        options["nodes"] = variables["SLURM_NNODES"]
    job = environment | variables
    if {"gpus-per-task", "ntasks-per-gpu", *_PER_HARDWARE} & options.keys() and not (
        {"ntasks", "ntasks-per-node"} & options.keys() or "SLURM_NTASKS" in environment
    ):
        raise Unknown("how many tasks it derives from GPUs or sockets depends on the cluster")
    counts = _step(options, job)
    placement = cluster.in_rank_order(counts, alternating=_alternates(options))
    variables |= _step_variables(options, counts, job)
    tasks = cluster.to_start(placement)
    for task in tasks:
        task.variables.update(variables | _task_variables(task, list(counts)))
    entry = LauncherCall(
        "srun", size=len(placement), hosts=list(counts), tasks=tasks, elastic=elastic
    )
    entry = caller.log(entry._replace(program=command[0]))
    passed = _exported(options.get("export", job.get("SLURM_EXPORT_ENV", "ALL")), environment)
    if container := {name: text for name, text in options.items() if "container" in name}:
        # No image is at hand, so the tasks run outside it. A mark shows what was asked for.
        passed["VERIFY_CONTAINER"] = " ".join(map("=".join, sorted(container.items())))
    folder, stdin = options.get("chdir"), cluster.taken_input()
    statuses = [caller.start(entry, task, command, passed, folder, stdin) for task in tasks]
    return cluster.first_failure(statuses)


def scontrol(caller: Caller, words: list[str]) -> int:
    if words[:1] != ["show"] or words[1:2] not in (["hostname"], ["hostnames"]):
        return cluster.run(["/.verify/cluster/recorded/scontrol", *words], caller.environment)
    hosts = expand_hosts(",".join(words[2:]) or caller.environment.get("SLURM_JOB_NODELIST", ""))
    print("".join(f"{host}\n" for host in hosts), end="")
    return 0 if hosts else 1


def _allocate(options: Options, caller: Caller) -> tuple[list[str], dict[str, str]]:
    """The hosts of a new job, and its variables."""
    nodes, tasks = _job_counts(options, caller.site)
    named = expand_hosts(options.get("nodelist", ""))
    hosts = list(dict.fromkeys([*named, *caller.site.first(nodes)]))[:nodes]
    each = cluster.evenly(tasks or nodes, hosts)
    cpus = max(each.values()) * (_number(options, "cpus-per-task") or 1)
    variables = {
        **dict.fromkeys(("SLURM_JOB_ID", "SLURM_JOBID"), _JOB_ID),
        **dict.fromkeys(("SLURM_JOB_NODELIST", "SLURM_NODELIST"), compress_hosts(hosts)),
        **dict.fromkeys(("SLURM_JOB_NUM_NODES", "SLURM_NNODES"), str(nodes)),
        **dict.fromkeys(("SLURM_NTASKS", "SLURM_NPROCS") if tasks else (), str(tasks)),
        **{_variable(name): options[name] for name in _ECHOED if name in options},
        "SLURM_TASKS_PER_NODE": compress_counts(each.values()),
        "SLURM_CPUS_ON_NODE": str(cpus),
        "SLURM_JOB_CPUS_PER_NODE": compress_counts([cpus] * nodes),
        "SLURM_JOB_NAME": options.get("job-name", "job"),
        "SLURM_SUBMIT_DIR": os.getcwd(),
        "SLURM_SUBMIT_HOST": caller.host,
    }
    if gpus := _gpus(options, nodes):
        variables["SLURM_GPUS_ON_NODE"] = str(cluster.divided(gpus, nodes))
    return hosts, variables


def _job_counts(options: Options, site: SimulatedSite) -> tuple[int, int | None]:
    """Its nodes and its tasks, which are None if the job asks for no number."""
    tasks, per_node = _number(options, "ntasks"), _number(options, "ntasks-per-node")
    if not (tasks or per_node) and (found := options.keys() & _PER_HARDWARE):
        raise Unknown(f"--{min(found)} depends on the machine")
    if "nodes" in options:
        nodes = count(options["nodes"].split("-")[0 if site.fewest else -1], "--nodes")
    else:
        nodes = len(expand_hosts(options.get("nodelist", "")))
    if not nodes and tasks and per_node:
        nodes = cluster.divided(tasks, per_node)
    if not nodes and "gpus" in options:
        gpus_each = _gpus_per_node(options) or site.per_host
        nodes = cluster.divided(_gpu_count(options["gpus"]), gpus_each)
    nodes = nodes or cluster.divided(tasks or 1, site.per_host)
    if not tasks and per_node:
        tasks = nodes * per_node
    if not tasks and (gpus := _gpus(options, nodes)):
        if per_gpu := _number(options, "ntasks-per-gpu"):
            tasks = gpus * per_gpu
        elif "gpus-per-task" in options:
            tasks = gpus // _gpu_count(options["gpus-per-task"])
    return min(nodes, tasks or nodes), tasks


def _step(options: Options, job: Mapping[str, str]) -> dict[str, int]:
    """The tasks of each host. What the command leaves out comes from the job's variables."""
    allocated = expand_hosts(job["SLURM_JOB_NODELIST"])
    named = expand_hosts(options.get("nodelist", ""))
    if outside := [host for host in named if host not in allocated]:
        raise Rejected(f"{outside[0]} is not in the job")
    skipped = expand_hosts(options.get("exclude", ""))
    start = options.get("relative", "0")
    later = allocated[int(start) if start.isdigit() else 0 :]
    free = list(dict.fromkeys([*named, *(host for host in later if host not in skipped)]))
    ends = [count(end, "--nodes") for end in options.get("nodes", "").split("-") if end]
    if not free or (ends and ends[0] > len(free)):
        raise Rejected(f"it asks for more nodes than the job's {len(allocated)}")
    nodes = min(ends[-1], len(free)) if ends else len(free)
    inherited = {name: job.get(_variable(name), "") for name in ("ntasks", "ntasks-per-node")}
    options = {name: text for name, text in inherited.items() if text} | options
    # Beside a total, even the job's, the count per node is only a limit, and a weak one.
    tasks = _number(options, "ntasks") or nodes * (_number(options, "ntasks-per-node") or 1)
    return cluster.evenly(tasks, sorted(free[: min(nodes, tasks)], key=allocated.index))


def _step_variables(
    options: Options, counts: Mapping[str, int], job: Mapping[str, str]
) -> dict[str, str]:
    nodes, tasks = str(len(counts)), str(sum(counts.values()))
    each = compress_counts(counts.values())
    echoed = {_variable(name): options[name] for name in _ECHOED if name in options}
    if set(map(str, counts.values())) != {options.get("ntasks-per-node")}:
        echoed.pop("SLURM_NTASKS_PER_NODE", None)  # it was ignored
    return echoed | {
        **dict.fromkeys(("SLURM_NTASKS", "SLURM_NPROCS", "SLURM_STEP_NUM_TASKS"), tasks),
        **dict.fromkeys(("SLURM_NNODES", "SLURM_STEP_NUM_NODES"), nodes),
        **dict.fromkeys(("SLURM_TASKS_PER_NODE", "SLURM_STEP_TASKS_PER_NODE"), each),
        **dict.fromkeys(("SLURM_STEP_ID", "SLURM_STEPID"), "0"),
        "SLURM_STEP_NODELIST": compress_hosts(list(counts)),
        "SLURM_LAUNCH_NODE_IPADDR": job.get(cluster.IP_ADDRESS, ""),
    }


def _task_variables(task: RankTask, hosts: list[str]) -> dict[str, str]:
    values = (task.rank, task.local_rank, hosts.index(task.host), task.host)
    return dict(zip(PER_TASK, map(str, values), strict=True))


def _exported(request: str, environment: Mapping[str, str]) -> dict[str, str]:
    """After ALL, a variable of the caller wins over a value in the list."""
    items = request.split(",")
    values = dict(item.split("=", 1) for item in items if "=" in item)
    if "ALL" in map(str.upper, items):
        return {**values, **environment}
    own = [name for name in environment if name.startswith("SLURM")]
    return cluster.only([*own, *items], environment) | values


def _alternates(options: Options) -> bool:
    method = re.split("[:,]", options.get("distribution", "block"))[0]
    if method not in ("block", "cyclic", "*"):
        raise Unknown(f"--distribution={method} is not simulated")
    return method == "cyclic"


def _is_range(options: Options) -> bool:
    return len(set(options.get("nodes", "").split("-"))) > 1


def _gpus(options: Options, nodes: int) -> int:
    return _gpu_count(options["gpus"]) if "gpus" in options else nodes * _gpus_per_node(options)


def _gpus_per_node(options: Options) -> int:
    resources = [one for one in options.get("gres", "").split(",") if one.split(":")[0] == "gpu"]
    asked = options.get("gpus-per-node") or "".join(resources[:1])
    return _gpu_count(asked) if asked else 0


def _gpu_count(text: str) -> int:
    """Such as `8`, `a100:8` or `gpu:a100`."""
    last = text.rpartition(":")[2]
    return max(int(last), 1) if re.fullmatch(r"[0-9]{1,5}", last) else 1


def _number(options: Options, name: str) -> int | None:
    return count(options[name], f"--{name}") if name in options else None


def _variable(option: str) -> str:
    return f"SLURM_{option.upper().replace('-', '_')}"
