"""Reads the dataclasses that a program registers with Hydra's ConfigStore."""

import ast
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from transpile.project.files import FileLine, Project
from transpile.project.hydra.config_files import UNREADABLE, ConfigFile, defaults_list
from transpile.project.hydra.config_keys import ConfigKey, plain_key
from transpile.project.hydra.program_code import CodeFolders, is_searchable, modules_with
from transpile.project.hydra.python_names import ModuleNames, NamedNode, call_arguments, is_none
from transpile.project.python.modules import code_of, find_module

_MOST_CLASSES = 500  # that are visited for one config
_MOST_STORING_MODULES = 50
_WITHOUT_FIELDS = ("abc.", "collections.", "typing.")
_TYPES = ("int", "float", "bool")


class StoredConfigs(NamedTuple):
    by_path: Mapping[str, ConfigFile]  # such as `db/mysql`
    is_complete: bool


def stored_configs(
    project: Project, mains: tuple[Path, ...], roots: tuple[Path, ...], code: CodeFolders
) -> StoredConfigs:
    """A module that the mains do not import themselves may or may not be loaded."""
    files = modules_with(project, code, "ConfigStore")
    adders = (modules_with(project, code, word) for word in ("SearchPathPlugin", "hydra_zen"))
    if any(adders) or not is_searchable(project, code) or len(files) > _MOST_STORING_MODULES:
        return StoredConfigs({}, is_complete=False)
    if not files:
        return StoredConfigs({}, is_complete=True)
    near = set(mains).union(*(ModuleNames(project, one, roots).imported_files() for one in mains))
    found: dict[str, ConfigFile] = {}
    is_complete = True
    other_programs = set(modules_with(project, code, "__main__")) - near
    for file in sorted(set(files) - other_programs, key=lambda one: (one in near, one)):
        module = ModuleNames(project, file, roots)
        for path, given in _store_calls(module):
            if path is None:
                is_complete = False
            elif file not in near or found.get(path, UNREADABLE) is not UNREADABLE:
                found[path] = UNREADABLE
            else:
                found[path] = _stored_config(module, given)
    return StoredConfigs(found, is_complete)


def _store_calls(module: ModuleNames) -> Iterator[tuple[str | None, dict[str | None, ast.expr]]]:
    for node in ast.walk(module.tree):
        if isinstance(node, ast.Call) and getattr(node.func, "attr", None) == "store":
            given = call_arguments(node, "name", "node", "group", "package")
            name = module.text(given.get("name", node))
            group = "" if is_none(given.get("group")) else module.text(given["group"])
            is_known = name is not None and group is not None
            yield f"{group}/{name}".lstrip("/").removesuffix(".yaml") if is_known else None, given


def _stored_config(module: ModuleNames, given: dict[str | None, ast.expr]) -> ConfigFile:
    package = None if is_none(given.get("package")) else module.text(given["package"]) or "?"
    reader = _DataclassReader()
    keys = reader.read(module, given.get("node"))
    if keys is None or package == "?":
        return UNREADABLE
    defaults = defaults_list(reader.defaults if "defaults" in keys.keys else [])
    return ConfigFile(keys.without(["defaults"]), defaults or (), package, (), defaults is not None)


def target_fields(project: Project, target: str, roots: tuple[Path, ...]) -> ConfigKey | None:
    """The fields of the class that a `_target_` names, if it is a dataclass."""
    source, _, name = target.rpartition(".")
    file = find_module(project, source, roots) if source else None
    if file is None:
        return None
    return _DataclassReader().read(ModuleNames(project, file, roots), ast.Name(name))


def merged_schema(project: Project, mark: FileLine, roots: tuple[Path, ...]) -> ConfigKey | None:
    """The fields of `Config`, if the Hydra function begins with `OmegaConf.merge(Config, cfg)`."""
    module = ModuleNames(project, mark.path, roots)
    for function in module.tree.body:
        if isinstance(function, ast.FunctionDef) and function.args.args:
            if any(one.lineno == mark.line for one in function.decorator_list):
                return _DataclassReader().read(module, _merged_into(module, function))
    return None


