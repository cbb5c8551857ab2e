"""Evaluates arithmetic expressions."""

import re
from collections.abc import Callable

from typing_extensions import assert_never

from transpile.diagnostics import ScriptError
from transpile.model.interpret import arrays, variable_access
from transpile.model.interpret.built_code import BuiltText
from transpile.model.interpret.shell import Shell
from transpile.model.ir import operations, shapes
from transpile.model.ir import values as ir
from transpile.model.ir.operations import COMPARISONS, apply
from transpile.model.ir.shapes import choose, shape_of, through
from transpile.syntax import nodes
from transpile.syntax.parser import parse
from transpile.syntax.source import Span

Expand = Callable[[Shell, nodes.Word], ir.Value]

_ZERO: ir.Value = (ir.Text("0"),)
_ONE: ir.Value = (ir.Text("1"),)
_ASSIGNS = re.compile(r"\+\+|--|(?<![=!<>])=(?!=)|<<=|>>=")
_OPERATOR = re.compile(r"[-+*/%<>=&|^?,]")
_MAX_DEPTH = 8  # of variables whose text is itself an expression


class Arithmetic:
    """`expand` is passed in, and not imported, because words in turn hold arithmetic."""

    def __init__(self, shell: Shell, expand: Expand, depth: int = 0) -> None:
        self.shell = shell
        self.expand = expand
        self.depth = depth
        self._spliced = False  # `$X` brought in operators, which bind with those around it

    def value(self, node: nodes.Arith) -> ir.Value:
        value = self._evaluate(node)
        self.shell.note_result(node, value)
        return value

    def condition(self, node: nodes.Arith) -> ir.Condition:
        """When the expression is not zero."""
        if self.shell.proving:
            return self.shell.ask("-ne", (self.value(node), _ZERO), node.span)
        if isinstance(node, nodes.Unary) and node.operator == "!":
            return ir.negate(self.condition(node.operand))
        if isinstance(node, nodes.Binary) and node.operator in ("&&", "||"):
            left = self.condition(node.left)
            needed = left if node.operator == "&&" else ir.negate(left)
            right = self.shell.only_if(needed, lambda: self.condition(node.right))
            return ir.all_of((left, right)) if node.operator == "&&" else ir.any_of((left, right))
        if isinstance(node, nodes.Binary) and node.operator in COMPARISONS:
            operands = self.value(node.left), self.value(node.right)
            return self.shell.ask(COMPARISONS[node.operator], operands, node.span)
        return self.shell.ask("-ne", (self.value(node), _ZERO), node.span)

    def key(self, index: nodes.Subscript, name: str) -> ir.Value:
        """The key or position that a subscript stands for."""
        variable = variable_access.lookup(self.shell, name)
        if index.position is None or "A" in variable.attributes:
            return self.expand(self.shell, index.key)
        if variable.inherited:  # its kind is not known
            self.expand(self.shell, index.key)
        return self.value(index.position)

    def number(self, value: ir.Value, span: Span) -> ir.Value:
        """Some text as arithmetic reads it."""
        text = ir.constant(value)
        if text is not None and operations.number(text) is None:
            return self._expression(text, span)
        shape = shape_of(value)
        if shape.integer:
            return value
        if any(_ASSIGNS.search(text) for text in shape.constants or ()):
            variable_access.forget_all(self.shell)
        return apply("arith", (value,), self.shell.locate(span))

    def let(self, text: ir.Value, node: nodes.Node) -> None:
        """Evaluate an argument of `let` for what it assigns."""
        if self._evaluate_text(text, node.span) is None:
            variable_access.forget_all(self.shell)

    def _expression(self, text: str, span: Span) -> ir.Value:
        value = self._evaluate_text((ir.Text(text),), span)
        unread = ir.Operation("arith", ((ir.Text(text),),), shapes.INTEGER, self.shell.locate(span))
        return (unread,) if value is None else value

    def _evaluate_text(self, text: ir.Value, span: Span) -> ir.Value | None:
        """Evaluate an expression that is itself a value. None if it cannot be parsed."""
        shell = self.shell
        shell.spend()
        quoted: list[ir.Piece] = []  # a hole is an operand only as part of a word
        for piece in text:
            quoted += [piece] if isinstance(piece, ir.Text) else [ir.Text('"'), piece, ir.Text('"')]
        built = BuiltText((ir.Text("(( "), *quoted, ir.Text(" ))")), shell.locate(span))
        if self.depth >= _MAX_DEPTH or re.search(r"[$`]", built.source.text):
            return None
        try:
            commands = parse(built.source).body.commands
        except ScriptError:
            return None
        command = commands[0] if len(commands) == 1 else None
        if not isinstance(command, nodes.ArithCommand):
            return None
        if isinstance(command.expression, nodes.ArithText):
            return None
        shell.built[built.source] = built
        return Arithmetic(shell, self.expand, self.depth + 1).value(command.expression)

    def _evaluate(self, node: nodes.Arith) -> ir.Value:
        shell = self.shell
        span = shell.locate(node.span)
        match node:
            case nodes.Number():
                return (ir.Text(str(node.value), span),)
            case nodes.ArithName():
                return self._read(node, self._key_of(node))
            case nodes.ArithWord():
                text = self.expand(shell, node.word)
                self._spliced |= bool(_OPERATOR.search((ir.constant(text) or "").strip()[1:]))
                return self.number(text, node.span)
            case nodes.ArithText():
                text = self.expand(shell, node.word)
                if ir.constant(text) is None and _ASSIGNS.search(ir.render(text)):
                    variable_access.forget_all(shell)
                return self.number(text, node.span)
            case nodes.Unary():
                return apply(f"arith{node.operator}", (self.value(node.operand),), span)
            case nodes.Binary():
                return self._binary(node, span)
            case nodes.Ternary():
                condition = self.condition(node.condition)
                arms = shell.branch(
                    condition, lambda: self.value(node.then), lambda: self.value(node.otherwise)
                )
                return choose(condition, *arms)
            case nodes.ArithAssign():
                key = self._key_of(node.target)
                old = self._read(node.target, key) if node.operator != "=" else ()
                value = self.value(node.value)
                if old:
                    value = apply(f"arith{node.operator[:-1]}", (old, value), span)
                self._store(node, key, value)
                return value
            case nodes.Increment():
                key = self._key_of(node.target)
                old = self._read(node.target, key)
                value = apply(f"arith{node.operator[0]}", (old, _ONE), span)
                self._store(node, key, value)
                return old if node.postfix else value
            case _:
                assert_never(node)

    def _binary(self, node: nodes.Binary, span: Span) -> ir.Value:
        shell = self.shell
        left = self.value(node.left)
        if node.operator in ("&&", "||"):
            true = shell.ask("-ne", (left, _ZERO), node.span)
            needed = true if node.operator == "&&" else ir.negate(true)
            right = shell.only_if(needed, lambda: self.value(node.right))
        else:
            right = self.value(node.right)
        if node.operator == ",":
            return right
        if self._spliced:
            return (shapes.fresh(node.span.text, shapes.INTEGER, span),)
        return apply(f"arith{node.operator}", (left, right), span)

    def _key_of(self, node: nodes.ArithName) -> ir.Value | None:
        return self.key(node.index, node.name) if node.index else None

    def _read(self, node: nodes.ArithName, key: ir.Value | None) -> ir.Value:
        shell = self.shell
        variable = variable_access.lookup(shell, node.name)
        if key is None:
            value, unset = arrays.scalar(shell, node.name, variable)
        else:
            value, unset = arrays.subscripted(shell, node.name, variable, key)
        value = through(
            value, variable_access.note_read(shell, node.name, node, variable, value, unset)
        )
        number = self.number(value, node.span)
        shell.note_result(node, number)
        return number

    def _store(
        self, node: nodes.ArithAssign | nodes.Increment, key: ir.Value | None, value: ir.Value
    ) -> None:
        name = node.target.name
        if key is None:
            variable_access.write(self.shell, name, node, value)
        else:
            items = arrays.with_element(variable_access.lookup(self.shell, name), key, value)
            variable_access.write(self.shell, name, node, items=items)
