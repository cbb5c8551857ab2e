"""The value of a variable or special parameter, before any operator."""

from __future__ import annotations

import re

from transpile.emit.python import arithmetic, functions, own_path, texts
from transpile.emit.python.code import (
    EMPTY,
    Expr,
    Level,
    Type,
    as_str,
    binary,
    call,
    choice,
    compare,
    either,
    joined,
    listing,
    method,
    provided,
    read_of,
    string,
    subscript,
    whole,
)
from transpile.emit.python.context import Translator, Unsupported
from transpile.emit.python.naming import field_name
from transpile.emit.python.option_tables import flags_of
from transpile.emit.python.variables import Kind, Storage, Variable
from transpile.model.index.usage import NAME
from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import lone_param, split_tokens, written_text
from transpile.syntax import nodes as n

ARGV = read_of("argv#", Type.LIST)
GETOPTS = read_of("parser#")
_MOST_NAMED_ARGUMENTS = 40
_FROM_BASH = {
    "$": call("pid", gives=Type.INT),
    "!": call("last_job"),
    "#": call("len", ARGV, gives=Type.INT),
    "BASHPID": call("os.getpid", gives=Type.INT),
    "EUID": call("os.geteuid", gives=Type.INT),
    "UID": call("os.getuid", gives=Type.INT),
    "PPID": call("os.getppid", gives=Type.INT),
    "RANDOM": call("random.randint", whole(0), whole(32767), gives=Type.INT),
    "SECONDS": call("seconds", gives=Type.INT),
    "EPOCHSECONDS": call("int", call("time.time"), gives=Type.INT),
    "OPTIND": Expr(f"{GETOPTS.code}.index", Type.INT),
}
_UNLESS_ASSIGNED = {
    "PWD": call("pwd"),
    "HOSTNAME": call("env", string("HOSTNAME"), call("platform.node")),
    "OSTYPE": string("linux-gnu"),
    "HOSTTYPE": call("platform.machine"),
    "IFS": string(" \t\n"),
}
_ONLY_IN_BASH = re.compile(
    r"[-_]|BASH|BASH_(VERSION|VERSINFO|LINENO|COMMAND|SUBSHELL|ARG[CV]0?)|(SHELL|BASH)OPTS"
    r"|SRANDOM|EPOCHREALTIME|GROUPS|DIRSTACK|MACHTYPE|COPROC|COPROC_PID"
)
_BASH_ARRAYS = {
    "PIPESTATUS": Expr(f"[str(one) for one in {provided('PIPE_STATUS').code}]", Type.LIST),
    "BASH_REMATCH": provided("REMATCH", Type.LIST),
}


def initial_value(t: Translator, variable: Variable) -> Expr:
    """What a variable holds until the script assigns it."""
    name = string(variable.name)
    lenient = t.variables.has_sources or t.variables.must_be_set(t.script)
    outside = call("env", name, *[EMPTY] * lenient)
    if variable.kind in (Kind.ARRAY, Kind.MAPPING) or any(one.array for one in variable.writes):
        if t.variables.has_sources and not variable.starts_empty:
            return call("mapping" if variable.kind is Kind.MAPPING else "array", name)
        if variable.reexported and variable.kind in (Kind.ARRAY, Kind.WORDS):
            return call("words", outside) if variable.split else call("inherited", name)
        return Expr("{}" if variable.kind in (Kind.MAPPING, Kind.TABLE) else "[]")
    if variable.name in _UNLESS_ASSIGNED:
        return _UNLESS_ASSIGNED[variable.name]
    if variable.kind is Kind.STR and variable.optional:
        return Expr("None") if variable.local_to else call("lookup", name)
    if variable.kind is Kind.STR:
        return EMPTY if variable.starts_empty else outside
    if variable.kind is Kind.WORDS and not variable.starts_empty:
        return call("words", outside)
    return Expr("[]" if variable.kind is Kind.WORDS else "{}")


def whole_value(variable: Variable) -> Expr:
    """A Python-held variable as it is; a table as its words."""
    value = variable.alias or read_of(variable.key, variable.type)
    return flags_of(value, variable.splits_values) if variable.kind is Kind.TABLE else value


def is_outside(t: Translator, node: n.Node, name: str) -> bool:
    """Is this read answered by the environment?"""
    if not NAME.fullmatch(name) or _special(t, node, name) or name in t.frame.overlay:
        return False
    variable = t.variables.at(node, name)
    return variable.storage is Storage.ENVIRONMENT or t.variables.is_read_from_outside(
        variable, node
    )


