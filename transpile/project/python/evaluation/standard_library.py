"""The built-in and standard functions with which programs put their options together."""

from collections.abc import Callable

from transpile.project.python.evaluation import classes
from transpile.project.python.evaluation.containers import entries_of, items_of, set_item, update
from transpile.project.python.evaluation.inspection import INSPECTING, first_given
from transpile.project.python.evaluation.names import resolve
from transpile.project.python.evaluation.operators import (
    computed,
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
    Opaque,
    Unread,
    Value,
    alternatives,
    derived,
    join,
)
from transpile.project.python.evaluation.walk import Walk


def _copy(walk: Walk, given: Given) -> Value:
    value = first_given(walk, given)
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
    value = first_given(walk, given)
    return len(value.items) if isinstance(value, Items) and value.exact else UNKNOWN


def _text(walk: Walk, given: Given) -> Value:
    value = first_given(walk, given)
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
    owner = first_given(walk, given)
    if isinstance(owner, Modelled):
        return owner.attribute("__dict__")
    walk.escape([owner], "vars")
    return UNKNOWN


def _super(walk: Walk, given: Given) -> Value:
    owner = walk.scope.owner
    return Inherited(walk.scope.receiver, owner) if owner else UNKNOWN


def _partial(walk: Walk, given: Given) -> Value:
    rest = Given(given.positional[1:], given.named, given.loose, given.open)
    return Bound(given.get("", 0), rest)


def _any(walk: Walk, given: Given) -> Value:
    found = items_of(walk, given.get("", 0))
    answers = {truth(one) for one in found.items}
    if True in answers and found.exact:
        return True
    return False if answers <= {False} else UNKNOWN


def _next(walk: Walk, given: Given) -> Value:
    """Without a record of what was taken before, any item may be next."""
    return join(*items_of(walk, given.get("", 0)).items, *given.positional[1:])


def _import_module(walk: Walk, given: Given) -> Value:
    names = alternatives(resolve(walk, given.get("name", 0)))
    plain = [
        one if isinstance(one, str) and one.replace(".", "_").isidentifier() else None
        for one in names
    ]
    return join(*(Imported(one) if one else UNKNOWN for one in plain))


def _harmless(walk: Walk, given: Given) -> Value:
    return UNKNOWN


FUNCTIONS: dict[str, Callable[[Walk, Given], Value]] = {
    **INSPECTING,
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
    "collections.OrderedDict": _dictionary,
    "functools.partial": _partial,
    "importlib.import_module": _import_module,
    "builtins.any": _any,
    "builtins.next": _next,
    "typing.cast": lambda walk, given: given.get("val", 1),
    # `wraps` gives a decorator that leaves its function as it is, and `final` is one.
    "functools.wraps": lambda walk, given: Imported("typing", ("final",)),
    "typing.final": lambda walk, given: given.get("f", 0),
    **dict.fromkeys(("copy.copy", "copy.deepcopy"), _copy),
    **dict.fromkeys(("builtins.list", "builtins.tuple"), _list),
    **{f"builtins.{name}": _reordered for name in "set frozenset sorted reversed".split()},
    **{f"builtins.{name}": _harmless for name in "print repr hasattr callable all id".split()},
}
