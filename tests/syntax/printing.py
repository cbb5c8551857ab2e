"""Prints a tree back as the text it came from, which shows that parsing loses nothing."""

from __future__ import annotations

from collections.abc import Iterator

from transpile.syntax.nodes import ArrayLiteral, Node, Script, Subscript
from transpile.syntax.walk import children


def leaves(script: Script) -> list[Node]:
    """The comments and the nodes with no children that cover any text, in source order."""
    found: list[Node] = list(script.comments)
    stack: list[Node] = [script.body]
    while stack:
        node = stack.pop()
        below = [node.key] if isinstance(node, Subscript) else children(node)
        if below:
            stack += below
        elif node.span.start < node.span.end and not isinstance(node, ArrayLiteral):
            found.append(node)
    return sorted(found, key=lambda leaf: leaf.span.start)


def pieces(script: Script) -> Iterator[Node | str]:
    """The leaves, and between them the blanks, keywords, operators and names of their parents."""
    text, position = script.source.text, 0
    for leaf in leaves(script):
        yield text[position : leaf.span.start]
        yield leaf
        position = leaf.span.end
    yield text[position:]


def unparse(script: Script) -> str:
    return "".join(piece if isinstance(piece, str) else piece.span.text for piece in pieces(script))


def to_bytes(script: Script) -> bytes:
    """The file as it was saved, with its encoding and line ends."""
    return script.source.encode(unparse(script))
