"""What the program of a launch needs in order to learn its rank under another launcher."""

from dataclasses import dataclass, replace
from typing import NamedTuple

from transpile.model.files.python_sources import python_program
from transpile.model.files.rank_readings import (
    Evidence,
    RankReading,
    best_evidence,
    library_by_name,
    unread_packages,
    variable_concepts,
)
from transpile.model.job import Job
from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Program
from transpile.packs.libraries import LauncherSwitch, Library
from transpile.project.files import FileLine
from transpile.project.python.ranks.uses import RankUses, VariableAccess


class Switch(NamedTuple):
    """A variable or an option that tells the program its launcher."""

    name: str
    value: str  # for the new launcher
    place: FileLine | None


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
    old_names: tuple[str, ...] = ()  # all that it then reads of the old launcher's rank variables
    local_rank_option: Evidence | None = None  # that it has to be given from now on
    missing: Evidence | None = None  # a variable or command that exists only in a Slurm job
    spawns: Evidence | None = None
    own_address: FileLine | None = None
    unknown: str = ""  # why nothing can be said


def rank_needs(job: Job, launch: Launch, change: LauncherChange) -> RankNeeds:
    source = python_program(job, launch)
    if source is None:
        return _needs_by_name(job, launch.program, change)
    had_slurm = change.old == "srun" or launch.header is not None
    has_slurm = change.new == "srun" or (had_slurm and change.old_remains)
    reading = RankReading(job, launch, source, has_slurm)
    old = variable_concepts(job, change.old)
    given = [*job.rules.launchers[change.new].variables.values()]
    given += old if change.old_remains else ()
    uses = reading.uses(given)
    if switch := _switch(job, uses, change):
        reading.settings[switch.name] = switch.value
        uses = reading.uses(given)
    wanted = _old_reads(job, uses, change)
    needs = replace(_library_needs(job, uses), switch=switch, old_variable=best_evidence(wanted))
    if wanted:
        uses = reading.uses([*given, *old])
        names = sorted({one.name for one in uses.variables if one.name in old})
        needs = replace(needs, old_names=tuple(names), own_address=uses.own_address)
    else:
        needs = replace(needs, own_address=uses.own_address if uses.sure_address else None)
        if switch or any(one.name in old for one in uses.variables):
            needs = replace(needs, local_rank_option=_awaited_option(launch, uses))
    if had_slurm and not has_slurm:
        lacking = [one for one in uses.variables if _needs_slurm(one, bool(wanted))]
        at_hand = {*launch.environment, *(old if wanted else ())}
        needs = replace(needs, missing=best_evidence(u for u in lacking if u.name not in at_hand))
    if uses.gap or not (wanted or needs.takes):
        return replace(needs, unknown=uses.gap or _doubt(job, uses))
    return needs


def _needs_slurm(use: VariableAccess, ranks_by_slurm: bool) -> bool:
    """A program that takes its rank from Slurm also asks it where the ranks meet."""
    if use.name.startswith("SLURM_") and use.how == "required":
        return True
    return ranks_by_slurm and (use.name == "scontrol" or use.name.endswith("NODELIST"))


def _awaited_option(launch: Launch, uses: RankUses) -> Evidence | None:
    """Once it no longer follows the old launcher, a program may turn to its --local-rank."""
    if uses.local_rank_read and not uses.local_rank_replaced and launch.program:
        for one in uses.local_rank_options:
            if (
                one.spellings
                and not one.from_variable
                and not launch.program.option(*one.spellings)
            ):
                return Evidence(one.spellings[0], one.place)
    return None


def _switch(job: Job, uses: RankUses, change: LauncherChange) -> Switch | None:
    for names in job.rules.of_type(LauncherSwitch):
        old, new = (names.values.get(one, ()) for one in (change.old, change.new))
        for one in uses.comparisons:
            name = one.setting[1:] if one.setting[0] == "$" else uses.spellings.get(one.setting)
            if name and one.value in old and one.other in new:
                return Switch(name, one.other, one.place)
    return None


