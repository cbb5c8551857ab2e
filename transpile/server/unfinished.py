"""Makes a script with a syntax error parse, so that the lines above the error can be linted."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.lint.reports import Report
from transpile.lint.rule_catalog import INTERNAL_ERROR, UNUSED_IGNORE
from transpile.lint.selection import expand
from transpile.syntax.parser import parse
from transpile.syntax.scanner import ParserState
from transpile.syntax.source import Source

_MOST_STEPS = 8  # each is a few parses of the whole script
_MOST_CUTS = 4
_UNKNOWN = "$(cat)"  # it may be a command, any arguments, or a part of a string
_LOOPS = ("for", "while", "until", "select")
_CLOSERS = {"if": "fi", "case": "esac", "{": "}", "(": ")", **dict.fromkeys(_LOOPS, "done")}
_TOKEN = re.compile(r"\w+|\S")
_NAME = re.compile(r"(?<![\w-])[A-Za-z_]\w*")  # but no option
_NO_CODE = re.compile(r"\s*(#|$)")
_PART_OF_A_BLOCK = re.compile(r"\s*((then|elif|else|do)\b|[^\s()]+\)|;;)")
# What may take the place of a broken line, by its first word, so that the blocks still pair up.
_HEADS = {
    "if": [f"if {_UNKNOWN}; then :", f"if {_UNKNOWN}"],
    "elif": [f"elif {_UNKNOWN}; then :", f"elif {_UNKNOWN}"],
    "case": [f"case {_UNKNOWN} in"],
    **{loop: [f"while {_UNKNOWN}; do :", f"while {_UNKNOWN}"] for loop in _LOOPS},
}
_IN_A_CASE = (f"*) {_UNKNOWN} ;;", "esac")
# These rules conclude from what a script does not do with a variable.
_ABOUT_ALL_USES = ("variables", "flow", "environment")


@dataclass(frozen=True)
class Patched:
    """A text that parses. Its lines keep their numbers."""

    source: Source
    intact: int  # how many lines at the top are as the user wrote them
    removed: str = ""

    def vouches_for(self, report: Report) -> bool:
        """Would the finding stand, whatever the broken text was meant to be?"""
        if report.rule in (UNUSED_IGNORE.id, INTERNAL_ERROR.id):
            return False
        if report.place.path == self.source.name and report.place.end_line > self.intact:
            return False
        quoted = " ".join([report.place.excerpt[1], *report.message.split("`")[1::2]])
        is_open = not set(_NAME.findall(self.removed)).isdisjoint(_NAME.findall(quoted))
        return not (is_open and report.rule in expand(_ABOUT_ALL_USES))


def patch(source: Source, line: int) -> Patched | None:
    """Close the open blocks and replace the broken lines, or else drop all from the error's line.

    The text below the error is kept if it can be, since it shows how the lines above are used.
    """
    lines = source.text.split("\n")
    whole = Patched(source, len(lines))
    if found := _repaired(whole, line):
        return found
    commands = [index for index, text in enumerate(lines[:line]) if not _NO_CODE.match(text)]
    for first_dropped in reversed(commands[-_MOST_CUTS:]):
        if found := _repaired(_cut(whole, first_dropped), line):
            return found
    return None


def _repaired(patched: Patched, blamed: int) -> Patched | None:
    """`blamed` is where the first error has its cause, which may lie above where parsing fails."""
    error = _error_in(patched.source)
    if error and error.line != blamed and blamed <= patched.intact:
        error = Diagnostic("error", "", error.path, blamed)
    for _ in range(_MOST_STEPS):
        if error is None:
            return patched
        further = []
        for candidate in _candidates(patched, error):
            if (left := _error_in(candidate.source)) is None:
                return candidate
            # A stand-in may itself open a block, which the next step closes.
            if left.line != error.line or _opener(left):
                further.append((candidate, left))
        if not further:
            break
        patched, error = further[0]
    return None


def _candidates(patched: Patched, error: Diagnostic) -> Iterator[Patched]:
    """The likeliest first."""
    lines = patched.source.text.split("\n")
    index = error.line - 1
    broken = lines[index]
    margin = broken[: _depth(broken)]
    if opener := _opener(error):
        end = _end_of_block(lines, index, opener)
        closer = f"{_CLOSERS[opener]};" if opener == "case" else f":; {_CLOSERS[opener]};"
        following = "".join(lines[end : end + 1])
        # At the opener's depth, so that an unclosed block around this one does not end here.
        closed = [*lines[:end], f"{margin}{closer} {following}", *lines[end + 1 :]]
        yield _with_lines(patched, closed, end)
    continued = " \\" if broken.endswith("\\") else ""
    for stand_in in (*_HEADS.get(_token(broken), ()), _UNKNOWN, *_IN_A_CASE):
        replaced = [*lines[:index], margin + stand_in + continued, *lines[index + 1 :]]
        yield _with_lines(patched, replaced, index, broken)


def _opener(error: Diagnostic) -> str | None:
    """The word that opens a block, if the error is that the block has no end."""
    word = _token(error.excerpt[error.column - 1 :])
    return word if word in _CLOSERS and f"`{_CLOSERS[word]}`" in error.message else None


def _end_of_block(lines: list[str], opening: int, opener: str) -> int:
    """The index of the first line that is outside an unclosed block, by its indentation."""
    depths = {
        index: _depth(line)
        for index, line in enumerate(lines[opening + 1 :], start=opening + 1)
        if not (_NO_CODE.match(line) or _PART_OF_A_BLOCK.match(line))
        and not lines[index - 1].endswith("\\")
    }
    own = _depth(lines[opening])
    # A body need not be indented. But lines that a new function took in would never run.
    is_flat = opener not in ("{", "(", "case") and next(iter(depths.values()), None) == own
    inside = own if is_flat else own + 1
    return next((index for index, depth in depths.items() if depth < inside), len(lines))


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _cut(patched: Patched, first: int) -> Patched:
    """Comments stay, since they may silence rules."""
    lines = patched.source.text.split("\n")
    comments = [line if _NO_CODE.match(line) else "" for line in lines[first + 1 :]]
    kept = [*lines[:first], _UNKNOWN, *comments]
    return _with_lines(patched, kept, first, "\n".join(lines[first:]))


def _with_lines(patched: Patched, lines: list[str], intact: int, removed: str = "") -> Patched:
    source = replace(patched.source, text="\n".join(lines))
    return Patched(source, min(patched.intact, intact), f"{patched.removed}\n{removed}")


def _token(text: str) -> str:
    return next(iter(_TOKEN.findall(text)), "")


def _error_in(source: Source) -> Diagnostic | None:
    try:
        parse(source, ParserState(is_draft=True))
    except ScriptError as error:
        return error.diagnostic
    return None
