"""The work that the paths of one job have in common, done once.

Pieces compare by identity. Each step here gives the same objects for the same arguments, so paths
that agree about a word end up sharing it, and the later steps find it again by a cheap lookup.
"""

from dataclasses import dataclass

from transpile.model.ir import operations
from transpile.model.ir import values as ir
from transpile.model.ir.shapes import shape_of, through
from transpile.model.ir.splitting import cut_up, split

_SETTLED = frozenset((ir.Text, ir.Symbol))


def identity(value: ir.Value) -> object:
    """Equal for values that must be equal."""
    text = ir.constant(value)
    if text is not None:
        return text
    parts: list[object] = []
    for piece in value:
        if isinstance(piece, ir.Symbol):
            parts.append((piece.key,))
        elif isinstance(piece, ir.Operation):
            same = piece.operator == "arith"
            keys = tuple(map(identity, piece.operands))
            parts += keys[0] if same and isinstance(keys[0], tuple) else [(piece.operator, keys)]
        elif isinstance(piece, ir.Choice):
            parts.append(piece)
        elif piece.text:
            parts.append(piece.text)
    return tuple(parts)


def arm(choice: ir.Choice, holds: bool) -> ir.Value:
    """One arm of a choice, reversed so that it can be pushed on a stack."""
    return through(choice.then if holds else choice.otherwise, choice.via)[::-1]


def applied(piece: ir.Operation, operands: tuple[ir.Value, ...]) -> tuple[ir.Piece, object]:
    """An operation on resolved operands, with its identity if it is still an operation."""
    terms = [one for one in operands if ir.constant(one) != "0"]
    if piece.operator == "arith+" and len(terms) == 1 == len(terms[0]) and shape_of(*terms).integer:
        (term,) = terms[0]  # as in `$#`, which adds up the arguments that may be there
        return term, None if isinstance(term, ir.Text) else identity((term,))
    (result,) = through(operations.apply(piece.operator, operands, piece.span), piece.via)
    if not isinstance(result, ir.Operation):
        return result, None
    result.split = piece.split
    return result, identity((result,))


def known_as(piece: ir.Piece, text: str) -> ir.Text:
    return ir.Text(text, None, piece.via)


@dataclass(slots=True, eq=False)
class FieldGroup:
    """Neighbouring fields that are there under one condition."""

    when: ir.Condition
    fields: list[ir.Field]
    words: list[ir.Field] | None  # what they give while no symbol's text is known; None: it depends
    symbols: set[object]


def groups(fields: tuple[ir.Field, ...]) -> list[FieldGroup]:
    """A field with a choice or an operation in it is a group by itself."""
    found: list[FieldGroup] = []
    for field in fields:
        value, when = field.value, field.when
        if field.text is None and not _SETTLED.issuperset(map(type, value)):
            found.append(FieldGroup(when, [field], None, set()))
            continue
        if not found or found[-1].when is not when or (finished := found[-1].words) is None:
            found.append(FieldGroup(when, [], finished := [], set()))
        found[-1].fields.append(field)
        if field.text and len(value) == 1:
            finished.append(field if when is ir.ALWAYS else field.with_value(value, ir.ALWAYS))
        else:
            finished += words(field, value, ())
            found[-1].symbols.update([((one.key,),) for one in value if isinstance(one, ir.Symbol)])
    return found


def words(field: ir.Field, value: ir.Value, unsplit: tuple[int, ...]) -> list[ir.Field]:
    """What a field gives with a resolved value, whose pieces at some places are yet to be split."""
    if value and not unsplit:
        return [_without_empty_text(field, value, ir.ALWAYS)]
    stream = [
        item
        for index, piece in enumerate(value)
        for item in (split((piece,)) if index in unsplit else (piece,))
    ]
    return [_without_empty_text(field, one.value, one.when) for one in cut_up(stream, field.word)]


def _without_empty_text(field: ir.Field, value: ir.Value, when: ir.Condition) -> ir.Field:
    kept = tuple([piece for piece in value if not isinstance(piece, ir.Text) or piece.text])
    if when is field.when and len(kept) == len(value) and value == field.value:
        return field
    return field.with_value(kept or value[:1], when)
