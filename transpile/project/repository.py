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
    marked = (one for one in reversed(own_folders(folder)) if project.once(_has_top_file, one))
    return project.checkout_of(folder) or next(marked, None)


def _has_top_file(project: Project, folder: Path) -> bool:
    return any(project.is_file(folder / name) for name in _TOP_FILES)


def folders_to_top(project: Project, folder: Path) -> list[Path]:
    """An absolute folder and those above it in its project. Empty if it lies in none."""
    top = project_top(project, folder)
    return [folder, *folder.parents][: len(folder.parts) - len(top.parts) + 1] if top else []


def files_called(project: Project, top: Path, name: str) -> Sequence[Path]:
    """The repository's files with a name, in any folder."""
    return [Path(folder, name) for folder in project.once(_folders_by_file, top).get(name, ())]


def _folders_by_file(project: Project, top: Path) -> Mapping[str, Sequence[str]]:
    found = defaultdict(list)
    for folder, names in project.tree_of(top).items():
        for name in names:
            found[name].append(folder)
    return dict(found)
