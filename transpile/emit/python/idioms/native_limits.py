"""`ulimit` and `umask` with a constant value, as calls of the standard library."""

import re

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import functions
from transpile.emit.python.lower.translator import Translator, Want
from transpile.emit.python.runtime.limits import LIMITS
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text


def native_limit(t: Translator, command: n.Command, want: Want) -> bool:
    if not isinstance(command, n.Simple) or command_name(command) not in ("ulimit", "umask"):
        return False
    if command.redirects or functions.is_call(t, command) or command in t.facts.steps:
        return False
    text = "\0".join(literal_text(word) or "?" for word in command.words)
    if mask := re.fullmatch(r"umask\x000*([0-7]{1,3})", text):
        t.emit(py.call("os.umask", py.call("int", py.string(mask[1].zfill(3)), py.number(8))))
        t.finish(None, want)
        return True
    found = re.fullmatch(r"ulimit\0-(?:SH|HS)?([cdflmnstuv])\0(unlimited|0|[1-9][0-9]{0,14})", text)
    if not found:
        return False
    name, unit, *_ = LIMITS[found[1]]
    value = py.global_name("resource.RLIM_INFINITY")
    if found[2] != "unlimited":
        value = py.number(int(found[2]))
        value = value if unit == 1 else py.integer_operation(value, "*", py.number(unit))
    t.finish(t.invoke("set_limit", py.global_name(f"resource.RLIMIT_{name}"), value), want)
    return True
