"""The strings that a Python file spells."""

import ast
from pathlib import Path

from transpile.project.files import Project
from transpile.project.python.modules import module_tree


def file_strings(project: Project, file: Path) -> set[str]:
    return {text for node in _nodes(project, file) if (text := _string(node))}


def compared_strings(project: Project, file: Path, attribute: str) -> set[str]:
    """`a`, `b` and `c` for `args.kind == "a"` and `args.kind in ("b", "c")`."""
    return {
        text
        for node in _nodes(project, file)
        if isinstance(node, ast.Compare)
        if isinstance(node.left, ast.Attribute) and node.left.attr == attribute
        for part in getattr(node.comparators[0], "elts", node.comparators[:1])
        if (text := _string(part))
    }


def _nodes(project: Project, file: Path) -> list[ast.AST]:
    tree = module_tree(project, file)
    return list(ast.walk(tree)) if tree else []


def _string(node: ast.AST) -> str | None:
    return node.value if isinstance(node, ast.Constant) and isinstance(node.value, str) else None
