"""What a Python program imports, itself and through the modules of its own project."""

import ast
from collections.abc import Iterator
from pathlib import Path

from transpile.project.files import Project
from transpile.project.python.modules import PythonProgram, find_module, module_tree

_DEPTH = 2  # an entry file is often a stub that calls the real program
_MOST_FILES = 40


def file_imports(project: Project, file: Path) -> frozenset[str]:
    """Dotted names. `from a import b` gives `a` and `a.b`, as does `import a` with a use of `a.b`.

    Those of a relative import begin with its dots.
    """
    return project.once(_file_imports, file)


def _file_imports(project: Project, file: Path) -> frozenset[str]:
    tree = module_tree(project, file)
    names: set[str] = set()
    used: set[tuple[str, str]] = set()
    for node in ast.walk(tree) if tree else ():
        if isinstance(node, ast.Import):
            names.update(one.name for one in node.names)
        elif isinstance(node, ast.ImportFrom):
            module = "." * node.level + (node.module or "")
            start = module + "." * bool(node.module)
            names.update((module, *(start + one.name for one in node.names)))
        elif isinstance(node, ast.Attribute) and isinstance(node.value, ast.Name):
            used.add((node.value.id, node.attr))
    return frozenset(names | {f"{module}.{name}" for module, name in used if module in names})


def program_imports(project: Project, program: PythonProgram) -> frozenset[str]:
    """The same, with the imports of the nearest modules that it leads to."""
    return project.once(_program_imports, program)


def _program_imports(project: Project, program: PythonProgram) -> frozenset[str]:
    files = program_files(project, program)
    return frozenset(name for file in files for name in file_imports(project, file))


def required_imports(project: Project, program: PythonProgram) -> set[str]:
    """The modules that those files import outside any `try`, `if` or function."""
    trees = (module_tree(project, file) for file in program_files(project, program))
    names: set[str] = set()
    for node in (node for tree in trees if tree for node in tree.body):
        if isinstance(node, ast.Import):
            names.update(one.name for one in node.names)
        elif isinstance(node, ast.ImportFrom) and node.module and not node.level:
            names.add(node.module)
    return names


def program_files(project: Project, program: PythonProgram) -> list[Path]:
    """Its own file, and the nearest modules that it leads to."""
    files = latest = [program.file]
    for _ in range(_DEPTH):
        found = (one for file in latest for one in _imported_files(project, file, program.roots))
        latest = [one for one in dict.fromkeys(found) if one not in files]
        latest = latest[: _MOST_FILES - len(files)]
        files = files + latest
    return files


def _imported_files(project: Project, file: Path, roots: tuple[Path, ...]) -> Iterator[Path]:
    for name in sorted(file_imports(project, file)):
        module = name.lstrip(".")
        level = len(name) - len(module)
        places = file.parents[level - 1 : level] if level else roots
        if module and (found := find_module(project, module, places)):
            yield found
