"""Finds the Python source that a launch starts, and where its imports are looked for."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from transpile.model.files.locations import (
    file_named,
    folders_named,
    likely_starts,
    per_launch,
    start_folders,
)
from transpile.model.files.written_files import is_rewritten
from transpile.model.ir.values import Text
from transpile.model.job import Job
from transpile.model.launch.launches import Launch
from transpile.model.launch.options import base_name, split_value
from transpile.project import Project
from transpile.project.hydra.python_names import extended_roots
from transpile.project.python.installed import console_script, console_scripts, installed_roots
from transpile.project.python.modules import PythonProgram, find_module
from transpile.project.repository import PACKAGE_FILES, folders_to_top


@per_launch
def import_roots(job: Job, launch: Launch) -> tuple[Path, ...]:
    """Everywhere that the launch's Python may look for a module, wherever the job is started."""
    starts = likely_starts(job, launch)
    folders = [*folders_named(job, launch, (Text("."),), starts), *starts]
    if launch.program and launch.program.kind == "module":
        folders += _nested_roots(job, launch.program.name.partition(".")[0], starts)
    in_path = (folder for entry in _python_path(job, launch, starts) for folder in entry)
    return _with_installed(job, in_path, folders)


@per_launch
def python_program(job: Job, launch: Launch) -> PythonProgram | None:
    """The source of the script, module or console script that is started, if it is found.

    It depends on the program and not on the script's place, so that scripts share one reading.
    """
    program = launch.program
    if program is None or program.kind not in ("python", "module", "command"):
        return None
    if program.kind == "python":
        file = file_named(job, launch, program.word)
        if file is None or is_rewritten(job, launch, program.word.value):
            return None
        file = job.project.resolve(file)  # Python imports from beside a link's target
        roots = (file.parent, *_roots_from(job, launch, file.parent))
        return PythonProgram(file, job.project.once(extended_roots, file, roots))
    roots, function = import_roots(job, launch), None
    if program.kind == "module":
        file = module_file(job, program.word.text or "", roots)
    else:
        command = console_script(job.project, base_name(program.word) or "", roots)
        file, function = (command.file, command.function) if command else (None, None)
    if file is None:
        return None
    holders = [root for root in roots if file.is_relative_to(root)]
    root = min(holders, key=lambda one: job.project.is_file(one / "__init__.py"))  # no package
    return PythonProgram(file, _roots_from(job, launch, root), function)


def python_commands(job: Job) -> set[str]:
    """The commands of the script that its repository or the environment's packages install."""
    roots = (*start_folders(job), *installed_roots(job.project))
    if not (declared := console_scripts(job.project, roots)):
        return set()
    return declared & {word.text for call in job.calls if not call.builtin for word in call.words}


def module_file(job: Job, name: str, roots: tuple[Path, ...]) -> Path | None:
    """The file that `python -m` runs."""
    if not name or "/" in name or "" in name.split("."):
        return None
    main = find_module(job.project, f"{name}.__main__", roots)
    return main or find_module(job.project, name, roots)


def _roots_from(job: Job, launch: Launch, folder: Path) -> tuple[Path, ...]:
    """A program's own repository is taken to be installed, or added to `sys.path`."""
    above = folders_to_top(job.project, folder) or [folder]
    starts = sorted(likely_starts(job, launch), key=lambda one: one not in above)
    return _with_installed(job, (one[0] for one in _python_path(job, launch, starts)), above)


def _python_path(job: Job, launch: Launch, starts: list[Path]) -> Iterator[list[Path]]:
    """For each entry of PYTHONPATH that is found, the folders that it may mean."""
    for entry in split_value(launch.environment.get("PYTHONPATH", ()), ":"):
        if any(isinstance(piece, Text) for piece in entry):
            if folders := folders_named(job, launch, entry, starts):
                yield folders


def _with_installed(job: Job, in_path: Iterable[Path], own: Iterable[Path]) -> tuple[Path, ...]:
    layouts = (one for folder in own for one in (folder, folder / "src"))
    roots = (*in_path, *filter(job.project.is_folder, layouts), *installed_roots(job.project))
    return tuple(dict.fromkeys(roots))


def _nested_roots(job: Job, package: str, starts: list[Path]) -> list[Path]:
    """A package that is kept in a project of its own, as `verl/verl` is."""
    for start in starts if package.isidentifier() else ():
        if found := job.project.once(_files_matching, start, f"*/{package}/__init__.py"):
            root = found[0].parent.parent
            is_project = any(job.project.is_file(root / name) for name in PACKAGE_FILES)
            return [root] if len(found) == 1 and is_project else []
    return []


def _files_matching(project: Project, folder: Path, pattern: str) -> list[Path]:
    return list(project.glob(folder, pattern))
