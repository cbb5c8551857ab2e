"""The comments and scheduler lines that open a launcher."""

import re
from itertools import takewhile

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator
from transpile.emit.python.plan.disabled_lines import disabled_setting
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name

_DIRECTIVE = re.compile(r"#(SBATCH|PBS|BSUB|COBALT)\b|#\$ ")
_RULE = re.compile(r"[#=*-]{5}")
_USAGE = re.compile(r"(?i)\b(usage|examples?|e\.g|bash|sbatch)\b|\.sh\b")
_FEWEST_LINES_OF_A_NOTE = 3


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
    if commands and _sets_options(commands[0]):
        apart = opening
    past_directives = directives[-1].span.end if directives else 0
    free = [one for one in opening[len(shebang) :] if one.span.start >= past_directives]
    limit = _start_of_code(t, _paragraphs(free), apart) or first
    kept_apart = [one for one in apart if one.span.start < limit]
    end = max((one.span.end for one in (*directives, *kept_apart)), default=0)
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
    comments = t.comments.take_lines(script.span, past_directives, end, closing=True)
    return lines, [*comments, *_note_below_options(t)], end


def _paragraphs(comments: list[n.Comment]) -> list[list[n.Comment]]:
    found: list[list[n.Comment]] = []
    for comment in comments:
        if not found or comment.span.line > found[-1][-1].span.line + 1:
            found.append([])
        found[-1].append(comment)
    return found


def _start_of_code(
    t: Translator, paragraphs: list[list[n.Comment]], apart: list[n.Comment]
) -> int | None:
    """Commented-out settings count as code, and so does what leads up to code."""
    count = next((at for at, one in enumerate(paragraphs) if _has_settings(t, one)), None)
    if count is None:
        count = sum(one[-1] in apart for one in paragraphs)
    elif count and paragraphs[count - 1][-1].text.endswith(":"):
        count -= 1
    if count and _is_banner(paragraphs[count - 1]):
        count -= 1
    return paragraphs[count][0].span.start if paragraphs[count:] else None


def _has_settings(t: Translator, paragraph: list[n.Comment]) -> bool:
    settings = [disabled_setting(t.comments.harmless(one.text)) for one in paragraph]
    others = [one for one, setting in zip(paragraph, settings, strict=True) if not setting]
    works = any(one.exports or t.index.of(one.name) for one in settings if one)
    return works and not any(_USAGE.search(one.text) for one in others)


def _is_banner(paragraph: list[n.Comment]) -> bool:
    text = " ".join(one.text for one in paragraph)
    return bool(_RULE.search(text)) and 0 < len(re.findall(r"\w+", text)) <= 5


def _note_below_options(t: Translator) -> py.Suite:
    """A longer text that stands by itself right below the opening `set -e` is about the script."""
    commands = t.script.body.commands
    count = len(list(takewhile(_sets_options, commands)))
    if not 0 < count < len(commands):
        return []
    start, following = commands[count - 1].span, commands[count].span
    below = [one for one in t.script.comments if start.line < one.span.line < following.line]
    note = _paragraphs(below)[0] if below else []
    if len(note) < _FEWEST_LINES_OF_A_NOTE or note[-1].span.line + 1 == following.line:
        return []
    if _is_banner(note) or _has_settings(t, note) or any(_DIRECTIVE.match(c.text) for c in note):
        return []
    span = t.script.span
    lines = t.comments.take_lines(span, note[0].span.start, note[-1].span.end, closing=True)
    return [py.BlankLine(), *lines]


def _sets_options(command: n.Command) -> bool:
    return isinstance(command, n.Simple) and command_name(command) == "set"
