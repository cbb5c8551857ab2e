"""Parses the text of an assignment as `eval` will, with a hole for each expansion in it."""

from __future__ import annotations

import re
from dataclasses import dataclass

from transpile.diagnostics import ScriptError
from transpile.model.interpret.built_code import FIRST_HOLE, HOLE
from transpile.model.ir.option_words import flat_parts
from transpile.rewrite.clean.array_text import double_quoted
from transpile.syntax import nodes as n
from transpile.syntax.parser import parse_text
from transpile.syntax.source import Span
from transpile.syntax.walk import walk

_STAND_IN = ": "  # for the part of a command that lies in other assignments
# An expansion's value would decide what these mean: `\$$x`, `\\$x`, `$n>log`.
_UNCLEAR = re.compile(rf"[$\\]{HOLE.pattern}|{HOLE.pattern}[<>]|\\\s")
_SIMPLE_SYNTAX = (
    n.Block
    | n.AndOr
    | n.Pipeline
    | n.Background
    | n.Simple
    | n.Declaration
    | n.Assignment
    | n.Redirect
    | n.Word
    | n.Literal
    | n.Quoted
    | n.DoubleQuoted
)


@dataclass(frozen=True)
class EvalText:
    """Nodes of `body` have their spans in `text`, not in the script."""

    assignment: n.Assignment
    body: n.Block
    text: str
    places: list[Span]  # where the script spells each character
    holes: dict[str, n.Part]
    split: bool  # `eval $cmd`, which splits the text and joins it with single blanks

    def expansions(self, text: str) -> list[n.Part]:
        return [self.holes[hole] for hole in HOLE.findall(text)]

    def place(self, start: int, end: int) -> Span:
        return self.places[start]._replace(end=self.places[end - 1].end)

    def token(self, text: str, at: Span) -> n.Word:
        """Some text as a word of the script. `at` is where it was read."""
        place = self.place(at.start, at.end)
        chunks = filter(None, re.split(f"({HOLE.pattern})", text))
        return n.Word(place, tuple(self.holes.get(c) or n.Quoted(place, c, "'") for c in chunks))

    def spelled(self, text: str) -> str:
        """Some text as it is written between double quotes."""

        def expansion(found: re.Match[str]) -> str:
            part = self.holes[found[0]]
            runs_on = re.match(r"[\w\[]", found.string[found.end() :])
            if runs_on and isinstance(part, n.Param) and not part.braced:
                return f"${{{part.name}}}"
            return part.span.text

        return HOLE.sub(expansion, double_quoted(text))


def read_commands(assignment: n.Assignment, split: bool) -> EvalText | None:
    """None if the text is more than simple commands, or holds expansions that `eval` makes.

    Text that is appended continues a command, whose first word is a stand-in.
    """
    return _read(assignment, split, _STAND_IN if assignment.append else "", "")


def read_words(assignment: n.Assignment, split: bool) -> tuple[EvalText, list[n.Word]] | None:
    """The text as words in the midst of a command. None if it is more."""
    found = _read(assignment, split, _STAND_IN, _STAND_IN[::-1])
    match found.body.commands if found else ():
        case (n.Simple(redirects=()) as command,) if found:
            return found, list(command.words[1:-1])
    return None


def _read(assignment: n.Assignment, split: bool, before: str, after: str) -> EvalText | None:
    value = assignment.value
    if HOLE.search(value.span.text) or (words := _stored_words(value)) is None:
        return None
    holes: dict[str, n.Part] = {}
    characters = [(one, value.span) for one in before]
    for word in words:
        if word is not words[0]:
            characters.append((" ", word.span))
        for part, quoted in flat_parts(word):
            if isinstance(part, n.Literal | n.Quoted):
                characters += _located(part)
            elif _can_be_hole(part, quoted):
                characters.append((chr(FIRST_HOLE + len(holes)), part.span))
                holes[characters[-1][0]] = part
            else:
                return None
    characters += [(one, value.span) for one in after]
    text = "".join(one for one, _ in characters)
    text = re.sub(r"[\t\n]", " ", text) if split else text
    if _UNCLEAR.search(text):
        return None
    try:
        script = parse_text(text)
    except ScriptError:
        return None
    if script.comments or not all(map(_is_simple, walk(script.body))):
        return None
    return EvalText(assignment, script.body, text, [at for _, at in characters], holes, split)


def _stored_words(value: n.Word | n.ArrayLiteral) -> list[n.Word] | None:
    """None for an array whose elements are not just their text."""
    if isinstance(value, n.Word):
        return [value]
    for element in value.elements:
        parts = flat_parts(element.value)
        bare = [part for part, quoted in parts if not quoted]
        if element.index or any(isinstance(p, n.Literal) and set(p.text) & {*"{*?["} for p in bare):
            return None
        if re.search(r"""['"\\]""", element.span.text) and not all(
            isinstance(part, n.Literal) for part in bare
        ):
            return None  # a value may be split between the quotes
    return [element.value for element in value.elements]


def _located(part: n.Literal | n.Quoted) -> list[tuple[str, Span]]:
    """Exact for all but backslashes and line ends, which may also be the script's own syntax."""
    found, offset, source = [], part.span.start, part.span.source
    for character in part.text:
        start = max(source.text.find(character, offset, part.span.end), offset)
        offset = start + 1
        found.append((character, Span(source, start, offset)))
    return found


def _can_be_hole(part: n.Part, quoted: bool) -> bool:
    """May it be written elsewhere, between double quotes, and in another order?"""
    if not isinstance(part, n.Param | n.CommandSub | n.ArithSub):
        return False
    if not quoted and isinstance(part, n.Param) and part.operator:
        return False
    return not any(
        isinstance(node, n.ArithAssign | n.Increment)
        or (isinstance(node, n.CommandSub) and node.backticks)
        or (isinstance(node, n.Param) and (node.operator[-1:] in ("=", "?") or node.name in "?_"))
        for node in walk(part)
    )


def _is_simple(node: n.Node) -> bool:
    match node:
        case n.Pipeline():
            return not (node.negated or node.timed)
        case n.Redirect():
            return not node.operator.startswith("<<") and not node.descriptor.startswith("{")
        case n.Quoted():
            return node.style != "$'"
        case n.Word():
            bare = "".join(part.text for part in node.parts if isinstance(part, n.Literal))
            return set(bare).isdisjoint("${}#~") and '$"' not in node.span.text
    return isinstance(node, _SIMPLE_SYNTAX)
