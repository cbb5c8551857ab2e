"""Looks up names, in scopes and across imports. A module is read when a name in it is needed."""

import ast
import builtins
import sys
from dataclasses import replace
from pathlib import Path

from transpile.project.python.evaluation.outline import changed_names, outline_of
from transpile.project.python.evaluation.values import (
    ABSENT,
    UNKNOWN,
    Deferred,
    Entries,
    Imported,
    Instance,
    Items,
    Modelled,
    Namespace,
    OneOf,
    Value,
    alternatives,
    join,
)
from transpile.project.python.evaluation.walk import STEPS_FOR_A_MODULE, Leave, Walk, Way
from transpile.project.python.modules import find_module, module_tree

# Large, and never the home of a program's options.
_NOT_READ = frozenset(
    "torch torchvision numpy scipy pandas tensorflow jax sklearn matplotlib ray wandb "
    "typing_extensions pydantic builtins argparse dataclasses typing os sys enum functools".split()
)
_BUILTINS = frozenset(name for name in dir(builtins) if not name.startswith("_"))


def look_up(walk: Walk, name: str) -> Value:
    scope: Namespace | None = walk.scope.shared.get(name, walk.scope)
    while scope:
        # The names of a class are not seen from its methods.
        if name in scope.names and (scope is walk.scope or not _is_class_body(scope)):
            return settled(walk, scope.names[name])
        scope = scope.outer
    if name in _BUILTINS:
        return Imported("builtins", (name,))
    found = _starred(walk, walk.scope.module, name, set())
    return UNKNOWN if found is ABSENT else found


def _is_class_body(scope: Namespace) -> bool:
    return scope.owner is not None and scope.owner.body is scope


def bind(walk: Walk, name: str, value: Value) -> None:
    home = walk.scope.shared.get(name, walk.scope)
    if home is not walk.scope and name in home.names and not walk.is_certain_since(home.born):
        value = join(home.names[name], value)
    home.names[name] = value


def settled(walk: Walk, value: Value) -> Value:
    """With assignments that were put off now carried out."""
    if isinstance(value, OneOf):
        if any(isinstance(one, Deferred) for one in value.choices):
            return join(*(settled(walk, one) for one in value.choices))
    if not isinstance(value, Deferred):
        return value
    if not value.started:
        value.started = True
        with walk.inside(value.scope, value.scope.born):
            walk.line = value.node.lineno
            try:
                value.value = walk.evaluate(value.node)
            except Leave as leave:
                if leave.way is Way.END:
                    raise
            if value.name:
                value.value = with_unseen_changes(walk, value.name, value.value)
    return value.value


def with_unseen_changes(walk: Walk, name: str, value: Value) -> Value:
    """For a name of a module or class. Code that is not followed may fill it, as a registry."""
    scope = walk.scope
    if isinstance(value, bool) and name in walk.project.once(changed_names, scope.file):
        return UNKNOWN
    for one in alternatives(value):
        if isinstance(one, Instance) and one.kind and not one.base:
            for held in walk.reachable([one]):
                if isinstance(held, Items | Entries):
                    held.escape(name)
        elif isinstance(one, Items | Entries):
            if not list(one.parts()) or name in walk.project.once(changed_names, scope.file):
                one.escape(name)
        if scope.lazy and isinstance(one, Items | Entries | Modelled | Instance):
            if name in walk.project.once(outline_of, scope.file).handed_on:
                walk.escape([one], "the top level of its module")
    return value


def run_import(walk: Walk, node: ast.Import | ast.ImportFrom) -> None:
    for alias in node.names:
        if isinstance(node, ast.Import):
            whole = Imported(alias.name)
            first = alias.name.partition(".")[0]
            bind(walk, alias.asname or first, whole if alias.asname else Imported(first))
        else:
            parents = walk.scope.file.parents
            folder = parents[min(node.level, len(parents)) - 1] if node.level else None
            whole = Imported(node.module or "", (), folder)
            if alias.name == "*":
                walk.scope.stars.append(whole)
            else:
                whole = whole.attribute(alias.name)
                bind(walk, alias.asname or alias.name, whole)
        walk.imports.append(whole)


