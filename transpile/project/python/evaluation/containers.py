"""Lists, dictionaries and strings: their items and their methods."""

import operator
from functools import partial

from transpile.project.python.evaluation.classes import enum_members, is_enum
from transpile.project.python.evaluation.names import resolve
from transpile.project.python.evaluation.operators import (
    computed,
    is_safe_format,
    is_type_name,
    union_of,
)
from transpile.project.python.evaluation.values import (
    ABSENT,
    UNKNOWN,
    Entries,
    Given,
    Imported,
    Instance,
    Items,
    OneOf,
    SourceClass,
    Thing,
    TypeForm,
    Value,
    alternatives,
    derived,
    join,
    or_else,
)
from transpile.project.python.evaluation.walk import Walk

_TEXT_METHODS = frozenset(
    "replace lower upper strip lstrip rstrip split rsplit partition join startswith endswith "
    "removeprefix removesuffix title capitalize".split()
)


def items_of(walk: Walk, value: Value) -> Items:
    """What a loop over the value gets, as a new list."""
    value = resolve(walk, value)
    if isinstance(value, OneOf):
        found = [one for choice in value.choices for one in items_of(walk, choice).items]
        return Items(list(dict.fromkeys(found)), walk.trail, exact=False)
    if isinstance(value, Items):
        walk.spend(len(value.items) // 4)
        return Items(list(value.items), walk.trail, value.exact)
    if isinstance(value, Entries):
        return _view(walk, value, "keys")
    if isinstance(value, SourceClass) and is_enum(walk, value):
        members = enum_members(walk, value).items()
        return Items([Instance(None, {"name": k, "value": v}) for k, v in members], walk.trail)
    if value is None:
        return Items([], walk.trail)
    if isinstance(value, Instance):
        walk.escape([value], "a loop")
    return Items([derived(value)], walk.trail, exact=False)


def entries_of(walk: Walk, value: Value) -> Entries:
    """What `**value` gives, as a new dictionary."""
    choices = alternatives(resolve(walk, value))
    tables = [one if isinstance(one, Entries) else Entries({}, open=True) for one in choices]
    keys = dict.fromkeys(key for table in tables for key in table.entries)
    walk.spend(len(keys) // 4)
    entries = {key: join(*(table.get(key) for table in tables)) for key in keys}
    return Entries(entries, walk.trail, any(table.open for table in tables))


def _view(walk: Walk, table: Entries, name: str) -> Items:
    walk.spend(len(table.entries) // 4)
    pairs = [(key, _present(table.get(key))) for key in table.entries]
    pairs += [(UNKNOWN, UNKNOWN)] * table.open
    exact = not table.open and all(ABSENT not in alternatives(one) for one in table.parts())
    if name == "items":
        return Items([Items(list(pair), frozen=True) for pair in pairs], walk.trail, exact)
    return Items([value if name == "values" else key for key, value in pairs], walk.trail, exact)


def _present(value: Value) -> Value:
    return join(*(one for one in alternatives(value) if one is not ABSENT))


def _entry(table: Entries, key: Value) -> Value:
    if any(isinstance(one, Thing) for one in alternatives(key)):
        return join(*table.parts(), UNKNOWN if table.open else ABSENT)
    return join(*map(table.get, alternatives(key)))


def get_item(walk: Walk, whole: Value, key: Value) -> Value:
    if isinstance(whole, OneOf):
        return join(*(get_item(walk, one, key) for one in whole.choices))
    if isinstance(whole, Entries):
        walk.spend(len(whole.entries) // 8 if isinstance(key, Thing) else 0)
        return _present(_entry(whole, key))
    if isinstance(whole, Items):
        if whole.exact and isinstance(key, int) and -len(whole.items) <= key < len(whole.items):
            return whole.items[key]
        return join(*items_of(walk, whole).items)
    if isinstance(whole, Imported) and is_type_name(whole):
        return _type_form(whole.name.rpartition(".")[2], key)
    return computed(operator.getitem, whole, key)


def _type_form(name: str, key: Value) -> Value:
    arguments = tuple(key.items) if isinstance(key, Items) and key.items else (key,)
    if name in ("Optional", "Union"):
        return union_of([*arguments, None] if name == "Optional" else arguments)
    if name == "Annotated":
        return TypeForm(name, arguments)
    if name == "Literal":
        flat = (one.arguments if isinstance(one, TypeForm) else (one,) for one in arguments)
        return TypeForm(name, tuple(dict.fromkeys(one for group in flat for one in group)))
    return TypeForm(name.lower(), arguments)


def set_item(walk: Walk, whole: Value, key: Value, value: Value) -> None:
    """A value of ABSENT deletes the item."""
    if isinstance(whole, Entries) and not any(isinstance(one, Thing) for one in alternatives(key)):
        certain = walk.is_certain_since(whole.born) and not isinstance(key, OneOf)
        for one in alternatives(key):
            whole.entries[one] = value if certain else join(whole.entries.get(one, ABSENT), value)
    elif isinstance(whole, Thing):
        whole.change("")
        if isinstance(whole, Items | Entries):
            whole.escape("")
        walk.escape([value], "a collection that is not known")


def update(walk: Walk, table: Entries, other: Value) -> None:
    added = entries_of(walk, other)
    table.open |= added.open
    for key, value in added.entries.items():
        set_item(walk, table, key, or_else(value, table.entries.get(key, ABSENT)))


def extend(walk: Walk, whole: Items, added: Items) -> None:
    whole.items += added.items
    whole.exact &= added.exact and walk.is_certain_since(whole.born)


def call_method(walk: Walk, owner: Items | Entries | str, name: str, given: Given) -> Value:
    given = Given([resolve(walk, one) for one in given.positional], given.named, given.loose)
    if isinstance(owner, Items):
        return _list_method(walk, owner, name, given)
    if isinstance(owner, Entries):
        return _dictionary_method(walk, owner, name, given)
    if not given.loose and (name in _TEXT_METHODS or name == "format" and is_safe_format(owner)):
        return computed(partial(_text_method, owner, name, list(given.named)), *given.values())
    return derived(*given.values())


def _text_method(text: str, name: str, keywords: list[str], *arguments: object) -> object:
    count = len(arguments) - len(keywords)
    named = dict(zip(keywords, arguments[count:], strict=True))
    return getattr(text, name)(*arguments[:count], **named)


def _list_method(walk: Walk, owner: Items, name: str, given: Given) -> Value:
    walk.spend(0 if name in ("append", "extend") else len(owner.items) // 8)
    last = given.positional[-1] if given.positional else UNKNOWN
    if name == "copy":
        return items_of(walk, owner)
    if name in ("append", "add", "insert"):
        if name != "add" or last not in owner.items:
            extend(walk, owner, Items([last], exact=name != "insert"))
    elif name in ("extend", "update"):
        extend(walk, owner, items_of(walk, last))
    elif name not in ("index", "count", "union", "difference", "intersection"):
        owner.exact = False
    return join(*owner.items) if name == "pop" else UNKNOWN


def _dictionary_method(walk: Walk, owner: Entries, name: str, given: Given) -> Value:
    if name in ("keys", "values", "items"):
        return _view(walk, owner, name)
    if name == "copy":
        return entries_of(walk, owner)
    if name == "update":
        for other in (*given.positional, Entries(dict(given.named.items()))):
            update(walk, owner, other)
        return None
    if name not in ("get", "pop", "setdefault"):
        walk.escape([owner], name)
        return UNKNOWN
    key = given.get("key", 0)
    found = _entry(owner, key)
    has_default = name != "pop" or len(given.positional) > 1
    found = or_else(found, given.get("default", 1)) if has_default else _present(found)
    if name != "get":
        set_item(walk, owner, key, ABSENT if name == "pop" else found)
    return found
