"""The modules of a program's own repository, and the definitions that their names lead to."""

import ast
from pathlib import Path

from transpile.project.files import Project
from transpile.project.hydra.python_names import ModuleNames, NamedNode

MOST_MODULES = 1500
_MOST_STEPS = 12  # from one name to another


class Sources:
    """`skipped` are packages that are not read even if the repository has a copy."""

    def __init__(self, project: Project, roots: tuple[Path, ...], skipped: frozenset[str]) -> None:
        self._project, self._roots, self._skipped = project, roots, skipped
        self._modules: dict[Path, ModuleNames] = {}
        self._files: dict[tuple[Path | None, str], Path | None] = {}
        self._starred: dict[Path, list[str]] = {}
        self._found: set[Path] = set()
        self.gap = ""  # why a module was left out

    def module(self, file: Path) -> ModuleNames:
        if file not in self._modules:
            module = self._modules[file] = ModuleNames(self._project, file, self._roots)
            imports = (one for one in module.tree.body if isinstance(one, ast.ImportFrom))
            self._starred[file] = [source_of(one) for one in imports if one.names[0].name == "*"]
        return self._modules[file]

    def file_of(self, module: ModuleNames, name: str) -> Path | None:
        key = module.file.parent if name.startswith(".") else None, name
        if key not in self._files:
            skipped = name.partition(".")[0] in self._skipped
            self._files[key] = None if skipped else self._within_budget(module.module_file(name))
        return self._files[key]

    def _within_budget(self, file: Path | None) -> Path | None:
        if file and file not in self._found and len(self._found) >= MOST_MODULES:
            self.gap = f"it imports more than {MOST_MODULES} modules"
            return None
        self._found |= {file} if file else set()
        return file

    def resolve(self, module: ModuleNames, name: str, steps: int = _MOST_STEPS) -> NamedNode | str:
        """The definition that a dotted name begins with, or else the name that it has outside."""
        dots = name[: len(name) - len(name.lstrip("."))]
        parts = name.lstrip(".").split(".")
        if not dots and (own := module.own_definition(parts[0])):
            return own
        for count in reversed(range(0 if dots else 1, len(parts)) if steps else ()):
            if file := self.file_of(module, dots + ".".join(parts[:count])):
                other = self.module(file)
                inner = ".".join([other.dotted(ast.Name(parts[count])), *parts[count + 1 :]])
                found = self.resolve(other, inner, steps - 1)
                return name if found == ".".join(parts[count:]) else found
        for source in self._starred[module.file] if not dots and steps else ():
            through = f"{source}{'' if source.endswith('.') else '.'}{name}"
            if (found := self.resolve(module, through, steps // 3)) != through:
                return found
        return name


def source_of(statement: ast.ImportFrom) -> str:
    return "." * statement.level + (statement.module or "")
