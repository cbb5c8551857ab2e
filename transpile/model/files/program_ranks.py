"""What the program of a launch needs in order to learn its rank under another launcher."""

import sys
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from typing import NamedTuple

from transpile.model.files.python_sources import python_program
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
from transpile.project.python.reader import read_interface

PER_RANK = ("rank", "local_rank", "world_size", "processes_per_node")
_STARTERS = ("srun", "mpirun", "mpich")
# Other names for a concept. Open MPI's NODE_RANK counts the processes within a node.
ALIASES = {
    "mpirun": {"OMPI_COMM_WORLD_NODE_RANK": "local_rank"},
    "srun": {"SLURM_NPROCS": "world_size", "SLURM_JOB_NUM_NODES": "nodes"},
}
_OF_SLURM_JOB = (
    "SLURM_JOB_ID", "SLURM_JOBID", "SLURM_JOB_NAME", "SLURM_NODELIST", "SLURM_JOB_NODELIST",
    "SLURM_STEP_NODELIST", "SLURM_NNODES", "SLURM_JOB_NUM_NODES", "SLURM_TASKS_PER_NODE",
)  # fmt: skip
_LEAST_OPTIONS = 2  # that show the framework of a program that is not found


class Evidence(NamedTuple):
    what: str  # a variable, or the title of a library
    place: FileLine | None  # None if the program's name or options show it


class Switch(NamedTuple):
    """A variable or an option that tells the program its launcher."""

    name: str
    value: str  # for the new launcher
    place: FileLine


class LauncherChange(NamedTuple):
    """From one launcher to another."""

    old: str
    new: str
    old_remains: bool = False  # its variables stay set, but no longer describe the ranks


@dataclass(frozen=True)
class RankNeeds:
    """With `switch` set, and the old variables too if `old_variable` asks for them."""

    mpi: Evidence | None = None
    optional_mpi: Evidence | None = None  # on a path that could not be ruled out
    foreign: Evidence | None = None  # a framework that knows nothing of torchrun
    takes: Evidence | None = None  # shows that it takes its rank from RANK or LOCAL_RANK
    local_rank: Evidence | None = None  # a read of LOCAL_RANK
    switch: Switch | None = None
    old_variable: Evidence | None = None
    missing: Evidence | None = None  # a variable or command that it still lacks
    spawns: Evidence | None = None
    own_address: FileLine | None = None
    unknown: str = ""  # why nothing can be said


class LocalRank(NamedTuple):
    unneeded: Evidence | None  # shows that the program does as well without the argument
    spellings: tuple[str, ...] = ()  # that it declares
    place: FileLine | None = None  # of the declaration


def rank_needs(job: Job, launch: Launch, change: LauncherChange) -> RankNeeds:
    source = python_program(job, launch)
    if source is None or launch.program is None:
        return _needs_by_name(job, launch.program, change)
    reading = _Reading(job, launch, source)
    old = _concepts(job, change.old)
    given = [*job.rules.launchers[change.new].variables.values()]
    if change.old_remains:
        given += [*old, *(_OF_SLURM_JOB if change.old == "srun" else ())]
    elif change.new == "srun":
        given += _OF_SLURM_JOB
    uses = reading.uses(given)
    if switch := _switch(job, uses, change):
        reading.settings[switch.name] = switch.value
        uses = reading.uses(given)
    needs = replace(_library_needs(job, uses), switch=switch)
    wanted = _old_reads(job, uses, change)
    lacking = [one for one in uses.variables if one.how == "required"]
    if wanted:
        copied = [job.rules.launchers[change.old].variables[concept] for concept in PER_RANK]
        copied += ["SLURM_NODEID"] * (change.old == "srun")
        uses = reading.uses(given + copied)
        # The rest of the old launcher's counts are wrong, if they are set at all.
        given = [name for name in given if old.get(name) not in PER_RANK] + copied
        lacking = [one for one in uses.variables if _is_vital(one, old)]
        needs = replace(needs, old_variable=_evidence(wanted), own_address=uses.own_address)
    of_old = NameSet(_watched(job, [change.old]))
    lacking = [one for one in lacking if one.name in of_old or one.name == "scontrol"]
    at_hand = {*given, *launch.environment, *(["scontrol"] if "SLURM_JOB_ID" in given else [])}
    needs = replace(needs, missing=_evidence(one for one in lacking if one.name not in at_hand))
    if uses.gap or not (wanted or needs.takes):
        return replace(needs, unknown=uses.gap or _doubt(job, uses))
    return needs


