"""What an expression may stand for: a constant, or one of a few kinds of `Thing`."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from transpile.project.python.evaluation.outline import last_name, names_in

Value: TypeAlias = "Thing | str | int | float | None"
# The undecided branches that lead to a point of the program, the outermost first.
Trail: TypeAlias = tuple[int, ...]
FunctionNode: TypeAlias = ast.FunctionDef | ast.AsyncFunctionDef | ast.Lambda

MOST_ALTERNATIVES = 16


class Thing:
    """Any value but a constant. Subclasses outside this package model the objects of a library."""

    def parts(self) -> Iterable[Value]:
        """What code that holds this can reach through it."""
        return ()

    def escape(self, why: str) -> None:
        """Code that is not followed has got hold of this."""

    def attribute(self, name: str) -> Value:
        return Unread(self, name)

    def change(self, name: str) -> None:
        """An attribute is set or deleted; for an item, `name` is empty."""

    def method(self, name: str) -> Callable[[Given], Value] | None:
        return None


class Opaque(Thing):
    """A value that is not known, though it may be known where it comes from."""

    def is_list(self) -> bool:
        return False

    def derived(self) -> Value:
        """The result of any operation on it."""
        return UNKNOWN

    def tail(self, start: int) -> Value:
        """`self[start:]`"""
        return self.derived()


UNKNOWN = Opaque()
ABSENT = Opaque()  # the alternative in which a dictionary lacks the key


@dataclass(eq=False)
class Unread(Opaque):
    """An attribute that has no source, which may be called as a method."""

    owner: Value
    name: str

    def parts(self) -> Iterable[Value]:
        return [self.owner]

    def derived(self) -> Value:
        return derived(self.owner)


@dataclass(eq=False)
class OneOf(Thing):
    choices: tuple[Value, ...]

    def parts(self) -> Iterable[Value]:
        return self.choices


@dataclass(eq=False)
class Items(Thing):
    """A list, tuple or set. If not `exact`, each item may be there any number of times."""

    items: list[Value]
    born: Trail = ()
    exact: bool = True
    frozen: bool = False

    def parts(self) -> Iterable[Value]:
        return self.items

    def escape(self, why: str) -> None:
        if not self.frozen and (self.exact or UNKNOWN not in self.items):
            self.items.append(UNKNOWN)
            self.exact = False


@dataclass(eq=False)
class Entries(Thing):
    """A dictionary. If `open`, it may have any other key, and other values too."""

    entries: dict[Value, Value]
    born: Trail = ()
    open: bool = False

    def parts(self) -> Iterable[Value]:
        return self.entries.values()

    def escape(self, why: str) -> None:
        self.open = True

    def get(self, key: Value) -> Value:
        found = self.entries.get(key, ABSENT)
        return join(found, UNKNOWN) if self.open else found


@dataclass(frozen=True)
class Imported(Thing):
    """A module or a name in one. It is looked up only when needed, and stays so if not found."""

    module: str
    attributes: tuple[str, ...] = ()
    folder: Path | None = None  # where a relative import starts

    @property
    def name(self) -> str:
        return ".".join(filter(None, (self.module, *self.attributes)))

    def attribute(self, name: str) -> Imported:
        return Imported(self.module, (*self.attributes, name), self.folder)


@dataclass(eq=False)
class TypeForm(Thing):
    """`Optional[int]`, `list[str]`, `Literal["a"]`. The origin is "Union", "list", "Literal"."""

    origin: str
    arguments: tuple[Value, ...]


@dataclass(eq=False)
class Namespace:
    """The names of a module, a class or one call of a function."""

    file: Path
    outer: Namespace | None = None
    born: Trail = ()
    names: dict[str, Value] = field(default_factory=dict)
    lazy: bool = False  # assignments are evaluated when their name is first read
    is_finished: bool = False  # of a module: its top level has been followed to the end
    stars: list[Imported] = field(default_factory=list)
    shared: dict[str, Namespace] = field(default_factory=dict)  # `global` and `nonlocal`
    owner: SourceClass | None = None  # the class of this body or method
    receiver: Value = None  # a method's first argument
    returned: list[Value] = field(default_factory=list)
    yielded: Items | None = None

    @property
    def module(self) -> Namespace:
        return self.outer.module if self.outer else self


@dataclass(eq=False)
class Deferred(Thing):
    node: ast.expr
    scope: Namespace
    name: str = ""
    started: bool = False
    value: Value = UNKNOWN

    def parts(self) -> Iterable[Value]:
        return [self.value]


@dataclass(eq=False)
class SourceFunction(Thing):
    node: FunctionNode
    scope: Namespace
    decorated: bool = False  # its decorators have been applied, or are being

    def parts(self) -> Iterable[Value]:
        names = names_in(self.node)
        scope: Namespace | None = self.scope
        while scope:
            held = (scope.names[name] for name in sorted(names & scope.names.keys()))
            yield from (one for one in held if isinstance(one, Modelled))
            scope = scope.outer

    def has_decorator(self, *names: str) -> bool:
        return any(last_name(one) in names for one in getattr(self.node, "decorator_list", ()))


@dataclass(eq=False)
class SourceClass(Thing):
    node: ast.ClassDef
    scope: Namespace
    bases: list[Value]
    body: Namespace | None = None
    lineage: list[Value] | None = None


@dataclass(eq=False)
class Instance(Thing):
    """An object of a class with source or, without `kind`, a plain record."""

    kind: SourceClass | None
    attributes: dict[str, Value] = field(default_factory=dict)
    born: Trail = ()
    base: Thing | None = None  # the part that it inherits from a modelled class

    def parts(self) -> Iterable[Value]:
        return [*self.attributes.values(), self.base]


@dataclass(eq=False)
class Inherited(Thing):
    """`super()`"""

    receiver: Value
    after: SourceClass


@dataclass(eq=False)
class Bound(Thing):
    """A bound method, or a `functools.partial`."""

    function: Value
    given: Given

    def parts(self) -> Iterable[Value]:
        return [self.function, *self.given.values()]


class Modelled(Thing):
    """An object of a library, whose methods are given by `method`."""


@dataclass(eq=False)
class Native(Thing):
    """A function of a library. For a class, `blank` makes the `base` of a subclass's object."""

    call: Callable[[Given], Value]
    blank: Callable[[Instance], Thing] | None = None


