"""Truth, comparison and arithmetic. None stands for "cannot tell"."""

import ast
import itertools
import operator
import re
from collections.abc import Callable, Iterable
from typing import Any

from transpile.project.python.evaluation.values import (
    ABSENT,
    MOST_ALTERNATIVES,
    UNKNOWN,
    Entries,
    Imported,
    Instance,
    Items,
    Opaque,
    SourceClass,
    Thing,
    TypeForm,
    Value,
    alternatives,
    constants,
    derived,
    join,
)

_LONGEST_TEXT = 1000
_WIDE_FORMAT = re.compile(r"\d{3}|\*|:[^}]*\{")  # could ask for any amount of padding
_ORDERS: dict[type, Callable[[Any, Any], Any]] = {
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}
_TYPE_MODULES = ("builtins.", "typing.", "types.", "typing_extensions.", "collections.abc.")


def agreed(answers: Iterable[bool | None]) -> bool | None:
    found = set(answers)
    return found.pop() if len(found) == 1 else None


def as_value(answer: bool | None) -> Value:
    return UNKNOWN if answer is None else answer


def truth(value: Value) -> bool | None:
    return agreed(map(_truth, alternatives(value)))


def _truth(value: Value) -> bool | None:
    if isinstance(value, Items):
        return bool(value.items) if value.exact else None
    if isinstance(value, Entries):
        if any(ABSENT not in alternatives(one) for one in value.parts()):
            return True
        return None if value.open or value.entries else False
    return None if isinstance(value, Opaque | Imported | Instance) else bool(value)


def is_type_name(value: Value) -> bool:
    return isinstance(value, Imported) and value.name.startswith(_TYPE_MODULES)


def compare(test: ast.cmpop, left: Value, right: Value) -> bool | None:
    pairs = itertools.product(alternatives(left), alternatives(right))
    if order := _ORDERS.get(type(test)):
        return truth(computed(order, left, right))
    check = _contains if isinstance(test, ast.In | ast.NotIn) else _equal
    answer = agreed(check(one, other) for one, other in pairs)
    if answer is None or isinstance(test, ast.In | ast.Is | ast.Eq):
        return answer
    return not answer


def _equal(left: Value, right: Value) -> bool | None:
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Opaque):
            return False if other is None and one.is_list() else None
    if isinstance(left, Imported) and isinstance(right, Imported):
        if left.name == right.name:
            return True
        return False if is_type_name(left) or is_type_name(right) else None
    for one, other in ((left, right), (right, left)):
        if isinstance(one, Imported):
            is_fixed = is_type_name(one) or one.name == "dataclasses.MISSING"
            return False if is_fixed or isinstance(other, TypeForm) else None
    if isinstance(left, Thing) and type(left) is type(right) and left is not right:
        if isinstance(left, Entries) and isinstance(right, Entries):
            return False if {_truth(left), _truth(right)} == {True, False} else None
        return False if isinstance(left, SourceClass) else None
    return left == right


def _contains(item: Value, whole: Value) -> bool | None:
    if isinstance(whole, str):
        return item in whole if isinstance(item, str) else None
    if isinstance(whole, Entries) and not isinstance(item, Thing) and not whole.open:
        return agreed(one is not ABSENT for one in alternatives(whole.get(item)))
    if not isinstance(whole, Items):
        return None
    answers = {compare(ast.Eq(), item, one) for one in whole.items}
    if True in answers and whole.exact:
        return True
    return False if answers <= {False} else None


def computed(work: Callable[..., Any], *operands: Value) -> Value:
    """The result of a pure function of constants, for each of their alternatives."""
    results: list[Value] = []
    for count, chosen in enumerate(itertools.product(*map(alternatives, operands))):
        plain = [_plain(one) for one in chosen]
        if count >= MOST_ALTERNATIVES or any(isinstance(one, Thing) for one in plain):
            return derived(*operands)
        try:
            results.append(from_plain(work(*plain)))
        except (TypeError, ValueError, LookupError, AttributeError, ArithmeticError):
            return UNKNOWN
    return join(*results)


def _plain(value: Value) -> object:
    if isinstance(value, Items) and value.exact and len(value.items) <= _LONGEST_TEXT:
        return tuple(value.items) if constants(value) == value.items else value
    return value


def from_plain(result: object) -> Value:
    """What is too large to be a name or a count is not kept."""
    if isinstance(result, list | tuple):
        return Items([from_plain(one) for one in result])
    if isinstance(result, str):
        return result if len(result) <= _LONGEST_TEXT else UNKNOWN
    if isinstance(result, int | float):
        return result if abs(result) < 1e18 else UNKNOWN
    return None if result is None else UNKNOWN


def is_safe_format(template: Value) -> bool:
    return isinstance(template, str) and not _WIDE_FORMAT.search(template)


def union_of(members: Iterable[Value]) -> TypeForm:
    flat: list[Value] = []
    for one in members:
        flat += one.arguments if isinstance(one, TypeForm) and one.origin == "Union" else [one]
    return TypeForm("Union", tuple(dict.fromkeys(flat)))


def binary(sign: ast.operator, left: Value, right: Value) -> Value:
    if isinstance(sign, ast.Add | ast.BitOr) and isinstance(left, Items):
        if isinstance(right, Items):
            exact = left.exact and right.exact and isinstance(sign, ast.Add)
            return Items(left.items + right.items, exact=exact)
        return Items([*left.items, derived(right)], exact=False)
    if isinstance(sign, ast.BitOr):
        sides = (left, right)
        if any(is_type_name(one) or isinstance(one, TypeForm | SourceClass) for one in sides):
            return union_of(sides)
        return union_of(sides) if right is None else derived(left, right)
    if isinstance(sign, ast.Add):
        return computed(operator.add, left, right)
    if isinstance(sign, ast.Sub):
        return computed(operator.sub, left, right)
    if isinstance(sign, ast.Mod) and is_safe_format(left):
        return computed(operator.mod, left, right)
    return derived(left, right)
