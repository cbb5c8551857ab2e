"""The values that a value with choices can be."""

from collections.abc import Iterator

from transpile.model.ir import values as ir

_MOST_CHOICES = 64


def without_choices(value: ir.Value) -> Iterator[ir.Value]:
    """A choice inside a longer text stays. Each piece keeps its span, so it can be edited."""
    piece = ir.only_piece(value)
    if isinstance(piece, ir.Choice) and piece.size < _MOST_CHOICES:
        yield from without_choices(piece.then)
        yield from without_choices(piece.otherwise)
    else:
        yield (piece,) if piece else value
