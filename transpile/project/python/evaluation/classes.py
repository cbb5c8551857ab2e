"""Classes and their objects: inheritance, attributes, and the fields of a dataclass."""

import ast

from transpile.project.files import FileLine
from transpile.project.python.evaluation.names import load, resolve, settled
from transpile.project.python.evaluation.outline import last_name, own_nodes
from transpile.project.python.evaluation.values import (
    ABSENT,
    UNKNOWN,
    Bound,
    Deferred,
    Entries,
    Given,
    Imported,
    Inherited,
    Instance,
    Namespace,
    OneOf,
    SourceClass,
    SourceFunction,
    Thing,
    TypeForm,
    Unread,
    Value,
    alternatives,
    join,
)
from transpile.project.python.evaluation.walk import Walk
from transpile.project.python.modules import parse_expression

MISSING = Imported("dataclasses", ("MISSING",))
_EMPTY_BASES = ("builtins.object", "abc.ABC", "typing.Generic", "typing.Protocol")


def lineage(walk: Walk, kind: SourceClass) -> list[Value]:
    """The class and its bases in the order of look-up. A base may have no source."""
    if kind.lineage is None:
        kind.lineage = [kind, UNKNOWN]  # what a cycle of classes finds
        found: list[Value] = [kind]
        for named in kind.bases:
            for base in alternatives(resolve(walk, settled(walk, named))):
                if isinstance(base, SourceClass):
                    found += lineage(walk, base)
                elif base is not None and getattr(base, "name", "") not in _EMPTY_BASES:
                    found.append(base)
        walk.spend(len(found))
        # A shared base comes after all that inherit from it.
        kind.lineage = list(dict.fromkeys(reversed(found)))[::-1]
    return kind.lineage


def has_all_source(walk: Walk, kind: SourceClass) -> bool:
    """Whether each of its bases was found."""
    return all(isinstance(base, SourceClass) for base in lineage(walk, kind))


def body_of(walk: Walk, kind: SourceClass) -> Namespace:
    if kind.body is None:
        kind.body = Namespace(kind.scope.file, kind.scope, kind.scope.born, lazy=True, owner=kind)
        with walk.inside(kind.body, kind.body.born):
            walk.execute(kind.node.body)
    return kind.body


def class_member(
    walk: Walk, kind: SourceClass, name: str, after: SourceClass | None = None
) -> Value:
    """ABSENT if no class with source has it. UNKNOWN is joined if one without may come first."""
    if after is None and name in body_of(walk, kind).names:
        return settled(walk, body_of(walk, kind).names[name])
    bases = lineage(walk, kind)
    hidden = False
    for base in bases[bases.index(after) + 1 if after in bases else 0 :]:
        if not isinstance(base, SourceClass):
            hidden = hidden or isinstance(base, Imported | Unread) or base is UNKNOWN
        elif name in (names := body_of(walk, base).names):
            found = settled(walk, names[name])
            return join(found, UNKNOWN) if hidden else found
    return ABSENT


def is_enum(walk: Walk, kind: SourceClass) -> bool:
    bases = (one for one in lineage(walk, kind) if isinstance(one, Imported))
    return any(one.name.endswith("Enum") for one in bases)


def enum_members(walk: Walk, kind: SourceClass) -> dict[str, Value]:
    names = body_of(walk, kind).names.items()
    members = {name: one for name, one in names if isinstance(one, Deferred) and name[0] != "_"}
    return {name: settled(walk, one) for name, one in members.items()}


def attribute_of(walk: Walk, owner: Value, name: str) -> Value:
    if isinstance(owner, OneOf):
        return join(*(attribute_of(walk, one, name) for one in owner.choices if one is not None))
    if isinstance(owner, Instance) and name in owner.attributes:
        return settled(walk, owner.attributes[name])
    if isinstance(owner, Instance) and name == "__class__" and owner.kind:
        return owner.kind
    if isinstance(owner, SourceClass) and name == "__name__":
        return owner.node.name
    if isinstance(owner, SourceClass) and is_enum(walk, owner):
        return UNKNOWN
    if isinstance(owner, TypeForm):
        return UNKNOWN
    if isinstance(owner, Inherited):
        return _inherited(walk, owner.receiver, name, owner.after)
    if isinstance(owner, Instance | SourceClass):
        return _inherited(walk, owner, name, None)
    return owner.attribute(name) if isinstance(owner, Thing) else Unread(owner, name)