def _merged_into(module: ModuleNames, function: ast.FunctionDef) -> ast.expr | None:
    assigned: dict[str, ast.expr] = {}
    config = function.args.args[0].arg
    for statement in function.body:
        if not isinstance(statement, ast.Assign):
            if ast.get_docstring(function) and statement is function.body[0]:
                continue
            return None  # it may take keys out of the config, or open the schema
        call = statement.value
        if isinstance(call, ast.Call) and module.dotted(call.func) == "omegaconf.OmegaConf.merge":
            if [module.dotted(one) for one in call.args[1:]] != [config]:
                return None
            schema = assigned.get(module.dotted(call.args[0]), call.args[0])
            if isinstance(schema, ast.Call) and module.dotted(schema.func).endswith(".structured"):
                return next(iter(schema.args), None)
            return schema
        if any(module.dotted(one) == config for one in ast.walk(statement)):
            return None
        assigned[module.dotted(statement.targets[0])] = call
    return None


class _DataclassReader:
    def __init__(self) -> None:
        self.defaults: object = None  # the literal list of a field called `defaults`
        self._classes = 0

    def read(self, module: ModuleNames, node: ast.expr | None) -> ConfigKey | None:
        """The keys of `Config` or `Config(lr=0.1)`."""
        try:
            keys = self._instance(module, node)
        except RecursionError:
            return None
        return keys if self._classes <= _MOST_CLASSES else None

    def _instance(self, module: ModuleNames, node: ast.expr | None) -> ConfigKey | None:
        named = node.func if isinstance(node, ast.Call) else node
        found = module.definition(module.dotted(named)) if named else None
        if not found or not isinstance(found.node, ast.ClassDef):
            return None
        self._classes += 1
        if self._classes > _MOST_CLASSES:
            return None
        keys = self._class_keys(found.module, found.node)
        if keys and isinstance(node, ast.Call):
            changed = set(keys.keys) if node.args else {one.arg for one in node.keywords}
            for name in keys.keys.keys() & changed:
                keys = keys.merged(ConfigKey("unknown").under([name]))
        return keys

    def _class_keys(self, module: ModuleNames, node: ast.ClassDef) -> ConfigKey | None:
        marks = [one.func if isinstance(one, ast.Call) else one for one in node.decorator_list]
        if not any(module.dotted(one).endswith("dataclass") for one in marks):
            return None
        keys: dict[str, ConfigKey] = {}
        is_open = any(getattr(one, "name", "") == "__init__" for one in node.body)
        for base in reversed(node.bases):
            if module.dotted(base).startswith(_WITHOUT_FIELDS):
                continue
            inherited = self._instance(module, base)
            keys.update(inherited.keys if inherited else {})
            is_open |= inherited is None or inherited.is_open
        for field in node.body:
            if isinstance(field, ast.AnnAssign) and isinstance(field.target, ast.Name):
                key = self._field(module, field.target.id, field.annotation, field.value)
                keys[field.target.id] = replace(key, place=FileLine(module.file, field.lineno))
        return ConfigKey("mapping", FileLine(module.file, node.lineno), keys=keys, is_open=is_open)

    def _field(
        self, module: ModuleNames, name: str, annotation: ast.expr, default: ast.expr | None
    ) -> ConfigKey:
        if isinstance(default, ast.Call) and module.dotted(default.func) == "dataclasses.field":
            given = call_arguments(default)
            default = given.get("default") or given.get("default_factory")
            default = default.body if isinstance(default, ast.Lambda) else default
        if name == "defaults" and default:
            literal = module.definition(module.dotted(default)) or NamedNode(module, default)
            with suppress(SyntaxError, ValueError, TypeError):
                self.defaults = ast.literal_eval(code_of(literal.node))
        key = self._instance(module, default) or ConfigKey("unknown")
        if isinstance(default, ast.Constant) and isinstance(default.value, (str, int, float)):
            key = plain_key(default.value, None)
        return replace(key, type=_plain_type(annotation))


def _plain_type(annotation: ast.expr) -> str | None:
    text = code_of(annotation).removeprefix("typing.")
    forms = ("{}", "Optional[{}]", "{} | None")
    return next((one for one in _TYPES for form in forms if text == form.format(one)), None)
