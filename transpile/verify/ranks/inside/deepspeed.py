"""The deepspeed launcher as in DeepSpeed 0.20, with pdsh to reach other hosts."""

import argparse
import os
import re
import shlex

from .cluster import (
    DEVICES,
    Caller,
    LauncherCall,
    Rejected,
    Rendezvous,
    StrictParser,
    Unknown,
    first_failure,
    in_rank_order,
    mask_name,
    only,
    to_start,
)

DEFAULT_HOST_FILE = "/job/hostfile"
_TEXTS = {"hostfile": DEFAULT_HOST_FILE, "include": "", "exclude": "", "master_addr": ""}
_NUMBERS = {"num_nodes": -1, "num_gpus": -1, "node_rank": -1, "master_port": 29500}
_IGNORED = """launcher_args ssh_port min_elastic_nodes max_elastic_nodes enable_each_rank_log
    bind_core_list log_level venv_script""".split()
_SWITCHES = """module no_python no_local_rank no_ssh no_ssh_check force_multi save_pid
    elastic_training bind_cores_to_rank quiet""".split()
_ALIASES = {
    "hostfile": ["-H"], "include": ["-i"], "exclude": ["-e"], "quiet": ["-q"],
    "num_gpus": ["--num_accelerators"],
}  # fmt: skip
_FORWARDED = ("MLFLOW", "PYTHON", "MV2", "UCX")
_FORWARDED_FOR = {
    "CUDA_VISIBLE_DEVICES": ("NCCL",),
    "ASCEND_RT_VISIBLE_DEVICES": ("ASCEND", "HCCL", "LD_LIBRARY", "PATH"),
}

Devices = dict[str, list[int]]  # by host, in the order of the ranks


def deepspeed(caller: Caller, words: list[str], python: str) -> int:
    options = _parse(words)
    mask, environment = mask_name(caller.environment), dict(caller.environment)
    pool = _host_file(options, caller)
    if not pool:
        visible = environment.pop(mask, "")
        if visible and not (options.include or options.exclude or options.num_gpus > 0):
            options.include = f"localhost:{visible}"
        if options.num_nodes > 1:
            raise Rejected("--num_nodes is above 1, and there is no host file")
        options.master_addr = "127.0.0.1"
    devices = _chosen(pool or {"localhost": list(range(DEVICES))}, options, bool(pool))
    hosts = [caller.site.resolve(name, caller.host) for name in devices]
    address = options.master_addr or caller.site.identity(hosts[0])["VERIFY_IP_ADDRESS"]
    remote = (options.force_multi or len(hosts) > 1) and not options.no_ssh
    if options.no_ssh and not 0 <= options.node_rank < len(hosts):
        raise Rejected("--no_ssh needs the --node_rank of a host")
    if len({len(each) for each in devices.values()}) > 1:
        raise Unknown("hosts with different numbers of ranks are not simulated")
    arguments, may_gain = options.arguments, dict.fromkeys(["OMP_NUM_THREADS"], "")
    with_folder = os.pathsep.join(filter(None, [os.getcwd(), environment.get("PYTHONPATH")]))
    if remote:
        if options.launcher.lower() != "pdsh":
            raise Unknown(f"--launcher {options.launcher} is not simulated")
        arguments = _read_again(arguments)
        environment = _over_ssh(environment | {"PYTHONPATH": with_folder}, caller, mask)
        may_gain |= {n: text for n, text in caller.environment.items() if n not in environment}
    elif pool or options.num_nodes == 1:  # as the same command has it on more hosts than one
        may_gain["PYTHONPATH"] = with_folder

    lists = list(devices.values())
    each, nodes = len(lists[0]), len(hosts)
    here = [max(options.node_rank, 0) * options.no_ssh]
    numbers = dict(zip(hosts, range(nodes), strict=True)) if remote else {caller.host: here[0]}
    tasks = []
    for task in to_start(in_rank_order(dict.fromkeys(numbers, each))):
        node = numbers[task.host]
        rank = node * each + task.local_rank
        variables = {
            "RANK": rank,
            "LOCAL_RANK": task.local_rank,
            "WORLD_SIZE": nodes * each,
            "LOCAL_SIZE": each,
            "CROSS_RANK": node,
            "CROSS_SIZE": nodes,
            "MASTER_ADDR": address,
            "MASTER_PORT": options.master_port,
        }
        if lists[node] == list(range(each)):  # a rank has the same device without this mask
            variables[mask] = _listed(lists[node])
        tasks.append(task._replace(rank=rank, variables={n: str(v) for n, v in variables.items()}))
    meeting = Rendezvous(address, str(options.master_port), "", True, nodes, here[0], each)
    entry = caller.log(
        LauncherCall(
            "deepspeed",
            program=options.program,
            size=nodes * each,
            hosts=list(numbers),
            tasks=tasks,
            rendezvous=meeting if options.no_ssh else None,
            adds_argument=not options.no_local_rank,
            host_file=os.path.abspath(options.hostfile) if pool else "",
            wanted_hosts=options.num_nodes if options.num_nodes > len(hosts) else 0,
            may_gain=may_gain,
        )
    )
    interpreter = [] if options.no_python else [python, "-u", *["-m"] * options.module]
    statuses = []
    for task in tasks:
        added = [] if options.no_local_rank else [f"--local_rank={task.local_rank}"]
        command = [*interpreter, options.program, *added, *arguments]
        own = environment | {mask: _listed(lists[numbers[task.host]])}
        statuses.append(caller.start(entry, task, command, own))
    return first_failure(statuses)


