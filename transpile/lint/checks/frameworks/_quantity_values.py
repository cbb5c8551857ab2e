"""The value of a pack's quantity, such as the tensor-parallel size, and where it is from."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache

from transpile.lint.checks import Label, LintContext, labelled
from transpile.model.ir import values as ir
from transpile.model.launch.options import places
from transpile.packs.expressions import UNKNOWN, shown
from transpile.project.files import FileLine
from transpile.syntax import nodes
from transpile.syntax.source import Source, Span

_INTEGER = re.compile(r"-?[0-9]{1,18}")
_REAL = re.compile(r"-?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")
_WORDS = {"true": True, "false": False, "null": None, "": UNKNOWN}


@dataclass(slots=True)
class QuantityValue:
    value: object
    span: Span | None = None  # where the program is given it
    labels: tuple[Label, ...] = ()
    caveats: tuple[str, ...] = ()  # clauses such as "unless the caller sets TP"
    lines: tuple[FileLine, ...] = ()  # of the settings files that went into it


def explained(
    context: LintContext, title: str, value: ir.Value, span: Span | None
) -> QuantityValue:
    result = typed(ir.constant(value))
    inputs = _defaulted(value, context.once(_default_starts))
    labels = labelled(next(iter(places(value)), span), f"{title} is {shown(result)}")
    caveats = tuple(f"unless the caller sets {name}" for name in inputs)
    return QuantityValue(result, span, labels, caveats)


def combined(result: object, parts: Sequence[QuantityValue]) -> QuantityValue:
    """A value that was computed from others."""
    return QuantityValue(
        result,
        next((one.span for one in parts if one.span), None),
        tuple(label for one in parts for label in one.labels),
        tuple(caveat for one in parts for caveat in one.caveats),
        tuple(line for one in parts for line in one.lines),
    )


@lru_cache(maxsize=1024)
def typed(text: str | None) -> object:
    if text is None:
        return UNKNOWN
    if _INTEGER.fullmatch(text):
        return int(text)
    return float(text) if _REAL.fullmatch(text) else _WORDS.get(text.lower(), text)


def _default_starts(context: LintContext) -> dict[tuple[Source, int], str]:
    """Where the default of each `${NAME:-default}` begins, with the variable's name."""
    return {
        (read.span.source, start): read.name
        for read in context.job.reads
        if isinstance(read.node, nodes.Param) and read.node.operator in ("-", ":-", "=", ":=")
        if (default := read.node.operand)
        for start in (default.span.start, default.span.start + 1)  # it may be in quotes
    }


def _defaulted(value: ir.Value, starts: dict[tuple[Source, int], str]) -> Iterator[str]:
    """The inputs whose defaults went into a value."""
    for leaf in ir.leaves(value):
        if leaf.span and (name := starts.get((leaf.span.source, leaf.span.start))):
            yield f"${name}"
        if isinstance(leaf, ir.Text) and not leaf.verbatim:  # computed, so look at its operands
            for piece in (piece for read in leaf.via[:1] for piece in ir.pieces(read.value)):
                test = piece.condition if isinstance(piece, ir.Choice) else None
                if isinstance(test, ir.Test) and test.default:
                    yield ir.render(test.operands[0])
