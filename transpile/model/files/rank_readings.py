"""Has the program of a launch read for its ranks, with what the script gives it."""

import sys
from collections.abc import Iterable
from fnmatch import fnmatchcase
from typing import NamedTuple

from transpile.model.ir.values import constant
from transpile.model.job import Job
from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Program
from transpile.packs.libraries import LauncherSwitch, Library
from transpile.packs.names import NameSet
from transpile.project.files import FileLine
from transpile.project.python.modules import PythonProgram
from transpile.project.python.ranks.uses import RankStart, RankUses, VariableAccess
from transpile.project.python.ranks.walk import read_rank_uses

PER_RANK = ("rank", "local_rank", "world_size", "processes_per_node")
_LAUNCHERS = ("torchrun", "srun", "mpirun", "mpich", "deepspeed")
# Other names for a concept. Open MPI's NODE_RANK counts the processes within a node.
_ALIASES = {
    "mpirun": {"OMPI_COMM_WORLD_NODE_RANK": "local_rank"},
    "srun": {
        **dict.fromkeys(("SLURM_NPROCS", "SLURM_STEP_NUM_TASKS"), "world_size"),
        # Such as 8(x2), of which programs take the first number.
        "SLURM_TASKS_PER_NODE": "processes_per_node",
        "SLURM_STEP_TASKS_PER_NODE": "processes_per_node",
        "SLURM_JOB_NUM_NODES": "nodes",
    },
}
_LEAST_OPTIONS = 3  # that show the framework of a program that is not found


class Evidence(NamedTuple):
    what: str  # a variable, or the title of a library
    place: FileLine | None  # None if the program's name or options show it


def variable_concepts(job: Job, launcher: str) -> dict[str, str]:
    """What each of a launcher's variables stands for, such as "local_rank"."""
    named = job.rules.launchers[launcher].variables
    return {name: concept for concept, name in named.items()} | _ALIASES.get(launcher, {})


class RankReading:
    """One program with a launch's switches, under any set of launcher's variables."""

    def __init__(self, job: Job, launch: Launch, source: PythonProgram, has_slurm: bool) -> None:
        self.job, self.source = job, source
        self.switches = tuple(n for one in job.rules.of_type(LauncherSwitch) for n in one.names)
        names = (name for one in _LAUNCHERS for name in variable_concepts(job, one))
        self.watched = (*names, *([] if has_slurm else ["SLURM_*"]))
        is_switch, is_watched = NameSet(self.switches), NameSet(self.watched)
        options = launch.program.options if launch.program else ()
        self.more_options = any(one.kind == "unknown" for one in options)
        self.settings: dict[str, str | None] = {
            name: None if name in is_watched else constant(value)
            for name, value in launch.environment.items()
            if name.lower() in is_switch or name in is_watched
        }
        for option in options:
            if option.kind == "flag" and _attribute(option.name) in is_switch:
                self.settings[option.name] = option.text if option.values else ""

    def uses(self, variables: Iterable[str]) -> RankUses:
        given = dict.fromkeys(variables) | self.settings
        options = {_attribute(name): text for name, text in given.items() if name[0] == "-"}
        start = RankStart(
            tuple((name, given[name]) for name in sorted(given) if name[0] != "-"),
            tuple(options.items()),
            self.more_options,
            self.watched,
            self.switches,
        )
        return read_rank_uses(self.job.project, self.source, start, self.job.rules.of_type(Library))


def _attribute(flag: str) -> str:
    return flag.lstrip("-").replace("-", "_")


def best_evidence(uses: Iterable[VariableAccess]) -> Evidence | None:
    """The use that shows most."""
    order = ("required", "read", "tested", "named")
    best = min(uses, key=lambda one: order.index(one.how), default=None)
    return Evidence(best.name, best.place) if best else None


def unread_packages(job: Job, uses: RankUses) -> list[str]:
    """Those of which it is not known how they learn a rank."""
    libraries = job.rules.of_type(Library)
    known = {name for one in libraries if not one.forked for name in one.packages}
    return sorted(uses.imports.keys() - known - sys.stdlib_module_names)


def library_by_name(job: Job, program: Program | None) -> Library | None:
    names = {option.name for option in program.options} if program else set()
    for library in job.rules.of_type(Library) if program else ():
        if program and any(fnmatchcase(program.short_name, one) for one in library.modules):
            return library
        if len(names.intersection(library.options)) >= _LEAST_OPTIONS:
            return library
    return None