def _special(t: Translator, node: n.Node, name: str) -> Expr | None:
    if name in _FROM_BASH:
        return _FROM_BASH[name]
    if name == "?":
        return t.status
    if name in ("0", "BASH_SOURCE"):
        return own_path.script_path(t, node)
    if name == "LINENO":
        return _line(t, node)
    if name == "FUNCNAME":
        return string(t.frame.function.name if t.frame.function else "")
    if _ONLY_IN_BASH.fullmatch(name):
        raise Unsupported(node, f"${name} exists only in bash")
    variable = t.variables.at(node, name)
    if name in _UNLESS_ASSIGNED and (
        not variable.writes or t.variables.is_read_from_outside(variable, node)
    ):
        return _UNLESS_ASSIGNED[name]
    return None


def _line(t: Translator, node: n.Node) -> Expr:
    """In a trap, lines count from the start of its text; for ERR, from the failed command."""
    trap = next((one for one in t.usage.ancestors(node) if one in t.usage.named("trap")), None)
    if trap is None or node.span.source is t.script.source:
        return whole(t.span_of(node).line)
    if trap not in t.usage.traps("ERR"):
        return whole(node.span.line)
    failed = subscript(provided("SCRIPT_LINE"), "0", Type.INT)
    offset = node.span.line - 1
    return binary(failed, "+", whole(offset), Level.SUM, Type.INT) if offset else failed


def elements(t: Translator, node: n.Node, name: str) -> Expr | None:
    """The list behind an array or the arguments; None for a plain variable."""
    if name in ("@", "*"):
        return ARGV
    if name in _BASH_ARRAYS:
        return _BASH_ARRAYS[name]
    variable = t.variables.at(node, name)
    if variable.kind is Kind.MAPPING:
        table = whole_value(variable).code
        keys = call("hash_order", whole_value(variable)).code
        return Expr(f"[{table}[key] for key in {keys}]", Type.LIST)
    if variable.sparse:
        return call("present", whole_value(variable), gives=Type.LIST)
    if variable.kind in (Kind.ARRAY, Kind.WORDS, Kind.TABLE):
        return whole_value(variable)
    indexed = isinstance(node, n.Param | n.ArithName) and node.index is not None
    if indexed and is_outside(t, node, name):
        if t.variables.has_sources:
            return call("array", string(name), gives=Type.LIST)
        return call("inherited", string(name), gives=Type.LIST)
    return None


def scalar(t: Translator, node: n.Node, name: str, unset: str = "fails") -> Expr:
    """One value. `unset` says what an unset one gives: "fails" under set -u, "empty" or "none"."""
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
        table = whole_value(variable) if variable.writes else call("mapping", string(name))
        key = as_str(texts.text(t, index.key)) if index else string("0")
        found = method(table, "get", key, *([] if strict or unset == "none" else [EMPTY]))
        return call("required", found, string(name)) if strict else found
    if variable.split:
        return joined(whole_value(variable))
    items = whole_value(variable) if variable.sparse else elements(t, node, name)
    place = arithmetic.value(t, index.position) if index and index.position else whole(0)
    if items is None and place.constant != "0":
        items = listing([as_str(_plain_variable(t, node, variable, "empty"))])
    if items is None:
        return _plain_variable(t, node, variable, unset)
    if name == "PIPESTATUS" and place.constant == "0":
        return subscript(provided("PIPE_STATUS"), "0", Type.INT)
    if not strict and unset != "none":
        return call("item", items, place)
    found = call("element", items, place)
    return call("required", found, string(name)) if strict else found


def _is_sourced_mapping(t: Translator, variable: Variable, index: n.Subscript | None) -> bool:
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


def _plain_variable(t: Translator, node: n.Node, variable: Variable, unset: str) -> Expr:
    name = string(variable.name)
    if is_outside(t, node, variable.name):
        if unset == "none":
            return call("lookup", name)
        guarded = unset == "empty" and (t.variables.must_be_set(node) or t.variables.has_sources)
        return call("env", name, *([EMPTY] if guarded else []))
    value = whole_value(variable)
    if not variable.optional or unset == "none" or not t.facts.read(node).may_be_unset:
        return value
    if unset == "fails" and t.variables.must_be_set(node):
        return call("required", value, name)
    return either(value, EMPTY, Type.STR)


