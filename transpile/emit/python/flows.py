"""Where a variable's value ends up. That decides whether a bad value stops the launcher."""

from __future__ import annotations

from transpile.emit.python.context import Translator
from transpile.emit.python.variables import DEFAULTING, Variable
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name


def _user(t: Translator, read: n.Node) -> n.Node:
    holders = t.usage.ancestors(read)
    return next((one for one in holders if isinstance(one, n.Command | n.Assignment)), read)


def _is_test(user: n.Node) -> bool:
    if isinstance(user, n.Simple):
        return command_name(user) in ("[", "test")
    return isinstance(user, n.Conditional | n.ArithCommand | n.Case)


def is_tested(t: Translator, variable: Variable) -> bool:
    """Does the script look at the value, or supply a default for it?"""
    return any(
        _is_test(_user(t, read.node))
        or (isinstance(read.node, n.Param) and read.node.operator in DEFAULTING)
        for read in variable.reads
    )


def reaches_program(t: Translator, variable: Variable) -> bool:
    """Is it exported, written to a file, or part of a program's arguments?"""
    pending, seen = [variable], {variable}
    while pending:
        current = pending.pop()
        if current.exported:
            return True
        for read in current.reads:
            user = _user(t, read.node)
            if isinstance(user, n.Assignment) and not t.usage.is_prefix(user):
                following = {t.variables.at(user, user.name)} - seen
                pending += following
                seen |= following
            elif not (_is_test(user) or is_message(t, user)):
                return True
    return False


def is_message(t: Translator, command: n.Node) -> bool:
    if not isinstance(command, n.Simple) or command_name(command) not in ("echo", "printf"):
        return False
    return not command.redirects and not t.usage.enclosing(command, n.CommandSub)


def may_fail_harmlessly(t: Translator, command: n.Command) -> bool:
    """Is it a statement of its own whose result no program depends on?"""
    if not isinstance(command, n.Simple) or t.usage.parents.get(command) is not t.script.body:
        return False
    if command.words:
        return is_message(t, command)
    targets = [t.variables.at(one, one.name) for one in command.assignments]
    return not any(reaches_program(t, one) or is_tested(t, one) for one in targets)
