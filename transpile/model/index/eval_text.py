"""Parses text as `eval` will, with a one-character hole in place of each expansion."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, fields, replace
from typing import Any, TypeVar

from transpile.diagnostics import ScriptError
from transpile.model.ir.option_words import flat_parts
from transpile.syntax import nodes as n
from transpile.syntax.parser import parse_text
from transpile.syntax.source import Span

FIRST_HOLE = 0xF0000  # a private-use plane
HOLE = re.compile("[\U000f0000-\U000ffffd]")
_N = TypeVar("_N", bound=n.Node)


@dataclass(frozen=True)
class EvalText:
    """The nodes of `script` have their spans in `text`, not in the file."""

    script: n.Script
    places: list[Span]  # where the file spells each character
    holes: dict[str, n.Part]  # the expansion that each hole stands for
    split: bool  # `eval $cmd`, which splits the text and joins it with blanks

    @property
    def body(self) -> n.Block:
        return self.script.body

    @property
    def text(self) -> str:
        return self.script.source.text

    def expansions(self, text: str) -> list[n.Part]:
        """Those whose holes are in some of the text."""
        return [self.holes[hole] for hole in HOLE.findall(text)]

    def place(self, start: int, end: int) -> Span:
        """Where the file spells a stretch of the text."""
        return self.places[start]._replace(end=self.places[end - 1].end)

    def token(self, text: str, at: Span) -> n.Word:
        """Some text as a word of the file. `at` is where it was read."""
        place = self.place(at.start, at.end)
        parts = (self.holes.get(one) or n.Quoted(place, one, "'") for one in _chunks(text))
        return n.Word(place, tuple(parts))

    def filled(self, node: _N, copies: dict[n.Node, n.Node]) -> _N:
        """A copy of a node with the expansions back in their holes.

        `copies` gets the copy of each node down to the words, children first.
        """
        changes: dict[str, Any] = {}
        for one in fields(node):
            value = getattr(node, one.name)
            if one.name == "parts":
                changes["parts"] = tuple(self.filled_parts(value))
            elif isinstance(value, n.Node):
                changes[one.name] = self.filled(value, copies)
            elif isinstance(value, tuple) and value and isinstance(value[0], n.Node):
                changes[one.name] = tuple(self.filled(item, copies) for item in value)
        copies[node] = copy = replace(node, **changes)
        return copy

    def filled_parts(self, parts: Sequence[n.Part]) -> Iterator[n.Part]:
        for part in parts:
            if isinstance(part, n.DoubleQuoted):
                yield replace(part, parts=tuple(self.filled_parts(part.parts)))
            elif isinstance(part, n.Literal | n.Quoted) and HOLE.search(part.text):
                new = [
                    self.holes.get(one) or n.Literal(part.span, one) for one in _chunks(part.text)
                ]
                quoted = isinstance(part, n.Quoted)
                yield from [n.DoubleQuoted(part.span, tuple(new))] if quoted else new
            else:
                yield part


def read_eval_text(
    words: Sequence[n.Word], at: Span, *, split: bool, before: str = "", after: str = ""
) -> EvalText | None:
    """The words' text, joined by blanks. None if it does not parse.

    `at` is where the words stand. `before` and `after` complete a part of a command.
    """
    holes: dict[str, n.Part] = {}
    characters = [(one, at) for one in before]
    for word in words:
        if word is not words[0]:
            characters.append((" ", word.span))
        for part, _ in flat_parts(word):
            if not isinstance(part, n.Literal | n.Quoted):
                hole = chr(FIRST_HOLE + len(holes))
                characters.append((hole, part.span))
                holes[hole] = part
            elif HOLE.search(part.text):
                return None
            else:
                characters += _located(part)
    characters += [(one, at) for one in after]
    text = "".join(one for one, _ in characters)
    try:
        script = parse_text(re.sub(r"[\t\n]", " ", text) if split else text)
    except ScriptError:
        return None
    return EvalText(script, [place for _, place in characters], holes, split)


def _located(part: n.Literal | n.Quoted) -> Iterator[tuple[str, Span]]:
    """Exact for all but backslashes and line ends, which may also be the file's own syntax."""
    offset, source = part.span.start, part.span.source
    for character in part.text:
        start = max(source.text.find(character, offset, part.span.end), offset)
        offset = start + 1
        yield character, Span(source, start, offset)


def _chunks(text: str) -> list[str]:
    """Each hole, and the runs of text between."""
    return [one for one in re.split(f"({HOLE.pattern})", text) if one]
