"""What a sourced file, or one function, can see and change of the shell that runs it."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, fields
from itertools import pairwise

from transpile.model.index.builtin_options import declared_flags
from transpile.model.index.mentions import NAME, Mention
from transpile.model.index.script_index import ScriptIndex
from transpile.model.index.shell_options import option_changes
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text

_LOCAL = ("local", "declare", "typeset")
_ABOUT_THE_CALLER = frozenset({"BASH_COMMAND", "BASH_LINENO", "PIPESTATUS", "SECONDS", "$"})


@dataclass
class Effects:
    names: set[str] = field(default_factory=set)  # the variables that it reads or changes
    assigned: set[str] = field(default_factory=set)
    unset: set[str] = field(default_factory=set)
    exported: set[str] = field(default_factory=set)
    marked: set[str] = field(default_factory=set)  # exported without a value, as by `export NAME`
    mappings: set[str] = field(default_factory=set)  # declared as associative arrays
    constrained: set[str] = field(default_factory=set)  # read-only, or changed when assigned
    options: set[str] = field(default_factory=set)  # of `set` and `shopt`, which it leaves on
    commands: set[str | None] = field(default_factory=set)  # None for a computed name
    sources: set[n.Simple] = field(default_factory=set)
    # How it depends on the shell's process or call stack, such as "reads $SECONDS".
    needs_same_process: set[str] = field(default_factory=set)
    any_name: bool = False  # it reaches variables that its text does not name
    reads_status: bool = False
    moves_arguments: bool = False  # it shifts or sets those of the script that sources it
    declares: bool = False  # variables, which are local if a function sources it
    background: bool = False

    def __or__(self, other: Effects) -> Effects:
        return Effects(*(getattr(self, f.name) | getattr(other, f.name) for f in fields(self)))


def effects_of(index: ScriptIndex, function: n.Function | None) -> Effects:
    """Of a function's own text, or of a file's text outside functions. Traps are left out."""
    mentions = [
        one for found in index.mentions.values() for one in found if one.function is function
    ]
    found = Effects()
    local = _locals(index, mentions) if function else set()
    for mention in mentions:
        if mention.name not in local:
            _note_mention(index, mention, found)
    options: dict[str, bool] = {}
    for node in index.code_of(function):
        if isinstance(node, n.Simple) and node.words:
            name = command_name(node)
            found.commands.add(name)
            found.reads_status |= name in ("exit", "return") and len(node.words) == 1
            if name in ("source", "."):
                found.sources.add(node)
            elif name in ("set", "shopt"):
                options |= option_changes(node)
        found.background |= isinstance(node, n.Background)
        found.any_name |= _names_by_value(index, node)
        if dependence := _process_dependence(index, node, function is not None):
            found.needs_same_process.add(dependence)
    found.options = {name for name, on in options.items() if on}
    if any(option_changes(one).get("allexport") for one in index.named("set")):
        found.exported |= found.assigned
    return found


def _locals(index: ScriptIndex, mentions: Iterable[Mention]) -> set[str]:
    """The names whose first mention makes them local."""
    first: dict[str, Mention] = {}
    for mention in mentions:
        first.setdefault(mention.name, mention)
    return {
        name
        for name, mention in first.items()
        if isinstance(holder := index.parents.get(mention.node), n.Declaration)
        and holder.builtin in _LOCAL
        and "g" not in declared_flags(holder)
    }


def _note_mention(index: ScriptIndex, mention: Mention, found: Effects) -> None:
    name, node = mention.name, mention.node
    found.reads_status |= name == "?"
    found.moves_arguments |= name == "@" and mention.writes and mention.function is None
    if not NAME.fullmatch(name):
        return
    found.names.add(name)
    holder = index.parents.get(node)
    flags = declared_flags(holder) if isinstance(holder, n.Declaration) else ""
    if "x" in flags:
        found.exported.add(name)
        if isinstance(node, n.Word):
            found.marked.add(name)
    if isinstance(holder, n.Declaration) and holder.builtin != "export":
        if holder.builtin == "readonly" or not set(flags).isdisjoint("ilnru"):
            found.constrained.add(name)
    if isinstance(holder, n.Declaration) and holder.builtin in _LOCAL and "g" not in flags:
        found.declares |= mention.function is None
    if "A" in flags:
        found.mappings.add(name)
    in_subshell = any(isinstance(one, n.Subshell | n.CommandSub) for one in index.ancestors(node))
    if mention.writes and not in_subshell:
        found.assigned.add(name)
    if isinstance(node, n.Simple) and command_name(node) == "unset":
        found.unset.add(name)


def _names_by_value(index: ScriptIndex, node: n.Node) -> bool:
    if isinstance(node, n.Simple):
        if node in index.embedded or command_name(node) in (None, "source", ".", "set"):
            return False
    return can_name_anything(node)


def can_name_anything(node: n.Node) -> bool:
    """Can it reach variables that its text does not name?"""
    if isinstance(node, n.Declaration):
        texts = [literal_text(one) for one in node.items if isinstance(one, n.Word)]
        refers = node.builtin != "export" and "n" in declared_flags(node)
        return not node.items or None in texts or "-p" in texts or refers
    if isinstance(node, n.Simple) and node.words:
        name, texts = command_name(node), [literal_text(word) for word in node.words[1:]]
        if name == "printf":
            return texts[:2] == ["-v", None]
        if name in ("read", "unset", "mapfile", "readarray"):
            return None in texts
        if name in ("[", "test"):
            return ("-v", None) in pairwise(texts)
        return name in (None, "eval", "source", ".", "let", "set", "compgen")
    if isinstance(node, n.UnaryTest):
        return node.operator == "-v" and literal_text(node.operand) is None
    if isinstance(node, n.Param):
        return node.prefix == "!" and not (node.index and node.index.every)
    return isinstance(node, n.NamesWithPrefix | n.ArithText)


def _process_dependence(index: ScriptIndex, node: n.Node, in_function: bool) -> str | None:
    """How the node depends on the shell process that runs it, as words for a message."""
    if isinstance(node, n.Param):
        return _dependent_read(index, node, in_function)
    if isinstance(node, n.Simple) and command_name(node) == "exec" and len(node.words) == 1:
        for redirect in node.redirects:
            piped = any(isinstance(part, n.ProcessSub) for part in redirect.target.parts)
            if piped or redirect.descriptor not in ("", "1", "2") or redirect.operator == "<":
                return "opens a descriptor with exec"
    if isinstance(node, n.Simple) and command_name(node) == "caller":
        return "asks for its caller"
    return None


def _dependent_read(index: ScriptIndex, read: n.Param, in_function: bool) -> str | None:
    name = read.name
    if name in ("BASH_SOURCE", "FUNCNAME"):
        innermost = read.index is None or literal_text(read.index.key) == "0"
        if not innermost or (in_function and name == "BASH_SOURCE"):
            return f"reads {name}"
    if name == "0":
        command = index.enclosing(read, n.Simple)
        in_basename = command is not None and command_name(command) == "basename"
        if in_basename or read.operator.startswith(("#", "/")):
            return "computes from the script's name"
    if name == "PIPESTATUS" and _follows_a_command(index, read):
        return None
    depends = name in _ABOUT_THE_CALLER or (name == "LINENO" and in_function)
    return f"reads ${name}" if depends else None


def _follows_a_command(index: ScriptIndex, node: n.Node) -> bool:
    chain = [node, *index.ancestors(node)]
    return any(
        isinstance(holder, n.Block | n.AndOr) and holder.commands[0] is not inner
        for inner, holder in pairwise(chain)
        if not isinstance(inner, n.Function)
    )
