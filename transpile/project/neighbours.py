"""What the documents and scripts around a script do for it, or tell its user to do."""

import re
from collections.abc import Iterator
from pathlib import Path

from transpile.project.files import Project
from transpile.project.repository import folders_to_top, project_top

_MOST_BYTES = 200_000
_MOST_FILES = 300  # of one folder
_FOR_ALL_SCRIPTS = re.compile(r"(?i)readme|dockerfile|env(?![a-z])|\.ya?ml\Z")
_MAY_NAME_A_SCRIPT = re.compile(r"(?i)\.(md|rst|sh|bash|slurm|sbatch|sub|pbs|py)\Z|makefile")
_CI_FOLDER = re.compile(r"(?i)(\A|[._-])(ci|buildkite|github|circleci|jenkins)([._-]|\Z)")
_MANY_READERS = 3


def is_given(project: Project, script: Path, name: str) -> bool:
    """Does a file around the script give it this variable, or tell its user to?"""
    return any(
        (_FOR_ALL_SCRIPTS.search(file.name) or script.name in text) and _gives(text, name)
        for file, text in _texts_around(project, script)
    )


def is_run_by_ci(project: Project, script: Path) -> bool:
    """Is it in a folder such as `.buildkite` or `ci_tests`?"""
    folder = project.resolve(script).parent
    top = project_top(project, folder) or folder
    return any(map(_CI_FOLDER.search, folder.relative_to(top).parts))


def is_common_input(project: Project, script: Path, name: str) -> bool:
    """Do many files around the script read this variable, while none sets it?"""
    texts = [text for _, text in _texts_around(project, script) if name in text]
    readers = sum(re.search(rf"\$\{{?{name}\b", text) is not None for text in texts)
    return readers >= _MANY_READERS and not any(_gives(text, name) for text in texts)


def is_made(project: Project, script: Path, name: str) -> bool:
    """Does a file around the script write a file of this name, or clone such a folder?"""
    own, folders = project.resolve(script), _folders_around(project, script)
    return any(file != own for one in folders for file in project.once(_makers_in, one, name))


def _makers_in(project: Project, folder: Path, name: str) -> list[Path]:
    end = rf"{re.escape(name)}(?![\w-])"
    making = re.compile(rf"""(?:> ?["']?\S*|clone\b.*[ /]){end}|{end}["'], *["']w""")
    texts = project.once(_texts_in, folder)
    return [file for file, text in texts if name in text and making.search(text)]


def clones_another_repository(project: Project, script: Path) -> bool:
    """The script may then be meant to run in that clone. A top README clones the project itself."""
    top = project_top(project, project.resolve(script).parent)
    around = _texts_around(project, script)
    return any("git clone" in text and file.parent != top for file, text in around)


def texts_beside(project: Project, script: Path | None) -> dict[str, str]:
    """The other scripts and the documents in a script's own folder, by name."""
    if script is None:
        return {}
    folder, around = project.resolve(script).parent, _texts_around(project, script)
    return {file.name: text for file, text in around if file.parent == folder}


def _texts_around(project: Project, script: Path) -> Iterator[tuple[Path, str]]:
    own = project.resolve(script)
    for folder in _folders_around(project, script):
        yield from (one for one in project.once(_texts_in, folder) if one[0] != own)


def _folders_around(project: Project, script: Path) -> list[Path]:
    """The script's folder and those above, and that of the repository's workflows."""
    folders = folders_to_top(project, project.resolve(script).parent)
    return [*folders, folders[-1] / ".github/workflows"] if folders else []


def _gives(text: str, name: str) -> bool:
    """As `NAME=1`, `NAME: 1`, `env["NAME"] = 1` and the name in backticks do."""
    mention = rf"(?<![\w-]){name}(?:=|: |`|[\"']\]? ?[:=])"
    return name in text and re.search(mention, text) is not None


def _texts_in(project: Project, folder: Path) -> tuple[tuple[Path, str], ...]:
    names = [
        name
        for name in project.names_in(folder)
        if _FOR_ALL_SCRIPTS.search(name) or _MAY_NAME_A_SCRIPT.search(name)
    ]
    files = (folder / name for name in names[:_MOST_FILES])
    return tuple((file, project.read_text(file, _MOST_BYTES)) for file in files)
