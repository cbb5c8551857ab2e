"""Parameter expansions: defaults, trims, replacements, slices and lengths."""

from __future__ import annotations

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import assignments
from transpile.emit.python.lower.translator import Translator, Unsupported
from transpile.emit.python.lower.words import arithmetic, own_path, variable_reads, word_text
from transpile.emit.python.plan.variable_plan import Kind
from transpile.emit.python.plan.variable_scopes import DEFAULTING
from transpile.syntax import nodes as n
from transpile.syntax.words import literal_text

_CASE_METHODS = {"^": "upper", ",": "lower", "@U": "upper", "@L": "lower"}


def is_list(t: Translator, param: n.Param) -> bool:
    """Does it stand for all the elements of something?"""
    every = param.name in ("@", "*") or (param.index is not None and param.index.every)
    if not every or param.prefix == "#":
        return False
    return bool(param.prefix) or variable_reads.elements(t, param, param.name) is not None


def is_joined(param: n.Param) -> bool:
    return param.name == "*" or (param.index is not None and literal_text(param.index.key) == "*")


def values(t: Translator, param: n.Param) -> py.Expr:
    """The list that `${array[@]...}` expands to."""
    items = variable_reads.elements(t, param, param.name)
    if items is None:
        raise Unsupported(param, "the keys of a variable that is no array")
    if param.prefix == "!":
        variable = t.variables.at(param, param.name)
        if variable.kind is Kind.MAPPING:
            return py.call("hash_order", variable_reads.whole_value(variable), gives=py.Type.LIST)
        if not variable.writes and t.variables.has_sources:
            return py.call("list", py.call("mapping", py.string(param.name)), gives=py.Type.LIST)
        if variable.sparse:
            return py.call("indices", variable_reads.whole_value(variable), gives=py.Type.LIST)
        return py.comprehension(
            "index", py.call("str", py.FixedName("index")), py.call("range", py.call("len", items))
        )
    if param.operator == ":":
        return _list_slice(t, param, items)
    if param.operator in ("-", ":-"):
        default = py.listing([py.as_str(_operand(t, param))])
        return py.choice(items, items if param.operator == "-" else py.joined(items), default)
    if param.operator in DEFAULTING:
        raise Unsupported(param, f"{param.operator} on a whole array")
    return (
        py.comprehension("one", _edited(t, param, py.FixedName("one")), items)
        if param.operator
        else items
    )


def _list_slice(t: Translator, param: n.Param, items: py.Expr) -> py.Expr:
    offset, length = _bounds(t, param)
    start = offset.constant
    if (variable := t.variables.at(param, param.name)).sparse:  # the offset is an index
        items = py.call(
            "present", py.call("items_from", variable_reads.whole_value(variable), offset)
        )
        offset = py.number(0)
    if param.name in ("@", "*"):  # the arguments count from $0
        if start is not None and int(start) > 0:
            offset = py.number(int(start) - 1)
        else:
            items = py.listing([own_path.NEW_PATH, py.spread(items)])
    if (simple := _constant_slice(offset, length)) is not None:
        return py.Slicing(items, *simple, type=py.Type.LIST)
    return py.call("items_from", items, offset, *filter(None, [length]), gives=py.Type.LIST)


def _bounds(t: Translator, param: n.Param) -> tuple[py.Expr, py.Expr | None]:
    offset = arithmetic.value(t, param.offset) if param.offset else py.number(0)
    return offset, arithmetic.value(t, param.length) if param.length else None


def _constant_slice(
    offset: py.Expr, length: py.Expr | None
) -> tuple[int | None, int | None] | None:
    bounds = [offset.constant, length.constant if length else "0"]
    if not all(bound is not None and bound.isdigit() for bound in bounds):
        return None
    start, count = (int(bound or 0) for bound in bounds)
    return start or None, start + count if length else None


