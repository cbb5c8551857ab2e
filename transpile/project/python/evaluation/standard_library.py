"""The built-in and standard functions with which programs put their options together."""

from collections.abc import Callable
from functools import partial

from transpile.project.python.evaluation import classes
from transpile.project.python.evaluation.containers import entries_of, items_of, set_item, update
from transpile.project.python.evaluation.names import is_never_read, resolve
from transpile.project.python.evaluation.operators import (
    agreed,
    as_value,
    computed,
    is_type_name,
    truth,
)
from transpile.project.python.evaluation.values import (
    UNKNOWN,
    Bound,
    Entries,
    Given,
    Imported,
    Inherited,
    Instance,
    Items,
    Modelled,
    Native,
    Opaque,
    SourceClass,
    Thing,
    TypeForm,
    Unread,
    Value,
    alternatives,
    derived,
    join,
    last_name,
)
from transpile.project.python.evaluation.walk import Walk

_STEPS_FOR_A_FIELD = 1500  # to turn it into an option


def _first(walk: Walk, given: Given) -> Value:
    return resolve(walk, given.get("", 0, UNKNOWN))


def _copy(walk: Walk, given: Given) -> Value:
    value = _first(walk, given)
    if isinstance(value, Entries):
        return entries_of(walk, value)
    if isinstance(value, Items | Opaque):
        return _list(walk, given)
    walk.escape([value], "a copy")
    return UNKNOWN


def _list(walk: Walk, given: Given) -> Value:
    value = resolve(walk, given.get("", 0))
    return value.tail(0) if isinstance(value, Opaque) else items_of(walk, value)


def _reordered(walk: Walk, given: Given) -> Value:
    found = items_of(walk, given.get("", 0))
    found.exact &= len(found.items) < 2
    return found


def _dictionary(walk: Walk, given: Given) -> Value:
    table = Entries({}, walk.trail)
    for other in given.positional:
        update(walk, table, other)
    for key, value in given.named.items():
        set_item(walk, table, key, value)
    table.open |= given.open
    return table


def _zip(walk: Walk, given: Given) -> Value:
    columns = [items_of(walk, one) for one in given.positional]
    if given.loose or not all(one.exact for one in columns):
        return Items([Items([join(*one.items) for one in columns])], walk.trail, exact=False)
    rows = zip(*(one.items for one in columns), strict=False)
    return Items([Items(list(row)) for row in rows], walk.trail)


def _enumerate(walk: Walk, given: Given) -> Value:
    source, start = items_of(walk, given.get("iterable", 0)), given.get("start", 1, 0)
    rows: list[Value] = [
        Items([start + at if source.exact and isinstance(start, int) else UNKNOWN, item])
        for at, item in enumerate(source.items)
    ]
    return Items(rows, walk.trail, source.exact)


def _range(walk: Walk, given: Given) -> Value:
    def numbers(*bounds: int) -> object:
        return list(range(*bounds)) if len(range(*bounds)) <= 64 else UNKNOWN

    return computed(numbers, *(resolve(walk, one) for one in given.positional))


def _length(walk: Walk, given: Given) -> Value:
    value = _first(walk, given)
    return len(value.items) if isinstance(value, Items) and value.exact else UNKNOWN


def _text(walk: Walk, given: Given) -> Value:
    value = _first(walk, given)
    return derived(value) if isinstance(value, Items) else computed(str, value)


def _get_attribute(walk: Walk, given: Given) -> Value:
    owner, names = given.get("", 0), alternatives(resolve(walk, given.get("", 1)))
    if not all(isinstance(name, str) for name in names):
        return Unread(owner, "an attribute with a computed name")
    found = join(*(walk.attribute(owner, str(name)) for name in names))
    return join(found, *given.positional[2:]) if isinstance(found, Unread | Imported) else found


def _set_attribute(walk: Walk, given: Given) -> Value:
    owner, name, value = given.get("", 0), given.get("", 1), given.get("", 2)
    if isinstance(name, str):
        return walk.for_each(owner, lambda one: classes.set_attribute(walk, one, name, value))
    walk.escape([owner, value], "setattr")
    if isinstance(owner, Instance) and owner.kind:
        for known in {*owner.attributes, *classes.body_of(walk, owner.kind).names}:
            if isinstance(owner.attributes.get(known, UNKNOWN), str | int | float | None):
                owner.attributes[known] = UNKNOWN
    return None


def _variables(walk: Walk, given: Given) -> Value:
    owner = _first(walk, given)
    if isinstance(owner, Modelled):
        return owner.attribute("__dict__")
    walk.escape([owner], "vars")
    return UNKNOWN


def _super(walk: Walk, given: Given) -> Value:
    owner = walk.scope.owner
    return Inherited(walk.scope.receiver, owner) if owner else UNKNOWN


def _type(walk: Walk, given: Given) -> Value:
    value = _first(walk, given)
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

    return as_value(agreed(map(is_any, alternatives(_first(walk, given)))))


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
    is_plain = all(isinstance(base, SourceClass) for base in bases)
    return False if is_plain and (isinstance(kind, SourceClass) or is_type_name(kind)) else None