def _parse(words: list[str]) -> argparse.Namespace:
    parser = StrictParser(add_help=False)
    for name in (*_TEXTS, *_NUMBERS, *_IGNORED, *_SWITCHES):
        flags = [f"--{name}", *_ALIASES.get(name, ())]
        if name in _SWITCHES:
            parser.add_argument(*flags, action="store_true")
        elif name in _NUMBERS:
            parser.add_argument(*flags, type=int, default=_NUMBERS[name])
        else:
            parser.add_argument(*flags, default=_TEXTS.get(name))
    parser.add_argument("--launcher", default="pdsh")
    parser.add_argument("--autotuning", default="")
    parser.add_argument("program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args(words)
    if options.autotuning or options.elastic_training:
        raise Unknown("--autotuning and --elastic_training are not simulated")
    if options.no_python and options.module:
        raise Rejected("--no_python excludes --module")
    return options


def _host_file(options: argparse.Namespace, caller: Caller) -> Devices:
    """Empty if there is none. A missing file that the job counts on lists the made-up hosts."""
    site, path = caller.site, options.hostfile
    every = list(range(site.per_host))
    if not os.path.isfile(path):
        named = [one.partition(":")[0] for one in options.include.split("@") if one]
        if set(named) - {"localhost"}:
            return dict.fromkeys(named, every)
        is_named = path not in (DEFAULT_HOST_FILE, "", "None", "none", os.devnull)
        is_default = path == DEFAULT_HOST_FILE and (options.num_nodes > 1 or site.lists_hosts)
        if named or not (is_named or is_default):
            return {}
        return dict.fromkeys(site.made_up or site.hosts, every)
    pool: Devices = {}
    with open(path, errors="replace") as file:
        for line in filter(None, map(str.strip, file)):
            found = re.match(r"(\S+)\s+slots=(\d{1,4})", line)
            if line in site.made_up:
                pool[line] = every
            elif found and found[1] not in pool and not line.startswith("#"):
                pool[found[1]] = list(range(int(found[2])))
            elif not line.startswith("#"):
                raise Rejected(f"{path} has the bad or repeated line {line!r}")
    if not pool:
        raise Rejected(f"{path} lists no host")
    return pool


def _chosen(pool: Devices, options: argparse.Namespace, has_slots: bool) -> Devices:
    if (
        bool(options.include)
        + bool(options.exclude)
        + (max(options.num_nodes, options.num_gpus) >= 0)
        > 1
    ):
        raise Rejected("--include, --exclude and the counts exclude each other")
    named: Devices = {}
    for entry in filter(None, (options.include or options.exclude).split("@")):
        host, colon, listing = entry.partition(":")
        if host not in pool or (colon and not re.fullmatch(r" *\d+ *(, *\d+ *)*", listing)):
            raise Rejected(f"{entry!r} names no devices of a known host")
        numbers = {int(one) for one in listing.split(",") if one}
        # Without a host file, the machine is taken to have any device that the script names.
        if has_slots and not numbers <= set(pool[host]):
            raise Rejected(f"{entry!r} names a slot that the host does not have")
        named[host] = sorted({*named.get(host, ()), *numbers}) or pool[host]
    if options.include:
        pool = {host: named[host] for host in pool if host in named}
    else:
        pool = {h: [n for n in every if n not in named.get(h, ())] for h, every in pool.items()}
    hosts = [host for host in pool if pool[host]]
    if not hosts:
        raise Rejected("no device is left")
    if options.num_gpus > 1 << 10:
        raise Unknown(f"--num_gpus {options.num_gpus} is more than is simulated")
    hosts = hosts[: options.num_nodes] if options.num_nodes > 0 else hosts
    return {host: list(range(options.num_gpus)) or pool[host] for host in hosts}


def _over_ssh(environment: dict[str, str], caller: Caller, mask: str) -> dict[str, str]:
    """Even the first host is reached by a login."""
    beginnings = _FORWARDED + _FORWARDED_FOR[mask]
    passed = only([name for name in environment if name.startswith(beginnings)], environment)
    name = environment.get("DS_ENV_FILE", ".deepspeed_env")
    for folder in (environment.get("HOME", "/"), "."):
        if os.path.isfile(path := os.path.join(folder, name)):
            with open(path, errors="replace") as file:
                lines = [line.partition("=") for line in file]
            if not all(equals for _, equals, _ in lines):
                raise Rejected(f"{path} has a line that sets no variable")
            passed |= {key.strip(): text.strip().strip('"') for key, _, text in lines}
    return {**caller.site.login, **passed}


def _read_again(arguments: list[str]) -> list[str]:
    """pdsh hands them to a shell. Only those with a blank are quoted for it."""
    quoted = ['"' + one.replace('"', '\\"') + '"' if " " in one else one for one in arguments]
    if any(re.search(r"[$`]" if " " in one else r"[$`;&|<>()]", one) for one in arguments):
        raise Unknown("an argument would be run by the shell on each host")
    try:
        return shlex.split(" ".join(quoted))
    except ValueError as error:
        raise Rejected(f"the shell on each host cannot read the arguments: {error}") from None


def _listed(devices: list[int]) -> str:
    return ",".join(map(str, devices))