def value(t: Translator, param: n.Param) -> py.Expr:
    """The expansion as one piece of text."""
    name, operator = param.name, param.operator
    if param.prefix == "#":
        return _length(t, param)
    if is_list(t, param):
        if operator in (":+", "+"):
            return py.choice(_operand(t, param), has_value(t, param), py.EMPTY)
        return py.joined(
            values(t, param), variable_reads.separator(t, param) if is_joined(param) else None
        )
    if param.prefix == "!":
        raise Unsupported(param, f"${{!{name}}} reads a variable that is chosen at run time")
    if operator in ("=", ":="):
        return assignments.default_assignment(t, param)
    if operator in ("-", ":-"):
        return with_default(t, param, _operand(t, param))
    if operator in ("+", ":+"):
        return py.choice(_operand(t, param), has_value(t, param), py.EMPTY)
    if operator in ("?", ":?"):
        reason = _operand(t, param)
        if reason.constant == "":
            reason = py.string("parameter null or not set")
        return with_default(t, param, py.call("stop", py.concat(f"{name}: ", reason)))
    found = variable_reads.scalar(t, param, name)
    return _edited(t, param, py.as_str(found)) if operator else found


def _length(t: Translator, param: n.Param) -> py.Expr:
    if param.name in ("@", "*") or (param.index is not None and param.index.every):
        variable = t.variables.at(param, param.name)
        if variable.kind is Kind.MAPPING:
            return py.call("len", variable_reads.whole_value(variable), gives=py.Type.INT)
        items = variable_reads.elements(t, param, param.name)
        if items is None:
            if t.facts.read(param).may_be_unset:
                raise Unsupported(param, "counting the elements of a variable that is no array")
            return py.number(1)
        return py.call("len", items, gives=py.Type.INT)
    return py.call("len", py.as_str(variable_reads.scalar(t, param, param.name)), gives=py.Type.INT)


def _operand(t: Translator, param: n.Param) -> py.Expr:
    with t.within(lazy=True):
        return word_text.text(t, param.operand) if param.operand else py.EMPTY


def has_value(t: Translator, param: n.Param) -> py.Expr:
    """The test behind a default: set, or with a colon also not empty."""
    colon = param.operator.startswith(":")
    if is_list(t, param) and (items := variable_reads.elements(t, param, param.name)):
        return (py.joined(items) if colon else items).typed(py.Type.BOOL)
    if colon and (presence := variable_reads.presence(t, param)):
        return presence
    if colon:
        return py.as_str(variable_reads.scalar(t, param, param.name, unset="empty")).typed(
            py.Type.BOOL
        )
    return variable_reads.is_set(t, param, param.name)


def with_default(t: Translator, param: n.Param, default: py.Expr | None = None) -> py.Expr:
    default = py.as_str(default or _operand(t, param))
    if not param.operator.startswith(":"):
        return variable_reads.value_or(t, param, param.name, default)
    if (
        default.constant is not None
        and not param.index
        and variable_reads.is_outside(t, param, param.name)
    ):
        return py.call("env", py.string(param.name), default)
    found = py.as_str(variable_reads.scalar(t, param, param.name, unset="empty"))
    return found if default.constant == "" else py.either(found, default, py.Type.STR)


def _edited(t: Translator, param: n.Param, text: py.Expr) -> py.Expr:
    operator = param.operator
    if operator == ":":
        offset, length = _bounds(t, param)
        if (simple := _constant_slice(offset, length)) is not None:
            return py.Slicing(text, *simple)
        return py.call("substring", text, offset, *filter(None, [length]))
    pattern = word_text.pattern(t, param.operand) if param.operand else py.EMPTY
    if operator[0] in "#%":
        longest = [py.Keyword("longest", py.TRUE)] * (len(operator) == 2)
        return py.call("trim_start" if operator[0] == "#" else "trim_end", text, pattern, *longest)
    if operator[0] == "/":
        return _replaced(t, param, text, pattern)
    change = _CASE_METHODS.get(operator) or _CASE_METHODS.get(operator[0])
    if change is None or pattern.constant != "":
        raise Unsupported(param, f"the expansion {param.span.text}")
    if len(operator) == 2:
        return py.method(text, change)
    return py.BinOp(py.method(py.Slicing(text, None, 1), change), "+", py.Slicing(text, 1, None))


def _replaced(t: Translator, param: n.Param, text: py.Expr, pattern: py.Expr) -> py.Expr:
    parts = param.replacement.parts if param.replacement else ()
    if any(isinstance(part, n.Literal) and "&" in part.text for part in parts):
        raise Unsupported(param, "the meaning of & in a replacement depends on bash's version")
    new = py.as_str(word_text.text(t, param.replacement)) if param.replacement else py.EMPTY
    mode = param.operator[1:]
    extra = py.Keyword("every", py.TRUE) if mode == "/" else py.Keyword("anchor", py.string(mode))
    return py.call("substitute", text, pattern, new, *[extra] * bool(mode))
