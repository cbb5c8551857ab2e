"""The functions with which a program inspects types and dataclasses."""

from collections.abc import Callable
from functools import partial

from transpile.project.python.evaluation import classes
from transpile.project.python.evaluation.names import is_never_read, resolve
from transpile.project.python.evaluation.operators import (
    agreed,
    as_value,
    is_type_name,
)
from transpile.project.python.evaluation.outline import last_name
from transpile.project.python.evaluation.values import (
    UNKNOWN,
    Entries,
    Given,
    Imported,
    Instance,
    Items,
    Native,
    Opaque,
    SourceClass,
    Thing,
    TypeForm,
    Value,
    alternatives,
)
from transpile.project.python.evaluation.walk import Walk

_STEPS_FOR_A_FIELD = 1500  # to turn it into an option


def first_given(walk: Walk, given: Given) -> Value:
    return resolve(walk, given.get("", 0, UNKNOWN))


def _type(walk: Walk, given: Given) -> Value:
    value = first_given(walk, given)
    if isinstance(value, Instance) and value.kind:
        return value.kind
    if value is None:
        return None  # as in an annotation, None stands for its type
    return UNKNOWN if isinstance(value, Thing) else Imported("builtins", (type(value).__name__,))


def _is_kind(test: Callable[[Walk, Value, Value], bool | None], walk: Walk, given: Given) -> Value:
    kinds = resolve(walk, given.get("", 1))
    wanted = [resolve(walk, one) for one in (kinds.items if isinstance(kinds, Items) else [kinds])]

    def is_any(value: Value) -> bool | None:
        answers = {test(walk, value, kind) for kind in wanted}
        return True if True in answers else agreed(answers)

    return as_value(agreed(map(is_any, alternatives(first_given(walk, given)))))


def _is_instance(walk: Walk, value: Value, kind: Value) -> bool | None:
    name = kind.name.removeprefix("builtins.") if isinstance(kind, Imported) else ""
    if isinstance(value, Instance) and value.kind and name != "object":
        return _is_subclass(walk, value.kind, kind)
    if name == "type" and (isinstance(value, SourceClass | TypeForm) or is_type_name(value)):
        return not isinstance(value, TypeForm)
    if isinstance(value, Entries) and name in ("dict", "str", "list", "tuple"):
        return name == "dict"
    if isinstance(value, Items) and name in ("dict", "str"):
        return False
    if isinstance(value, Opaque) and value.is_list():
        return False if isinstance(kind, SourceClass) or name in ("dict", "str") else None
    if isinstance(value, TypeForm) and (name == "str" or isinstance(kind, SourceClass)):
        return False
    if isinstance(value, Thing):
        return None
    if kind is None:
        return value is None
    if isinstance(kind, SourceClass) or value is None and name != "object" and name:
        return False
    own_names = [one.__name__ for one in type(value).__mro__]
    return name in own_names if name and "." not in name else None


def _is_subclass(walk: Walk, value: Value, kind: Value) -> bool | None:
    if is_type_name(value) and isinstance(kind, Imported) and kind.name == "enum.Enum":
        return False
    if not isinstance(value, SourceClass):
        return None
    bases = classes.lineage(walk, value)
    if any(base is kind or isinstance(base, Imported) and base == kind for base in bases):
        return True
    is_plain = classes.has_all_source(walk, value)
    return False if is_plain and (isinstance(kind, SourceClass) or is_type_name(kind)) else None


def _field(walk: Walk, given: Given) -> Value:
    record = {name: given.get(name) for name in given.named}
    if "default_factory" in record:  # what it makes is of no interest, and can be costly
        record["default_factory"] = Native(lambda given: UNKNOWN)
    if given.open:
        record = dict.fromkeys(("default", "init", "metadata"), UNKNOWN) | record
    return Instance(None, record)


def _fields(walk: Walk, given: Given) -> Value:
    kind = first_given(walk, given)
    kind = kind.kind if isinstance(kind, Instance) else kind
    if not isinstance(kind, SourceClass):
        return UNKNOWN
    fields, unread = classes.fields_of(walk, kind)
    walk.renew_patience(len(fields) * _STEPS_FOR_A_FIELD)
    records: list[Value] = list(fields.values())
    return Items(records + [UNKNOWN] * len(unread), walk.trail, exact=not unread)


def _origin(walk: Walk, given: Given) -> Value:
    form = first_given(walk, given)
    if isinstance(form, TypeForm):
        return Imported("builtins" if form.origin.islower() else "typing", (form.origin,))
    is_plain = isinstance(form, Imported) and is_never_read(form)
    return None if is_plain or form is None or isinstance(form, SourceClass) else UNKNOWN


def _type_hints(walk: Walk, given: Given) -> Value:
    kind = first_given(walk, given)
    if not isinstance(kind, SourceClass):
        return UNKNOWN
    fields, unread = classes.fields_of(walk, kind)
    hints = Entries({}, walk.trail, open=bool(unread) or not fields)
    for name, field in fields.items():
        hint = walk.attribute(field, "type")
        if isinstance(hint, TypeForm) and hint.origin == "Annotated":
            hint = hint if given.get("include_extras") else hint.arguments[0]
        hints.entries[name] = hint
    return hints


def _is_dataclass(walk: Walk, given: Given) -> Value:
    kind = first_given(walk, given)
    if isinstance(kind, SourceClass):
        return any(last_name(one) == "dataclass" for one in kind.node.decorator_list) or UNKNOWN
    return False if kind is None or isinstance(kind, TypeForm) or is_type_name(kind) else UNKNOWN


def _type_arguments(walk: Walk, given: Given) -> Value:
    form = first_given(walk, given)
    if isinstance(form, TypeForm):
        return Items(list(form.arguments), frozen=True)
    return Items([], frozen=True) if _origin(walk, given) is None else UNKNOWN


INSPECTING: dict[str, Callable[[Walk, Given], Value]] = {
    "builtins.type": _type,
    "builtins.isinstance": partial(_is_kind, _is_instance),
    "builtins.issubclass": partial(_is_kind, _is_subclass),
    "dataclasses.field": _field,
    "dataclasses.fields": _fields,
    "dataclasses.is_dataclass": _is_dataclass,
    "typing.get_type_hints": _type_hints,
    "typing.get_origin": _origin,
    "typing.get_args": _type_arguments,
}
