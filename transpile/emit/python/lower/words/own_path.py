"""Where the script is: its current folder, and what `$0` means once it has a new name."""

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator
from transpile.emit.python.plan.initial_values import SET_BY_BASH
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name

NEW_PATH = py.global_name("STATE.script_path", py.Type.STR)
OLD_NAME = py.read_of(py.SCRIPT_NAME)
OLD_PATH = py.call("old_path", OLD_NAME)
_SHOW_OR_COPY = frozenset({"echo", "printf", "cat", "cp", "scp", "rsync"})
_PATH_TOOLS = frozenset({"realpath", "readlink", "basename"})


def sets_pwd(t: Translator) -> bool:
    """Can PWD be anything but the current folder?"""
    return any(one.writes for one in t.index.of("PWD")) or "PWD" in t.sourced.all.assigned


def current_folder(t: Translator) -> py.Expr:
    return py.call("pwd") if sets_pwd(t) else SET_BY_BASH["PWD"]


def script_path(t: Translator, node: n.Node) -> py.Expr:
    """The new file for its folder, a usage line or a copy; else the old name in that folder."""
    if isinstance(node, n.Param) and node.operator:
        shown = node.operator == "##" and _is_shown(t, t.index.enclosing(node, n.Simple))
        return NEW_PATH if shown else OLD_PATH
    for holder in t.index.ancestors(node):
        if isinstance(holder, n.Param) and "?" in holder.operator:  # the message of ${1:?usage: $0}
            return NEW_PATH
        if isinstance(holder, n.Assignment):
            break
        if not isinstance(holder, n.Simple):
            continue
        name = command_name(holder)
        if name == "dirname" or _is_shown(t, holder):
            return NEW_PATH
        if name == "basename" and len(holder.words) > 2 or name in _SHOW_OR_COPY:
            break
        if name not in _PATH_TOOLS:
            if name not in ("[", "test"):
                message = "$0 is handed to a program, so it names the shell script: keep that file"
                t.warn(node, message)
            break
    return OLD_PATH


def _is_shown(t: Translator, command: n.Simple | None) -> bool:
    if command is None or command_name(command) not in _SHOW_OR_COPY:
        return False
    return not t.index.enclosing(command, n.CommandSub)