@dataclass
class Given:
    """The arguments of a call."""

    positional: list[Value] = field(default_factory=list)
    named: dict[str, Value] = field(default_factory=dict)
    loose: bool = False  # the number of positional ones is not known
    open: bool = False  # there may be more named ones

    def values(self) -> list[Value]:
        return [*self.positional, *self.named.values()]

    def get(self, name: str, position: int | None = None, default: Value = None) -> Value:
        if position is not None and name not in self.named:
            if self.loose:
                return join(*self.positional, UNKNOWN)
            if position < len(self.positional):
                return self.positional[position]
        if name not in self.named:
            return UNKNOWN if self.open else default
        return or_else(self.named[name], default)


def alternatives(value: Value) -> tuple[Value, ...]:
    return value.choices if isinstance(value, OneOf) else (value,)


def join(*values: Value) -> Value:
    """A value that may be any of these."""
    found: dict[tuple[type, Value], Value] = {}
    for value in values:
        for one in alternatives(value):
            if isinstance(one, Unread) and one.owner is UNKNOWN:
                one = UNKNOWN
            found[type(one), one] = one  # with the type, since 1 == True
    choices = tuple(found.values())
    if len(choices) > MOST_ALTERNATIVES:
        kept = [one for one in choices if isinstance(one, Modelled | Opaque) and one is not UNKNOWN]
        choices = (*kept[: MOST_ALTERNATIVES - 1], UNKNOWN)
    if len(choices) > 1:
        return OneOf(choices)
    return choices[0] if choices else UNKNOWN


def or_else(value: Value, default: Value) -> Value:
    return join(*(default if one is ABSENT else one for one in alternatives(value)))


def derived(*operands: Value) -> Value:
    """The result of an operation that is not worked out."""
    opaque = (one for value in operands for one in alternatives(value) if isinstance(one, Opaque))
    return join(*(one.derived() for one in opaque))


def constants(value: Value) -> list[Value] | None:
    """All that a collection may hold, if they are all constants."""
    if isinstance(value, Entries):
        value = UNKNOWN if value.open else Items(list(value.entries))
    if not isinstance(value, Items):
        return None
    held = [one for item in value.items for one in alternatives(item)]
    return None if any(isinstance(one, Thing) for one in held) else held
