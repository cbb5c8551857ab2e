"""Finds out whether Hydra reads a program's command line, and with which config."""

import ast
from collections.abc import Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from transpile.project.files import FileLine, Project
from transpile.project.hydra.python_names import ModuleNames, NamedNode, call_arguments, is_none
from transpile.project.python.evaluation.outline import own_nodes
from transpile.project.python.modules import PythonProgram

_DEEPEST_CALL = 4
_MOST_MODULES = 12
_OTHER_PARSERS = ("parse_args", "parse_known_args", "from_cli", "from_dotlist", "Fire")


class HydraEntry(NamedTuple):
    """A function under `@hydra.main`."""

    place: FileLine
    config_path: str | None  # empty if none is given, None if it is computed
    config_name: str | None  # likewise
    has_schema: bool  # NeMo's `hydra_runner` was given one
    is_from_nemo: bool


class CommandLineReader(NamedTuple):
    kind: Literal["hydra", "other", "unknown"]
    entry: HydraEntry | None = None  # for an unknown reader, Hydra gets an edited command line


def command_line_reader(project: Project, program: PythonProgram) -> CommandLineReader:
    return project.once(_find_reader, program)


def _find_reader(project: Project, program: PythonProgram) -> CommandLineReader:
    try:
        return _CallSearch(ModuleNames(project, program.file, program.roots)).reader(program)
    except RecursionError:
        return CommandLineReader("unknown")


class _CallSearch:
    """Follows the calls from a program's start, the nearest first."""

    def __init__(self, main: ModuleNames) -> None:
        self._main = main
        self._modules = {main.file: main}
        self._seen: set[ast.AST] = set()
        self._entries: set[HydraEntry] = set()
        self._parses = self._uses_argv = False

    def reader(self, program: PythonProgram) -> CommandLineReader:
        level = [NamedNode(self._main, self._main.tree)]
        if program.function:
            level = list(self._callee(self._main, ast.Call(ast.Name(program.function), [], [])))
        for _ in range(_DEEPEST_CALL):
            level = [callee for caller in level for callee in self._visit(caller)]
        if self._entries:
            entry = next(iter(self._entries)) if len(self._entries) == 1 else None
            is_shared = self._parses or self._uses_argv
            return CommandLineReader("unknown" if is_shared else "hydra", entry)
        imports = [name for module in self._modules.values() for name in module.imports]
        is_other = self._parses and not any("hydra" in name for name in imports)
        return CommandLineReader("other" if is_other else "unknown")

    def _visit(self, caller: NamedNode) -> Iterator[NamedNode]:
        module = caller.module
        nodes = list(own_nodes(getattr(caller.node, "body", ())))
        local = {one.name: one for one in nodes if isinstance(one, ast.FunctionDef)}
        for node in nodes:
            if _changes_argv(module, node):
                self._uses_argv = True
            if not isinstance(node, ast.Call):
                continue
            if getattr(node.func, "attr", None) in _OTHER_PARSERS:
                self._parses = True
            elif isinstance(node.func, ast.Call) and node.args:  # hydra.main(...)(function)
                if function := module.definition(module.dotted(node.args[0])):
                    self._note_entry(module, node.func, function.module.file)
            else:
                yield from self._callee(module, node, local.get(module.dotted(node.func)))

    def _callee(
        self, module: ModuleNames, call: ast.Call, local: ast.FunctionDef | None = None
    ) -> Iterator[NamedNode]:
        name = module.dotted(call.func)
        if local:
            found: NamedNode | None = NamedNode(module, local)
        elif len(self._modules) < _MOST_MODULES and not name.startswith("hydra."):
            found = module.definition(name)
        else:
            return
        if not found or not isinstance(found.node, ast.FunctionDef) or found.node in self._seen:
            return
        self._seen.add(found.node)
        self._modules.setdefault(found.module.file, found.module)
        marks = [] if call.args else found.node.decorator_list  # a given config is passed through
        if not any(self._note_entry(found.module, one, found.module.file) for one in marks):
            yield found

    def _note_entry(self, module: ModuleNames, mark: ast.expr, file: Path) -> bool:
        if not isinstance(mark, ast.Call) or not _is_hydra_main(module, mark.func):
            return False
        given = call_arguments(mark, "config_path", "config_name", "schema")
        path, name = (_text_of(module, given.get(key)) for key in ("config_path", "config_name"))
        if None in given or "strict" in given:  # before Hydra 1.1, that could allow any key
            name = None
        if "config_path" not in given and "version_base" not in given and path == "":
            path = "."
        decorator = module.dotted(mark.func)
        has_schema = decorator.endswith("runner") and not is_none(given.get("schema"))
        place = FileLine(file, mark.lineno if file == module.file else 1)
        self._entries.add(HydraEntry(place, path, name, has_schema, decorator.startswith("nemo.")))
        return True


def _text_of(module: ModuleNames, argument: ast.expr | None) -> str | None:
    return module.text(argument) if argument and not is_none(argument) else ""


def _is_hydra_main(module: ModuleNames, function: ast.expr) -> bool:
    name = module.dotted(function)
    if name.rpartition(".")[2] != "hydra_runner":
        return name == "hydra.main"
    # Some projects have a stand-in of this name that loads one file with OmegaConf.
    found = None if name.startswith("nemo.") else module.definition(name)
    imports = found.module.imports if found else []
    return name.startswith("nemo.") or "hydra._internal.utils._run_hydra" in imports


def _changes_argv(module: ModuleNames, node: ast.AST) -> bool:
    """Whether it assigns to `sys.argv`, or calls one of its methods."""
    if isinstance(node, ast.Call) and isinstance(node.func, ast.Attribute):
        return module.dotted(node.func.value) == "sys.argv"
    if isinstance(node, (ast.Attribute, ast.Subscript)) and not isinstance(node.ctx, ast.Load):
        return module.dotted(node.value if isinstance(node, ast.Subscript) else node) == "sys.argv"
    return False
