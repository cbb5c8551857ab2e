"""How joined text is spelled. All quoting happens here."""

import re
from collections.abc import Iterator
from functools import reduce
from itertools import groupby
from keyword import iskeyword

from transpile.emit.python.tree.expressions import (
    BinOp,
    Display,
    Expr,
    FixedName,
    FunctionCall,
    Keyword,
    Lambda,
    StackedStr,
    Str,
    Type,
    ZeroPadded,
)

_ESCAPES = {"\\": "\\\\", "\n": "\\n", "\t": "\\t", "\r": "\\r"}
_NOT_IN_FIELDS = frozenset("\\'\"#{}")


def _escaped(text: str, keep: str = "") -> str:
    return "".join(
        char
        if char in keep or (char.isprintable() and char != "\\")
        else _ESCAPES.get(char) or ascii(char)[1:-1]
        for char in text
    )


def plain_literal(text: str, quote: str = '"') -> str:
    if text.isprintable() and quote not in text and not text.endswith("\\"):
        return "r" * ("\\" in text) + quote + text + quote
    return quote + _escaped(text).replace(quote, "\\" + quote) + quote


def literal_pieces(literal: Str) -> Iterator[str | Expr]:
    """What stands between the quotes of an f-string or a block: escaped text, and fields."""
    for place, piece in enumerate(literal.parts, 1):
        if not isinstance(piece, str):
            yield piece
            continue
        text = _escaped(piece, keep="\n" if literal.block else "")
        if literal.block:
            closing = '"(?="|\\Z)' if place == len(literal.parts) else '"(?=")'
            # Editors strip blanks at the end of a line.
            text = re.sub(closing, r'\\"', text).replace(" \n", "\\x20\n")
        else:
            text = text.replace('"', '\\"')
        yield text.replace("{", "{{").replace("}", "}}") if literal.children else text


def fits_in_field(value: Expr) -> bool:
    """Before Python 3.12, an f-string's field holds no backslash, `#`, or quote of its kind."""
    return not any(map(_spoils_field, value.nodes))


def _spoils_field(node: Expr) -> bool:
    if isinstance(node, Str) and not is_conversion(node):
        text = None if node.block else node.constant
        return text is None or not text.isprintable() or not _NOT_IN_FIELDS.isdisjoint(text)
    if isinstance(node, Display):
        return node.brackets == "{}" or node.layout is not None
    if isinstance(node, Keyword):
        return iskeyword(node.name)  # printed as a dict
    return isinstance(node, Lambda | StackedStr | ZeroPadded)


def is_conversion(text: Str) -> bool:
    """Is it just `str(value)`?"""
    return len(text.parts) == 1 and not isinstance(text.parts[0], str)


def long_form(text: Str) -> Expr | None:
    """The call or sum that the text is printed as; None if it is one literal."""
    if not text.children:
        return None
    if is_conversion(text):
        return FunctionCall(FixedName("str"), (text.children[0],))
    if all(map(fits_in_field, text.children)):
        return None
    terms: list[Expr] = []
    for fits, group in groupby(text.parts, lambda one: isinstance(one, str) or fits_in_field(one)):
        run = Str(tuple(group), text.block)
        if not fits:
            terms += [one if one.type is Type.STR else Str((one,)) for one in run.children]
        else:  # an empty part keeps a lone field an f-string
            terms.append(Str((*run.parts, ""), text.block) if is_conversion(run) else run)
    return reduce(lambda left, right: BinOp(left, "+", right), terms)
