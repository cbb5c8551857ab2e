"""What the program of a launch accepts, and what it makes of the launch's words."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import NamedTuple

from transpile.model.files.arguments import MatchedArguments, match_arguments
from transpile.model.files.locations import is_found_by_name, start_folders
from transpile.model.files.python_sources import python_program
from transpile.model.ir.values import render
from transpile.model.job import Job
from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Program
from transpile.model.launch.options import base_name
from transpile.project.python.interface import Interface
from transpile.project.python.pins import Pin, pins_of
from transpile.project.python.reader import read_interface
from transpile.project.python.subcommands import dispatched_program
from transpile.project.python.tables import table_entry


class AddedFlag(NamedTuple):
    spellings: tuple[str, ...]  # that of the launcher's oldest releases first
    unless: str  # the launcher's switch that leaves it out


LOCAL_RANK = {
    "deepspeed": AddedFlag(("--local_rank",), "--no_local_rank"),
    "torch.distributed.launch": AddedFlag(("--local_rank", "--local-rank"), "--use-env"),
}


class Callee(NamedTuple):
    name: str  # for messages: `train.py`, `swift sft`
    interface: Interface
    file: Path | None  # None if only a table knows it
    skipped: int = 0  # the arguments that chose it, as `sft` does
    guessed: bool = False  # the script may mean a file of this name in another repository


@dataclass(frozen=True, eq=False)
class CommandLine:
    launch: Launch
    program: Program
    callee: Callee
    arguments: MatchedArguments


def command_lines(job: Job, launches: Iterable[Launch]) -> Iterator[CommandLine]:
    """Those of the launches whose program is known."""
    callees: dict[object, Callee | None] = {}
    for launch in launches:
        program = launch.program
        if program is None or program.kind not in ("python", "module", "command"):
            continue
        key = launch.call.node, program.name, _first_word(program), render(launch.variant.folder)
        if key not in callees:
            callees[key] = _from_source(job, launch, program) or _from_table(program)
        if callee := callees[key]:
            words = program.arguments[callee.skipped :]
            yield CommandLine(launch, program, callee, match_arguments(words, callee.interface))


def local_rank_flags(launch: Launch) -> tuple[str, ...]:
    """The spellings of the option that the launcher surely adds to the program's own."""
    launcher = launch.launcher
    if launcher is None or launcher.call is not launch.call or launcher.open_ended:
        return ()
    added = LOCAL_RANK.get(launcher.spec.id)
    return added.spellings if added and not launcher.option(added.unless) else ()


def pins_for(job: Job, line: CommandLine, package: str) -> Sequence[Pin]:
    """What the requirements nearest to the program, or else to the script, ask for."""
    folders, file = start_folders(job), line.callee.file
    if file and folders:
        folders = [one for one in file.parents if one.is_relative_to(folders[-1])] or folders
    return pins_of(job.project, package, folders)


def _first_word(program: Program) -> str:
    return (program.arguments[0].text or "") if program.arguments else ""


def _from_source(job: Job, launch: Launch, program: Program) -> Callee | None:
    source = python_program(job, launch)
    if source is None:
        return None
    name, word = program.short_name, _first_word(program)
    if source.function and (chosen := dispatched_program(job.project, source, word)):
        source, name, skipped = chosen, f"{name} {word}", 1
    else:
        skipped = 0
    if interface := read_interface(job.project, source):
        guessed = is_found_by_name(job, launch, program.word)
        return Callee(name, interface, source.file, skipped, guessed)
    if listed := _from_table(program):
        gaps = (f"the source of {listed.name} may differ from its releases",)
        return listed._replace(interface=replace(listed.interface, gaps=gaps))
    return None


def _from_table(program: Program) -> Callee | None:
    if program.kind == "module":
        name, skipped = program.name, 0
    elif program.kind == "command":
        name, skipped = f"{base_name(program.word)} {_first_word(program)}", 1
    else:
        return None
    entry = table_entry(name)
    return Callee(name, entry.interface, None, skipped) if entry else None
