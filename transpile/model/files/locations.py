"""Finds the files that a launch names."""

from pathlib import Path

from transpile.model.ir.values import Field
from transpile.model.job import Job
from transpile.model.launch.launches import Launch
from transpile.project.python.modules import PythonProgram, find_module


def working_folders(job: Job, launch: Launch) -> list[Path]:
    """Where the launch may run, the likeliest first."""
    own = job.script.source.path
    if own is None:
        return []
    own = job.project.resolve(own)
    top = job.project.repository_of(own) or own.parent
    return [folder for folder in own.parents if folder.is_relative_to(top)]


def file_named(job: Job, launch: Launch, word: Field) -> Path | None:
    """The file of the project that a word of the launch names."""
    name = word.text
    files = (folder / name for folder in working_folders(job, launch)) if name else ()
    return next(filter(job.project.is_file, files), None)


def import_roots(job: Job, launch: Launch) -> tuple[Path, ...]:
    """Where the launch's Python looks for modules: in the project, then among those installed."""
    return tuple(working_folders(job, launch))


def python_program(job: Job, launch: Launch) -> PythonProgram | None:
    """The source of the script, module or console script that is started, if it is found."""
    program = launch.program
    if program is None:
        return None
    roots = import_roots(job, launch)
    if program.kind == "module":
        names = (f"{program.name}.__main__", program.name)
        file = next(filter(None, (find_module(job.project, one, roots) for one in names)), None)
        return PythonProgram(file, roots) if file else None
    file = file_named(job, launch, program.word) if program.kind == "python" else None
    return PythonProgram(file, (file.parent, *roots)) if file else None
