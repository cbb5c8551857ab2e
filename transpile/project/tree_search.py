"""Searches of a whole tree: for its files, and for those that name certain scripts."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator
from pathlib import Path
from typing import NamedTuple

from transpile.project.disk import MOST_FILES, folders_below
from transpile.project.files import Project

_MOST_BYTES = 200 << 20
_LARGEST_FILE = 1 << 20
_PLAIN_NAME = re.compile(r"[\w.+@-]+")
_PATH = re.compile(r"[\w.+@/${}-]+")


class NamingFiles(NamedTuple):
    by_script: dict[Path, list[Path]]
    complete: bool  # False if the search reached its bounds


def files_below(top: Path) -> Iterator[Path]:
    return (Path(folder, name) for folder, names in folders_below(str(top)) for name in names)


def files_naming(
    scripts: Collection[Path], roots: Collection[Path], counted: Callable[[str], str]
) -> NamingFiles:
    """The text files below `roots` that name each script. All paths are absolute.

    `counted` gives the part of a file's text in which a name counts.
    """
    finder = _ScriptFinder(scripts)
    found: dict[Path, list[Path]] = defaultdict(list)
    outermost = [root for root in sorted(roots) if not any(one in roots for one in root.parents)]
    files = ((root, file) for root in outermost for file in files_below(root))
    bytes_read = 0
    for count, (root, file) in enumerate(files):
        if count >= MOST_FILES or bytes_read >= _MOST_BYTES:
            return NamingFiles(found, complete=False)
        text = _text_of(file)
        bytes_read += len(text)
        for script in finder.named_in(counted(text), file.parent, root) - {file}:
            found[script].append(file)
    return NamingFiles(found, complete=True)


def _text_of(file: Path) -> str:
    """Empty for a binary file. A large one is read in part."""
    project = Project()
    if b"\0" in (project.read_bytes(file, 1024) or b"\0"):
        return ""
    return os.fsdecode(project.read_bytes(file, _LARGEST_FILE) or b"")


class _ScriptFinder:
    def __init__(self, scripts: Collection[Path]) -> None:
        self._by_name: dict[str, list[Path]] = defaultdict(list)
        for script in scripts:
            self._by_name[script.name].append(script)
        self._odd_names = [name for name in self._by_name if not _PLAIN_NAME.fullmatch(name)]
        # A name without a suffix counts only in a path, since `train` is also a word.
        self._signs = {script.suffix or f"/{script.name}" for script in scripts}

    def named_in(self, text: str, folder: Path, root: Path) -> set[Path]:
        signs = [sign for sign in self._signs if sign in text]
        lines = [line for line in text.split("\n") if any(sign in line for sign in signs)]
        paths = {word.rstrip(".}") for line in lines for word in _PATH.findall(line)}
        paths.update(name for name in self._odd_names if name in text)
        return {script for path in paths for script in self._meant_by(path, folder, root)}

    def _meant_by(self, path: str, folder: Path, root: Path) -> list[Path]:
        scripts = self._by_name.get(os.path.basename(path))
        if not scripts or not ("." in path or "/" in path):
            return []
        # What follows the last variable is all that is known.
        known = re.sub(r".*[${}][^/]*/", "", path)
        for start in (folder, root):
            exact = Path(os.path.normpath(start / known))
            if exact in scripts or os.path.isfile(exact):
                return [exact] if exact in scripts else []
        ending = "/" + re.sub(r"(.*/)?\.\.?/", "", known).lstrip("/")
        return [
            script
            for script in scripts
            if script.is_relative_to(root)
            if str(script).endswith(ending) or ending.endswith(f"/{script.relative_to(root)}")
        ]
