"""Whether the files around a script give it a variable, or tell its user to."""

import re
from pathlib import Path

from transpile.project.files import Project
from transpile.project.repository import project_top

_MOST_BYTES = 200_000
_MOST_FILES = 300  # of one folder
_FOR_ALL_SCRIPTS = re.compile(r"(?i)readme|dockerfile|env(?![a-z])|\.ya?ml\Z")
_MAY_NAME_A_SCRIPT = re.compile(r"(?i)\.(md|rst|sh|bash|slurm|sbatch|sub|pbs|py)\Z|makefile")


def is_given(project: Project, script: Path, name: str) -> bool:
    """It looks in the script's folder and those above, and in the workflows of the repository."""
    folder = project.resolve(script).parent
    top = project_top(project, folder)
    if top is None:
        return False
    folders = [one for one in (folder, *folder.parents) if one.is_relative_to(top)]
    for place in (*folders, top / ".github/workflows"):
        for file, text in project.once(_texts_in, place):
            is_about_it = _FOR_ALL_SCRIPTS.search(file) or script.name in text
            if is_about_it and (place, file) != (folder, script.name) and _gives(text, name):
                return True
    return False


def texts_beside(project: Project, script: Path | None) -> dict[str, str]:
    """The other scripts and the documents in a script's folder, by name."""
    if script is None or project_top(project, folder := project.resolve(script).parent) is None:
        return {}
    return {name: text for name, text in project.once(_texts_in, folder) if name != script.name}


def _gives(text: str, name: str) -> bool:
    """As `NAME=1`, `NAME: 1`, `env["NAME"] = 1` and the name in backticks do."""
    return (
        name in text and re.search(rf"(?<![\w-]){name}(?:=|: |`|[\"']\]? ?[:=])", text) is not None
    )


def _texts_in(project: Project, folder: Path) -> tuple[tuple[str, str], ...]:
    names = [
        name
        for name in project.names_in(folder)
        if _FOR_ALL_SCRIPTS.search(name) or _MAY_NAME_A_SCRIPT.search(name)
    ]
    contents = (
        (name, project.read_bytes(folder / name, _MOST_BYTES)) for name in names[:_MOST_FILES]
    )
    return tuple((name, data.decode(errors="replace")) for name, data in contents if data)
