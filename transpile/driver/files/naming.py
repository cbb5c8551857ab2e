"""Choose an output's name. It depends on the script and its folders, not on the batch."""

from __future__ import annotations

import os
import re
import sys
from collections import defaultdict
from collections.abc import Collection
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.files.finding import Input, is_script
from transpile.emit.header import read_generated

# The launcher may run on another Python than ours, from 3.8 on.
_OTHER_VERSIONS = """
    aifc annotationlib asynchat asyncore audioop binhex cgi cgitb chunk compression crypt distutils
    dummy_threading formatter imghdr imp lib2to3 mailcap msilib nis nntplib ossaudiodev parser pipes
    profiling smtpd sndhdr spwd sunau symbol telnetlib tomllib uu xdrlib
"""
_PYTHON_MODULES = frozenset(
    {*sys.stdlib_module_names, *_OTHER_VERSIONS.split()}
    | {"__init__", "__main__", "sitecustomize", "usercustomize"}
)


def stem_of(name: str) -> str:
    """The name without its suffix. The `.5` of `run_v1.5` is not one."""
    stem, suffix = os.path.splitext(name)
    return stem if suffix[1:].isalpha() else name


class Namer:
    """Names the outputs of one batch, each once."""

    def __init__(self, folder: Path | None, packages: Collection[str]) -> None:
        self._folder = folder
        self._modules = _PYTHON_MODULES.union(packages)
        self._claimed: set[str] = set()
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def choose(self, script: Input, programs: Collection[str]) -> Path:
        """The output's path. `programs` are the Python modules that the script refers to."""
        name = script.relative.name
        home = None if script.path is None else script.path.parent
        folder = self._folder / script.relative.parent if self._folder else home or Path()
        folders = {folder, home or folder}

        stem = stem_of(name)
        with_suffix = re.sub(r"\W", "_", name)
        candidates = [stem, f"{stem}_launcher", with_suffix, f"{with_suffix}_launcher"]
        if name != stem and self._has_other_script(home, stem, name):
            del candidates[:2]
        free = [
            folder / f"{module}.py"
            for module in dict.fromkeys(candidates)
            if module not in programs
            and module not in self._modules
            and (module == name or not self._has_other_script(home, module, name))
            and not any(_is_taken(place, module, name) for place in folders)
            and os.path.abspath(folder / f"{module}.py") not in self._claimed
        ]
        if not free:
            tried = ", ".join(f"{module}.py" for module in dict.fromkeys(candidates))
            message = f"every name for the output is taken ({tried})"
            raise ScriptError(Diagnostic("error", message, script.name))
        # A free name that exists holds this script's earlier output, which callers may rely on.
        chosen = next(filter(os.path.exists, free), free[0])
        self._claimed.add(os.path.abspath(chosen))
        return chosen

    def _has_other_script(self, folder: Path | None, stem: str, own_name: str) -> bool:
        if folder is None:
            return False
        if folder not in self._listings:
            self._listings[folder] = _names_by_stem(folder)
        names = self._listings[folder].get(stem, ())
        return any(name != own_name and is_script(folder / name) for name in names)


def _names_by_stem(folder: Path) -> dict[str, list[str]]:
    by_stem = defaultdict(list)
    try:
        for name in os.listdir(folder):
            by_stem[stem_of(name)].append(name)
    except OSError:
        return {}
    return by_stem


def _is_taken(folder: Path, module: str, source_name: str) -> bool:
    path = folder / f"{module}.py"
    if os.path.lexists(path):
        earlier = read_generated(path)
        return earlier is None or not earlier.came_from(source_name)
    return _is_package(folder / module)


def _is_package(folder: Path) -> bool:
    """A module hides a folder of Python files that has its name."""
    try:
        with os.scandir(folder) as entries:
            paths = (Path(entry.path) for entry in entries if entry.name.endswith(".py"))
            return any(read_generated(path) is None for path in paths)
    except OSError:
        return False
