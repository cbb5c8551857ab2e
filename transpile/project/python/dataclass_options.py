"""The options that transformers' `HfArgumentParser` makes of a dataclass."""

from dataclasses import dataclass, replace

from transpile.project.python.declarations import declarations_of, name_of, value_type
from transpile.project.python.evaluation.classes import (
    MISSING,
    DataField,
    enum_members,
    fields_of,
    is_enum,
)
from transpile.project.python.evaluation.containers import entries_of
from transpile.project.python.evaluation.names import resolve
from transpile.project.python.evaluation.values import (
    ABSENT,
    UNKNOWN,
    Entries,
    Given,
    Instance,
    Items,
    SourceClass,
    Thing,
    TypeForm,
    Value,
    alternatives,
    constants,
)
from transpile.project.python.evaluation.walk import Walk
from transpile.project.python.interface import DeclaredOption, Interface


@dataclass(eq=False)
class TabledClass(Thing):
    """A dataclass that is known from a table."""

    interface: Interface


def dataclass_options(walk: Walk, kind: Value) -> Interface:
    kind = kind.kind if isinstance(kind, Instance) else kind
    fields, bases = fields_of(walk, kind) if isinstance(kind, SourceClass) else ({}, [kind])
    replaced = {f"--{prefix}{name}" for name in fields for prefix in ("", "no_")}
    declarations: list[DeclaredOption] = []
    gaps: list[str] = []
    for base in bases:
        if isinstance(base, TabledClass):
            inherited = base.interface.declarations
            declarations += [one for one in inherited if one.spellings[0] not in replaced]
            gaps += base.interface.gaps
        else:
            gaps.append(f"the dataclass {name_of(base) or 'that is given'} was not found")
    for name, field in fields.items():
        walk.renew_patience()
        if walk.attribute(field, "init") is False:
            continue
        metadata = entries_of(walk, walk.attribute(field, "metadata") or Entries({}))
        aliases = _aliases(resolve(walk, metadata.entries.get("aliases", ABSENT)))
        if aliases is None:
            gaps.append(f"the aliases of {name} are computed")
        keywords = {str(key): value for key, value in metadata.entries.items()}
        given = Given([], keywords, open=metadata.open)
        declarations += _field_options(walk, name, field, aliases or (), given)
    return Interface(tuple(declarations), tuple(gaps))


def _aliases(value: Value) -> tuple[str, ...] | None:
    if value is ABSENT or value is None:
        return ()
    found = [value] if isinstance(value, str) else constants(value)
    return None if found is None else tuple(str(one) for one in found if one)


def _both_spellings(name: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys((f"--{name}", f"--{name.replace('_', '-')}")))


def _field_options(
    walk: Walk, name: str, field: DataField, aliases: tuple[str, ...], metadata: Given
) -> list[DeclaredOption]:
    annotation = resolve(walk, walk.attribute(field, "type"))
    kind = _without_union(walk, annotation)
    default = walk.attribute(field, "default")
    required = default == MISSING and walk.attribute(field, "default_factory") == MISSING
    nargs = metadata.get("nargs")
    found = DeclaredOption((*_both_spellings(name), *aliases), field.declared, accumulates=False)
    no_switch = DeclaredOption(_both_spellings(f"no_{name}"), field.declared, 0, accumulates=False)
    may_be_true = default != MISSING and any(
        one is True or isinstance(one, Thing) for one in alternatives(default)
    )
    if "action" in metadata.named or metadata.open:
        return [replace(found, accumulates=None), *[no_switch] * may_be_true]
    if name_of(kind) == "builtins.bool":
        if default is None and isinstance(annotation, TypeForm) and None in annotation.arguments:
            return [replace(found, nargs=1, type="bool")]
        return [replace(found, nargs="?", type="bool"), *[no_switch] * may_be_true]
    if isinstance(kind, TypeForm) and kind.origin == "list":
        item = resolve(walk, kind.arguments[0])
        return [replace(found, nargs="+", type=value_type(item), required=required)]
    if not isinstance(kind, TypeForm | SourceClass) and not name_of(kind).startswith("builtins."):
        return [replace(found, accumulates=None), *[no_switch] * (default is True)]
    given = Given([], {"type": kind, "nargs": nargs, "choices": metadata.get("choices")})
    plain = declarations_of(walk, found.spellings, given)[0]
    choices = _listed_choices(walk, kind) or plain.choices
    return [replace(plain, declared=field.declared, choices=choices, required=required)]


def _without_union(walk: Walk, kind: Value) -> Value:
    """The one type that the parser keeps of a union."""
    if isinstance(kind, TypeForm) and kind.origin == "Annotated":
        kind = resolve(walk, kind.arguments[0])
    if not isinstance(kind, TypeForm) or kind.origin != "Union":
        return kind
    members = [resolve(walk, one) for one in kind.arguments if one is not None]
    if len(members) == len(kind.arguments) == 2:
        members = [one for one in members if name_of(one) != "builtins.str"]
    return members[0] if len(members) == 1 else UNKNOWN  # of more, releases keep different ones


def _listed_choices(walk: Walk, kind: Value) -> tuple[str, ...] | None:
    found = None
    if isinstance(kind, TypeForm) and kind.origin == "Literal":
        found = constants(Items([resolve(walk, one) for one in kind.arguments]))
    elif isinstance(kind, SourceClass) and is_enum(walk, kind):
        found = constants(Items(list(enum_members(walk, kind).values())))
    return tuple(map(str, found)) if found else None
