"""The comments and scheduler lines that open a launcher."""

import re

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name

_DIRECTIVE = re.compile(r"#(SBATCH|PBS|BSUB|COBALT)\b|#\$ ")


def heading(t: Translator) -> tuple[list[py.OwnLineComment], py.Suite, int]:
    """The scheduler lines, the other comments that open the script, and where those end."""
    script, commands = t.script, t.script.body.commands
    first = commands[0].span.start if commands else script.span.end
    opening = [one for one in script.comments if one.span.start < first]
    text = script.source.text
    directives = [one for one in opening if _DIRECTIVE.match(one.text)]
    shebang = opening[:1] if t.index.shebang else []
    # A comment with a blank line below it is not about the first command.
    following = [*(one.span.start for one in opening[1:]), first]
    gaps = zip(opening, following, strict=False)
    apart = shebang + [one for one, end in gaps if text.count("\n", one.span.end, end) > 1]
    if commands and isinstance(commands[0], n.Simple) and command_name(commands[0]) == "set":
        apart = opening
    end = max((one.span.end for one in (*directives, *apart)), default=0)
    start = shebang[0].span.end if shebang else 0
    t.comments.take(script.span, 0, start)
    lines = []
    if directives:
        last = directives[-1].span.end
        places = {one.span.line: one.span for one in opening}
        first_line = next(one.span.line for one in opening if one.span.start >= start)
        for place, line in enumerate(text[start:last].strip("\n").split("\n"), first_line):
            kept = t.comments.decoded if _DIRECTIVE.match(line.lstrip()) else t.comments.harmless
            lines.append(py.OwnLineComment(kept(line), places.get(place)))
        t.comments.take(script.span, 0, last)
    rest_start = directives[-1].span.end if directives else 0
    return lines, t.comments.take_lines(script.span, rest_start, end, closing=True), end
