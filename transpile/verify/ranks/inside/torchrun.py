"""torchrun and torch.distributed.launch, as in torch 2.13."""

import argparse
import re
from collections.abc import Mapping
from string import Template

from .cluster import (
    DEVICES,
    MOST_PER_HOST,
    Caller,
    LauncherCall,
    RankTask,
    Rejected,
    Rendezvous,
    StrictParser,
    Unknown,
    count,
)

_DEFAULTS = {
    "nnodes": "1",
    "nproc_per_node": "1",
    "node_rank": "0",
    "master_addr": "127.0.0.1",
    "master_port": None,
    "rdzv_backend": "static",
    "rdzv_endpoint": "",
    "rdzv_id": "none",
    "local_addr": None,
    "role": "default",
    "max_restarts": "0",
}
_IGNORED = """rdzv_conf monitor_interval start_method log_dir redirects tee local_ranks_filter
    logs_specs numa_binding event_log_handler duplicate_stdout_filters duplicate_stderr_filters
    signals_to_handle shutdown_timeout""".split()
_SWITCHES = ["standalone", "module", "no_python", "run_path", "virtual_local_rank"]
_LETTERS = {"module": ["-m"], "redirects": ["-r"], "tee": ["-t"]}
_C10D_PORT, _STATIC_PORT = "29400", "29500"
FREE_PORT = "45871"


def torchrun(
    caller: Caller,
    words: list[str],
    python: str,
    *,
    legacy: bool = False,
    given: Mapping[str, str] = {},
) -> int:
    """`given` holds the variables of a launcher that runs torchrun within itself."""
    options = _parse(words, caller, legacy)
    meeting = _rendezvous(options, caller)
    adds_argument = legacy and not options.use_env
    command = _command(options, caller.environment.get("PYTHON_EXEC", python), adds_argument)
    shared = _shared_variables(options, meeting, caller) | dict(given)
    tasks = []
    for local in range(min(meeting.per_node, MOST_PER_HOST)):
        rank = meeting.node_rank * meeting.per_node + local
        own = {"RANK": str(rank), "ROLE_RANK": str(rank), "LOCAL_RANK": str(local)}
        tasks.append(RankTask(rank, local, caller.host, shared | own))
    entry = caller.log(
        LauncherCall(
            "torchrun",
            program=options.program,
            size=meeting.nodes * meeting.per_node,
            hosts=[caller.host],
            tasks=tasks,
            rendezvous=meeting,
            adds_argument=adds_argument,
            elastic=len(set(options.nnodes.split(":"))) > 1,
        )
    )
    statuses = []
    for task in tasks:
        filled = [Template(word).safe_substitute(local_rank=task.local_rank) for word in command]
        statuses.append(caller.start(entry, task, [command[0], *filled[1:]], caller.environment))
    return 1 if any(statuses) else 0


def _parse(words: list[str], caller: Caller, legacy: bool) -> argparse.Namespace:
    parser = StrictParser(add_help=False)
    switches = _SWITCHES + ["use_env"] * legacy
    for name in (*_DEFAULTS, *_IGNORED, *switches):
        flags = [*_LETTERS.get(name, ()), *{f"--{name}", f"--{name.replace('_', '-')}"}]
        preset = caller.environment.get(f"PET_{name.upper()}", _DEFAULTS.get(name))
        if name in switches:
            on = preset not in (None, "0")
            parser.add_argument(*flags, dest=name, action="store_true", default=on)
        else:
            parser.add_argument(*flags, dest=name, default=preset)
    parser.add_argument("program")
    parser.add_argument("arguments", nargs=argparse.REMAINDER)
    options = parser.parse_args(words)
    if options.virtual_local_rank or options.run_path:
        raise Unknown("--virtual-local-rank and --run-path are not simulated")
    return options


def _command(options: argparse.Namespace, python: str, adds_argument: bool) -> list[str]:
    if options.no_python and (options.module or adds_argument):
        raise Rejected("--no-python excludes --module, and the old launcher needs --use-env too")
    interpreter = [] if options.no_python else [python, "-u", *["-m"] * options.module]
    added = ["--local-rank=${local_rank}"] * adds_argument
    return [*interpreter, options.program, *added, *options.arguments]


