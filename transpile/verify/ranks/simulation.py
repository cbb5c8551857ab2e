"""Runs a script on the simulated hosts, and reads back which task started which program."""

import json
import os
import re
import shlex
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property
from pathlib import Path

from transpile.verify import sandbox
from transpile.verify.ranks.compared_scripts import ComparedScript
from transpile.verify.ranks.inside import cluster
from transpile.verify.ranks.inside.cluster import LauncherCall, RankTask, SimulatedSite
from transpile.verify.ranks.inside.main import ACCELERATE, DEEPSPEED, MPICH, OPEN_MPI, SLURM
from transpile.verify.ranks.start_commands import HOST_FILE, Start
from transpile.verify.recording import REMOVED, Run
from transpile.verify.results import Invocation, Scenario
from transpile.verify.stubbed_system import ENVIRONMENT, RECORDER, Files, ScriptFile, StubbedSystem
from transpile.verify.workspace import MADE_UP_FILE

_CLUSTER = f"{sandbox.HOME}/cluster"
_DISPATCH = f"{_CLUSTER}/dispatch"
_LAUNCHERS = ("torchrun", *OPEN_MPI, *MPICH, *SLURM, *DEEPSPEED, *ACCELERATE)
_ALWAYS_THERE = (*_LAUNCHERS, "bash", "sh", "python", "python3")
_WRAPPERS = "numactl taskset time nsys ncu hipprof rocprof msprof uv poetry sudo".split()
_VARYING = ("ip", "ifconfig", "uuidgen", "openssl")
_DISPATCHED = re.compile("|".join([*map(re.escape, (*_ALWAYS_THERE, *_WRAPPERS)), r"python[\d.]*"]))
_READS_SLOTS = re.compile(rb"(?m)^[^#\n]*\bslots(?!=[\d$])")
_COUNTS_ON_HOST_FILE = re.compile(rb"(?m)^[^#\n]*(\bds_ssh\b|/job/hostfile)")
_PATIENCE = 6  # times the usual limit, as one run holds every rank
_MARKS = re.compile("VERIFY_(HOST|TASK|DEPTH|IP_ADDRESS|DRIFT)|HOSTNAME|BASH_ENV")


@dataclass(frozen=True)
class StartedProgram:
    """A recorded program, and the innermost task that it ran in."""

    launch: Invocation
    host: str
    entry: LauncherCall | None  # None if it is not part of a rank
    task: RankTask | None
    given: Mapping[str, str]  # the variables that launchers set, of all the tasks around it

    @cached_property
    def environment(self) -> dict[str, str]:
        """As far as it differs from that of a login."""
        changes = self.launch.environment.items()
        return {
            n: REMOVED if text is None else text for n, text in changes if not _MARKS.fullmatch(n)
        }

    @property
    def urls(self) -> list[tuple[str, str]]:
        """The host and port of each tcp:// argument, which a program prefers to MASTER_ADDR."""
        return re.findall(r"tcp://([\w.-]+):(\d+)", " ".join(self.launch.argv))


