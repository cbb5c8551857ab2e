"""Brace expansion: `a{b,c}` and `{1..8}`."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import chain, groupby, product
from math import prod

from transpile.syntax.nodes import Literal, Param, Part, Quoted, Tilde, Word
from transpile.syntax.scanner import MAX_NESTING, across
from transpile.syntax.source import Span
from transpile.syntax.words import plain_text

_STEP = r"(?:\.\.([-+]?[0-9]{1,19}))?"
_NUMBERS = re.compile(rf"([-+]?[0-9]{{1,64}})\.\.([-+]?[0-9]{{1,64}}){_STEP}")
_LETTERS = re.compile(rf"([A-Za-z])\.\.([A-Za-z]){_STEP}")
_PIECE = re.compile(r"[{},]|[^{},]+")
_NAME_TAIL = re.compile(r"[A-Za-z0-9_]+")
_TILDE = re.compile(r"~([\w.@+-]*)(?=/|\Z)")

_Choices = list[tuple[Part, ...]]


class _TooMany(Exception):
    pass


def brace_range(word: Word) -> tuple[range, int] | None:
    """For a word that is one numeric sequence: its numbers, and the width they are padded to.

    The width is 0 without padding, so `f"{number:0{width}d}"` always spells an item.
    """
    text = plain_text(word)
    return _numbers(text[1:-1]) if text and text[0] == "{" and text[-1] == "}" else None


def expand_braces(word: Word, limit: int = 1000) -> list[Word] | None:
    """The words that bash makes of this one, or None if there would be more than `limit`.

    Each has the span of the original and shares its parts, except for text that was cut and for
    `$a{1,2}`, which names the variables a1 and a2. Words left with no parts are dropped.
    """
    if not any(isinstance(part, Literal) and "{" in part.text for part in word.parts):
        return [word]
    pieces = [piece for part in word.parts for piece in _cut(part)]
    try:
        factors = _BraceFinder(pieces).factors(0, len(pieces), 0)
        if all(isinstance(factor, Part) for factor in factors):
            return [word]
        if _count(factors) > limit:
            return None
    except _TooMany:
        return None
    return [Word(word.span, _rejoin(parts)) for parts in _expand(factors) if parts]


def _inclusive(first: int, last: int, step: str | None) -> range:
    size = abs(int(step or 1)) or 1
    return range(first, last + 1, size) if first <= last else range(first, last - 1, -size)


def _numbers(text: str) -> tuple[range, int] | None:
    match = _NUMBERS.fullmatch(text)
    if match is None or any(not -(2**63) <= int(end or 0) < 2**63 for end in match.groups()):
        return None
    ends = match[1], match[2]
    padded = any(re.match("-?0[0-9]", end) for end in ends)
    return _inclusive(int(ends[0]), int(ends[1]), match[3]), max(map(len, ends)) if padded else 0


@dataclass(frozen=True)
class _Sequence:
    span: Span
    values: range
    width: int | None  # None for letters

    def item(self, value: int) -> Part:
        if self.width is not None:
            return Literal(self.span, f"{value:0{self.width}d}")
        if chr(value) == "\\":  # {Z..a} passes it, and quote removal takes it away
            return Quoted(self.span, "", "\\")
        return Literal(self.span, chr(value))


@dataclass(frozen=True)
class _Alternatives:
    options: list[list[_Factor]]


_Factor = Part | _Sequence | _Alternatives


def _cut(part: Part) -> list[Part]:
    """Give each brace and comma a Literal of its own."""
    if isinstance(part, Tilde):  # after braces, only one that leads its word expands
        return [Literal(part.span, "~" + part.user)]
    if not isinstance(part, Literal) or len(texts := _PIECE.findall(part.text)) == 1:
        return [part]
    source, start, end = part.span
    if end - start != len(part.text):  # a line continuation hides where each piece stands
        return [Literal(part.span, text) for text in texts]
    return [
        Literal(Span(source, start + match.start(), start + match.end()), match[0])
        for match in _PIECE.finditer(part.text)
    ]


class _BraceFinder:
    """Finds the brace expressions among a word's pieces."""

    def __init__(self, pieces: list[Part]) -> None:
        self.pieces = pieces
        self.texts = [piece.text if isinstance(piece, Literal) else "" for piece in pieces]
        self.partner: dict[int, int] = {}
        opened: list[int] = []
        for index, text in enumerate(self.texts):
            if text == "{":
                opened.append(index)
            elif text == "}" and opened:
                self.partner[opened.pop()] = index
        self.budget = MAX_NESTING * len(pieces)  # keeps a word of many stray braces linear

    def factors(self, start: int, end: int, depth: int) -> list[_Factor]:
        if depth > MAX_NESTING:
            raise _TooMany
        found: list[_Factor] = []
        index = fresh = start
        while index < end:
            # As in `find -exec {} ,`, a leading "{}" opens nothing.
            leading_pair = index == fresh and self.partner.get(index) == index + 1
            opens = self.texts[index] == "{" and not leading_pair
            cuts = self.cuts(index, end) if opens else None
            if cuts is None:
                found.append(self.pieces[index])
                index += 1
                continue
            found += self.expression(cuts, depth)
            index = fresh = cuts[-1] + 1
        return found

    def cuts(self, start: int, end: int) -> list[int] | None:
        """Where the opening brace, its commas and the closing brace stand.

        Bash passes over closing braces until it has seen a comma or two dots.
        """
        cuts, dots = [start], False
        index = start + 1
        while index < end:
            self.budget -= 1
            if self.budget < 0:
                raise _TooMany
            text = self.texts[index]
            if text == "{":
                index = self.partner.get(index, end)
            elif text == ",":
                cuts.append(index)
            elif text == "}" and (dots or len(cuts) > 1):
                return [*cuts, index]
            elif ".." in text:
                closed = self.texts[index + 1 : index + 2] == ["}"]
                dots |= ".." in text[:-1] or not closed
            index += 1
        return None

    def expression(self, cuts: list[int], depth: int) -> Sequence[_Factor]:
        first, last = cuts[0], cuts[-1]
        if "," in self.texts[first:last]:
            bounds = zip(cuts, cuts[1:], strict=False)
            return [_Alternatives([self.factors(a + 1, b, depth + 1) for a, b in bounds])]
        text = self.texts[first + 1] if last == first + 2 else ""
        span = across(self.pieces[first], self.pieces[last])
        if numbers := _numbers(text):
            return [_Sequence(span, *numbers)]
        if match := _LETTERS.fullmatch(text):
            return [_Sequence(span, _inclusive(ord(match[1]), ord(match[2]), match[3]), None)]
        return self.pieces[first : last + 1]


