"""What the names in a Python module stand for, as far as imports and plain assignments say."""

import ast
import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from transpile.project.files import Project
from transpile.project.python.modules import find_module, module_tree

_MOST_STEPS = 12  # from one name to another
_ADD_TO_PATH = ("sys.path.append", "sys.path.insert")


class NamedNode(NamedTuple):
    module: "ModuleNames"
    node: ast.AST  # a function, a class, or an assigned expression


class _Bindings(NamedTuple):
    imported: Mapping[str, str]  # dotted names; a relative one keeps its leading dots
    defined: Mapping[str, ast.AST | None]  # None for a name that is bound more than once


class ModuleNames:
    def __init__(self, project: Project, file: Path, roots: tuple[Path, ...]) -> None:
        self.project, self.file, self.roots = project, file, roots
        self.tree = module_tree(project, file) or ast.Module([], [])
        self._imported, self._defined = project.once(_bindings, file)

    def dotted(self, node: ast.AST) -> str:
        """A name or attribute as it was imported: `hydra.main` for `h.main`. Else empty."""
        attributes = ""
        while isinstance(node, ast.Attribute):
            attributes = f".{node.attr}{attributes}"
            node = node.value
        if not isinstance(node, ast.Name):
            return ""
        return self._imported.get(node.id, node.id) + attributes

    @property
    def imports(self) -> list[str]:
        return list(self._imported.values())

    def imported_files(self) -> set[Path]:
        names = {name for one in self.imports for name in (one, _split(one)[0])}
        return {file for name in names if (file := self.module_file(name))}

    def is_imported(self, name: str) -> bool:
        return name in self._imported

    def own_definition(self, name: str) -> NamedNode | None:
        node = self._defined.get(name)
        return NamedNode(self, node) if node else None

    def definition(self, name: str, steps: int = _MOST_STEPS) -> NamedNode | None:
        """Of a name that `dotted` gave, in this module or another."""
        if name in self._defined:
            return self.own_definition(name)
        source, last = _split(name)
        if not steps or (file := self.module_file(source)) is None:
            return None
        other = ModuleNames(self.project, file, self.roots)
        return other.definition(other.dotted(ast.Name(last)), steps - 1)

    def module_file(self, name: str) -> Path | None:
        """Of a dotted name, which may be relative to this module."""
        bare = name.lstrip(".")
        level = len(name) - len(bare)
        if not level:
            return find_module(self.project, name, self.roots) if name else None
        return find_module(self.project, bare or "__init__", self.file.parents[level - 1 : level])

    def text(self, node: ast.AST, steps: int = _MOST_STEPS) -> str | None:
        """A constant string, or a path that is built from such strings and `__file__`."""
        if isinstance(node, ast.Constant):
            return node.value if isinstance(node.value, str) and "\0" not in node.value else None
        if steps <= 0:
            return None
        if self.dotted(node) == "__file__":
            return str(self.file)
        if found := self.definition(self.dotted(node)):
            return found.module.text(found.node, steps - 1)
        operation, operands = self._path_operation(node)
        texts = []
        for operand in operands[:4]:
            if (text := self.text(operand, steps - 2 if operands[1:] else steps - 1)) is None:
                return None
            texts.append(text)
        if not texts or operands[4:]:
            return None
        if operation == "dirname":
            return os.path.dirname(texts[0])
        if operation == "absolute":
            return texts[0] if os.path.isabs(texts[0]) else None
        return os.path.join(*texts)

    def _path_operation(self, node: ast.AST) -> tuple[str, list[ast.expr]]:
        if isinstance(node, ast.BinOp) and isinstance(node.op, ast.Div):
            return "join", [node.left, node.right]
        if isinstance(node, ast.Attribute) and node.attr == "parent":
            return "dirname", [node.value]
        if not isinstance(node, ast.Call):
            return "", []
        called = self.dotted(node.func)
        if called in ("str", "pathlib.Path", "os.path.join"):
            return "join", node.args
        if called == "os.path.dirname":
            return "dirname", node.args
        if called in ("os.path.abspath", "os.path.realpath"):
            return "absolute", node.args
        if isinstance(node.func, ast.Attribute) and node.func.attr in ("resolve", "absolute"):
            return "absolute", [node.func.value]
        return "", []


def _split(name: str) -> tuple[str, str]:
    """The module, and the name in it: `..` and `b` for `..b`."""
    bare = name.lstrip(".")
    source, _, last = bare.rpartition(".")
    return name[: len(name) - len(bare)] + source, last


def _bindings(project: Project, file: Path) -> _Bindings:
    imported: dict[str, str] = {}
    defined: dict[str, ast.AST | None] = {}
    tree = module_tree(project, file)
    for node in _statements(tree.body if tree else [], nested=True):
        if isinstance(node, ast.Import):
            for alias in node.names:
                top = alias.name.partition(".")[0]
                imported[alias.asname or top] = alias.name if alias.asname else top
        elif isinstance(node, ast.ImportFrom):
            source = "." * node.level + (f"{node.module}." if node.module else "")
            imported.update({one.asname or one.name: source + one.name for one in node.names})
    for node in _statements(tree.body if tree else [], nested=False):
        if isinstance(node, (ast.FunctionDef, ast.ClassDef)):
            defined[node.name] = node
        elif isinstance(node, (ast.Assign, ast.AnnAssign)):
            target = node.targets[0] if isinstance(node, ast.Assign) else node.target
            if isinstance(target, ast.Name):
                defined[target.id] = None if target.id in defined else node.value
    return _Bindings(imported, defined)


def _statements(body: list[ast.stmt], nested: bool) -> Iterator[ast.AST]:
    """In order. With `nested`, also those in functions and classes."""
    pending: list[ast.AST] = list(reversed(body))
    while pending:
        yield (node := pending.pop())
        if nested or not isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)):
            inner = [one for one in ast.iter_child_nodes(node) if not isinstance(one, ast.expr)]
            pending += reversed(inner)


def call_arguments(call: ast.Call, *positional: str) -> dict[str | None, ast.expr]:
    """By name, given the names of the leading parameters. `**more` is under None."""
    given: dict[str | None, ast.expr] = dict(zip(positional, call.args, strict=False))
    return given | {one.arg: one.value for one in call.keywords}


def is_none(node: ast.AST | None) -> bool:
    return node is None or (isinstance(node, ast.Constant) and node.value is None)


def extended_roots(project: Project, file: Path, roots: tuple[Path, ...]) -> tuple[Path, ...]:
    """With the folders that the top level of a script adds to `sys.path`."""
    module, extended = ModuleNames(project, file, roots), roots
    for statement in _statements(module.tree.body, nested=False):
        call = statement.value if isinstance(statement, ast.Expr) else None
        if not isinstance(call, ast.Call) or not call.args:
            continue
        called = module.dotted(call.func)
        if called in _ADD_TO_PATH and (text := module.text(call.args[-1])):
            places = (Path(os.path.normpath(root / text)) for root in roots)
            added = tuple(filter(project.is_folder, places))[:1]
            extended = (*added, *extended) if called.endswith("insert") else (*extended, *added)
    return tuple(dict.fromkeys(extended))
