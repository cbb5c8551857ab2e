"""The elements of arrays and of the argument list, where some may be absent or unknown."""

from dataclasses import replace

from transpile.model.interpret.shell import Shell
from transpile.model.interpret.state import (
    VariableState,
)
from transpile.model.ir import fields, operations, shapes
from transpile.model.ir import values as ir
from transpile.model.ir.fields import Fields, any_words, first_argument, is_single, unsplit
from transpile.model.ir.shapes import choose, fresh

_MAX_UNCERTAIN = 60  # elements to look through for the one at some position


def elements(shell: Shell, variable: VariableState) -> Fields:
    if variable.untouched and not shell.proving and variable.items is None:
        (symbol,) = variable.value
        if isinstance(symbol, ir.Symbol):  # the environment holds no arrays
            return (
                () if symbol.origin is ir.Origin.ENVIRONMENT else (ir.Field((symbol,), many=True),)
            )
    return variable.elements


def element(shell: Shell, name: str, items: Fields, position: int) -> tuple[ir.Value, ir.Condition]:
    """An element by its position from 0, and when it is unset."""
    proving = shell.proving  # the closures form a reference cycle, which must not hold the shell
    known: dict[tuple[int, int], tuple[ir.Value, ir.Condition]] = {}

    def find(start: int, left: int) -> tuple[ir.Value, ir.Condition]:
        if (start, left) not in known:
            known[start, left] = search(start, left)
        return known[start, left]

    def search(start: int, left: int) -> tuple[ir.Value, ir.Condition]:
        found: tuple[ir.Value, ir.Condition]
        for index in range(start, len(items)):
            item = items[index]
            if first := first_argument(item):
                value: ir.Value = (fields.argument(first + left),)
                if index + 1 < len(items) and proving:
                    return _some_element(name, items[index:], left)
                found = value, ir.Test("unset", (value,))
            elif (
                item.many or (proving and not is_single(item)) or index > _MAX_UNCERTAIN + position
            ):
                return _some_element(name, items[index:], left)
            elif item.when is ir.ALWAYS and left:
                left -= 1
                continue
            else:
                found = find(index + 1, left - 1) if left else (unsplit(item.value), ir.NEVER)
            if item.when is ir.ALWAYS:
                return found
            value, unset = find(index + 1, left)
            return choose(item.when, found[0], value), ir.either(item.when, found[1], unset)
        return (), ir.ALWAYS

    if position >= 0:
        return find(0, position)
    if all(item.when is ir.ALWAYS and is_single(item) for item in items) and -position <= len(
        items
    ):
        return unsplit(items[position].value), ir.NEVER
    return _some_element(name, items, position)


def _some_element(name: str, items: Fields, position: int | None) -> tuple[ir.Value, ir.Condition]:
    shape = shapes.join(fields.each_shape(items), shapes.EMPTY)
    label = f"{name}[{'...' if position is None else position}]"
    symbol = fresh(str(position + 1) if name == "@" and position is not None else label, shape)
    if (
        position is not None
        and items
        and items[0].many
        and isinstance(rest := items[0].value[0], ir.Symbol)
    ):
        symbol.key = f"{rest.key}[{position}]"
    return (symbol,), ir.Test("unset", ((symbol,),))


def subscripted(
    shell: Shell, name: str, variable: VariableState, key: ir.Value
) -> tuple[ir.Value, ir.Condition]:
    """An element by its key or position, and when it is unset."""
    text = ir.constant(key)
    if "A" not in variable.attributes and variable.items is None and text == "0":
        return variable.value, variable.unset
    items = variable.elements
    if "?" in variable.attributes or len(items) > shapes.MAX_CONSTANTS * 4:
        return _some_element(name, items, None)
    if "A" not in variable.attributes:
        if text is not None and (position := operations.decimal(text)) is not None:
            return element(shell, name, items, position)
        if shell.proving or not all(item.when is ir.ALWAYS and is_single(item) for item in items):
            return _some_element(name, items, None)
        items = tuple(replace(item, key=str(index)) for index, item in enumerate(items))
    if any(item.key is None for item in items):
        return _some_element(name, items, None)
    operator = "=" if "A" in variable.attributes else "-eq"
    value: ir.Value = ()
    unset = ir.ALWAYS
    for item in reversed(items):
        operands = (key, (ir.Text(item.key or ""),))
        shell.tests.append((operator, operands))
        hit = ir.all_of((item.when, operations.ask(operator, operands, None)))
        value, unset = choose(hit, unsplit(item.value), value), ir.either(hit, ir.NEVER, unset)
    return value, unset


def scalar(shell: Shell, name: str, variable: VariableState) -> tuple[ir.Value, ir.Condition]:
    if variable.items is None:
        return variable.value, variable.unset
    return subscripted(shell, name, variable, (ir.Text("0"),))


def count(shell: Shell, name: str, items: Fields) -> ir.Value:
    """How many elements there are."""
    certain = is_single if shell.proving else _is_likely_single
    if all(item.when is ir.ALWAYS and certain(item) for item in items):
        return (ir.Text(str(len(items))),)
    if len(items) == 1 and (first := first_argument(items[0])) and not shell.proving:
        total: ir.Value = (ir.Symbol(ir.Origin.ARGUMENT, "#", "$#", shapes.COUNT),)
        return (
            total if first == 1 else operations.apply("arith-", (total, (ir.Text(str(first - 1)),)))
        )
    if name == "@" and not shell.proving and (known := _count_in_part(shell, items)):
        return known
    return (fresh("#" if name == "@" else f"#{name}[@]", shapes.COUNT),)


def _count_in_part(shell: Shell, arguments: Fields) -> ir.Value | None:
    """The number of certain arguments plus that of the others, so that those hide none."""
    others = [one for one in arguments if one.when is not ir.ALWAYS or not _is_likely_single(one)]
    if len(others) > _MAX_UNCERTAIN or (len(arguments) == 1 and arguments[0].when is ir.ALWAYS):
        return None
    total: ir.Value = (ir.Text(str(len(arguments) - len(others))),)
    for one in others:
        words = count(shell, "@", (one.with_value(one.value, ir.ALWAYS),))
        total = operations.apply("arith+", (total, choose(one.when, words, (ir.Text("0"),))))
    return total


def _is_likely_single(item: ir.Field) -> bool:
    """An input is taken to be one word. What a command prints may be any number."""
    printed = any(
        isinstance(piece, ir.Symbol) and piece.split and piece.shape.from_output
        for piece in item.value
    )
    return not (item.many or item.glob or printed)


def with_element(variable: VariableState, key: ir.Value, value: ir.Value) -> Fields:
    """An array's elements once one of them is set."""
    items, text = variable.elements, ir.constant(key)
    new = ir.Field(value or (ir.Text(""),))
    if "A" in variable.attributes and "?" not in variable.attributes:
        new.key = text
        return (*(item for item in items if text is None or item.key != text), new)
    position = operations.decimal(text or "")
    dense = all(item.when is ir.ALWAYS and is_single(item) for item in items)
    if dense and position is not None and 0 <= position <= len(items):
        return (*items[:position], new, *items[position + 1 :])
    return any_words("...", fields.each_shape((*items, new)))
