"""Finds the packages that patch a library's parser when they are imported, as MindSpeed does."""

import ast
import itertools
import re
import sys
from collections.abc import Iterator
from pathlib import Path

from transpile.project.files import FileLine, Project
from transpile.project.python.command_line import CommandLineWalk
from transpile.project.python.evaluation.names import load
from transpile.project.python.evaluation.outline import last_name
from transpile.project.python.evaluation.values import Imported
from transpile.project.python.evaluation.walk import Walk
from transpile.project.python.interface import DeclaredOption, Interface
from transpile.project.python.modules import LARGEST_MODULE, find_module, module_tree

_MOST_FILES = 2000
_MOST_FOLDERS = 1000
_PATCHING_NAME = re.compile(r"adapt[eo]r|patch|plugin|mindspeed")
# A function that parses or adds options is assigned to, or is named in a string.
_FUNCTION = rb"(?:parse_args|add_\w+_arguments|_add_\w+_args)"
_PATCH = re.compile(rb"""\.%b *=[^=]|\w\.%b['"]|, *['"]%b['"] *,""" % ((_FUNCTION,) * 3))


def current_library(walk: CommandLineWalk) -> str:
    """The package of the code that is being followed, unless that is the program itself."""
    file = walk.scope.file
    inside = [file.relative_to(root).parts for root in walk.roots if file.is_relative_to(root)]
    parts = min(inside, key=len, default=())
    return parts[0] if parts[1:] and file != walk.main_file else ""


def patches_of(walk: Walk, library: str) -> Interface:
    """A gap for each imported package that may patch `library`, and the options that it names."""
    gaps: list[str] = []
    declarations: list[DeclaredOption] = []
    seen = set()
    for name in walk.imports:  # which grows by those of each package's `__init__.py`
        top = name.module.partition(".")[0]
        if name.folder or top == library or top in sys.stdlib_module_names:
            continue
        home = walk.project.once(_home_of, top, walk.roots)
        if home is None or "site-packages" in home.parts:
            if _PATCHING_NAME.search(top) or library in name.name and "adapt" in name.name:
                gaps.append(f"{top} may patch the parser of {library}")
        elif top not in seen:
            seen.add(top)
            load(walk, Imported(top))
            if walk.project.once(_patches_a_parser, home):
                gaps.append(f"{top} patches the parser of {library}")
                declarations += walk.project.once(_named_options, home)
    return Interface(tuple(declarations), tuple(dict.fromkeys(gaps)))


def _home_of(project: Project, name: str, roots: tuple[Path, ...]) -> Path | None:
    """A module's file or a package's folder, which need not have an `__init__.py`."""
    if file := find_module(project, name, roots):
        return file.parent if file.name == "__init__.py" else file
    return next((root / name for root in roots if project.is_folder(root / name)), None)


def _sources(project: Project, module: Path) -> Iterator[tuple[Path, bytes]]:
    files, folders = ([module], []) if module.suffix == ".py" else ([], [module])
    for folder in itertools.islice(folders, _MOST_FOLDERS):  # which grows meanwhile
        for name in project.names_in(folder):
            if name.endswith(".py"):
                files.append(folder / name)
            elif name.isidentifier() and name != "__pycache__":
                folders.append(folder / name)
    for file in files[:_MOST_FILES]:
        yield file, project.read_bytes(file, LARGEST_MODULE) or b""


def _patches_a_parser(project: Project, module: Path) -> bool:
    lines = (line for _, text in _sources(project, module) for line in text.splitlines())
    return any(_PATCH.search(line[:300]) for line in lines if b"_arg" in line)


def _named_options(project: Project, module: Path) -> tuple[DeclaredOption, ...]:
    found = []
    for file, text in _sources(project, module):
        tree = module_tree(project, file) if b"add_argument" in text else None
        for node in ast.walk(tree) if tree else ():
            if isinstance(node, ast.Call) and last_name(node) == "add_argument":
                values = (one.value for one in node.args if isinstance(one, ast.Constant))
                texts = (one for one in values if isinstance(one, str))
                if spellings := tuple(one for one in texts if one.startswith("-")):
                    found.append(DeclaredOption(spellings, FileLine(file, node.lineno)))
    return tuple(found)
