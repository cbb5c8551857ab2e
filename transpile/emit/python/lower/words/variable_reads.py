"""The value of a variable or special parameter, before any operator."""

from __future__ import annotations

import re
from typing import Literal

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import functions
from transpile.emit.python.lower.translator import Translator, Unsupported
from transpile.emit.python.lower.words import arithmetic, own_path, word_text
from transpile.emit.python.lower.words.argument_names import argument_name, original_argument
from transpile.emit.python.plan.initial_values import SET_BY_BASH
from transpile.emit.python.plan.variable_plan import Kind, Storage, VariablePlan
from transpile.model.index.mentions import NAME
from transpile.syntax import nodes as n

# What an unset variable gives. "fails" is "empty", except under `set -u`.
WhenUnset = Literal["fails", "empty", "none"]
NEXT_OPTION = py.Attribute(py.GETOPTS, "index", type=py.Type.INT)
_FROM_BASH = {
    "$": py.call("pid", gives=py.Type.INT),
    "!": py.call("last_job"),
    "#": py.call("len", py.ARGV, gives=py.Type.INT),
    "BASHPID": py.call("os.getpid", gives=py.Type.INT),
    "EUID": py.call("os.geteuid", gives=py.Type.INT),
    "UID": py.call("os.getuid", gives=py.Type.INT),
    "PPID": py.call("os.getppid", gives=py.Type.INT),
    "RANDOM": py.call("random.randint", py.number(0), py.number(32767), gives=py.Type.INT),
    "SECONDS": py.call("seconds", gives=py.Type.INT),
    "EPOCHSECONDS": py.call("int", py.call("time.time"), gives=py.Type.INT),
    "OPTIND": NEXT_OPTION,
}
_ONLY_IN_BASH = re.compile(
    r"[-_]|BASH|BASH_(VERSION|VERSINFO|LINENO|COMMAND|SUBSHELL|ARG[CV]0?)|(SHELL|BASH)OPTS"
    r"|SRANDOM|EPOCHREALTIME|GROUPS|DIRSTACK|MACHTYPE|COPROC|COPROC_PID"
)
_BASH_ARRAYS = {
    "PIPESTATUS": py.comprehension(
        "one", py.call("str", py.FixedName("one")), py.global_name("STATE.pipe_status")
    ),
    "BASH_REMATCH": py.global_name("REMATCH", py.Type.LIST),
}


def whole_value(variable: VariablePlan) -> py.Expr:
    """A Python-held variable as it is; a table as its words."""
    value = variable.alias or py.read_of(variable.symbol, variable.type)
    if variable.kind is Kind.TABLE:
        return py.call(variable.table_helper, value, gives=py.Type.LIST)
    return value


def presence(t: Translator, param: n.Param | None) -> py.Expr | None:
    """The test that a field of a recipe is not empty. None for any other variable."""
    variable = t.variables.find(param, param.name) if param else None
    return variable.presence if variable else None


def is_outside(t: Translator, node: n.Node, name: str) -> bool:
    """Is this read answered by the environment?"""
    if not NAME.fullmatch(name) or _special(t, node, name) or name in t.frame.overlay:
        return False
    variable = t.variables.at(node, name)
    return variable.storage is Storage.ENVIRONMENT or t.variables.is_read_from_outside(
        variable, node
    )


def _special(t: Translator, node: n.Node, name: str) -> py.Expr | None:
    if name in _FROM_BASH:
        return _FROM_BASH[name]
    if name == "?":
        return py.STATUS
    if name in ("0", "BASH_SOURCE"):
        return own_path.script_path(t, node)
    if name == "LINENO":
        return _line(t, node)
    if name == "FUNCNAME":
        return py.string(t.frame.function.name if t.frame.function else "")
    if _ONLY_IN_BASH.fullmatch(name):
        raise Unsupported(node, f"${name} exists only in bash")
    variable = t.variables.at(node, name)
    if name in SET_BY_BASH and (
        not variable.writes or t.variables.is_read_from_outside(variable, node)
    ):
        return SET_BY_BASH[name]
    return None


def _line(t: Translator, node: n.Node) -> py.Expr:
    """In a trap, lines count from the start of its text; for ERR, from the failed command."""
    trap = next((one for one in t.index.ancestors(node) if one in t.index.named("trap")), None)
    if trap is None or node.span.source is t.script.source:
        return py.number(t.span_of(node).line)
    if trap not in t.index.traps("ERR"):
        return py.number(node.span.line)
    failed = py.global_name("STATE.line", py.Type.INT)
    offset = node.span.line - 1
    return py.integer_operation(failed, "+", py.number(offset)) if offset else failed


def elements(t: Translator, node: n.Node, name: str) -> py.Expr | None:
    """The list behind an array or the arguments; None for a plain variable."""
    if name in ("@", "*"):
        return py.ARGV
    if name in _BASH_ARRAYS:
        return _BASH_ARRAYS[name]
    variable = t.variables.at(node, name)
    if variable.kind is Kind.MAPPING:
        table = whole_value(variable)
        return py.comprehension(
            "key", py.Indexing(table, py.FixedName("key")), py.call("hash_order", table)
        )
    if variable.sparse:
        return py.call("present", whole_value(variable), gives=py.Type.LIST)
    if variable.kind in (Kind.ARRAY, Kind.WORDS, Kind.TABLE):
        return whole_value(variable)
    indexed = isinstance(node, n.Param | n.ArithName) and node.index is not None
    if indexed and is_outside(t, node, name):
        if t.variables.has_sources:
            return py.call("array", py.string(name), gives=py.Type.LIST)
        return py.call("inherited", py.string(name), gives=py.Type.LIST)
    return None


