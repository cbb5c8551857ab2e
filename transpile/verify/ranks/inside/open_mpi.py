"""mpirun, as in Open MPI 4.1."""

import os
import re
import shutil
from collections.abc import Mapping
from typing import NamedTuple

from . import cluster
from .cluster import Caller, LauncherCall, RankTask, Rejected, Unknown, count
from .mpi_hosts import Slots, from_slurm, place_of, slots_of

_VALUES = """np npernode host hostfile map-by rank-by wdir x bind-to cpu-list cpu-set cpus-per-proc
    cpus-per-rank launch-agent max-restarts output-filename prefix preload-files report-pid
    report-uri stdin timeout xml-file""".split()
_SWITCHES = """oversubscribe nooversubscribe pernode bynode byslot bycore allow-run-as-root
    bind-to-core bind-to-socket d debug-daemons debug-devel display-allocation display-devel-map
    display-map display-topo enable-recovery get-stack-traces hetero-nodes leave-session-attached
    merge-stderr-to-stdout noprefix preload-binary q quiet report-bindings report-state-on-timeout
    s show-progress tag-output timestamp-output use-hwthread-cpus v verbose xml""".split()
_PARAMETERS = ("mca", "gmca", "omca", "gomca", "prtemca", "pmixmca")
_ALIASES = {
    **dict.fromkeys(("n", "c"), "np"),
    **dict.fromkeys(("machinefile", "default-hostfile"), "hostfile"),
    **{"N": "npernode", "H": "host", "wd": "wdir"},
}
_MCA = "OMPI_MCA_"
# Parameters of mpirun itself. The others are for the MPI library in each rank.
_FOR_THE_LAUNCHER = re.compile(r"(plm|orte|rmaps|hwloc|ras|oob|routed|ess|mca_base_env_list).*")
_PLACING = re.compile(r"rmaps(?!_base_(oversubscribe|verbose)).*|orte_.*(hostfile|rankfile|slots)")
_WITHIN_A_HOST = ("slot", "core", "socket", "numa", "hwthread", "package", "board", "l3cache")


class _MpirunCommand(NamedTuple):
    options: dict[str, str]  # of a repeated one the last
    exports: list[str]  # NAME or NAME=value
    parameters: dict[str, str]  # as variables
    program: list[str]


class _Mapping(NamedTuple):
    per_node: int | None
    by_node: bool  # ranks are dealt out to the hosts in turn
    alternating: bool  # and are numbered in turn
    oversubscribe: bool


def mpirun(caller: Caller, words: list[str]) -> int:
    command = _parse(words)
    options = command.options
    environment = caller.environment | command.parameters
    for name in environment:
        if name.startswith(_MCA) and _PLACING.fullmatch(name.removeprefix(_MCA)):
            raise Unknown(f"the parameter {name.removeprefix(_MCA)} is not simulated")
    exports = _exports(command, environment)
    mapping = _mapping(options, environment)
    ranks = count(options["np"], "-np") if "np" in options else None
    slots = _slots(options, caller)
    entry = LauncherCall(
        "mpirun", program=command.program[0], host_file=place_of(options.get("hostfile"))
    )
    if "hostfile" in options and list(slots) == list(caller.site.made_up):
        slots, wanted = _fitted(slots, ranks, mapping, caller.site.per_host)
        entry = entry._replace(wanted_hosts=wanted)
    counts = {host: number for host, number in _counts(slots, ranks, mapping).items() if number}
    placement = cluster.in_rank_order(counts, alternating=mapping.alternating)
    own = {
        name: text
        for name, text in environment.items()
        if name.startswith(_MCA) and _FOR_THE_LAUNCHER.fullmatch(name.removeprefix(_MCA))
    }
    tasks = cluster.to_start(placement)
    for task in tasks:
        task.variables.update(own | _variables(task, counts))
    entry = caller.log(entry._replace(size=len(placement), hosts=list(counts), tasks=tasks))

    # Other hosts are reached by ssh, or in a Slurm job by srun, which passes everything on.
    forwarded = {name: text for name, text in environment.items() if name.startswith("OMPI_")}
    remote = environment if from_slurm(caller) else {**caller.site.login, **forwarded}
    name, *arguments = command.program
    if not shutil.which(name) and os.path.isfile(name):
        name = f"./{name}"
    program, folder, stdin = [name, *arguments], options.get("wdir"), cluster.taken_input()
    codes = []
    for task in tasks:
        given = (environment if task.host == caller.host else remote) | exports
        codes.append(caller.start(entry, task, program, given, folder, b"" if task.rank else stdin))
    return cluster.first_failure(codes)


def _parse(words: list[str]) -> _MpirunCommand:
    command = _MpirunCommand({}, [], {}, list(words))
    rest = command.program
    while rest and rest[0].startswith("-"):
        word = rest.pop(0)
        if word == "--":
            break
        name = _ALIASES.get(word.lstrip("-"), word.lstrip("-"))
        needed = 2 if name in _PARAMETERS else name in _VALUES
        if not needed and name not in _SWITCHES:
            raise Unknown(f"the option {word} is not one of Open MPI's that are simulated")
        if len(rest) < needed:
            raise Rejected(f"{word} has no value")
        values = [rest.pop(0) for _ in range(needed)]
        if name in _PARAMETERS:
            command.parameters[_MCA + values[0]] = values[1]
        elif name == "x":
            command.exports.append(values[0])
        elif name == "host" and name in command.options:
            command.options[name] += f",{values[0]}"
        else:
            command.options[name] = "".join(values)
    if not rest:
        raise Rejected("it is given no program")
    if ":" in rest:
        raise Unknown("several programs in one command are not simulated")
    return command