def _old_reads(job: Job, uses: RankUses, change: LauncherChange) -> list[VariableAccess]:
    """Less the tests after which the same function turns to the new launcher's variable."""
    old = variable_concepts(job, change.old)
    new = variable_concepts(job, "torchrun") | variable_concepts(job, change.new)
    # Where both are set, a list of names does not show which of them wins.
    seen = [one for one in uses.variables if one.how != "named" or not change.old_remains]
    served = {(one.function, new[one.name]) for one in seen if one.name in new}
    served |= {(function, "world_size") for function, concept in served if concept == "rank"}
    served |= {(function, "rank") for function, concept in served if concept == "local_rank"}

    def is_needed(use: VariableAccess) -> bool:
        if use.how == "tested" and change.old_remains:
            return False  # it is set, so the walk has followed the program to any read
        return use.how in ("required", "read") or (use.function, old[use.name]) not in served

    ranks = [one for one in uses.variables if one.name in old and one.name not in new]
    ranks = [one for one in ranks if old[one.name] != "nodes" or not change.old_remains]
    return list(filter(is_needed, ranks))


def _library_needs(job: Job, uses: RankUses) -> RankNeeds:
    values = [one for one in uses.variables if one.how in ("required", "read")]
    takes = best_evidence(one for one in values if one.name in ("RANK", "LOCAL_RANK"))
    found: dict[str, Evidence] = {}
    for use in uses.libraries:
        role = use.library.role
        imported = not uses.sure_imports.isdisjoint(use.library.packages)
        optional = role == "mpi" and takes and not (use.sure or imported)
        found.setdefault("optional" if optional else role, Evidence(use.library.title, use.place))
    for library in job.rules.of_type(Library) if not takes else ():
        for package in uses.imports.keys() & set(library.packages):
            shown = Evidence(library.title, uses.imports[package])
            if library.role == "mpi" and package in uses.sure_imports:
                found.setdefault("mpi", shown)
            elif library.role == "foreign" and "torch" not in uses.imports:
                found.setdefault("foreign", shown)
    return RankNeeds(
        mpi=found.get("mpi"),
        optional_mpi=found.get("optional"),
        foreign=found.get("foreign"),
        takes=takes,
        local_rank=best_evidence(one for one in values if one.name == "LOCAL_RANK"),
        spawns=found.get("spawns"),
    )


def _doubt(job: Job, uses: RankUses) -> str:
    """Empty if a program that shows no use of a rank surely makes none."""
    if use := next((one for one in uses.libraries if one.library.role == "joins"), None):
        return f"{use.place.path.name}:{use.place.line} gets a rank from elsewhere"
    if packages := unread_packages(job, uses):
        return f"it may leave that to {', '.join(packages[:3])}{' or others' * bool(packages[3:])}"
    return ""


def _needs_by_name(job: Job, program: Program | None, change: LauncherChange) -> RankNeeds:
    if program and (told := _told_by_option(job, program, change)):
        return told
    library = library_by_name(job, program)
    shown = Evidence(library.title, None) if library else None
    if library and library.role in ("mpi", "foreign"):
        return RankNeeds(mpi=shown) if library.role == "mpi" else RankNeeds(foreign=shown)
    if library is None or change.old not in library.serves:
        return RankNeeds(unknown="its source was not found")
    # A fork may well read the old rank, and would not fail on one that is wrong or unset.
    rank = job.rules.launchers[change.old].variables["rank"]
    old = Evidence(rank, None) if change.old_remains or change.old != "srun" else None
    return RankNeeds(takes=shown, local_rank=shown, old_variable=old)


def _told_by_option(job: Job, program: Program, change: LauncherChange) -> RankNeeds | None:
    """For a program that is given `--launcher slurm`, or has been ported from that."""
    for names in job.rules.of_type(LauncherSwitch):
        for library in job.rules.of_type(Library):
            option = program.option(f"--{library.argument}") if library.values else None
            if option and library.values[0] in names.values.get(change.new, ()):
                takes = Evidence(library.title, None)
                if option.text in library.values:
                    return RankNeeds(takes=takes)
                if option.text in names.values.get(change.old, ()):
                    return RankNeeds(
                        takes=takes, switch=Switch(option.name, library.values[0], None)
                    )
    return None