def _count(factors: list[_Factor]) -> int:
    return prod(
        (factor.values[-1] - factor.values[0]) // factor.values.step + 1
        if isinstance(factor, _Sequence)
        else sum(map(_count, factor.options))
        for factor in factors
        if isinstance(factor, _Sequence | _Alternatives)
    )


def _expand(factors: list[_Factor]) -> _Choices:
    columns: list[_Choices] = []
    for factor in factors:
        if isinstance(factor, _Sequence):
            columns.append([(factor.item(value),) for value in factor.values])
        elif isinstance(factor, _Alternatives):
            columns.append([parts for option in factor.options for parts in _expand(option)])
        else:
            columns.append([(factor,)])
    return [tuple(chain.from_iterable(row)) for row in product(*columns)]


def _rejoin(pieces: tuple[Part, ...]) -> tuple[Part, ...]:
    """Join neighbouring text. Braces expand first, so it may now extend a name or be a tilde."""
    parts: list[Part] = []
    for is_text, group in groupby(pieces, lambda piece: isinstance(piece, Literal)):
        run = list(group)
        if not is_text:
            parts += run
            continue
        span = across(run[0], run[-1])
        whole = text = "".join(piece.text for piece in run if isinstance(piece, Literal))
        previous = parts[-1] if parts else None
        if isinstance(previous, Param) and not previous.braced and previous.name.isidentifier():
            if tail := _NAME_TAIL.match(text):
                parts[-1] = Param(previous.span, previous.name + tail[0])
                text = text[tail.end() :]
        elif previous is None and ("/" in text or len(run) == len(pieces)):
            tilde = _TILDE.match(text)
            if tilde:
                parts.append(Tilde(span, tilde[1]))
                text = text[tilde.end() :]
        if text:
            parts.append(run[0] if len(run) == 1 and text == whole else Literal(span, text))
    return tuple(parts)
