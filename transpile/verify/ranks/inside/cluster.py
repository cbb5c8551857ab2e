"""The simulated hosts, the starting of tasks on them, and the log that a launcher leaves."""

import argparse
import json
import os
import shutil
import subprocess
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple, NoReturn

SITE = "/.verify/cluster/site"
LOG = "/var/verify/launchers"
# A process knows its place from these variables, which every stand-in passes on.
HOST, TASK, DEPTH = "VERIFY_HOST", "VERIFY_TASK", "VERIFY_DEPTH"
IP_ADDRESS, DRIFT = "VERIFY_IP_ADDRESS", "VERIFY_DRIFT"
LOADED = "VERIFY_LOADED"  # stands for what a module or unread file sets, so it goes with PATH
MOST_HOSTS, MOST_PER_HOST = 4, 16  # further tasks are placed, but not started
DEVICES = 8  # of each host, where no mask hides some
_LOOPBACK = ("localhost", "127.0.0.1", "0.0.0.0", "::1")
_DRIFT = 90061  # from one host to the next: a day, an hour, a minute and a second
_MOST_TASKS = 1 << 16


class Rejected(Exception):
    """The real launcher would stop with an error."""


class Unknown(Exception):
    """What the real launcher would do is beyond the stand-in."""


class StrictParser(argparse.ArgumentParser):
    """For launchers that use argparse, so that abbreviations and their faults are the same."""

    def error(self, message: str) -> NoReturn:
        raise (Unknown if message.startswith("unrecognized") else Rejected)(message)


class SimulatedSite(NamedTuple):
    hosts: Sequence[str]  # the script starts on the first
    login: Mapping[str, str]  # the environment of a login on another host
    slurm: bool = False
    mpich: bool = True  # mpirun is MPICH's if its options are; else it is always Open MPI's
    per_host: int = 8  # the GPUs of a host, and its ranks where nothing else says how many
    made_up: Sequence[str] = ()  # hosts of a made-up host file, whose slots fit any job
    fewest: bool = False  # a range of nodes gives its lower end, and not its upper
    drift: bool = True  # clocks and random numbers differ from host to host
    lists_hosts: bool = False  # it has the host file that deepspeed reads by default

    def first(self, count: int) -> list[str]:
        """The site grows to any size."""
        more = (f"simhost{number}" for number in range(1, count + 1))
        return list(dict.fromkeys([*self.hosts, *more]))[:count]

    def identity(self, host: str) -> dict[str, str]:
        """The variables that put a process on a host."""
        known = self.first(len(self.hosts) + MOST_HOSTS)
        number = known.index(host) if host in known else len(known)
        address = f"10.0.{number // 250}.{number % 250 + 1}"
        return {
            HOST: host,
            "HOSTNAME": host,
            IP_ADDRESS: address,
            DRIFT: str(_DRIFT * number * self.drift),
        }

    def resolve(self, address: str, host: str) -> str:
        """The host that a process on `host` reaches at an address; else the address itself."""
        if address in _LOOPBACK:
            return host
        known = self.first(MOST_HOSTS)
        return next((one for one in known if self.identity(one)[IP_ADDRESS] == address), address)


class RankTask(NamedTuple):
    rank: int
    local_rank: int
    host: str
    variables: dict[str, str]  # those that the launcher sets of its own accord


class Rendezvous(NamedTuple):
    """Where one torchrun looks for those of the other nodes."""

    address: str
    port: str  # empty for any free one
    run_id: str
    static: bool
    nodes: int
    node_rank: int
    per_node: int


class LauncherCall(NamedTuple):
    """One call of a launcher."""

    launcher: str
    host: str = ""
    key: str = ""  # a task's key is this, a dot and its rank
    parent: str = ""  # the key of the task that called it
    words: Sequence[str] = ()  # its arguments
    program: str = ""
    size: int = 0
    hosts: Sequence[str] = ()  # of all its tasks
    tasks: Sequence[RankTask] = ()  # those that were started
    rendezvous: Rendezvous | None = None
    adds_argument: bool = False  # --local-rank, ahead of the program's own
    elastic: bool = False  # it was given a range of nodes
    host_file: str = ""
    wanted_hosts: int = 0  # how many a made-up host file has to list for this job
    rejected: str = ""
    unknown: str = ""
    # Variables that the ranks lack by the launcher's doing, and that a port may give them with
    # these values. An empty one stands for any.
    may_gain: Mapping[str, str] = {}

    @property
    def tasks_left_out(self) -> bool:
        return len(self.tasks) < (self.rendezvous.per_node if self.rendezvous else self.size)


