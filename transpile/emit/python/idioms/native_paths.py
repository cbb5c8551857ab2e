"""Command substitutions that give a path: `cd ... && pwd`, dirname, basename and realpath."""

import re

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import functions
from transpile.emit.python.lower.translator import Translator
from transpile.emit.python.lower.words import arguments, own_path, word_text
from transpile.emit.python.plan.integers import only_command
from transpile.model.ir.option_words import flat_parts, lone_param, written_text
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text


def plain_name(t: Translator, command: n.Command, quiet: bool = False) -> str | None:
    """The program's name, if nothing else shapes the call. `quiet` allows /dev/null."""
    if not isinstance(command, n.Simple) or command.assignments or functions.is_call(t, command):
        return None
    silenced = all(literal_text(one.target) in ("/dev/null", "1") for one in command.redirects)
    return command_name(command) if not command.redirects or (quiet and silenced) else None


def _operands(words: tuple[n.Word, ...]) -> tuple[n.Word, ...] | None:
    if words and literal_text(words[0]) == "--":
        return words[1:]
    return None if any(written_text(word).startswith("-") for word in words) else words


def _is_own_place(t: Translator, word: n.Word) -> bool:
    """Is it the script's path or folder, perhaps followed by `/..`?"""
    parts = [part for part, _ in flat_parts(word)]
    while parts and isinstance(parts[-1], n.Literal) and re.fullmatch(r"[./]*", parts[-1].text):
        parts.pop()
    part = parts[0] if len(parts) == 1 else None
    if isinstance(part, n.Param):
        if part.name in ("0", "BASH_SOURCE") and part.operator in ("", "%"):
            return True
        value = None if part.operator or part.prefix or part.index else _only_value(t, part)
        return value is not None and value.span.end < word.span.start and _is_own_place(t, value)
    inner = only_command(part)
    if isinstance(inner, n.Simple):
        names_path = command_name(inner) in ("dirname", "realpath", "readlink")
        return names_path and _is_own_place(t, inner.words[-1])
    move, *rest = inner.commands if isinstance(inner, n.AndOr) else [None]
    if not isinstance(move, n.Simple) or command_name(move) != "cd" or len(rest) != 1:
        return False
    prints_it = isinstance(rest[0], n.Simple) and command_name(rest[0]) == "pwd"
    return prints_it and _is_own_place(t, move.words[-1])


def _only_value(t: Translator, read: n.Param) -> n.Word | None:
    """What the variable's one assignment gives it, if no value from outside can be in it."""
    writers, shape = t.variables.at(read, read.name).writes, t.facts.read(read)
    writer = writers[0].node if len(writers) == 1 else None
    if not isinstance(writer, n.Assignment) or shape.inherited or shape.overridable:
        return None
    return writer.value if isinstance(writer.value, n.Word) else None


def _paths(t: Translator, words: tuple[n.Word, ...]) -> list[py.Expr]:
    own = [py.as_str(word_text.text(t, word)) for word in words if _is_own_place(t, word)]
    return own if len(own) == len(words) == 1 else arguments.items(t, words)


def folder(t: Translator, commands: tuple[n.Command, ...], may_fail: bool) -> py.Expr | None:
    """`cd A && pwd`, with any number of `cd ..` between."""
    *moves, last = commands
    if plain_name(t, last) != "pwd" or not isinstance(last, n.Simple) or last.words[1:]:
        return None
    targets: list[n.Word] = []
    for move in moves:
        words = _operands(move.words[1:]) if isinstance(move, n.Simple) else None
        if plain_name(t, move, quiet=True) != "cd" or words is None or len(words) != 1:
            return None
        targets += words
    upward = [re.fullmatch(r"\.[./]*", literal_text(word) or "") for word in targets]
    exists = upward[0] or _is_own_place(t, targets[0])
    if not all(upward[1:]) or not (may_fail or exists):
        return None
    start, *others = _paths(t, (targets[0],))
    if others or isinstance(start, py.Starred):
        return None
    path = _without_dot(py.concat(start, *[f"/{literal_text(word)}" for word in targets[1:]]))
    if own_path.sets_pwd(t):
        path = py.call("os.path.join", own_path.current_folder(t), path)
    stays = upward[0] or not _may_be_lost(t, last)
    return py.call("absolute" if exists and stays else "find_folder", path)


def _may_be_lost(t: Translator, node: n.Node) -> bool:
    """Can the script's own place lead nowhere: after a `cd`, or as `${0%/*}` of a bare name?"""
    own = [*t.index.expansions_of("0"), *t.index.expansions_of("BASH_SOURCE")]
    return any(one.operator == "%" for one in own) or any(
        t.index.may_run_after(node, move) and not t.index.enclosing(move, n.CommandSub)
        for move in t.index.named("cd", "pushd")
    )


def path_of(t: Translator, command: n.Simple, must_succeed: bool) -> py.Expr | None:
    """What pwd, dirname, basename, realpath or `readlink -f` prints."""
    name, given = plain_name(t, command), command.words[1:]
    if name == "pwd" and not given:
        return own_path.current_folder(t)
    if name == "readlink" and given and literal_text(given[0]) == "-f":
        name, given = "realpath", given[1:]
    if name not in ("dirname", "basename", "realpath") or not (words := _operands(given)):
        return None
    paths = _paths(t, words)
    counted = len(paths) <= (1 + (name == "basename"))
    certain = counted and not any(isinstance(one, py.Starred) for one in paths)
    if name == "basename" and paths == [own_path.OLD_PATH]:
        return own_path.OLD_NAME.typed(py.Type.STR)
    if name == "dirname" and paths == [own_path.NEW_PATH]:
        return py.either(py.call("os.path.dirname", *paths), py.string("."), py.Type.STR)
    if name == "realpath":
        certain &= _is_own_place(t, words[0])
        if certain and not _may_be_lost(t, command):
            return py.call("os.path.realpath", _without_dot(paths[0]))
    if name == "dirname" and certain and _is_normal(t, words[0]):
        return py.call("os.path.dirname", *paths)
    return py.call(name, *paths) if certain or not must_succeed else None


def _is_normal(t: Translator, word: n.Word) -> bool:
    """Is it a full path that ends in a name, so that `os.path.dirname` is exact for it?"""
    if param := lone_param(word):
        value = None if param.operator or param.prefix or param.index else _only_value(t, param)
        return value is not None and value.span.end < word.span.start and _is_normal(t, value)
    parts = [part for part, _ in flat_parts(word)]
    inner = only_command(parts[0]) if len(parts) == 1 else None
    if not isinstance(inner, n.Simple):
        return isinstance(inner, n.AndOr) and _is_own_place(t, word) and not _may_be_lost(t, word)
    if command_name(inner) == "dirname":
        return len(inner.words) == 2 and _is_normal(t, inner.words[1])
    if [literal_text(one) for one in inner.words[:-1]] in (["realpath"], ["readlink", "-f"]):
        return _is_own_place(t, word) and not _may_be_lost(t, word)
    return command_name(inner) == "pwd"


def _without_dot(path: py.Expr) -> py.Expr:
    """Where "" means the current folder too, `dirname or "."` needs no default."""
    if isinstance(path, py.BinOp) and path.operator == "or" and path.right.constant == ".":
        return path.left if path.left == py.call("os.path.dirname", own_path.NEW_PATH) else path
    return path
