"""`trap`, whose text becomes a Python function."""

from __future__ import annotations

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import bash_steps, statements
from transpile.emit.python.lower.translator import Refusal, Translator, Want
from transpile.emit.python.lower.words import arguments, variable_reads, word_text
from transpile.emit.python.plan.exit_status import reads_status
from transpile.model.index.embedded_code import early_variables
from transpile.syntax import nodes as n
from transpile.syntax.words import literal_text

_OTHER_KINDS = {"EXIT": "on_exit", "0": "on_exit", "ERR": "on_error"}
_COMMON_SIGNALS = frozenset("SIGHUP SIGINT SIGQUIT SIGTERM SIGUSR1 SIGUSR2 SIGXCPU SIGPIPE".split())


def trap_command(t: Translator, command: n.Simple, want: Want) -> None:
    words = command.words[1:]
    words = words[1:] if words and literal_text(words[0]) == "--" else words
    action = literal_text(words[0]) if words else "-p"
    names = [(literal_text(word) or "").upper() for word in words[1:]]
    if action in ("-p", "-l") or {"DEBUG", "RETURN"} & set(names):
        raise Refusal(command, "this form of trap has no counterpart in Python")
    if len(words) == 1 or action in ("-", ""):
        handler = py.string("") if action == "" else py.NONE
    else:
        handler = _trap_handler(t, command, words[0])
    t.note_machinery(command, "this sets a trap")
    if len(words) == 1 or isinstance(handler, py.Lambda) or not _set_by_kind(t, handler, names):
        t.emit(py.call("trap", handler, *arguments.items(t, words[1:] or words)))
    t.finish(None, want)


def _set_by_kind(t: Translator, handler: py.Expr, conditions: list[str]) -> bool:
    """Use the helper for each kind of condition, if all of them are plain to see."""
    signals = [f"SIG{one.removeprefix('SIG')}" for one in conditions if one not in _OTHER_KINDS]
    if not _COMMON_SIGNALS.issuperset(signals):
        return False
    for helper in dict.fromkeys(_OTHER_KINDS[one] for one in conditions if one in _OTHER_KINDS):
        t.emit(py.call(helper, handler))
    if signals:
        t.emit(py.call("on_signal", handler, *(py.global_name(f"signal.{one}") for one in signals)))
    return True


def _may_change_later(t: Translator, trap: n.Simple, name: str) -> bool:
    if not name.isidentifier():
        return name not in ("$", "0")
    return (
        name in ("PWD", "RANDOM", "SECONDS", "LINENO")
        or name in t.sourced.all.assigned
        or any(
            one.position >= trap.span.start or t.index.repeats(one.node)
            for one in t.index.of(name)
            if one.writes
        )
    )


def _warn_of_locals(t: Translator, trap: n.Simple, early: set[str]) -> None:
    """Bash runs the EXIT trap inside the function that exits, where Python has left it."""
    callees = t.index.callees(trap)
    reads_outer = {
        one.name
        for holder in (trap, *callees)
        for one in t.index.inside(holder)
        if not one.writes and not t.variables.at(one.node, one.name).local_to
    }
    for function in (one for group in t.index.functions.values() for one in group):
        may_exit = "errexit" in t.index.options or any(
            t.index.holds(one, "exit") for one in (function, *t.index.callees(function))
        )
        names = {one.name for one in t.variables.declared_in(function)} & reads_outer - early
        if names and may_exit and function not in callees:
            message = f"this trap no longer sees the local {min(names)} if {function.name} exits"
            t.warn(trap, message)


def _trap_handler(t: Translator, command: n.Simple, action: n.Word) -> py.Expr:
    early = early_variables(action)
    changing = {one.name: one for one in early if _may_change_later(t, command, one.name)}
    # In "$A \$A", one read is made now and one when the trap fires; a handler can keep only one.
    mixed = command in t.index.embedded and any(
        sum(one.name == name for one in t.index.inside(t.index.embedded[command]))
        > sum(one.name == name for one in early)
        for name in changing
    )
    if command not in t.index.embedded or mixed or not changing.keys().isdisjoint("@*"):
        t.warn(command, "the text of this trap is only known at run time; bash runs it")
        t.use_whole_shell(command)
        text = t.hold("on_trap", py.as_str(word_text.text(t, action)))
        t.frame.definitions.extend(bash_steps.definitions(t, None))
        bound = py.Parameter(py.FixedName("text"), default=text)  # the text as it is now
        return py.Lambda((py.Parameter(py.FixedName("_")), bound), py.call("bash", bound.name))
    if command in t.index.traps("EXIT") + t.index.traps("0"):
        _warn_of_locals(t, command, {one.name for one in early})
    symbol = t.new_symbol("handle_" + (literal_text(command.words[-1]) or "trap").lower())
    now = {
        name: t.hold(f"{name}_at_trap", py.as_str(variable_reads.scalar(t, param, name)))
        for name, param in changing.items()
    }
    changes = {"nested": True, "forked": False, "loops": 0, "may_fail": False, "in_trap": True}
    with t.collecting(definitions=[], overlay=now, **changes) as body:
        given = py.EXIT_STATUS
        if any(reads_status(t.index, one.body) for one in t.index.callees(command)):
            given = t.new_symbol("last_status")  # functions read the module's status
            t.finish(py.read_of(given, py.Type.INT), Want.STORE)
        statements.block(t, t.index.embedded[command], Want.NOTHING)
    handler = py.FunctionDef(
        symbol, (py.Parameter(py.write_to(given), "int"),), "None", body, origin=t.origin
    )
    (t.frame.suite if now else t.frame.definitions).append(handler)
    return py.read_of(symbol)
