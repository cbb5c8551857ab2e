"""`trap`, whose text becomes a Python function."""

from __future__ import annotations

from transpile.emit.python import (
    arguments,
    reads,
    statements,
    steps,
    texts,
)
from transpile.emit.python.code import (
    NONE,
    Expr,
    Level,
    Type,
    as_str,
    call,
    read_of,
    string,
    write_to,
)
from transpile.emit.python.context import Refusal, Translator, Want
from transpile.emit.python.tree import Clause, Compound
from transpile.model.index.embedded_code import early_variables
from transpile.syntax import nodes as n
from transpile.syntax.words import literal_text


def trap_command(t: Translator, command: n.Simple, want: Want) -> None:
    words = command.words[1:]
    words = words[1:] if words and literal_text(words[0]) == "--" else words
    action = literal_text(words[0]) if words else "-p"
    names = [(literal_text(word) or "").upper() for word in words[1:]]
    if action in ("-p", "-l") or {"DEBUG", "RETURN"} & set(names):
        raise Refusal(command, "this form of trap has no counterpart in Python")
    if len(words) == 1 or action in ("-", ""):
        handler = string("") if action == "" else NONE
    else:
        handler = _trap_handler(t, command, words[0])
    t.emit(call("trap", handler, *arguments.items(t, words[1:] or words)))
    t.finish(None, want)


def _may_change_later(t: Translator, trap: n.Simple, name: str) -> bool:
    if not name.isidentifier():
        return name not in ("$", "0")
    return (
        name in ("PWD", "RANDOM", "SECONDS", "LINENO")
        or name in t.sourced.all.assigned
        or any(
            one.position >= trap.span.start or t.usage.repeats(one.node)
            for one in t.usage.of(name)
            if one.writes
        )
    )


def _warn_of_locals(t: Translator, trap: n.Simple, early: set[str]) -> None:
    """Bash runs the EXIT trap inside the function that exits, where Python has left it."""
    callees = t.usage.callees(trap)
    reads_outer = {
        one.name
        for holder in (trap, *callees)
        for one in t.usage.inside(holder)
        if not one.writes and not t.variables.at(one.node, one.name).local_to
    }
    for function in (one for group in t.usage.functions.values() for one in group):
        may_exit = "errexit" in t.usage.options or any(
            t.usage.holds(one, "exit") for one in (function, *t.usage.callees(function))
        )
        names = {one.name for one in t.variables.declared_in(function)} & reads_outer - early
        if names and may_exit and function not in callees:
            message = f"this trap no longer sees the local {min(names)} if {function.name} exits"
            t.report("warning", trap, message)


def _trap_handler(t: Translator, command: n.Simple, action: n.Word) -> Expr:
    early = early_variables(action)
    changing = {one.name: one for one in early if _may_change_later(t, command, one.name)}
    # The handler would take a value from now for a read that bash makes later.
    mixed = command in t.usage.embedded and any(
        sum(one.name == name for one in t.usage.inside(t.usage.embedded[command]))
        > sum(one.name == name for one in early)
        for name in changing
    )
    if command not in t.usage.embedded or mixed or not changing.keys().isdisjoint("@*"):
        t.report(
            "warning", command, "the text of this trap is only known at run time; bash runs it"
        )
        text = t.hold("on_trap", as_str(texts.text(t, action)))
        t.frame.definitions.extend(steps.definitions(t, None))
        return Expr(
            f"lambda _, text={text.code}: {call('bash', Expr('text')).code}", level=Level.LAMBDA
        )
    if command in t.usage.traps("EXIT") + t.usage.traps("0"):
        _warn_of_locals(t, command, {one.name for one in early})
    key = t.temporary("on_" + (literal_text(command.words[-1]) or "trap").lower())
    now = {
        name: t.hold(f"{name}_at_trap", as_str(reads.scalar(t, param, name)))
        for name, param in changing.items()
    }
    changes = {"nested": True, "forked": False, "loops": 0, "tolerant": False, "in_trap": True}
    with t.collecting(definitions=[], overlay=now, **changes) as body:
        given = "status#"
        if any(statements.reads_status(t, one.body) for one in t.usage.callees(command)):
            given = t.temporary("last_status")  # functions read the module's status
            t.finish(read_of(given, Type.INT), Want.STORE)
        statements.block(t, t.usage.embedded[command], Want.NOTHING)
    handler = Compound(
        [Clause(f"def {write_to(key)}({write_to(given)}: int) -> None", body)], t.line
    )
    (t.frame.suite if now else t.frame.definitions).append(handler)
    return read_of(key)
