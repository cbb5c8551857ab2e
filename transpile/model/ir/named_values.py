"""Puts a variable's name in place of a value whose alternatives cannot be listed.

The analysis knows a loop that it could not unroll by its last pass alone, so the tests in that pass
say nothing that a reader could use. Nor does a list of every way to build a name from ten settings.
"""

from collections.abc import Sequence
from dataclasses import replace
from functools import cache

from transpile.model.ir import values as ir
from transpile.model.ir.shapes import choose, copied, fresh, through
from transpile.model.ir.splitting import with_arms
from transpile.syntax.source import Span


class NamedValues:
    def __init__(self, loops: Sequence[Span]) -> None:
        """`loops` were not unrolled, and have ended."""
        self._loops = loops
        self.condition = cache(self._condition)
        self._loop_behind = cache(self._find_loop)
        self._symbols: dict[ir.Choice, ir.Symbol] = {}

    def loop_of(self, test: ir.Test) -> Span | None:
        span = test.span
        return next((loop for loop in self._loops if span and loop.contains(span)), None)

    def field(self, field: ir.Field, name: str = "", *, every_choice: bool = False) -> ir.Field:
        """With names for what loops have set, or for every choice. `name` is the whole value's."""
        if not self._loops and not every_choice:
            return field
        value = self._value(field.value, name, every_choice=every_choice)
        return field.with_value(value, self.condition(field.when))

    def _find_loop(self, condition: ir.Condition) -> Span | None:
        return next(filter(None, map(self.loop_of, ir.tests_in(condition))), None)

    def _condition(self, condition: ir.Condition) -> ir.Condition:
        """A later test of what a loop has set is a test of the variable."""
        tests = ir.tests_in(condition)
        if not self._loops or all(self.loop_of(test) or not test.operands for test in tests):
            return condition
        if isinstance(condition, ir.Not):
            return ir.negate(self.condition(condition.operand))
        if not isinstance(condition, ir.Test):
            combine = ir.all_of if isinstance(condition, ir.AllOf) else ir.any_of
            return combine(map(self.condition, condition.operands))
        operands = tuple(self._value(value, tested=True) for value in condition.operands)
        named = {one.key for one in self._symbols.values()}
        is_named = any(one.key in named for value in operands for one in ir.symbols(value))
        return replace(condition, operands=operands, default=condition.default and not is_named)

    def _value(
        self, value: ir.Value, name: str = "", *, every_choice: bool = False, tested: bool = False
    ) -> ir.Value:
        result: list[ir.Piece] = []
        name = name if ir.only_piece(value) else ""
        for piece in value:
            if not isinstance(piece, (ir.Text, ir.Choice)) and (symbol := self._set_by_loop(piece)):
                result.append(copied(symbol, piece.via, piece.split))
            elif isinstance(piece, ir.Operation):
                operands = tuple(
                    self._value(one, every_choice=every_choice, tested=tested)
                    for one in piece.operands
                )
                result.append(replace(piece, operands=operands))
            elif isinstance(piece, ir.Choice):
                result += self._choice(piece, name, every_choice, tested)
            else:
                result.append(piece)
        return tuple(result)

    def _symbol(self, name: str, held: ir.Choice) -> ir.Symbol:
        return self._symbols.setdefault(held, fresh(name, held.shape))

    def _set_by_loop(self, piece: ir.Piece) -> ir.Symbol | None:
        """For one arm of a variable's value, which word splitting has parted from the others."""
        for read in piece.via:
            held = ir.only_piece(read.value)
            if isinstance(held, ir.Choice) and self._loop_behind(held.condition):
                whole = all(ir.only_piece(arm) for arm in _arms(held) if ir.constant(arm) is None)
                if whole and read.name.isidentifier():
                    return self._symbol(read.name, held)
        return None

    def _choice(self, choice: ir.Choice, name: str, every_choice: bool, tested: bool) -> ir.Value:
        name, held = _variable_of(choice) or (name, choice)
        loop = self._loop_behind(choice.condition)
        if name and (loop or every_choice):
            symbol: ir.Symbol | None = self._symbol(name, held)
        else:
            symbol = self._set_by_loop(choice) if loop else None
        if symbol and loop and not (every_choice or tested):
            return self._known_or(symbol, choice, loop)
        if symbol:
            return (copied(symbol, choice.via),)
        then, otherwise = (
            self._value(arm, name, every_choice=every_choice, tested=tested)
            for arm in (choice.then, choice.otherwise)
        )
        renamed = with_arms(choice, then, otherwise)
        renamed.condition = self.condition(choice.condition)
        return (renamed,)

    def _known_or(self, symbol: ir.Symbol, choice: ir.Choice, loop: Span) -> ir.Value:
        """Each known text that the loop may leave in the variable, or else its name."""
        known = {text: arm for arm in _arms(choice) if (text := ir.constant(arm)) is not None}
        value: ir.Value = (symbol,)
        if known and choice.shape.constants == known.keys():
            value = known.popitem()[1]
        for text, arm in known.items():
            test = ir.Test("=", ((symbol,), (ir.Text(text),)), loop)
            value = choose(test, arm, value, choice.shape)
        return through(value, choice.via)


def _variable_of(choice: ir.Choice) -> tuple[str, ir.Choice] | None:
    """The first variable that held just this choice, and the piece that it held."""
    for read in choice.via:
        held = ir.only_piece(read.value)
        if isinstance(held, ir.Choice) and held.condition is choice.condition:
            if read.name.isidentifier():
                return read.name, held
    return None


def _arms(choice: ir.Choice) -> list[ir.Value]:
    found: list[ir.Value] = []
    for arm in (choice.then, choice.otherwise):
        inner = ir.only_piece(arm)
        found += _arms(inner) if isinstance(inner, ir.Choice) else [arm]
    return found
