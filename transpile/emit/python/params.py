"""Parameter expansions: defaults, trims, replacements, slices and lengths."""

from __future__ import annotations

import re

from transpile.emit.python import arithmetic, assignments, own_path, reads, texts
from transpile.emit.python.code import (
    EMPTY,
    TRUE,
    Expr,
    Level,
    Type,
    as_str,
    binary,
    call,
    choice,
    concat,
    each,
    either,
    joined,
    listing,
    method,
    spread,
    string,
    subscript,
    whole,
)
from transpile.emit.python.context import Translator, Unsupported
from transpile.emit.python.variables import DEFAULTING, Kind
from transpile.syntax import nodes as n
from transpile.syntax.words import literal_text

_WILDCARDS = re.compile(r"[*?[\\]|[+@!]\(")
_CASE_METHODS = {"^": "upper", ",": "lower", "@U": "upper", "@L": "lower"}


def is_list(t: Translator, param: n.Param) -> bool:
    """Does it stand for all the elements of something?"""
    every = param.name in ("@", "*") or (param.index is not None and param.index.every)
    if not every or param.prefix == "#":
        return False
    return bool(param.prefix) or reads.elements(t, param, param.name) is not None


def is_joined(param: n.Param) -> bool:
    return param.name == "*" or (param.index is not None and literal_text(param.index.key) == "*")


def values(t: Translator, param: n.Param) -> Expr:
    """The list that `${array[@]...}` expands to."""
    items = reads.elements(t, param, param.name)
    if items is None:
        raise Unsupported(param, "the keys of a variable that is no array")
    if param.prefix == "!":
        variable = t.variables.at(param, param.name)
        if variable.kind is Kind.MAPPING:
            return call("hash_order", reads.whole_value(variable), gives=Type.LIST)
        if not variable.writes and t.variables.has_sources:
            return call("list", call("mapping", string(param.name)), gives=Type.LIST)
        if variable.sparse:
            return call("indices", reads.whole_value(variable), gives=Type.LIST)
        return each("index", Expr("str(index)"), call("range", call("len", items)))
    if param.operator == ":":
        return _list_slice(t, param, items)
    if param.operator in ("-", ":-"):
        default = listing([as_str(_operand(t, param))])
        return choice(items, items if param.operator == "-" else joined(items), default)
    if param.operator in DEFAULTING:
        raise Unsupported(param, f"{param.operator} on a whole array")
    return each("one", _edited(t, param, Expr("one")), items) if param.operator else items


def _list_slice(t: Translator, param: n.Param, items: Expr) -> Expr:
    offset, length = _bounds(t, param)
    start = offset.constant
    if (variable := t.variables.at(param, param.name)).sparse:  # the offset is an index
        items = call("present", call("items_from", reads.whole_value(variable), offset))
        offset = whole(0)
    if param.name in ("@", "*"):  # the arguments count from $0
        if start is not None and int(start) > 0:
            offset = whole(int(start) - 1)
        else:
            items = listing([Expr(own_path.NEW_PATH.code), spread(items)])
    if (simple := _constant_slice(offset, length)) is not None:
        return subscript(items, simple, Type.LIST)
    return call("items_from", items, offset, *filter(None, [length]), gives=Type.LIST)


def _bounds(t: Translator, param: n.Param) -> tuple[Expr, Expr | None]:
    offset = arithmetic.value(t, param.offset) if param.offset else whole(0)
    return offset, arithmetic.value(t, param.length) if param.length else None


def _constant_slice(offset: Expr, length: Expr | None) -> str | None:
    bounds = [offset.constant, length.constant if length else "0"]
    if not all(bound is not None and bound.isdigit() for bound in bounds):
        return None
    start, count = (int(bound or 0) for bound in bounds)
    return f"{start or ''}:{start + count if length else ''}"


def value(t: Translator, param: n.Param) -> Expr:
    """The expansion as one piece of text."""
    name, operator = param.name, param.operator
    if param.prefix == "#":
        return _length(t, param)
    if is_list(t, param):
        if operator in (":+", "+"):
            return choice(_operand(t, param), has_value(t, param), EMPTY)
        return joined(values(t, param), reads.separator(t, param) if is_joined(param) else None)
    if param.prefix == "!":
        raise Unsupported(param, f"${{!{name}}} reads a variable that is chosen at run time")
    if operator in ("=", ":="):
        return assignments.default_assignment(t, param)
    if operator in ("-", ":-"):
        return with_default(t, param, _operand(t, param))
    if operator in ("+", ":+"):
        return choice(_operand(t, param), has_value(t, param), EMPTY)
    if operator in ("?", ":?"):
        reason = _operand(t, param)
        if reason.constant == "":
            reason = string("parameter null or not set")
        return with_default(t, param, call("stop", concat(f"{name}: ", reason)))
    found = reads.scalar(t, param, name)
    return _edited(t, param, as_str(found)) if operator else found


