"""Parses a script that may be unfinished, and traces an error back to what was left open."""

import math
import re
from dataclasses import replace

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.syntax.nodes import Script
from transpile.syntax.parser import parse
from transpile.syntax.scanner import LimitError, ParserState
from transpile.syntax.source import Source, Span

_MOST_TRIALS = 8  # each is a parse of the whole script
_MOST_LONE_QUOTES = 3
_AHEAD_OF_AN_OPENER = re.compile(r"[( \t][^\s;)&|>\"']|=")
_AROUND_A_CLOSER = re.compile(r"[\w}/)](?:\n|[ \t]+[&;|>\\\n])")


def parse_draft(source: Source) -> Script:
    """Like `parse`, but a placeholder is a word, and an error stands where its cause does."""
    state = ParserState(is_draft=True)
    try:
        return parse(source, state)
    except LimitError:
        raise
    except ScriptError as error:
        raise ScriptError(_cause(source, state) or _cut_line(source, error.diagnostic)) from None


def opens_like_a_closer(string: Span) -> bool:
    """As in `--block" &`, where the quote ends a string that nothing opened."""
    text = string.source.text
    ahead = text[text.rfind("\n", 0, string.start) + 1 : string.start]
    if text[string.start] in ahead:
        return False
    around = text[string.start - 1 : string.start] + text[string.start + 1 : string.end]
    return _AROUND_A_CLOSER.match(around) is not None


def closes_like_an_opener(string: Span) -> bool:
    """As in `NAME="value`, where the quote was to begin the next string."""
    text = string.source.text
    around = text[string.end - 2] + text[string.end : string.end + 1]
    return _AHEAD_OF_AN_OPENER.match(around) is not None


def ends_in_other_quote(string: Span) -> bool:
    """As in `--name "text' \\`, where the string was to end with its first line."""
    other = {'"': "'", "'": '"'}.get(string.text[:1])
    first = string.text[1:].partition("\n")[0].rstrip(" \t\\")
    if other is None or first.count(other) != 1 or not first.endswith(other):
        return False
    if not string.source.text.endswith((" ", "\t", "="), 0, string.start):
        return False  # it resumes a string that a variable broke off
    return re.search(r"[^\s=(].\Z", first) is not None  # otherwise it opens an inner string


def _cause(source: Source, state: ParserState) -> Diagnostic | None:
    if state.left_open:
        return min(state.left_open, key=lambda one: one.line)
    if mixed := next(filter(ends_in_other_quote, state.long_quotes), None):
        return Diagnostic.at("error", mixed, lone_quote_message(mixed))
    # One lone quote turns all later strings inside out. Without it, few of them look that way.
    strings = _doubtful_strings(state)
    if not strings:
        return None
    reached = state.long_quotes[-1].end
    doubts = {one: _doubts_without(one, reached) for one in strings[:_MOST_TRIALS]}
    string = min(reversed(doubts), key=doubts.__getitem__)
    if doubts[string] >= len(strings):
        return None
    return Diagnostic.at("error", string, lone_quote_message(string))


def _cut_line(source: Source, error: Diagnostic) -> Diagnostic:
    """A line that begins with `|` or `&&` was to continue the one above."""
    rest = error.excerpt.lstrip()
    is_first = error.caret == len(error.excerpt) - len(rest)
    above = source.text[: source.line_start(error.line)].rstrip() if error.line else ""
    if not (above and is_first and rest.startswith(("|", "&&"))):
        return error
    message = f"the command ends here, so line {error.line} cannot continue it"
    advice = "a backslash must be the last character of each line but the last"
    return Diagnostic.at("error", Span(source, len(above), len(above)), f"{message}: {advice}")


def _doubts_without(string: Span, reached: int) -> float:
    """How many doubtful strings are left up to a place, once its opening quote is gone."""
    source, at = string.source, string.start
    for removed in range(_MOST_LONE_QUOTES):
        source = replace(source, text=source.text[:at] + "_" + source.text[at + 1 :])
        state = ParserState(is_draft=True)
        try:
            parse(source, state)
        except ScriptError:
            # The same slip may come again further down.
            later = [one for one in _doubtful_strings(state) if one.start > at]
            if not later:
                break
            at = later[0].start
        else:
            return removed / 2 + sum(one.start < reached for one in _doubtful_strings(state))
    return math.inf


def _doubtful_strings(state: ParserState) -> list[Span]:
    strings = dict.fromkeys(state.long_quotes)
    return [one for one in strings if opens_like_a_closer(one) or closes_like_an_opener(one)]


def lone_quote_message(string: Span) -> str:
    fault = (
        "closes a string that was never opened" if opens_like_a_closer(string) else "is not closed"
    )
    return f"this quote {fault}, so bash pairs it with the one on line {string.last_line}"
