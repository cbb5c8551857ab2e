"""Shell arithmetic as Python integers."""

from __future__ import annotations

import re
import textwrap

from typing_extensions import assert_never

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import assignments
from transpile.emit.python.lower.translator import Translator, Unsupported
from transpile.emit.python.lower.words import variable_reads, word_text
from transpile.emit.python.plan.integers import holds_expression, may_be_skipped
from transpile.emit.python.plan.variable_plan import Storage
from transpile.model.ir import shapes
from transpile.model.ir.facts import Shape
from transpile.model.ir.option_words import flat_parts, lone_param
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk

_READERS = frozenset({"integer", "printed_integer", "divisor", "calculate"})
_COMPARISONS = frozenset({"==", "!=", "<", "<=", ">", ">="})


def value(t: Translator, node: n.Arith) -> py.Expr:
    found = _translated(t, node)
    return py.call("int", found, gives=py.Type.INT) if found.type is py.Type.BOOL else found


def truth(t: Translator, node: n.Arith) -> py.Expr:
    found = _translated(t, node)
    return found if found.type is py.Type.BOOL else py.compare(found, "!=", py.number(0))


def perform(t: Translator, node: n.Arith) -> None:
    """Evaluate an expression for its assignments."""
    if isinstance(node, n.Binary) and node.operator == ",":
        perform(t, node.left)
        perform(t, node.right)
    elif isinstance(node, n.ArithAssign | n.Increment):
        _assign(t, node)
    elif (found := value(t, node)).constant is None:
        t.emit(found)


def may_fail(t: Translator, command: n.Command, lowered: py.Suite) -> bool:
    """Does it read a number from text, or divide by one that may be 0?"""
    helpers = py.helpers_in(lowered)
    if helpers.isdisjoint({"divide", "remainder"}) or helpers & _READERS:
        return bool(helpers & _READERS)
    divisors = [
        t.facts.result(one.right).constants
        for one in walk(command)
        if isinstance(one, n.Binary) and one.operator in ("/", "%")
        if not isinstance(one.right, n.Number) or not one.right.value
    ]
    assigns = any(isinstance(one, n.ArithAssign) for one in walk(command))
    return assigns or any(values is None or "0" in values for values in divisors)


def integer(text: py.Expr, empty_is_zero: bool) -> py.Expr:
    """Text that nothing is known about, as a number."""
    if (text := py.as_number(text)).type is py.Type.INT:
        return text
    return py.call("calculate", _or_zero(text, empty_is_zero), gives=py.Type.INT)


def _or_zero(text: py.Expr, empty_is_zero: bool) -> py.Expr:
    return py.either(text, py.number(0)) if empty_is_zero else text


def _input(t: Translator, node: n.Arith, text: py.Expr, shape: Shape, empty: bool) -> py.Expr:
    """An operand as a number, by the shortest means that its shape allows."""
    if (text := py.as_number(text)).type is py.Type.INT:
        return text
    name = py.string(input_name(node))
    if holds_expression(shape):
        return py.call("calculate", _or_zero(text, empty), name, gives=py.Type.INT)
    divides = _is_divisor(t, node)  # so an empty value fails in any case
    if may_be_skipped(t.variables, node):
        helper = "printed_integer"
    elif shape.integer:
        return py.call("int", text, gives=py.Type.INT)
    else:
        helper = "divisor" if divides else "integer"
    return py.call(helper, _or_zero(text, empty and not divides), name, gives=py.Type.INT)


def input_name(node: n.Arith | n.Word) -> str:
    """What a message calls the operand."""
    word = node.word if isinstance(node, n.ArithWord | n.ArithText) else node
    source = lone_param(word) if isinstance(word, n.Word) else word
    if isinstance(source, n.Param | n.ArithName):
        return source.name if source.name.isidentifier() else f"${source.name}"
    return textwrap.shorten(node.span.text, 40, placeholder=" ...")


def _is_divisor(t: Translator, node: n.Arith) -> bool:
    """Is it a factor of what something is divided by?"""
    parent = t.index.parents.get(node)
    if not isinstance(parent, n.Binary):
        return False
    if parent.operator == "*":
        return _is_divisor(t, parent)
    return parent.operator in ("/", "%") and parent.right is node


def _translated(t: Translator, node: n.Arith) -> py.Expr:
    match node:
        case n.Number():
            return py.number(node.value)
        case n.ArithName():
            shape = t.facts.read(node)
            if node in t.facts.reads and shape.written and any(map(str.isalpha, shape.written)):
                _refuse_names(t, node, shape.constants)
            text = variable_reads.scalar(t, node, node.name)
            return _input(t, node, text, shape, shape.may_be_empty)
        case n.ArithWord():
            return _expanded(t, node)
        case n.ArithText():
            if any(
                isinstance(part, n.Literal) and re.search("[A-Za-z_]", part.text)
                for part, _ in flat_parts(node.word)
            ):
                raise Unsupported(node, "arithmetic whose operators come from a variable")
            return integer(word_text.text(t, node.word), empty_is_zero=True)
        case n.Unary(operator="!"):
            return py.negate(truth(t, node.operand))
        case n.Unary(operator=operator):
            operand = value(t, node.operand)
            if operator == "-" and operand.constant is not None:
                return py.number(-int(operand.constant))
            return py.UnaryOp(operator, operand, type=py.Type.INT)
        case n.Ternary():
            if extreme := _extreme(t, node):
                return extreme
            test = truth(t, node.condition)
            with t.within(lazy=True):
                return py.choice(value(t, node.then), test, value(t, node.otherwise))
        case n.Binary(operator="&&" | "||"):
            left = truth(t, node.left)
            with t.within(lazy=True):
                return (py.both if node.operator == "&&" else py.either)(left, truth(t, node.right))
        case n.Binary(operator=","):
            perform(t, node.left)
            return value(t, node.right)
        case n.Binary():
            return _operation(t, node.operator, node.left, node.right)
        case n.ArithAssign() | n.Increment():
            return _assigned_value(t, node)
        case _:
            assert_never(node)


