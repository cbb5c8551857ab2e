"""Values as far as they follow from how a program is started."""

import ast
import operator
from collections.abc import Callable, Iterable
from contextlib import suppress
from enum import Enum, auto
from typing import Any, NamedTuple


class Vague(Enum):
    ANYTHING = auto()
    TEXT = auto()  # that is not empty
    COUNT = auto()  # a number that is not negative
    ENVIRONMENT = auto()  # os.environ
    NO_KEYWORDS = auto()  # a `**kwargs` that got none


class Known(NamedTuple):
    value: Any = Vague.ANYTHING
    settings: frozenset[str] = frozenset()  # the variables (`$RANK`) and options that it came from

    @property
    def is_constant(self) -> bool:
        return not isinstance(self.value, Vague)

    @property
    def text(self) -> str:
        return self.value if isinstance(self.value, str) else ""

    @property
    def truth(self) -> bool | None:
        if self.is_constant:
            return bool(self.value)
        return True if self.value is Vague.TEXT else None


UNKNOWN = Known()
NO_KEYWORDS = Known(Vague.NO_KEYWORDS)
_COMPARISONS: dict[type[ast.cmpop], Callable[[Any, Any], object]] = {
    ast.Eq: operator.eq, ast.NotEq: operator.ne, ast.Is: operator.eq, ast.IsNot: operator.ne,
    ast.Lt: operator.lt, ast.LtE: operator.le, ast.Gt: operator.gt, ast.GtE: operator.ge,
    ast.In: lambda one, all_: one in all_, ast.NotIn: lambda one, all_: one not in all_,
}  # fmt: skip
_SAMPLES = {Vague.COUNT: (0, 1 << 30), Vague.TEXT: ("0",)}


def made_from(parts: Iterable[Known], value: object = Vague.ANYTHING) -> Known:
    return Known(value, frozenset().union(*(one.settings for one in parts)))


def either(values: list[Known]) -> Known:
    same = values and all(one.value == values[0].value for one in values)
    return made_from(values, values[0].value if same else Vague.ANYTHING)


def compare(left: Known, relation: ast.cmpop, right: Known) -> Known:
    """A vague value is tried in samples, against constants that none of its kind can equal."""
    samples: tuple[object, ...] = (left.value,) if left.is_constant else ()
    if left.value in (Vague.COUNT, Vague.TEXT) and right.value in (None, "", "-1", -1, 0):
        samples = _SAMPLES[left.value]
    answers: set[object] = set()
    with suppress(TypeError, ValueError):
        if right.is_constant:
            answers = {_COMPARISONS[type(relation)](one, right.value) for one in samples}
    return made_from((left, right), answers.pop() if len(answers) == 1 else Vague.ANYTHING)


def converted(function: str, given: Known) -> Known:
    """The result of `int`, `bool` or `str`, or of a method such as `lower`."""
    value: object = Vague.ANYTHING
    if function == "int" and given.value in (Vague.TEXT, Vague.COUNT):
        value = Vague.COUNT
    elif function == "int" and given.is_constant:
        with suppress(TypeError, ValueError, OverflowError):
            value = int(given.value)
    elif function == "bool" and given.truth is not None:
        value = given.truth
    elif function in ("str", "strip", "lower") and given.text:
        value = given.text.lower() if function == "lower" else given.text
    elif function in ("copy", "dict") and given.value is Vague.ENVIRONMENT:
        value = given.value
    return Known(value, given.settings)
