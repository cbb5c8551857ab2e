"""Words as one piece of text, or as a pattern."""

from __future__ import annotations

import re
from collections.abc import Iterable

from typing_extensions import assert_never

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator, Unsupported
from transpile.emit.python.lower.words import arithmetic, own_path, params, substitutions
from transpile.model.ir.option_words import flat_parts
from transpile.syntax import nodes as n

GLOB_SYNTAX = re.compile(r"[*?[\\]|[+@!]\(")
_FEWEST_LINES_OF_A_BLOCK = 8
_PATTERN_CHARACTERS = re.compile(r"[*?[\]\\()]")


def part_text(t: Translator, part: n.Part) -> py.Expr:
    if part in t.frame.holes:
        return py.concat(*t.frame.holes[part])
    match part:
        case n.Literal() | n.Quoted():
            return py.string(part.text.split("\0")[0])
        case n.DoubleQuoted():
            return parts_text(t, part.parts)
        case n.Tilde(user="+"):
            return own_path.current_folder(t)
        case n.Tilde():
            return py.call("home", *([py.string(part.user)] if part.user else []))
        case n.Param():
            return params.value(t, part)
        case n.ArithSub():
            return arithmetic.value(t, part.expression)
        case n.CommandSub():
            return substitutions.captured(t, part)
        case n.ProcessSub():
            return substitutions.process_path(t, part)
        case n.NamesWithPrefix() | n.BadExpansion():
            raise Unsupported(part, f"the expansion {part.span.text}")
        case _:
            assert_never(part)


def parts_text(t: Translator, parts: Iterable[n.Part], block: bool = False) -> py.Expr:
    return py.concat(*[part_text(t, part) for part in parts], block=block)


def text(t: Translator, word: n.Word) -> py.Expr:
    """The word with no splitting. If it is just an integer, it keeps that type."""
    span = word.span
    if span.source.text.find("\n", span.start, span.end) < 0:
        return parts_text(t, word.parts)
    found = rows(t, word)
    is_verbatim = len(word.parts) == 1 and span.text[0] == "'"
    if is_verbatim and len(found) >= _FEWEST_LINES_OF_A_BLOCK:
        return parts_text(t, word.parts, block=True)
    return py.stacked(found)


def rows(t: Translator, word: n.Word) -> list[list[str | py.Expr]]:
    """A word's pieces, grouped by the line on which the script has them."""
    found: list[list[str | py.Expr]] = [[]]
    for part, _ in flat_parts(word):
        if not isinstance(part, n.Literal | n.Quoted) or part in t.frame.holes:
            found[-1].append(part_text(t, part))
            continue
        lines = part.span.text.split("\n")
        continued = any(line.endswith("\\") for line in lines[:-1]) and "\\" not in part.text
        pieces = [line[:-1] if line.endswith("\\") else line + "\n" for line in lines[:-1]]
        if not continued or "".join(pieces) + lines[-1] != part.text:
            lines = part.text.split("\n")
            pieces = [line + "\n" for line in lines[:-1]]
        for piece in pieces:
            found[-1].append(piece)
            found.append([])
        found[-1].append(lines[-1])
    return found


def escaped(value: py.Expr) -> py.Expr:
    """Text as a pattern that matches it alone."""
    if value.constant is not None:
        return py.string(_PATTERN_CHARACTERS.sub(r"\\\g<0>", value.constant))
    return value if value.type is py.Type.INT else py.call("literal", value)


def pattern(t: Translator, word: n.Word) -> py.Expr:
    pieces = [(part_text(t, part), quoted) for part, quoted in flat_parts(word)]
    return py.as_str(py.concat(*[escaped(piece) if quoted else piece for piece, quoted in pieces]))


def regular_expression(t: Translator, word: n.Word) -> py.Expr:
    pieces = []
    for part, quoted in flat_parts(word):
        piece = py.as_str(part_text(t, part))
        if quoted and piece.constant is not None:
            piece = py.string(re.sub(r"[][\\.^$*+?(){}|]", r"\\\g<0>", piece.constant))
        elif quoted:
            piece = py.call("re.escape", piece)
        pieces.append(piece)
    return py.as_str(py.concat(*pieces))
