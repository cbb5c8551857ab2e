"""The text of a program's own code, for questions that need no syntax tree."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from transpile.project.disk import MOST_FILES
from transpile.project.files import FileLine, Project
from transpile.project.hydra.python_names import ModuleNames
from transpile.project.python.installed import installed_roots
from transpile.project.python.modules import LARGEST_MODULE

_MOST_BYTES = 64 << 20
_PYTHON_USES = (
    rb"\.NAME\b(?!\(| import)",  # an attribute
    rb"[\"'.]NAME[\"'.]",  # a key
    rb"[(,\n]\s{0,80}NAME\s?[:=,)]",  # a field or a parameter
)
_INTERPOLATION = rb"\$\{[^}\n]{0,200}\bNAME\b"
_REACH = 240  # of the patterns, on either side of the name

CodeFolders = tuple[Path, ...]


def code_folders(project: Project, file: Path, roots: tuple[Path, ...]) -> CodeFolders:
    """A module's folder, and the roots of the project from which it or its imports come."""
    module, installed = ModuleNames(project, file, roots), installed_roots(project)
    folders = {file.parent}
    for one in (file, *module.imported_files()):
        holders = [root for root in roots if one.is_relative_to(root)]
        outside = next((root for root in holders if root in installed), None)
        if outside is None:
            packages = [root for root in holders if not project.is_file(root / "__init__.py")]
            folders.update(sorted(packages, key=lambda root: len(root.parts))[-1:])
        elif one == file:
            folders.add(outside / one.relative_to(outside).parts[0])
    return tuple(sorted(one for one in folders if folders.isdisjoint(one.parents)))


def _texts(project: Project, folder: Path) -> Mapping[Path, bytes] | None:
    """None if there is too much to read."""
    texts, size = {}, 0
    files = [Path(one, name) for one, names in project.tree_of(folder).items() for name in names]
    for file in files:
        if file.suffix in (".py", ".yaml"):
            texts[file] = project.read_bytes(file, LARGEST_MODULE) or b""
            if (size := size + len(texts[file])) > _MOST_BYTES:
                return None
    return texts if len(files) <= MOST_FILES else None


def _holding(project: Project, folders: CodeFolders, word: str) -> Iterator[tuple[Path, bytes]]:
    wanted = word.encode(errors="replace")
    for folder in folders:
        texts = project.once(_texts, folder) or {}
        yield from ((file, text) for file, text in texts.items() if wanted in text)


def is_searchable(project: Project, folders: CodeFolders) -> bool:
    return all(project.once(_texts, folder) is not None for folder in folders)


def modules_with(project: Project, folders: CodeFolders, word: str) -> list[Path]:
    return [file for file, _ in _holding(project, folders, word) if file.suffix == ".py"]


def is_read(project: Project, folders: CodeFolders, name: str) -> bool:
    """Whether the code may read a key of this name. A function of that name does not count."""
    return project.once(_is_used, folders, name, b"|".join(_PYTHON_USES), _INTERPOLATION)


def is_unpacked(project: Project, folders: CodeFolders, name: str) -> bool:
    """Whether the code hands on all keys of a mapping of this name, or goes through them."""
    uses = rb"\*\*[\w.(\[\"']{0,100}\bNAME\b(?![\"'\]]*[.\[])|\bNAME\b[\"'\])]*\.items\("
    return project.once(_is_used, folders, name, uses, b"")


def keys_read_from(project: Project, folders: CodeFolders, mapping: str) -> Mapping[str, FileLine]:
    """What the code takes from a mapping of this name, as in `mapping.get("key")`, and where."""
    taking = re.escape(mapping) + r"""["'\]]*(?:\.get\(\s*["']|\[["']|, ["']|\.)(\w+)\b(?!\()"""
    keys: dict[str, FileLine] = {}
    for file, text in _holding(project, folders, mapping):
        for found in re.finditer(taking.encode(errors="replace"), text):
            if file.suffix == ".py" and (key := found[1].decode()) not in keys:
                keys[key] = FileLine(file, text.count(b"\n", 0, found.start(1)) + 1)
    return keys


def _is_used(
    project: Project, folders: CodeFolders, name: str, in_python: bytes, in_yaml: bytes
) -> bool:
    word = re.escape(name.encode(errors="replace"))
    for file, text in _holding(project, folders, name):
        if uses := (in_python if file.suffix == ".py" else in_yaml):
            pattern = re.compile(uses.replace(b"NAME", word))
            for found in re.finditer(word, text):
                if pattern.search(text, max(found.start() - _REACH, 0), found.end() + _REACH):
                    return True
    return False