def local_rank_use(job: Job, launch: Launch) -> LocalRank:
    """Whether the program can do without the `--local-rank` that its launcher added."""
    source = python_program(job, launch)
    if source is None:
        library = _library_by_name(job, launch.program)
        knows = library is not None and library.parses_local_rank
        return LocalRank(Evidence(library.title, None) if library and knows else None)
    uses = _Reading(job, launch, source).uses(job.rules.launchers["torchrun"].variables.values())
    declared = uses.local_rank_options
    if uses.local_rank_replaced:
        return LocalRank(Evidence("LOCAL_RANK", uses.local_rank_replaced))
    if needed := [one for one in declared if not one.from_variable]:
        first = max(needed, key=lambda one: bool(one.spellings))
        return LocalRank(None, first.spellings, first.place)
    if uses.gap:
        return LocalRank(None)
    if options := [one for one in declared if one.spellings]:
        return LocalRank(Evidence("LOCAL_RANK", options[0].place))
    if use := next((one for one in uses.libraries if one.library.parses_local_rank), None):
        return LocalRank(Evidence(use.library.title, use.place))
    # The option may be declared in a way that only the reader of command lines knows.
    interface = read_interface(job.project, source)
    option = interface and (
        interface.declares("--local_rank") or interface.declares("--local-rank")
    )
    if declared:
        return LocalRank(Evidence("LOCAL_RANK", declared[0].place))
    if option:
        return LocalRank(None, option.spellings, option.declared)
    takes_none = not interface.gaps if interface else not _unread_packages(job, uses)
    if takes_none and not uses.local_rank_read and not uses.reads_argv:
        return LocalRank(_library_needs(job, uses).local_rank)
    return LocalRank(None)