def _extreme(t: Translator, node: n.Ternary) -> py.Expr | None:
    """`a > b ? a : b` is `max(a, b)`."""
    test = node.condition
    if not isinstance(test, n.Binary) or test.operator not in ("<", "<=", ">", ">="):
        return None
    sides, results = (test.left, test.right), (node.then, node.otherwise)
    compared, chosen = ([one.span.text for one in pair] for pair in (sides, results))
    is_steady = all(re.fullmatch(r"\$?\{?(?!S?RANDOM)\w+\}?", text) for text in compared)
    if not is_steady or chosen not in (compared, compared[::-1]):
        return None
    name = "max" if (test.operator[0] == ">") == (chosen == compared) else "min"
    return py.call(name, *[value(t, one) for one in sides], gives=py.Type.INT)


def _assigned_value(t: Translator, node: n.ArithAssign | n.Increment) -> py.Expr:
    assignments.require_first_use(t, node, node.target.name)
    _assign(t, node)
    variable = t.variables.at(node, node.target.name)
    # A plain read of the target could still give the caller's value, and not the new one.
    was_input = t.variables.is_read_from_outside(variable, node.target)
    is_held = was_input and variable.storage is Storage.PYTHON
    new = (
        variable_reads.whole_value(variable)
        if is_held
        else variable_reads.scalar(t, node.target, variable.name)
    )
    stored = _input(t, node.target, new, shapes.INTEGER, empty=False)
    if isinstance(node, n.Increment) and node.postfix:
        return py.integer_operation(stored, "-" if node.operator == "++" else "+", py.number(1))
    return stored


def _refuse_names(t: Translator, node: n.Node, constants: frozenset[str] | None) -> None:
    """A value may name another variable, which Python cannot look up."""
    names = {name for text in constants or () for name in re.findall(r"[A-Za-z_]\w*", text)}
    if any(mention.writes for name in names for mention in t.index.of(name)):
        raise Unsupported(node, "arithmetic on a value that names another variable")


def _expanded(t: Translator, node: n.ArithWord) -> py.Expr:
    """Bash pastes the text in, so an empty value is fine only where the operand may be left out."""
    parent = t.index.parents.get(node)
    may_be_empty = False
    for part, _ in flat_parts(node.word):
        if isinstance(part, n.Param | n.CommandSub):
            shape = t.facts.result(part)
            may_be_empty = shape.may_be_empty
            _refuse_names(t, node, shape.constants)
            pasted = shape.constants and any(
                re.search(r"\d *[-+*/%] *\d", one) for one in shape.constants
            )
            if pasted and isinstance(parent, n.Binary | n.Unary):
                raise Unsupported(node, "arithmetic on a value that holds operators")
    optional = not isinstance(parent, n.Binary | n.Unary | n.Ternary | n.ArithAssign)
    if isinstance(parent, n.Binary) and parent.operator in ("+", "-"):
        outer = t.index.parents.get(parent)
        middle = isinstance(outer, n.Binary) and outer.left is parent and outer.operator in "+-"
        optional = parent.left is node or (middle and parent.operator == "+")
    text = word_text.text(t, node.word)
    return _input(t, node, text, word_shape(t, node.word), may_be_empty and optional)


def word_shape(t: Translator, word: n.Word) -> Shape:
    found = [
        shapes.text_shape(part.text)
        if isinstance(part, n.Literal | n.Quoted)
        else t.facts.result(part)
        for part, _ in flat_parts(word)
    ]
    return found[0] if len(found) == 1 else shapes.blurred(shapes.join_all(found))


def _operation(t: Translator, operator: str, first: n.Arith, second: n.Arith) -> py.Expr:
    left, right = value(t, first), value(t, second)
    if operator in _COMPARISONS:
        return py.compare(left, operator, right)
    if operator in ("/", "%"):
        # Bash rounds toward zero and Python down.
        if not (_non_negative(t, first) and _non_negative(t, second)):
            if operator == "/" and isinstance(first, n.Binary) and first.operator == "/":
                if divided := py.call_arguments(left, "divide"):
                    product = py.integer_operation(divided[1], "*", right)
                    return py.call("divide", divided[0], product, gives=py.Type.INT)
            return py.call(
                "divide" if operator == "/" else "remainder", left, right, gives=py.Type.INT
            )
        operator = "//" if operator == "/" else "%"
    return py.integer_operation(left, operator, right)


def _non_negative(t: Translator, node: n.Arith) -> bool:
    return isinstance(node, n.Number) or t.facts.result(node).non_negative


def _assign(t: Translator, node: n.ArithAssign | n.Increment) -> None:
    if isinstance(node, n.Increment):
        result = _operation(t, node.operator[0], node.target, n.Number(node.span, 1))
    elif node.operator == "=":
        result = value(t, node.value)
    else:
        result = _operation(t, node.operator[:-1], node.target, node.value)
    assignments.store(t, node, node.target.name, result, node.target.index)


def is_plain_number(t: Translator, word: n.Word) -> bool:
    """Does the word hold no names or operators of its own?"""
    return all(
        not isinstance(part, n.Literal | n.Quoted) or re.fullmatch(r"-?\d*", part.text)
        for part, _ in flat_parts(word)
    )
