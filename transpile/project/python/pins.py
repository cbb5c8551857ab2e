"""The versions of a package that a project asks for."""

import re
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from transpile.project.files import FileLine, Project
from transpile.project.repository import PACKAGE_FILES

Version = tuple[int, ...]

_LARGEST_FILE = 1 << 18
_BOUND = r"(==|~=|[<>]=?)\s*(\d{1,9}(?:\.\d{1,9})*)[\w.*+]*"
# A requirement reads the same in a list of its own, in TOML and in a string of setup.py.
_REQUIREMENT = re.compile(rf"(?<![\w.-])([\w.-]+)(?:\[[\w, -]*\])?\s*((?:{_BOUND}[\s,]*)+)")


class Pin(NamedTuple):
    text: str  # such as `transformers>=4.46`
    declared: FileLine
    lowest: Version
    highest: Version | None


def version(text: str) -> Version:
    """Its first three numbers."""
    numbers = [int(part) for part in text.split(".") if part.isdecimal()]
    return tuple([*numbers, 0, 0][:3])


def pins_of(project: Project, package: str, folders: Sequence[Path]) -> Sequence[Pin]:
    """From the first of the folders that has any. There may be one for each optional feature."""
    found = (project.once(_pins_in, folder).get(package) for folder in folders)
    return next(filter(None, found), ())


def _pins_in(project: Project, folder: Path) -> dict[str, list[Pin]]:
    found: dict[str, list[Pin]] = {}
    files = [folder / name for name in PACKAGE_FILES]
    for file in (*project.glob(folder, "requirements*.txt"), *files):
        text = project.read_text(file, _LARGEST_FILE)
        for number, line in enumerate(text.splitlines(), 1):
            for one in _REQUIREMENT.finditer(line.partition("#")[0]):
                pin = Pin(one[0].strip(", \t"), FileLine(file, number), *_bounds(one[2]))
                found.setdefault(one[1].lower().replace("_", "-"), []).append(pin)
    return found


def _bounds(specifiers: str) -> tuple[Version, Version | None]:
    """Both ends count as allowed."""
    bounds = [(sign, version(number)) for sign, number in re.findall(_BOUND, specifiers)]
    lowest = max((one for sign, one in bounds if sign[0] != "<"), default=())
    return lowest, min((one for sign, one in bounds if sign[0] in "<="), default=None)
