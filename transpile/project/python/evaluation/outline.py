"""What a glance at a module shows, before any of it is followed."""

import ast
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

from transpile.project.files import Project
from transpile.project.python.modules import module_tree

MUTATORS = frozenset(
    "append extend insert add update setdefault pop remove clear discard popitem".split()
)
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef, ast.Lambda)
_SIGNS = ("parser", "parse_", "argv", "add_argument", "_args")


@lru_cache(maxsize=256)
def names_in(node: ast.AST) -> frozenset[str]:
    return frozenset(one.id for one in ast.walk(node) if isinstance(one, ast.Name))


def last_name(node: ast.AST) -> str:
    """`c` for `c`, `a.b.c`, `a.b.c(d)` and `a.b.c[d]`."""
    if isinstance(node, ast.Call):
        node = node.func
    elif isinstance(node, ast.Subscript):
        node = node.value
    return node.attr if isinstance(node, ast.Attribute) else getattr(node, "id", "")


def own_nodes(block: Iterable[ast.AST]) -> Iterator[ast.AST]:
    """The nodes of a block in order, without the insides of its functions and classes."""
    pending = list(block)[::-1]
    while pending:
        node = pending.pop()
        yield node
        if not isinstance(node, _DEFINITIONS):
            pending += list(ast.iter_child_nodes(node))[::-1]


@lru_cache(maxsize=256)
def assigned_names(node: ast.stmt) -> frozenset[str]:
    names = (one for one in own_nodes([node]) if isinstance(one, ast.Name))
    return frozenset(one.id for one in names if isinstance(one.ctx, ast.Store))


def is_main_test(node: ast.AST) -> bool:
    test = node.test if isinstance(node, ast.If) else None
    return isinstance(test, ast.Compare) and last_name(test.left) == "__name__"


class ModuleOutline(NamedTuple):
    acts_on_import: bool  # its top level may have to do with a command line
    handed_on: frozenset[str]  # names in the statements that a lazy reading passes over


def outline_of(project: Project, file: Path) -> ModuleOutline:
    tree = module_tree(project, file)
    nodes = list(own_nodes(one for one in (tree.body if tree else ()) if not is_main_test(one)))
    words = {last_name(one).lower() for one in nodes}
    skipped = [one for one in nodes if isinstance(one, ast.Expr | ast.For | ast.While)]
    return ModuleOutline(
        any(sign in word for word in words for sign in _SIGNS),
        frozenset(one.id for one in own_nodes(skipped) if isinstance(one, ast.Name)),
    )


def changed_names(project: Project, file: Path) -> frozenset[str]:
    """The names and attributes whose collection is changed anywhere in a module."""
    changed = set()
    for node in ast.walk(module_tree(project, file) or ast.Pass()):
        if isinstance(node, ast.Subscript | ast.Attribute):
            if not isinstance(node.ctx, ast.Load) or getattr(node, "attr", "") in MUTATORS:
                changed.add(last_name(node.value))
        elif isinstance(node, ast.AugAssign):
            changed.add(last_name(node.target))
        elif isinstance(node, ast.Global):
            changed.update(node.names)
    return frozenset(changed)