class Caller(NamedTuple):
    """The process that called a stand-in."""

    site: SimulatedSite
    environment: dict[str, str]
    words: Sequence[str]

    @property
    def host(self) -> str:
        if HOST not in self.environment:
            raise Unknown("it starts in an emptied environment, which hides its host")
        return self.environment[HOST]

    def log(self, entry: LauncherCall) -> LauncherCall:
        entry = entry._replace(
            host=self.environment.get(HOST, ""),
            words=self.words,
            key=os.urandom(4).hex(),
            parent=self.environment.get(TASK, ""),
        )
        with open(LOG, "ab", buffering=0) as log:
            log.write(f"{json.dumps(entry)}\n".encode())
        return entry

    def logged(self) -> list[LauncherCall]:
        with open(LOG) as log:
            return read_log(log.read())

    def start(
        self,
        entry: LauncherCall,
        task: RankTask,
        command: Sequence[str],
        environment: Mapping[str, str],
        folder: str | None = None,
        stdin: bytes | None = None,
    ) -> int:
        """Run a task to its end. No rank waits for another, as none runs its real program."""
        place = {**self.site.identity(task.host), TASK: f"{entry.key}.{task.rank}"}
        place |= only([DEPTH], self.environment)
        return run(command, {**environment, **task.variables, **place}, folder, stdin)


def run(
    command: Sequence[str],
    environment: Mapping[str, str],
    folder: str | None = None,
    stdin: bytes | None = None,
) -> int:
    name = os.path.abspath(os.path.join(folder or "", command[0]))
    if "/" not in command[0]:
        name = shutil.which(command[0], path=environment.get("PATH")) or command[0]
    try:
        if folder:
            os.makedirs(folder, exist_ok=True)
        program = command[0] if "/" in command[0] else name
        return subprocess.run(
            command, executable=program, env=environment, cwd=folder, input=stdin
        ).returncode
    except OSError as error:
        with open("/.verify/trace/wanted", "ab") as wanted:  # the next run has a recorder there
            wanted.write(os.fsencode(name) + b"\n")
        print(f"{command[0]}: {error.strerror}", file=sys.stderr)
        return 127


def read_log(text: str) -> list[LauncherCall]:
    """Raises ValueError or TypeError if a script has written into it."""
    entries = [LauncherCall(*json.loads(line)) for line in text.splitlines()]
    return [
        entry._replace(
            tasks=[RankTask(*task) for task in entry.tasks],
            rendezvous=entry.rendezvous and Rendezvous(*entry.rendezvous),
        )
        for entry in entries
    ]


def count(text: str, option: str) -> int:
    if not (text.isascii() and text.isdigit() and int(text)):
        raise Rejected(f"{option} is {text!r}, which is no count")
    if int(text) > _MOST_TASKS:
        raise Unknown(f"{option} {text} is more than is simulated")
    return int(text)


def divided(total: int, parts: int) -> int:
    """Rounded up."""
    return -(-total // parts)


def evenly(total: int, hosts: Sequence[str]) -> dict[str, int]:
    each, rest = divmod(total, len(hosts))
    return {host: each + (number < rest) for number, host in enumerate(hosts)}


def in_rank_order(counts: Mapping[str, int], *, alternating: bool = False) -> list[str]:
    """The host of each rank."""
    if sum(counts.values()) > _MOST_TASKS:
        raise Unknown("it starts more ranks than are simulated")
    places = [(turn, host) for host, number in counts.items() for turn in range(number)]
    if alternating:
        places.sort(key=lambda place: place[0])
    return [host for _, host in places]


def to_start(placement: Sequence[str]) -> list[RankTask]:
    """The tasks that are really started, as yet without variables."""
    taken = dict.fromkeys(list(dict.fromkeys(placement))[:MOST_HOSTS], 0)
    tasks = []
    for rank, host in enumerate(placement):
        if taken.get(host, MOST_PER_HOST) < MOST_PER_HOST:
            tasks.append(RankTask(rank, taken[host], host, {}))
            taken[host] += 1
    return tasks


def only(names: Iterable[str], environment: Mapping[str, str]) -> dict[str, str]:
    kept = {name: environment[name] for name in names if name in environment}
    if "PATH" in kept and LOADED in environment:
        kept[LOADED] = environment[LOADED]
    return kept


def mask_name(environment: Mapping[str, str]) -> str:
    """The hosts have Ascend's devices if the job sets Ascend's variables, and else NVIDIA's."""
    is_ascend = any(name.startswith(("ASCEND_", "HCCL_")) for name in environment)
    return "ASCEND_RT_VISIBLE_DEVICES" if is_ascend else "CUDA_VISIBLE_DEVICES"


def taken_input() -> bytes:
    """mpirun and srun use up their standard input, which ends a `while read` loop around them."""
    return sys.stdin.buffer.read(1 << 20) if sys.stdin else b""


def first_failure(statuses: Iterable[int]) -> int:
    return next(filter(None, list(statuses)), 0)