def _rendezvous(options: argparse.Namespace, caller: Caller) -> Rendezvous:
    ends = [count(end, "--nnodes") for end in options.nnodes.split(":", 1)]
    per_node = _per_node(options.nproc_per_node, caller)
    static = options.rdzv_backend == "static"
    for name in ("node_rank", "master_port"):
        if (text := getattr(options, name)) is not None and not re.fullmatch(r" *[0-9]+ *", text):
            raise Rejected(f"--{name} is {text!r}, which is no number")
    any_port = static and not options.rdzv_endpoint and options.master_port is None
    if options.standalone or (any_port and ends[-1] == 1):
        return Rendezvous("localhost", "", "", False, ends[0], 0, per_node)
    if static:
        master = f"{options.master_addr}:{int(options.master_port or _STATIC_PORT)}"
        address, port = _split_endpoint(options.rdzv_endpoint or master, "")
        node_rank = int(options.node_rank)
        return Rendezvous(address, port, options.rdzv_id, True, ends[-1], node_rank, per_node)
    if options.rdzv_backend != "c10d":
        raise Unknown(f"--rdzv-backend {options.rdzv_backend} is not simulated")
    address, port = _split_endpoint(options.rdzv_endpoint or "localhost", _C10D_PORT)
    nodes = ends[0 if caller.site.fewest else -1]
    port = port if int(port) else ""
    meeting = Rendezvous(address, port, options.rdzv_id, False, nodes, 0, per_node)
    return meeting._replace(node_rank=_arrived(meeting, caller).index(caller.host) % nodes)


def _arrived(meeting: Rendezvous, caller: Caller) -> list[str]:
    """c10d numbers the nodes by their names. Here they arrive in that order."""
    place = (caller.site.resolve(meeting.address, caller.host), meeting.port, meeting.run_id)
    others = [
        entry.host
        for entry in caller.logged()
        if (other := entry.rendezvous) and meeting.nodes > 1
        if (caller.site.resolve(other.address, entry.host), other.port, other.run_id) == place
    ]
    return list(dict.fromkeys([*others, caller.host]))


def _split_endpoint(endpoint: str, default_port: str) -> tuple[str, str]:
    found = re.fullmatch(r"(?:\[([\w:]+)\]|([\w.-]+))(?::([0-9]{1,5}))?", endpoint.strip())
    port = found and (found[3] or default_port)
    if not found or not port or int(port) >= 1 << 16:
        raise Rejected(f"the ranks are to meet at {endpoint!r}, which is no host and port")
    return found[1] or found[2], port


def _per_node(text: str, caller: Caller) -> int:
    if text not in ("auto", "gpu", "cpu", "xpu"):
        return count(text.strip(), "--nproc-per-node")
    visible = caller.environment.get("CUDA_VISIBLE_DEVICES")
    if text == "gpu" and visible == "":
        raise Rejected("--nproc-per-node gpu finds no device")
    if text in ("auto", "gpu") and visible:
        return len(visible.split(","))
    if text == "gpu":
        return DEVICES
    raise Unknown(f"--nproc-per-node {text} depends on the machine")


def _shared_variables(
    options: argparse.Namespace, meeting: Rendezvous, caller: Caller
) -> dict[str, str]:
    defaults = {"TORCH_NCCL_ASYNC_ERROR_HANDLING": "1"}
    if meeting.per_node > 1:
        defaults["OMP_NUM_THREADS"] = "1"
    address, port = meeting.address, meeting.port
    if not meeting.static:
        # The endpoint only introduces the nodes. The ranks meet on the first, on a free port.
        address, port = _arrived(meeting, caller)[0], FREE_PORT
    size = str(meeting.nodes * meeting.per_node)
    return {name: text for name, text in defaults.items() if name not in caller.environment} | {
        "WORLD_SIZE": size,
        "ROLE_WORLD_SIZE": size,
        "ROLE_NAME": options.role,
        "LOCAL_WORLD_SIZE": str(meeting.per_node),
        "GROUP_RANK": str(meeting.node_rank),
        "GROUP_WORLD_SIZE": str(meeting.nodes),
        "MASTER_ADDR": address,
        "MASTER_PORT": port,
        "TORCHELASTIC_RUN_ID": meeting.run_id,
        "TORCHELASTIC_RESTART_COUNT": "0",
        "TORCHELASTIC_MAX_RESTARTS": options.max_restarts,
        "TORCHELASTIC_USE_AGENT_STORE": "True",
    }
