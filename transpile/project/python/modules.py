"""Finds and parses Python modules."""

import ast
import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from transpile.project.files import Project

LARGEST_MODULE = 1 << 20


class PythonProgram(NamedTuple):
    file: Path  # a script, a module, or a package's `__main__.py`
    roots: tuple[Path, ...]  # where its imports are looked for, in order
    function: str | None = None  # what a console script calls; otherwise the file runs as main


def find_module(project: Project, name: str, roots: Sequence[Path]) -> Path | None:
    """The file of a dotted name: `a/b/__init__.py` or `a/b.py`, under the first root with one."""
    for root in roots:
        stem = root.joinpath(*name.split("."))
        for file in (stem / "__init__.py", stem.parent / f"{stem.name}.py"):
            if project.is_file(file):
                return file
    return None


def module_tree(project: Project, file: Path) -> ast.Module | None:
    """The same tree for a whole run. None if the file is unreadable, broken or too large."""
    return project.once(_read_module, file)


def _read_module(project: Project, file: Path) -> ast.Module | None:
    data = project.read_bytes(file, LARGEST_MODULE + 1)
    return None if data is None or len(data) > LARGEST_MODULE else _parse_code(data)


def _parse_code(code: str | bytes) -> ast.Module | None:
    """None if it is broken, or nested too deeply."""
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # such as for an invalid escape in a string
            return ast.parse(code)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def code_of(node: ast.AST) -> str:
    """Empty if Python cannot print it, as with a huge number or a no-break space in an f-string."""
    try:
        return ast.unparse(node)
    except ValueError:
        return ""


def parse_expression(text: str) -> ast.expr | None:
    tree = _parse_code(text)
    only = tree.body[0] if tree and len(tree.body) == 1 else None
    return only.value if isinstance(only, ast.Expr) else None
