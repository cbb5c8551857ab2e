"""Looks up what `$name` or `${...}` refers to, and applies operators to the elements of a list."""

from dataclasses import dataclass

from transpile.model.interpret import arrays, variable_access
from transpile.model.interpret.arithmetic import Arithmetic
from transpile.model.interpret.shell import Shell
from transpile.model.interpret.state import VariableState, maybe
from transpile.model.ir import fields, operations, shapes
from transpile.model.ir import values as ir
from transpile.model.ir.fields import Fields, any_words, joined
from transpile.model.ir.operations import apply
from transpile.model.ir.option_words import BLANKS
from transpile.model.ir.shapes import blurred, fresh, shape_of, through
from transpile.syntax import nodes
from transpile.syntax.words import plain_text

DEFAULT_OPERATORS = frozenset((":-", "-", ":=", "=", ":+", "+", ":?", "?"))


@dataclass(slots=True)
class WordList:
    """The result of `$@` or `${array[@]}`."""

    items: Fields
    star: bool = False


def fetch(
    shell: Shell, node: nodes.Param, arithmetic: Arithmetic
) -> tuple[ir.Value | WordList, ir.Condition, VariableState]:
    """A parameter before any operator, and when it is unset."""
    name, index = node.name, node.index
    defaulted = node.operator in DEFAULT_OPERATORS
    positional = name in ("@", "*", "#") or (name.isdigit() and int(name) > 0)
    variable = variable_access.lookup(shell, "@" if positional else name)
    if name in ("@", "*") or (index is not None and index.every):
        items = arrays.elements(shell, variable)
        filled = any(item.when is ir.ALWAYS and fields.is_single(item) for item in items)
        unset = variable.unset if filled or not defaulted else maybe() if items else ir.ALWAYS
        shape = fields.each_shape(items) if shell.proving else None
        shown = () if shell.proving else joined(items)
        via = variable_access.note_read(
            shell, name, node, variable, shown, unset, defaulted=defaulted, shape=shape
        )
        if node.prefix == "!":
            items = _keys(shell, name, variable, items)
        elif shell.proving and "A" in variable.attributes:  # its order is not known
            items = any_words(name, fields.each_shape(items))
        elif via:
            items = tuple([item.with_value(through(item.value, via)) for item in items])
        return (
            WordList(items, name == "*" or (index is not None and plain_text(index.key) == "*")),
            unset,
            variable,
        )
    if name == "#":
        value, unset = arrays.count(shell, "@", variable.elements), ir.NEVER
    elif positional:
        value, unset = arrays.element(shell, "@", variable.elements, int(name) - 1)
    elif index is not None:
        value, unset = arrays.subscripted(shell, name, variable, arithmetic.key(index, name))
        if name == "BASH_SOURCE" and plain_text(index.key) == "0":
            value, unset = variable.value, ir.NEVER
    else:
        value, unset = arrays.scalar(shell, name, variable)
    value = through(
        value,
        variable_access.note_read(shell, name, node, variable, value, unset, defaulted=defaulted),
    )
    if node.prefix != "!":
        return value, unset, variable
    target = ir.constant(value)
    if target and (target.isidentifier() or target.isdigit()) and not shell.proving:
        return fetch(shell, nodes.Param(node.span, target, operator=node.operator), arithmetic)
    return (fresh(f"!{name}", shapes.ANYTHING),), maybe(), variable


def _keys(shell: Shell, name: str, variable: VariableState, items: Fields) -> Fields:
    if "A" in variable.attributes:
        if any(item.key is None for item in items):
            return any_words(f"!{name}[@]", shapes.ANYTHING)
        keys = tuple(ir.Field((ir.Text(item.key or ""),), item.when) for item in items)
        return any_words(name, fields.each_shape(keys)) if shell.proving else keys
    if all(item.when is ir.ALWAYS and fields.is_single(item) for item in items):
        return tuple(ir.Field((ir.Text(str(index)),)) for index in range(len(items)))
    known = not variable.inherited and not variable.overridable
    return any_words(f"!{name}[@]", shapes.COUNT if known else shapes.ANYTHING)


def as_value(shell: Shell, result: ir.Value | WordList) -> ir.Value:
    if not isinstance(result, WordList):
        return result
    ifs = shell.ifs() if result.star else BLANKS
    if ifs is None or (shell.proving and not all(map(fields.is_single, result.items))):
        shape = shapes.join(fields.each_shape(result.items), shapes.text_shape((ifs or "")[:1]))
        return (fresh("...", shapes.ANYTHING if ifs is None else blurred(shape)),)
    return joined(result.items, ifs[:1])


def transformed(item: ir.Field, node: nodes.Param, operands: list[ir.Value]) -> ir.Field:
    if fields.is_single(item):
        value = apply(node.operator, (fields.unsplit(item.value), *operands))
        return ir.Field((*value, ir.Text("")), item.when)
    value = apply(node.operator, ((fields.some_word(node.name, (item,)),), *operands))
    return ir.Field((fresh(node.name, shape_of(value)),), item.when, many=True)


def sliced(shell: Shell, node: nodes.Param, items: Fields, bounds: list[ir.Value]) -> Fields:
    numbers = [operations.decimal(ir.constant(bound) or "") for bound in bounds]
    start, length = numbers[0], numbers[1] if len(numbers) > 1 else len(items)
    if node.index is None:
        items = (ir.Field(shell.arg0), *items)
        length = length if len(numbers) > 1 else len(items)
    if start is not None and length is not None and length >= 0:
        if all(item.when is ir.ALWAYS and fields.is_single(item) for item in items):
            return items[start:][:length] if -start <= len(items) else ()
        if start >= 0 and len(numbers) == 1 and (rest := fields.dropped(items, start)) is not None:
            return rest
        # As for `$2`, an unknown word ahead of the slice is taken to be one word.
        rest = fields.shifted(items, start) if start >= 0 and not shell.proving else None
        if rest is not None and len(numbers) == 1:
            return rest
        if rest is not None and all(
            one.when is ir.ALWAYS and not one.many for one in rest[:length]
        ):
            return rest[:length]
    return any_words(node.span.text[2:-1], fields.each_shape(items))
