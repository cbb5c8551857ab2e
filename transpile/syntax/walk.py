"""Visits the nodes of a tree."""

from collections.abc import Iterator
from dataclasses import fields
from functools import cache

from transpile.syntax.nodes import Assignment, Declaration, Element, Node, Script, Simple, Word

_NOT_NODES = frozenset({"str", "int", "bool", "Span", "Span | None", "tuple[str, ...]"})
_FIELDS_OUT_OF_ORDER = frozenset({Simple, Declaration, Assignment, Element})


@cache
def _child_fields(kind: type[Node]) -> tuple[str, ...]:
    if kind is Script:
        return ("body",)
    return tuple(field.name for field in fields(kind) if field.type not in _NOT_NODES)


def children(node: Node) -> list[Node]:
    """The nodes directly below, in source order. Comments are only in `Script.comments`.

    A here-document is the last child of its Redirect. A Subscript gives its key, then its
    position; the two readings share their expansions, so `walk` meets those twice.
    """
    if isinstance(node, Word):  # a fast path for the commonest parent
        return [*node.parts]
    found: list[Node] = []
    kind: type = type(node)
    for name in _child_fields(kind):
        value = getattr(node, name)
        if type(value) is tuple:
            found += value
        elif value is not None:
            found.append(value)
    if kind in _FIELDS_OUT_OF_ORDER and len(found) > 1:
        found.sort(key=lambda child: child.span.start)
    return found


def walk(node: Node) -> Iterator[Node]:
    """The node and all below it, each parent before its children."""
    stack = [node]
    while stack:
        node = stack.pop()
        yield node
        stack += reversed(children(node))