def _partial(walk: Walk, given: Given) -> Value:
    rest = Given(given.positional[1:], given.named, given.loose, given.open)
    return Bound(given.get("", 0), rest)


def _field(walk: Walk, given: Given) -> Value:
    record = {name: given.get(name) for name in given.named}
    if "default_factory" in record:  # what it makes is of no interest, and can be costly
        record["default_factory"] = Native(lambda given: UNKNOWN)
    if given.open:
        record = dict.fromkeys(("default", "init", "metadata"), UNKNOWN) | record
    return Instance(None, record)


def _fields(walk: Walk, given: Given) -> Value:
    kind = _first(walk, given)
    kind = kind.kind if isinstance(kind, Instance) else kind
    if not isinstance(kind, SourceClass):
        return UNKNOWN
    fields, unread = classes.fields_of(walk, kind)
    walk.renew_patience(len(fields) * _STEPS_FOR_A_FIELD)
    records: list[Value] = [one.record for one in fields.values()]
    return Items(records + [UNKNOWN] * len(unread), walk.trail, exact=not unread)


def _origin(walk: Walk, given: Given) -> Value:
    form = _first(walk, given)
    if isinstance(form, TypeForm):
        return Imported("builtins" if form.origin.islower() else "typing", (form.origin,))
    is_plain = isinstance(form, Imported) and is_never_read(form)
    return None if is_plain or form is None or isinstance(form, SourceClass) else UNKNOWN


def _type_hints(walk: Walk, given: Given) -> Value:
    kind = _first(walk, given)
    if not isinstance(kind, SourceClass):
        return UNKNOWN
    fields, unread = classes.fields_of(walk, kind)
    hints = Entries({}, walk.trail, open=bool(unread) or not fields)
    for name, field in fields.items():
        hint = walk.attribute(field.record, "type")
        if isinstance(hint, TypeForm) and hint.origin == "Annotated":
            hint = hint if given.get("include_extras") else hint.arguments[0]
        hints.entries[name] = hint
    return hints


def _is_dataclass(walk: Walk, given: Given) -> Value:
    kind = _first(walk, given)
    if isinstance(kind, SourceClass):
        return any(last_name(one) == "dataclass" for one in kind.node.decorator_list) or UNKNOWN
    return False if kind is None or isinstance(kind, TypeForm) or is_type_name(kind) else UNKNOWN


def _any(walk: Walk, given: Given) -> Value:
    found = items_of(walk, given.get("", 0))
    answers = {truth(one) for one in found.items}
    if True in answers and found.exact:
        return True
    return False if answers <= {False} else UNKNOWN


def _next(walk: Walk, given: Given) -> Value:
    """Without a record of what was taken before, any item may be next."""
    return join(*items_of(walk, given.get("", 0)).items, *given.positional[1:])


def _type_arguments(walk: Walk, given: Given) -> Value:
    form = _first(walk, given)
    if isinstance(form, TypeForm):
        return Items(list(form.arguments), frozen=True)
    return Items([], frozen=True) if _origin(walk, given) is None else UNKNOWN


def _import_module(walk: Walk, given: Given) -> Value:
    names = alternatives(resolve(walk, given.get("name", 0)))
    plain = [one if isinstance(one, str) and one[:1].isalpha() else None for one in names]
    return join(*(Imported(one) if one else UNKNOWN for one in plain))


def _harmless(walk: Walk, given: Given) -> Value:
    return UNKNOWN


FUNCTIONS: dict[str, Callable[[Walk, Given], Value]] = {
    "builtins.dict": _dictionary,
    "builtins.zip": _zip,
    "builtins.enumerate": _enumerate,
    "builtins.range": _range,
    "builtins.len": _length,
    "builtins.str": _text,
    "builtins.getattr": _get_attribute,
    "builtins.setattr": _set_attribute,
    "builtins.vars": _variables,
    "builtins.super": _super,
    "builtins.type": _type,
    "builtins.isinstance": partial(_is_kind, _is_instance),
    "builtins.issubclass": partial(_is_kind, _is_subclass),
    "collections.OrderedDict": _dictionary,
    "functools.partial": _partial,
    "dataclasses.field": _field,
    "dataclasses.fields": _fields,
    "importlib.import_module": _import_module,
    "builtins.any": _any,
    "builtins.next": _next,
    "dataclasses.is_dataclass": _is_dataclass,
    "typing.get_type_hints": _type_hints,
    "typing.get_origin": _origin,
    "typing.get_args": _type_arguments,
    "typing.cast": lambda walk, given: given.get("val", 1),
    "functools.wraps": lambda walk, given: Imported("typing", ("final",)),
    "typing.final": lambda walk, given: given.get("f", 0),
    **dict.fromkeys(("copy.copy", "copy.deepcopy"), _copy),
    **dict.fromkeys(("builtins.list", "builtins.tuple"), _list),
    **{f"builtins.{name}": _reordered for name in "set frozenset sorted reversed".split()},
    **{f"builtins.{name}": _harmless for name in "print repr hasattr callable all id".split()},
}