def _exports(command: _MpirunCommand, environment: Mapping[str, str]) -> dict[str, str]:
    listed = environment.get(f"{_MCA}mca_base_env_list")
    if listed and command.exports:
        raise Rejected("-x and mca_base_env_list exclude each other")
    delimiter = environment.get(f"{_MCA}mca_base_env_list_delimiter") or ";"
    exports: dict[str, str] = {}
    for item in listed.split(delimiter) if listed else command.exports:
        name, equals, value = item.partition("=")
        if name.endswith("*"):
            raise Unknown(f"-x {name} depends on the version of Open MPI")
        exports |= {name: value} if equals else cluster.only([name], environment)
    return exports


def _mapping(options: Mapping[str, str], environment: Mapping[str, str]) -> _Mapping:
    policy = options.get("map-by", "node" if "bynode" in options else "slot").lower()
    per_node = count(options["npernode"], "-npernode") if "npernode" in options else None
    per_node = 1 if "pernode" in options else per_node
    if found := re.match(r"ppr:(\w*):node\b", policy):
        per_node, policy = count(found[1], "--map-by ppr"), f"slot{policy[found.end() :]}"
    unit, *modifiers = re.split("[:,]", policy)
    numbering = options.get("rank-by", unit).lower()
    known = all(re.fullmatch(r"pe=\d+|(no)?oversubscribe|hwtcpus", one) for one in modifiers)
    if not (known and {unit, numbering} <= {"node", *_WITHIN_A_HOST}):
        asked = [f"--{name} {options[name]}" for name in ("map-by", "rank-by") if name in options]
        raise Unknown(f"{' '.join(asked)} depends on the machine")
    allowed = environment.get(f"{_MCA}rmaps_base_oversubscribe", "0") not in ("0", "false")
    oversubscribe = allowed or "oversubscribe" in (*options, *modifiers)
    return _Mapping(per_node, unit == "node", numbering == "node", oversubscribe)


def _slots(options: Mapping[str, str], caller: Caller) -> Slots:
    allocated = from_slurm(caller)
    slots = slots_of(caller, options.get("host"), options.get("hostfile"))
    if not slots:
        raise Rejected("it is given no host")
    if allocated:
        slots = {host: number or allocated.get(host) for host, number in slots.items()}
    # Its own host comes first, wherever it is listed.
    return dict(sorted(slots.items(), key=lambda item: item[0] != caller.host))


def _fitted(slots: Slots, ranks: int | None, mapping: _Mapping, default: int) -> tuple[Slots, int]:
    """The slots of the host file that the job was written for, and its number of hosts."""
    if not ranks:
        each = mapping.per_node or default
        return {host: number or each for host, number in slots.items()}, len(slots)
    each = mapping.per_node or next(iter(slots.values())) or 0
    if not each:
        each = ranks if ranks % len(slots) else ranks // len(slots)
    room = max(each, cluster.divided(ranks, len(slots)))
    return dict.fromkeys(slots, room), cluster.divided(ranks, each)


def _counts(slots: Slots, ranks: int | None, mapping: _Mapping) -> dict[str, int]:
    """The ranks of each host."""
    hosts, per_node = list(slots), mapping.per_node
    if None in slots.values() and not per_node:
        if not ranks or (len(hosts) > 1 and ranks > 1 and not mapping.by_node):
            raise Unknown("without slots, its ranks depend on the number of cores")
    room = {host: number or per_node or ranks or 0 for host, number in slots.items()}
    if per_node:
        if not mapping.oversubscribe and min(room.values()) < min(per_node, ranks or per_node):
            raise Rejected(f"a host has too few slots for {per_node} ranks")
        room = dict.fromkeys(hosts, per_node)
    total = sum(room.values())
    ranks = ranks or total
    if ranks > total:
        if per_node or not mapping.oversubscribe:
            raise Rejected(f"it has room for {total} ranks, and not for {ranks}")
        extra = cluster.evenly(ranks - total, hosts)
        return {host: room[host] + extra[host] for host in hosts}
    taken = cluster.in_rank_order(room, alternating=mapping.by_node)[:ranks]
    return {host: taken.count(host) for host in hosts}


def _variables(task: RankTask, counts: Mapping[str, int]) -> dict[str, str]:
    return {
        "OMPI_COMM_WORLD_RANK": str(task.rank),
        "OMPI_COMM_WORLD_SIZE": str(sum(counts.values())),
        "OMPI_COMM_WORLD_LOCAL_RANK": str(task.local_rank),
        "OMPI_COMM_WORLD_NODE_RANK": str(task.local_rank),
        "OMPI_COMM_WORLD_LOCAL_SIZE": str(counts[task.host]),
        "OMPI_MCA_orte_num_nodes": str(len(counts)),
        "PMIX_RANK": str(task.rank),
    }
