"""mpiexec of MPICH and Intel MPI, which an original may use. Ports are never written for it."""

from itertools import cycle, islice, takewhile

from . import cluster
from .cluster import Caller, LauncherCall, Rejected, Unknown, count
from .mpi_hosts import place_of, slots_of

_ALIASES = {"np": "n", "perhost": "ppn", "host": "hosts", "hostfile": "f", "machinefile": "f"}
_VALUES = ("n", "ppn", "hosts", "f", "wdir", "launcher", "launcher-exec", "iface", "bind-to")
_SWITCHES = ("genvall", "envall", "prepend-rank", "l", "verbose", "print-rank-map")
_ONLY_MPICH = ("-ppn", "-perhost", "-genv", "-env", "-genvall", "-envall", "-hosts", "-f")


def is_mpich(words: list[str]) -> bool:
    """By an option that Open MPI lacks, ahead of the program."""
    options = takewhile(lambda word: not word.endswith((".py", ".sh")) and word[:2] != "./", words)
    pairs = zip(["-", *words], options, strict=False)
    own = takewhile(lambda pair: "-" in (pair[0][:1], pair[1][:1]), pairs)
    return any(word in _ONLY_MPICH for _, word in own)


def mpiexec(caller: Caller, words: list[str]) -> int:
    options, settings, program = _parse(words)
    slots = slots_of(caller, options.get("hosts"), options.get("f"))
    per_node = count(options["ppn"], "-ppn") if "ppn" in options else None
    # It goes round the hosts as often as it takes.
    one_round = cluster.in_rank_order({host: per_node or n or 1 for host, n in slots.items()})
    if not one_round:
        raise Rejected("it is given no host")
    size = count(options["n"], "-n") if "n" in options else len(one_round)
    placement = list(islice(cycle(one_round), size))
    tasks = cluster.to_start(placement)
    for task in tasks:
        task.variables.update(
            PMI_RANK=str(task.rank),
            PMI_SIZE=str(size),
            MPI_LOCALRANKID=str(task.local_rank),
            MPI_LOCALNRANKS=str(placement.count(task.host)),
        )
    hosts = list(dict.fromkeys(placement))
    host_file = place_of(options.get("f"))
    entry = LauncherCall(
        "mpich", program=program[0], size=size, hosts=hosts, tasks=tasks, host_file=host_file
    )
    if per_node and list(slots) == list(caller.site.made_up):
        entry = entry._replace(wanted_hosts=max(size // per_node, 1))
    entry, stdin = caller.log(entry), cluster.taken_input()
    environment, folder = caller.environment | settings, options.get("wdir")
    return cluster.first_failure(
        caller.start(entry, task, program, environment, folder, b"" if task.rank else stdin)
        for task in tasks
    )


def _parse(words: list[str]) -> tuple[dict[str, str], dict[str, str], list[str]]:
    options, settings, rest = {}, {}, list(words)
    while len(rest) > 1 and rest[0].startswith("-"):
        word = rest.pop(0)
        name = _ALIASES.get(word.lstrip("-"), word.lstrip("-"))
        if name in ("genv", "env"):
            variable, equals, value = rest.pop(0).partition("=")
            settings[variable] = value if equals or not rest else rest.pop(0)
        elif name in _VALUES:
            options[name] = rest.pop(0)
        elif name not in _SWITCHES:
            raise Unknown(f"the option {word} is not one of MPICH's that are simulated")
    if not rest or rest[0].startswith("-"):
        raise Rejected("it is given no program")
    if ":" in rest:
        raise Unknown("several programs in one command are not simulated")
    return options, settings, rest
