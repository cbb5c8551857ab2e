"""The comments and scheduler lines that open a launcher."""

from __future__ import annotations

import re

from transpile.emit.python import statements, tidying
from transpile.emit.python.code import (
    comment_text,
)
from transpile.emit.python.context import Translator
from transpile.emit.python.tree import render
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name

_DIRECTIVE = re.compile(r"#(SBATCH|PBS|BSUB|COBALT)\b|#\$ ")


def heading(t: Translator) -> tuple[list[str], int]:
    """The comments that open the script, and where they end. Scheduler lines stay as they are."""
    script, commands = t.script, t.script.body.commands
    first = commands[0].span.start if commands else script.span.end
    opening = [one for one in script.comments if one.span.start < first]
    text = script.source.text
    directives = [one for one in opening if _DIRECTIVE.match(one.text)]
    apart = [
        one
        for one, end in zip(
            opening, [*[one.span.start for one in opening[1:]], first], strict=False
        )
        if text.count("\n", one.span.end, end) > 1
        or one.span.start == 0
        and one.text.startswith("#!")
    ]
    if commands and isinstance(commands[0], n.Simple) and command_name(commands[0]) == "set":
        apart = opening
    end = max((one.span.end for one in (*directives, *apart)), default=0)
    if t.script.source.text.startswith("#!"):
        t.take_comments(script.span, 0, 1)
    lines = []
    if directives:
        last = directives[-1].span.end
        start = opening[0].span.end if text.startswith("#!") else 0
        kept = [
            line if _DIRECTIVE.match(line.lstrip()) else comment_text(line)
            for line in text[start:last].strip("\n").split("\n")
        ]
        t.take_comments(script.span, 0, last)
        lines = ["# fmt: off", *kept, "# fmt: on"]
    rest = statements.comment_lines(
        t, script.span, directives[-1].span.end if directives else 0, end, closing=True
    )
    tidying.trim_blank_lines(rest)
    return [*lines, "\0", *render(rest)], end