def resolve(walk: Walk, value: Value) -> Value:
    """What an imported name stands for. A module, and a name without source, stay as they are."""
    if isinstance(value, OneOf):
        return join(*(resolve(walk, one) for one in value.choices))
    if not isinstance(value, Imported):
        return value
    if value.name in walk.replaced:
        return walk.replaced[value.name]
    if value not in walk.resolved:
        walk.resolved[value] = value  # what a cycle of imports finds
        try:
            walk.resolved[value] = _resolve(walk, value)
        except Leave:
            del walk.resolved[value]
            raise
        if value in walk.escaped:
            walk.escape([walk.resolved[value]], walk.escaped[value])
    return walk.resolved[value]


def _resolve(walk: Walk, name: Imported) -> Value:
    if name.module == "typing_extensions":
        return Imported("typing", name.attributes)
    if name.name == "types.UnionType":
        return Imported("typing", ("Union",))
    if not name.folder and (model := walk.model_of(name.name)):
        return model
    if not name.attributes:
        return name
    if name.attributes[1:]:
        owner = resolve(walk, replace(name, attributes=name.attributes[:-1]))
        if isinstance(owner, Imported) and owner.attributes:  # not found, so perhaps in no module
            owner = Imported(owner.name, (), owner.folder)
        return resolve(walk, walk.attribute(owner, name.attributes[-1]))
    last, inner = name.attributes[0], Imported(name.name, (), name.folder)
    module = load(walk, name)
    found: Value = ABSENT
    if module and last in module.names:
        found = settled(walk, module.names[last])
    elif module and not file_of(walk, inner):
        found = _starred(walk, module, last, set())
    elif module and any(file_of(walk, star) == file_of(walk, inner) for star in module.stars):
        source = load(walk, inner)  # `from .run import *` hides the module behind its `run`
        found = settled(walk, source.names.get(last, ABSENT)) if source else ABSENT
    if module and found is not ABSENT and not _names_itself(walk, found, module, last):
        return resolve(walk, found)
    if file_of(walk, inner):
        return inner
    return (None if name.folder else walk.stand_in_for(name.name)) or name


def _names_itself(walk: Walk, found: Value, module: Namespace, name: str) -> bool:
    """As `from . import name` does in a package's `__init__.py`."""
    if not isinstance(found, Imported):
        return False
    return found.attributes == (name,) and file_of(walk, found) == module.file


def _starred(walk: Walk, module: Namespace, name: str, seen: set[Namespace]) -> Value:
    seen.add(module)
    unread = []
    for star in reversed(module.stars):
        source = load(walk, star)
        if source is None:
            unread.append(star.attribute(name))
        elif name in source.names:
            return settled(walk, source.names[name])
        elif source not in seen and (found := _starred(walk, source, name, seen)) is not ABSENT:
            if not isinstance(found, Imported):
                return found
            unread.append(found)
    return join(*unread) if unread else ABSENT


def file_of(walk: Walk, name: Imported) -> Path | None:
    """The file of the module, whatever attributes follow it."""
    if name.folder:
        return walk.project.once(find_module, name.module or "__init__", (name.folder,))
    if name.module.partition(".")[0] in _NOT_READ:
        return None
    return walk.project.once(find_module, name.module, walk.roots)


def is_never_read(name: Imported) -> bool:
    """For a name that was not found: whether it is from a library, and not from absent source."""
    top = name.module.partition(".")[0]
    return not name.folder and (top in _NOT_READ or top in sys.stdlib_module_names)


def load(walk: Walk, name: Imported) -> Namespace | None:
    file = file_of(walk, name)
    if file and file not in walk.modules:
        walk.spend(STEPS_FOR_A_MODULE)
        try:
            run_module(walk, file, name.module or file.parent.name)
        except Leave as leave:
            if leave.way is Way.END:
                raise
    return walk.modules[file] if file else None


def run_module(walk: Walk, file: Path, name: str) -> None:
    walk.modules[file] = None
    if tree := module_tree(walk.project, file):
        lazy = name != "__main__" and not walk.project.once(outline_of, file).acts_on_import
        scope = walk.modules[file] = Namespace(file, names={"__name__": name}, lazy=lazy)
        with walk.inside(scope, ()):
            walk.execute(tree.body)
        scope.is_finished = True
