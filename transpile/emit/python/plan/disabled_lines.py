"""Read the comments that are code which the owner has switched off."""

import re
from functools import lru_cache
from typing import NamedTuple

from transpile.diagnostics import ScriptError
from transpile.syntax import nodes as n
from transpile.syntax.parser import parse_text

# An indented line is an example in a longer text.
_SETTING = re.compile(r"#+ ?((?:export +)?[A-Za-z_]\w*\+?=.*)", re.ASCII)
_ARGUMENTS = re.compile(r"#+\s*((?:--?[A-Za-z]|\+*[a-z]\w*\.[\w.]+=).*?)[\s\\]*", re.ASCII)


class DisabledSetting(NamedTuple):
    assignment: n.Assignment
    value: n.Word
    exports: bool
    remark: str  # a comment of its own, at the end


class DisabledArguments(NamedTuple):
    words: tuple[n.Word, ...]
    remark: str


@lru_cache(maxsize=1024)
def disabled_setting(comment: str) -> DisabledSetting | None:
    """`# NAME=value` or `# export NAME=value`."""
    found = _SETTING.fullmatch(comment)
    command, remark = _only_command(found[1]) if found else (None, "")
    items: tuple[n.Node, ...] = ()
    if isinstance(command, n.Declaration):
        items = command.items
    elif command and not command.words:
        items = command.assignments
    item = items[0] if len(items) == 1 else None
    if not isinstance(item, n.Assignment) or not isinstance(item.value, n.Word):
        return None
    return DisabledSetting(item, item.value, isinstance(command, n.Declaration), remark)


def disabled_arguments(comment: str) -> DisabledArguments | None:
    """`# --option value`, or `# key.name=value`."""
    found = _ARGUMENTS.fullmatch(comment)
    command, remark = _only_command(f": {found[1]}") if found else (None, "")
    return DisabledArguments(command.words[1:], remark) if isinstance(command, n.Simple) else None


def _only_command(text: str) -> tuple[n.Simple | n.Declaration | None, str]:
    try:
        script = parse_text(text)
    except ScriptError:
        return None, ""
    command = script.body.commands[0] if len(script.body.commands) == 1 else None
    if not isinstance(command, n.Simple | n.Declaration) or command.redirects or text[-1] == "\\":
        return None, ""
    return command, "".join(one.text for one in script.comments)