@dataclass(frozen=True)
class Simulation:
    site: SimulatedSite
    start: Start
    run: Run
    entries: list[LauncherCall]

    @cached_property
    def programs(self) -> list[StartedProgram]:
        tasks = {f"{e.key}.{task.rank}": (e, task) for e in self.entries for task in e.tasks}
        nodes = {entry.parent for entry in self.entries}  # tasks that start a launcher themselves
        job = [task.variables for e in self.entries if e.launcher == "sbatch" for task in e.tasks]

        def given(key: str) -> dict[str, str]:
            if key not in tasks:
                return job[0] if job else {}
            return given(tasks[key][0].parent) | tasks[key][1].variables

        found = []
        for launch in self.run.launches:
            key = launch.environment.get(cluster.TASK) or ""
            entry, task = tasks[key] if key in tasks and key not in nodes else (None, None)
            host = launch.environment.get(cluster.HOST) or ""
            found.append(StartedProgram(launch, host, entry, task, given(key)))
        return found

    @cached_property
    def ranks(self) -> list[StartedProgram]:
        return [one for one in self.programs if one.task]

    @cached_property
    def hosts(self) -> list[str]:
        """Those that have a task, started or not."""
        launched = [entry for entry in self.entries if entry.launcher != "sbatch"]
        used = [host for entry in launched for host in entry.hosts]
        return list(dict.fromkeys([*self.start.hosts, *used]))

    @cached_property
    def temporary(self) -> list[str]:
        """The names of temporary files that reach a program, in the order of their making."""
        said = " ".join(
            word for one in self.programs for word in (*one.launch.argv, *one.environment.values())
        )
        return [name for name in self.run.temporary if name and name in said]

    @property
    def unknown(self) -> str:
        if self.run.status is not None and any(not one.host for one in self.programs):
            return "a program starts in an emptied environment, which hides its host and its rank"
        return next((f"{e.launcher}: {e.unknown}" for e in self.entries if e.unknown), "")

    @property
    def rejected(self) -> str:
        return next((f"{e.launcher} stops: {e.rejected}" for e in self.entries if e.rejected), "")


def site_of(hosts: Iterable[str]) -> SimulatedSite:
    return SimulatedSite(list(hosts), ENVIRONMENT)


def simulate(
    system: StubbedSystem,
    side: ComparedScript,
    start: Start,
    site: SimulatedSite,
    scenario: Scenario,
    files: Files,
) -> Simulation:
    """The arguments and variables come from `start`, and the rest from `scenario`."""
    lines = ["status=0"] if site.drift else ["status=0; (:)"]  # then `$$` is another as well
    for host, command in zip(start.hosts or site.hosts, start.commands(side.script), strict=False):
        place = " ".join(f"{n}={shlex.quote(text)}" for n, text in site.identity(host).items())
        lines.append(f"{place} {command} || status=$?")
    starter = os.path.join(os.path.dirname(side.script.path), ".start")
    program = ScriptFile(starter, os.fsencode("\n".join([*lines, "exit $status\n"])))
    # A script that does not look for the slots may take a whole line for a name, or add its own.
    slots = f" slots={site.per_host}" * bool(_READS_SLOTS.search(side.script.content))
    host_file = os.fsencode("".join(f"{host}{slots}\n" for host in site.made_up))
    placed: Files = {HOST_FILE: host_file}
    for path, content in (files | side.files).items():
        if content == RECORDER and _DISPATCHED.fullmatch(os.path.basename(path)):
            content = _DISPATCH
        placed[path] = host_file if content == MADE_UP_FILE else content
    placed |= {f"{_CLUSTER}/launchers/{number}": path for number, path in enumerate(side.launchers)}
    inside = site._replace(lists_hosts=bool(_COUNTS_ON_HOST_FILE.search(side.script.content)))
    placed |= _stand_ins() | {cluster.SITE: json.dumps(inside).encode(), cluster.LOG: b""}
    run = system.run(program, replace(scenario, args=(), env={}), placed, _PATIENCE)
    try:
        entries = cluster.read_log(run.written.get(cluster.LOG, ""))
    except (ValueError, TypeError):
        doubt = "it removes or changes the log of its launchers"
        entries = [LauncherCall("the script", unknown=doubt)]
    return Simulation(site, start, run, entries)


@cache
def _stand_ins() -> Files:
    sources = [path for path in Path(cluster.__file__).parent.iterdir() if path.is_file()]
    return {
        **{f"{_CLUSTER}/{path.name}": path.read_bytes() for path in sources},
        **{f"/usr/bin/{name}": _DISPATCH for name in _ALWAYS_THERE},
        **{f"/usr/bin/{name}": f"{_CLUSTER}/varying" for name in _VARYING},
        f"{_CLUSTER}/python": sandbox.python(),
        f"{_CLUSTER}/stand-in": sandbox.python(),  # by this name it survives `pkill python`
        f"{_CLUSTER}/recorded/scontrol": RECORDER,
    }
