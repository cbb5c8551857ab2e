"""The text that an assignment builds for `eval`, where it is simple enough to be rewritten."""

import re
from dataclasses import dataclass

from transpile.model.index.eval_text import HOLE, EvalText, read_eval_text
from transpile.model.ir.option_words import flat_parts
from transpile.rewrite.clean.array_text import double_quoted, expansion_text
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk

_STAND_IN = ": "  # stands for the part of a command that lies in other assignments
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
class AssignedText(EvalText):
    assignment: n.Assignment

    def spelled(self, text: str) -> str:
        """Some text as it is written between double quotes."""
        text = double_quoted(text)
        return HOLE.sub(lambda hole: expansion_text(self.holes[hole[0]], text[hole.end() :]), text)


def read_commands(assignment: n.Assignment, split: bool) -> AssignedText | None:
    """None if the text is more than simple commands, or holds expansions that `eval` makes.

    Text that is appended continues a command, whose first word is a stand-in.
    """
    return _read(assignment, split, _STAND_IN if assignment.append else "", "")


def read_words(assignment: n.Assignment, split: bool) -> tuple[AssignedText, list[n.Word]] | None:
    """The text as words in the midst of a command. None if it is more."""
    found = _read(assignment, split, _STAND_IN, _STAND_IN[::-1])
    if found is None or len(found.body.commands) != 1:
        return None
    (command,) = found.body.commands
    if not isinstance(command, n.Simple) or command.redirects:
        return None
    return found, list(command.words[1:-1])


def _read(assignment: n.Assignment, split: bool, before: str, after: str) -> AssignedText | None:
    value = assignment.value
    if HOLE.search(value.span.text) or (words := _stored_words(value)) is None:
        return None
    parts = [one for word in words for one in flat_parts(word)]
    if not all(isinstance(one, n.Literal | n.Quoted) or _can_move(one, q) for one, q in parts):
        return None
    found = read_eval_text(words, value.span, split=split, before=before, after=after)
    if found is None or found.script.comments or _UNCLEAR.search(found.text):
        return None
    if not all(map(_is_simple, walk(found.body))):
        return None
    return AssignedText(found.script, found.places, found.holes, split, assignment)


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


def _can_move(part: n.Part, quoted: bool) -> bool:
    """May the expansion be written elsewhere, between double quotes, and in another order?"""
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
    if isinstance(node, n.Pipeline):
        return not (node.negated or node.timed)
    if isinstance(node, n.Redirect):
        return not node.operator.startswith("<<") and not node.descriptor.startswith("{")
    if isinstance(node, n.Quoted):
        return node.style != "$'"
    if isinstance(node, n.Word):
        bare = "".join(part.text for part in node.parts if isinstance(part, n.Literal))
        return set(bare).isdisjoint("${}#~") and '$"' not in node.span.text
    return isinstance(node, _SIMPLE_SYNTAX)
