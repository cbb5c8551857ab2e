"""The repository around a script: where it ends, and which files it has."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path

from transpile.project.files import Project, own_folders

PACKAGE_FILES = ("pyproject.toml", "setup.py", "setup.cfg")
_TOP_FILES = (*PACKAGE_FILES, "transpile.toml", "requirements.txt")


def project_top(project: Project, folder: Path) -> Path | None:
    """The top of the checkout or unpacked archive that holds an absolute folder."""
    return project.once(_project_top, folder)


def _project_top(project: Project, folder: Path) -> Path | None:
    outermost_first = reversed(own_folders(folder))
    marked = (one for one in outermost_first if any(project.is_file(one / n) for n in _TOP_FILES))
    return project.checkout_of(folder) or next(marked, None)


def folders_to_top(project: Project, folder: Path) -> list[Path]:
    """An absolute folder and those above it in its project. Empty if it lies in none."""
    top = project_top(project, folder)
    return [one for one in (folder, *folder.parents) if top and one.is_relative_to(top)]


def files_called(project: Project, top: Path, name: str) -> Sequence[Path]:
    """The repository's files with a name, in any folder."""
    return [Path(folder, name) for folder in project.once(_folders_by_file, top).get(name, ())]


def _folders_by_file(project: Project, top: Path) -> Mapping[str, Sequence[str]]:
    found = defaultdict(list)
    for folder, names in project.tree_of(top).items():
        for name in names:
            found[name].append(folder)
    return dict(found)