def scalar(t: Translator, node: n.Node, name: str, unset: WhenUnset = "fails") -> py.Expr:
    """One value: of a variable, an argument, or an element of an array."""
    index = node.index if isinstance(node, n.Param | n.ArithName) else None
    if name in t.frame.overlay:
        return t.frame.overlay[name]
    if name in ("BASH_SOURCE", "FUNCNAME") and index and index.key.span.text != "0":
        raise Unsupported(node, f"{name} lists bash's own call stack")
    if found := _special(t, node, name):
        return found
    if name.isdigit():
        return _argument(t, node, int(name), unset)
    variable = t.variables.at(node, name)
    strict = unset == "fails" and t.variables.must_be_set(node)
    if variable.kind is Kind.MAPPING or _is_sourced_mapping(t, variable, index):
        table = whole_value(variable) if variable.writes else py.call("mapping", py.string(name))
        key = py.as_str(word_text.text(t, index.key)) if index else py.string("0")
        found = py.method(table, "get", key, *([] if strict or unset == "none" else [py.EMPTY]))
        return py.call("required", found, py.string(name)) if strict else found
    if variable.split:
        return py.joined(whole_value(variable))
    items = whole_value(variable) if variable.sparse else elements(t, node, name)
    place = arithmetic.value(t, index.position) if index and index.position else py.number(0)
    if items is None and place.constant != "0":
        items = py.listing([py.as_str(_plain_variable(t, node, variable, "empty"))])
    if items is None:
        return _plain_variable(t, node, variable, unset)
    if name == "PIPESTATUS" and place.constant == "0":
        return py.Indexing(py.global_name("STATE.pipe_status"), py.number(0), type=py.Type.INT)
    if not strict and unset != "none":
        return py.call("item", items, place)
    found = py.call("element", items, place)
    return py.call("required", found, py.string(name)) if strict else found


def _is_sourced_mapping(t: Translator, variable: VariablePlan, index: n.Subscript | None) -> bool:
    if index is None or variable.writes or not t.variables.has_sources:
        return False
    if variable.name in t.sourced.all.mappings:
        return True
    position = index.position
    if isinstance(position, n.ArithName):
        return not t.variables.at(position, position.name).writes
    return not isinstance(position, n.Number | n.Unary | n.Binary) and not (
        position is None or t.facts.result(position).integer and isinstance(position, n.ArithName)
    )


def _plain_variable(
    t: Translator, node: n.Node, variable: VariablePlan, unset: WhenUnset
) -> py.Expr:
    name = py.string(variable.name)
    if is_outside(t, node, variable.name):
        if unset == "none":
            return py.call("lookup", name)
        guarded = unset == "empty" and (t.variables.must_be_set(node) or t.variables.has_sources)
        return py.call("env", name, *([py.EMPTY] if guarded else []))
    value = whole_value(variable)
    if not variable.optional or unset == "none" or not t.facts.read(node).may_be_unset:
        return value
    if unset == "fails" and t.variables.must_be_set(node):
        return py.call("required", value, name)
    return py.either(value, py.EMPTY, py.Type.STR)


def _argument(t: Translator, node: n.Node, position: int, unset: WhenUnset) -> py.Expr:
    if unset == "none":
        return py.call("element", py.ARGV, py.number(position - 1))
    strict = unset == "fails" and t.variables.must_be_set(node)
    if t.frame.function:
        if (named := functions.parameter(t, t.frame.function, position)) is not None:
            return named
    elif not strict and (original := original_argument(t, node, position)):
        if original not in t.argument_fields:
            name = argument_name(t, node, original)
            t.argument_fields[original] = py.ClassField(
                name, "str", py.EMPTY, origin=t.span_of(node)
            )
        return py.Attribute(py.read_of(py.NAMED_ARGUMENTS), t.argument_fields[original].name)
    if strict:
        return py.call("argument", py.ARGV, py.number(position))
    return py.call("item", py.ARGV, py.number(position - 1))


def is_set(t: Translator, node: n.Node, name: str) -> py.Expr:
    if name.isdigit():
        return py.compare(py.call("len", py.ARGV), ">=", py.number(int(name)))
    variable = t.variables.at(node, name)
    if variable.kind is Kind.INT or variable.split and not t.facts.read(node).may_be_unset:
        return py.TRUE
    return py.compare(scalar(t, node, name, unset="none"), "is not", py.NONE)


def value_or(t: Translator, node: n.Node, name: str, default: py.Expr) -> py.Expr:
    """`${name-default}`."""
    if name.isdigit() and name != "0":
        return py.choice(
            py.Indexing(py.ARGV, py.number(int(name) - 1)), is_set(t, node, name), default
        )
    return py.choice(scalar(t, node, name, unset="none"), is_set(t, node, name), default)


def separator(t: Translator, node: n.Node) -> py.Expr:
    """What joins the elements in `"$*"`."""
    found = field_separators(t, node)
    return py.string(" ") if found is None else py.Slicing(found, None, 1)


def field_separators(t: Translator, node: n.Node) -> py.Expr | None:
    """IFS, unless it is sure to be the default."""
    writes = [mention for mention in t.index.of("IFS") if mention.writes]
    if not writes or t.facts.before(t.frame.command).default_ifs:
        return None
    own = [one for one in writes if one.function is t.frame.function]
    earlier = [one for one in own if one.position <= t.span_of(node).start]
    variable = t.variables.at(earlier[-1].node, "IFS") if earlier else t.variables.named("IFS")
    return py.read_of(variable.symbol, py.Type.STR) if variable.writes else None
