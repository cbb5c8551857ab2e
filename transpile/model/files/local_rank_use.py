"""Whether the program of a launch needs the `--local-rank` that its launcher adds."""

from typing import NamedTuple

from transpile.model.files.python_sources import python_program
from transpile.model.files.rank_readings import (
    Evidence,
    RankReading,
    best_evidence,
    library_by_name,
    unread_packages,
)
from transpile.model.job import Job
from transpile.model.launch.launches import Launch
from transpile.packs.libraries import Library
from transpile.project.files import FileLine
from transpile.project.python.modules import PythonProgram
from transpile.project.python.pins import pins_of, version
from transpile.project.python.reader import read_interface
from transpile.project.repository import folders_to_top

_BOTH_SPELLINGS = ("--local_rank", "--local-rank")


class LocalRank(NamedTuple):
    unneeded: Evidence | None  # shows that the program does as well without the argument
    spellings: tuple[str, ...] = ()  # that it declares
    place: FileLine | None = None  # of the declaration


def local_rank_use(job: Job, launch: Launch) -> LocalRank:
    """Whether the program can do without the `--local-rank` that its launcher added."""
    source = python_program(job, launch)
    if source is None:
        library = library_by_name(job, launch.program)
        knows = library is not None and library.parses_local_rank
        return LocalRank(Evidence(library.title, None) if library and knows else None)
    reading = RankReading(job, launch, source, has_slurm=False)
    uses = reading.uses(job.rules.launchers["torchrun"].variables.values())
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
        serves = not uses.local_rank_read or _sets_local_rank(job, source, use.library)
        shown = Evidence(use.library.title, use.place)
        return LocalRank(shown if serves else None, _BOTH_SPELLINGS)
    if declared:
        return LocalRank(Evidence("LOCAL_RANK", declared[0].place))
    # The option may be declared in a way that only the reader of command lines knows.
    interface = read_interface(job.project, source)
    for option in filter(None, map(interface.declares, _BOTH_SPELLINGS)) if interface else ():
        return LocalRank(None, option.spellings, option.declared)
    takes_none = not interface.gaps if interface else not unread_packages(job, uses)
    if takes_none and not uses.local_rank_read and not uses.reads_argv:
        reads = [one for one in uses.variables if one.how in ("required", "read")]
        return LocalRank(best_evidence(one for one in reads if one.name == "LOCAL_RANK"))
    return LocalRank(None)


def _sets_local_rank(job: Job, source: PythonProgram, library: Library) -> bool:
    """Whether the releases that the program's requirements allow all set the attribute."""
    if not library.sets_local_rank_before or not library.packages:
        return True
    limit = version(library.sets_local_rank_before)
    folders = folders_to_top(job.project, source.file.parent)
    pins = pins_of(job.project, library.packages[0], folders)
    return bool(pins) and all(p.highest and p.lowest < limit and p.highest <= limit for p in pins)