class _Reading:
    """One program with a launch's switches, under any set of launcher's variables."""

    def __init__(self, job: Job, launch: Launch, source: PythonProgram) -> None:
        self.job, self.source = job, source
        self.switches = tuple(n for one in job.rules.of_type(LauncherSwitch) for n in one.names)
        self.watched = _watched(job, ("torchrun", *_STARTERS))
        is_switch, is_watched = NameSet(self.switches), NameSet(self.watched)
        options = launch.program.options if launch.program else ()
        self.more_options = any(one.kind == "unknown" for one in options)
        self.settings: dict[str, str | None] = {
            name: constant(value) if name.lower() in is_switch else None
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


def _concepts(job: Job, launcher: str) -> dict[str, str]:
    named = job.rules.launchers[launcher].variables
    return {name: concept for concept, name in named.items()} | ALIASES.get(launcher, {})


def _watched(job: Job, launchers: Iterable[str]) -> tuple[str, ...]:
    names = (name for one in launchers for name in _concepts(job, one))
    return (*names, *(["SLURM_*"] if "srun" in launchers else []))


def _evidence(uses: Iterable[VariableAccess]) -> Evidence | None:
    """The use that shows most."""
    order = ("required", "read", "tested", "named")
    best = min(uses, key=lambda one: order.index(one.how), default=None)
    return Evidence(best.name, best.place) if best else None


def _is_vital(use: VariableAccess, concepts: Mapping[str, str]) -> bool:
    """Whether a program that takes its rank from the old launcher is lost without this."""
    if use.name == "scontrol" or use.how == "required":
        return True
    return use.how == "read" and (use.name in concepts or use.name.endswith("NODELIST"))


def _switch(job: Job, uses: RankUses, change: LauncherChange) -> Switch | None:
    for names in job.rules.of_type(LauncherSwitch):
        old, new = (names.values.get(one, ()) for one in (change.old, change.new))
        for one in uses.comparisons:
            name = one.setting[1:] if one.setting[0] == "$" else uses.spellings.get(one.setting)
            if name and one.value in old and one.other in new:
                return Switch(name, one.other, one.place)
    return None


def _old_reads(job: Job, uses: RankUses, change: LauncherChange) -> list[VariableAccess]:
    """Less those for which the same function turns to the new launcher's variable."""
    old, new = _concepts(job, change.old), _concepts(job, "torchrun") | _concepts(job, change.new)
    served = {(one.function, new[one.name]) for one in uses.variables if one.name in new}
    functions = {function for function, _ in served}

    def is_needed(use: VariableAccess) -> bool:
        if use.how == "required" or (use.how == "read" and change.old_remains):
            return True
        if use.how == "tested":
            return not change.old_remains and use.function not in functions
        return (use.function, old[use.name]) not in served

    ranks = [one for one in uses.variables if old.get(one.name) in (*PER_RANK, "node_rank")]
    return [one for one in ranks if one.name not in new and is_needed(one)]


def _library_needs(job: Job, uses: RankUses) -> RankNeeds:
    values = [one for one in uses.variables if one.how in ("required", "read")]
    takes = _evidence(one for one in values if one.name in ("RANK", "LOCAL_RANK"))
    found: dict[str, Evidence] = {}
    for use in uses.libraries:
        role = use.library.role
        imported = not uses.sure_imports.isdisjoint(use.library.packages)
        optional = role == "mpi" and takes and not (use.sure or imported)
        found.setdefault("optional" if optional else role, Evidence(use.library.title, use.place))
    for library in job.rules.of_type(Library):
        for package in library.packages if library.role == "foreign" and not takes else ():
            if package in uses.imports and "torch" not in uses.imports:
                found.setdefault("foreign", Evidence(library.title, uses.imports[package]))
    return RankNeeds(
        mpi=found.get("mpi"),
        optional_mpi=found.get("optional"),
        foreign=found.get("foreign"),
        takes=takes,
        local_rank=_evidence(one for one in values if one.name == "LOCAL_RANK"),
        spawns=found.get("spawns"),
    )


def _unread_packages(job: Job, uses: RankUses) -> list[str]:
    """Those of which it is not known how they learn a rank."""
    libraries = job.rules.of_type(Library)
    known = {name for one in libraries if not one.forked for name in one.packages}
    return sorted(uses.imports.keys() - known - sys.stdlib_module_names)


def _doubt(job: Job, uses: RankUses) -> str:
    """Empty if a program that shows no use of a rank surely makes none."""
    if use := next((one for one in uses.libraries if one.library.role == "joins"), None):
        return f"{use.place.path.name}:{use.place.line} gets a rank from elsewhere"
    if packages := _unread_packages(job, uses):
        return f"it may leave that to {', '.join(packages[:3])}{' or others' * bool(packages[3:])}"
    return ""


def _library_by_name(job: Job, program: Program | None) -> Library | None:
    names = {option.name for option in program.options} if program else set()
    for library in job.rules.of_type(Library) if program else ():
        if program and any(fnmatchcase(program.short_name, one) for one in library.modules):
            return library
        if len(names.intersection(library.options)) >= _LEAST_OPTIONS:
            return library
    return None


def _needs_by_name(job: Job, program: Program | None, change: LauncherChange) -> RankNeeds:
    library = _library_by_name(job, program)
    shown = Evidence(library.title, None) if library else None
    if library and library.role in ("mpi", "foreign"):
        return RankNeeds(mpi=shown) if library.role == "mpi" else RankNeeds(foreign=shown)
    if library is None or change.old not in library.serves:
        return RankNeeds(unknown="its source was not found")
    preferred = [name for name in library.prefers if name in _concepts(job, change.old)]
    old = Evidence(preferred[0], None) if preferred and change.old_remains else None
    return RankNeeds(takes=shown, local_rank=shown, old_variable=old)