def _inherited(walk: Walk, owner: Value, name: str, after: SourceClass | None) -> Value:
    kind = owner.kind if isinstance(owner, Instance) else owner
    found = class_member(walk, kind, name, after) if isinstance(kind, SourceClass) else ABSENT
    if found is ABSENT:
        if isinstance(owner, Instance) and owner.base:
            return owner.base.attribute(name)
        if name == "__init__" and isinstance(kind, SourceClass):
            if has_all_source(walk, kind):
                return Unread(UNKNOWN, name)  # that of `object`, which keeps nothing
        return Unread(owner, name)
    return join(*(_bound(walk, one, owner, kind) for one in alternatives(found)))


def _bound(walk: Walk, member: Value, owner: Value, kind: Value) -> Value:
    if isinstance(member, Instance) and member.kind is None:
        return UNKNOWN  # a dataclass's `field(...)`
    if not isinstance(member, SourceFunction) or member.has_decorator("staticmethod"):
        return member
    if member.has_decorator("classmethod"):
        return Bound(member, Given([kind]))
    if owner is kind:
        return member
    if member.has_decorator("property", "cached_property", "setter"):
        return walk.call(member, Given([owner]))
    return Bound(member, Given([owner]))


def set_attribute(walk: Walk, owner: Value, name: str, value: Value) -> None:
    if isinstance(owner, Instance):
        if not walk.is_certain_since(owner.born):
            before = owner.attributes.get(name, ABSENT)
            if before is ABSENT and owner.kind:
                before = class_member(walk, owner.kind, name)
            value = value if before is ABSENT else join(before, value)
        owner.attributes[name] = value
        if owner.base:
            owner.base.change(name)
    elif isinstance(owner, SourceClass):
        names = body_of(walk, owner).names
        names[name] = join(names[name], value) if walk.trail and name in names else value
    elif isinstance(owner, Imported):
        _replace(walk, owner, name, value)
    elif isinstance(owner, Thing):
        owner.change(name)
        walk.escape([value], "an object that is not known")


def _replace(walk: Walk, owner: Imported, name: str, value: Value) -> None:
    """Carry out `module.name = value`."""
    target = resolve(walk, owner)
    if not isinstance(target, Imported):
        for one in alternatives(target):
            if not isinstance(one, Imported):
                set_attribute(walk, one, name, value)
        return
    # What was imported before keeps the old value, and a wrapper calls that.
    value = join(value, UNKNOWN) if walk.trail else value
    walk.replaced[target.attribute(name).name] = value
    if not target.attributes and (module := load(walk, target)):
        module.names[name] = value


class DataField(Instance):
    """What `dataclasses.fields` gives for one field."""

    def __init__(self, attributes: dict[str, Value], declared: FileLine) -> None:
        super().__init__(None, attributes)
        self.declared = declared


def fields_of(walk: Walk, kind: SourceClass) -> tuple[dict[str, DataField], list[Value]]:
    """The fields of a dataclass by name, and the bases without source, which may have more."""
    fields: dict[str, DataField] = {}
    unread = []
    for base in reversed(lineage(walk, kind)):
        if not isinstance(base, SourceClass):
            unread.append(base)
        elif base.node.decorator_list:  # without `@dataclass`, annotations make no fields
            for node in own_nodes(base.node.body):
                if isinstance(node, ast.AnnAssign) and isinstance(node.target, ast.Name):
                    if last_name(node.annotation) not in ("ClassVar", "InitVar", "KW_ONLY"):
                        record = _field_record(walk, base, node.target.id, node.annotation)
                        walk.spend()
                        place = FileLine(base.scope.file, node.lineno)
                        fields[node.target.id] = DataField(record, place)
    return fields, unread


def _field_record(
    walk: Walk, kind: SourceClass, name: str, annotation: ast.expr
) -> dict[str, Value]:
    value = class_member(walk, kind, name)
    record: dict[str, Value] = {"default": MISSING, "default_factory": MISSING, "init": True}
    if isinstance(value, Instance) and value.kind is None:
        record |= value.attributes
    elif value is not ABSENT:
        record["default"] = value
    elif not has_all_source(walk, kind):
        record["default"] = UNKNOWN
    record.setdefault("metadata", Entries({}))
    record |= {"name": name, "type": Deferred(_unquoted(annotation), kind.scope)}
    return record


def _unquoted(annotation: ast.expr) -> ast.expr:
    if isinstance(annotation, ast.Constant) and isinstance(annotation.value, str):
        return parse_expression(annotation.value) or annotation
    return annotation
