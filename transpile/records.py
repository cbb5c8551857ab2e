"""Dataclasses that only the type checker holds frozen.

`frozen=True` makes a class twice as slow to define and three times as slow to instantiate. A run
defines over a hundred such classes, and makes several objects for each word of a script.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field, fields
from operator import attrgetter
from typing import TYPE_CHECKING, Any, TypeVar

if TYPE_CHECKING:
    from typing_extensions import dataclass_transform
else:

    def dataclass_transform(**_):  # `typing` has it from Python 3.11 on
        return lambda decorator: decorator


_Class = TypeVar("_Class", bound=type)


@dataclass_transform(frozen_default=True, field_specifiers=(field,))
def record(*, slots: bool = False, eq: bool = True) -> Callable[[_Class], _Class]:
    """Stands for `dataclass(frozen=True, ...)` on classes that users' code never gets."""

    def define(cls: Any) -> Any:
        cls.__doc__ = cls.__doc__ or cls.__name__  # or `dataclass` works out a signature for it
        if "__repr__" not in vars(cls):
            cls.__repr__ = _repr
        defined = dataclass(cls, slots=slots, eq=False, repr=False)
        if eq:
            _compare_by_fields(defined)
        return defined

    return define


def _compare_by_fields(cls: Any) -> None:
    values = attrgetter(*(one.name for one in fields(cls)))
    cls.__eq__ = lambda one, other: type(one) is type(other) and values(one) == values(other)
    cls.__hash__ = lambda one: hash(values(one))


def _repr(self: Any) -> str:
    shown = (f"{one.name}={getattr(self, one.name)!r}" for one in fields(self) if one.repr)
    return f"{type(self).__qualname__}({', '.join(shown)})"
