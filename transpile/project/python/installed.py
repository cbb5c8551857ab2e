"""The packages of a Python environment, and the commands that packages install."""

import json
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from transpile.project.files import Project
from transpile.project.python.modules import PythonProgram, find_module
from transpile.project.repository import PACKAGE_FILES

_LARGEST_FILE = 1 << 18
_SITE_FOLDERS = ("lib*/python3*/site-packages", "local/lib/python3*/dist-packages")
_DEBIAN_FOLDER = "lib/python3/dist-packages"
# `name = package.module:function` reads the same in TOML, INI and a string of setup.py.
_ENTRY_POINT = re.compile(r"""(?<![\w.-])([\w.-]+)["']?\s*=\s*["']?([\w.]+):(\w+)""")


def installed_roots(project: Project) -> tuple[Path, ...]:
    """Where the project's interpreter, if it has one, finds packages. It is not started."""
    return project.once(_installed_roots, project.python) if project.python else ()


def _installed_roots(project: Project, python: Path) -> tuple[Path, ...]:
    prefix = python if project.is_folder(python) else python.parent.parent
    prefixes = [prefix]
    settings = project.read_text(prefix / "pyvenv.cfg", _LARGEST_FILE)
    if re.search(r"system-site-packages\s*=\s*true", settings):
        prefixes.append(project.resolve(prefix / "bin/python").parent.parent)
    roots: list[Path] = []
    for site in (site for one in prefixes for site in _site_folders(project, one)):
        roots += [site, *_editable_roots(project, site)]
    return tuple(dict.fromkeys(map(project.resolve, roots)))


def _site_folders(project: Project, prefix: Path) -> Iterator[Path]:
    for pattern in (*_SITE_FOLDERS, _DEBIAN_FOLDER):
        yield from filter(project.is_folder, project.matches(prefix, pattern))


def _editable_roots(project: Project, site: Path) -> Iterator[Path]:
    for file in project.glob(site, "*.pth"):
        lines = project.read_text(file, _LARGEST_FILE).splitlines()
        yield from filter(project.is_folder, (site / line for line in lines if line))
    for file in project.glob(site, "*.dist-info/direct_url.json"):
        with suppress(ValueError, LookupError, TypeError, AttributeError, RecursionError):
            origin = json.loads(project.read_text(file, _LARGEST_FILE))
            if origin["dir_info"]["editable"]:
                yield Path(unquote(urlsplit(origin["url"]).path))


def console_script(project: Project, name: str, roots: Sequence[Path]) -> PythonProgram | None:
    """The function behind a command such as `swift`, from the first root that declares it."""
    for root in roots:
        if entry := project.once(_entry_points, root).get(name):
            module, function = entry
            file = find_module(project, module, roots)
            return PythonProgram(file, tuple(roots), function) if file else None
    return None


def console_scripts(project: Project, roots: Sequence[Path]) -> set[str]:
    return {name for root in roots for name in project.once(_entry_points, root)}


def _entry_points(project: Project, root: Path) -> dict[str, tuple[str, str]]:
    files = [root / name for name in PACKAGE_FILES]
    files += project.glob(root, "*-info/entry_points.txt")
    texts = (project.read_text(file, _LARGEST_FILE) for file in files)
    entries = (entry for text in texts for entry in _ENTRY_POINT.findall(text))
    return {name: (module, function) for name, module, function in entries}
