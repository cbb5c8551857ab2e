"""`( ... )`, which needs a process of its own only if something could get out of it."""

from __future__ import annotations

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import functions, programs, statements
from transpile.emit.python.lower.translator import Translator, Want
from transpile.emit.python.plan.variable_scopes import DEFAULTING
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name

_STATELESS_BUILTINS = frozenset({":", "[", "echo", "pwd", "test"})
_OF_THE_PROCESS = frozenset("BASHPID BASH_REMATCH BASH_SUBSHELL PIPESTATUS RANDOM".split())
# These leave something behind, or can end the shell that they are in.
_NEED_A_FORK = (
    n.ArithCommand | n.ArithFor | n.ArithSub | n.Background | n.Coproc | n.Declaration | n.Function
)


def subshell(t: Translator, node: n.Subshell, want: Want) -> None:
    if needs_fork(t, node):
        body = programs.as_function(t, node.body, "isolated")
        isolated = programs.Process(body, is_function=True)
        return t.finish(t.invoke("run", *programs.stage_arguments(t, [isolated])), want)
    last = node.body.commands[-1]
    within = (node.span.start, node.span.end)
    if not t.checks_status or isinstance(last, n.Simple):
        return statements.block(t, node.body, want, within)
    # `set -e` lets a failed `a && b` pass, but not a subshell that ends with it.
    statements.block(t, node.body, Want.STORE, within)
    t.finish(t.checked(py.STATUS), want)


def needs_fork(t: Translator, node: n.Subshell) -> bool:
    # A trap would run between the commands, and not after them.
    if t.variables.has_traps or t.index.of("PIPESTATUS") or not node.body.commands:
        return True
    if any(one.writes or one.name in _OF_THE_PROCESS for one in t.index.inside(node)):
        return True
    return not all(_is_contained(t, one) for one in walk(node))


def _is_contained(t: Translator, node: n.Node) -> bool:
    if isinstance(node, n.Param):
        can_fail = node.operator not in DEFAULTING and t.variables.must_be_set(node)
        is_plain = "?" not in node.operator and node.operator != ":"
        is_plain = is_plain and not (node.index or node.prefix == "!")
        return is_plain and not (can_fail and t.facts.read(node).may_be_unset)
    if isinstance(node, n.Simple):
        name = command_name(node)
        if name is None or functions.is_call(t, node) or node in t.facts.steps:
            return False
        return name in _STATELESS_BUILTINS or programs.is_program(t, node)
    if isinstance(node, n.BinaryTest):
        return node.operator in ("=", "==", "!=")
    if isinstance(node, n.Redirect):
        return not node.span.text.startswith("{")  # `{fd}>file` sets a variable
    return not isinstance(node, _NEED_A_FORK)