def _argument(t: Translator, node: n.Node, number: int, unset: str) -> Expr:
    if unset == "none":
        return call("element", ARGV, whole(number - 1))
    strict = unset == "fails" and t.variables.must_be_set(node)
    if t.frame.function:
        if (named := functions.parameter(t, t.frame.function, number)) is not None:
            return named
    elif not strict and (original := original_argument(t, node, number)):
        name = t.argument_names.setdefault(original, "") or _argument_name(t, node, original)
        return Expr(f"{read_of('args#').code}.{name}")
    if strict:
        return call("argument", ARGV, whole(number))
    return call("item", ARGV, whole(number - 1))


def original_argument(t: Translator, node: n.Node, number: int) -> int | None:
    """Which of the script's arguments a read is sure to see."""
    moved = t.variables.has_sources or t.usage.shifts_arguments
    found = t.facts.read(node).argument if moved else number
    if not found or found > _MOST_NAMED_ARGUMENTS:
        return None
    if moved and any(_may_shift_nothing(t, one, node) for one in t.usage.long_shifts):
        return None
    return found


def _may_shift_nothing(t: Translator, shift: n.Simple, read: n.Node) -> bool:
    """Given too few arguments, `shift 2` leaves them all for a later read."""
    if shift.span.end > t.span_of(read).start or t.usage.enclosing(shift, n.Function):
        return False
    return (
        t.facts.before(shift).errexit is not Truth.YES or t.usage.top_statement(shift) is not shift
    )


def _argument_name(t: Translator, node: n.Node, number: int) -> str:
    assert isinstance(node, n.Param)
    uses = [one.node for one in t.usage.of(node.name) if not one.function]
    uses = [one for one in uses if original_argument(t, one, int(node.name)) == number]
    hints = sorted(filter(None, (_name_hint(t, one) for one in uses)), key=lambda hint: hint[0])
    taken = set(t.argument_names.values())
    t.argument_names[number] = field_name(hints[0][1] if hints else f"arg{number}", taken)
    return t.argument_names[number]


def _name_hint(t: Translator, node: n.Node) -> tuple[int, str] | None:
    """A name from the variable that takes the argument or the option ahead of it, with a rank."""
    word, _ = t.usage.word_of(node)
    holder = t.usage.parents.get(word) if word else None
    if word is None:
        return None
    if isinstance(holder, n.Assignment) and lone_param(word):
        return 0, holder.name
    compared = isinstance(holder, n.Simple | n.BinaryTest) and " =" in holder.span.text
    if node.span.text.strip("${}") == "1" and (compared or isinstance(holder, n.Case)):
        return 3, "mode"
    words = holder.words if isinstance(holder, n.Simple) else split_tokens(word)
    for before, token in zip([None, *words], words, strict=False):
        if token.span.contains(node.span):
            text = written_text(token)
            option = text.split("=")[0] if "=" in text else written_text(before) if before else ""
            if re.fullmatch(r"--[\w-]+|[a-z][\w.]+(?<!\.py)", option) and option != "echo":
                if "=" in text or option.startswith("--"):
                    return 1, option.split(".")[-1] + ("_host" if "://\0" in text else "")
    return (2, f"{holder.name}_part") if isinstance(holder, n.Assignment) else None


def is_set(t: Translator, node: n.Node, name: str) -> Expr:
    if name.isdigit():
        return compare(call("len", ARGV), ">=", whole(int(name)))
    variable = t.variables.at(node, name)
    if variable.kind is Kind.INT or variable.split and not t.facts.read(node).may_be_unset:
        return Expr("True", Type.BOOL)
    return compare(scalar(t, node, name, unset="none"), "is not", Expr("None"))


def value_or(t: Translator, node: n.Node, name: str, default: Expr) -> Expr:
    """`${name-default}`."""
    if name.isdigit() and name != "0":
        return choice(subscript(ARGV, str(int(name) - 1)), is_set(t, node, name), default)
    return choice(scalar(t, node, name, unset="none"), is_set(t, node, name), default)


def separator(t: Translator, node: n.Node) -> Expr:
    """What joins the elements in `"$*"`."""
    found = field_separators(t, node)
    return string(" ") if found is None else Expr(f"{found.within(Level.ATOM)}[:1]")


def field_separators(t: Translator, node: n.Node) -> Expr | None:
    """IFS, unless it is sure to be the default."""
    writes = [mention for mention in t.usage.of("IFS") if mention.writes]
    if not writes or t.facts.before(t.frame.command).default_ifs:
        return None
    own = [one for one in writes if one.function is t.frame.function]
    earlier = [one for one in own if one.position <= t.span_of(node).start]
    variable = t.variables.at(earlier[-1].node, "IFS") if earlier else t.variables.named("IFS")
    return read_of(variable.key, Type.STR) if variable.writes else None