def _length(t: Translator, param: n.Param) -> Expr:
    if param.name in ("@", "*") or (param.index is not None and param.index.every):
        variable = t.variables.at(param, param.name)
        if variable.kind is Kind.MAPPING:
            return call("len", reads.whole_value(variable), gives=Type.INT)
        items = reads.elements(t, param, param.name)
        if items is None:
            if t.facts.read(param).may_be_unset:
                raise Unsupported(param, "counting the elements of a variable that is no array")
            return whole(1)
        return call("len", items, gives=Type.INT)
    return call("len", as_str(reads.scalar(t, param, param.name)), gives=Type.INT)


def _operand(t: Translator, param: n.Param) -> Expr:
    with t.within(lazy=True):
        return texts.text(t, param.operand) if param.operand else EMPTY


def has_value(t: Translator, param: n.Param) -> Expr:
    """The test behind a default: set, or with a colon also not empty."""
    colon = param.operator.startswith(":")
    if is_list(t, param) and (items := reads.elements(t, param, param.name)):
        return (joined(items) if colon else items).typed(Type.BOOL)
    if colon:
        return as_str(reads.scalar(t, param, param.name, unset="empty")).typed(Type.BOOL)
    return reads.is_set(t, param, param.name)


def with_default(t: Translator, param: n.Param, default: Expr | None = None) -> Expr:
    default = as_str(default or _operand(t, param))
    if not param.operator.startswith(":"):
        return reads.value_or(t, param, param.name, default)
    if default.constant is not None and not param.index and reads.is_outside(t, param, param.name):
        return call("env", string(param.name), default)
    found = as_str(reads.scalar(t, param, param.name, unset="empty"))
    return found if default.constant == "" else either(found, default, Type.STR)


def _edited(t: Translator, param: n.Param, text: Expr) -> Expr:
    operator = param.operator
    if operator == ":":
        offset, length = _bounds(t, param)
        if (simple := _constant_slice(offset, length)) is not None:
            return subscript(text, simple)
        return call("substring", text, offset, *filter(None, [length]))
    pattern = texts.pattern(t, param.operand) if param.operand else EMPTY
    if operator[0] in "#%":
        return _trimmed(text, operator, pattern)
    if operator[0] == "/":
        return _replaced(t, param, text, pattern)
    change = _CASE_METHODS.get(operator) or _CASE_METHODS.get(operator[0])
    if change is None or pattern.constant != "":
        raise Unsupported(param, f"the expansion {param.span.text}")
    if len(operator) == 2:
        return method(text, change)
    return binary(
        method(subscript(text, ":1"), change), "+", subscript(text, "1:"), Level.SUM, Type.STR
    )


def _trimmed(text: Expr, operator: str, pattern: Expr) -> Expr:
    from_start, longest = operator[0] == "#", len(operator) == 2
    shape = pattern.constant or ""
    mark = shape[1:] if from_start else shape[:-1]
    starred = shape.startswith("*") if from_start else shape.endswith("*")
    if starred and mark and not _WILDCARDS.search(mark):
        cut = "rsplit" if from_start == longest else "split"
        return subscript(method(text, cut, string(mark), whole(1)), "-1" if from_start else "0")
    helper = "trim_start" if from_start else "trim_end"
    return call(helper, text, pattern, **({"longest": TRUE} if longest else {}))  # type: ignore[arg-type]


def _replaced(t: Translator, param: n.Param, text: Expr, pattern: Expr) -> Expr:
    parts = param.replacement.parts if param.replacement else ()
    if any(isinstance(part, n.Literal) and "&" in part.text for part in parts):
        raise Unsupported(param, "the meaning of & in a replacement depends on bash's version")
    new = as_str(texts.text(t, param.replacement)) if param.replacement else EMPTY
    old, mode = pattern.constant, param.operator[1:]
    if old and not _WILDCARDS.search(old) and mode in ("", "/"):
        return method(text, "replace", pattern, new, *([] if mode else [whole(1)]))
    extra = [Expr("every=True" if mode == "/" else f'anchor="{mode}"')] if mode else []
    return call("substitute", text, pattern, new, *extra)
