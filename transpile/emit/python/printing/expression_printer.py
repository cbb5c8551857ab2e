"""Typed expressions to libcst's. The spacing is rough, since ruff lays the code out afterwards."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cache, lru_cache
from keyword import iskeyword

import libcst as cst
from typing_extensions import assert_never

from transpile.emit.python import tree as py

_ARITHMETIC: dict[str, cst.BaseBinaryOp] = {
    "+": cst.Add(),
    "-": cst.Subtract(),
    "*": cst.Multiply(),
    "//": cst.FloorDivide(),
    "%": cst.Modulo(),
    "**": cst.Power(),
    "<<": cst.LeftShift(),
    ">>": cst.RightShift(),
    "&": cst.BitAnd(),
    "|": cst.BitOr(),
    "^": cst.BitXor(),
}
_COMPARISONS: dict[str, cst.BaseCompOp] = {
    "==": cst.Equal(),
    "!=": cst.NotEqual(),
    "<": cst.LessThan(),
    "<=": cst.LessThanEqual(),
    ">": cst.GreaterThan(),
    ">=": cst.GreaterThanEqual(),
    "in": cst.In(),
    "not in": cst.NotIn(),
    "is": cst.Is(),
    "is not": cst.IsNot(),
}
_BOOLEAN: dict[str, cst.BaseBooleanOp] = {"and": cst.And(), "or": cst.Or()}
_UNARY: dict[str, cst.BaseUnaryOp] = {
    "not": cst.Not(),
    "-": cst.Minus(),
    "+": cst.Plus(),
    "~": cst.BitInvert(),
}
_EQUALS = cst.AssignEqual(cst.SimpleWhitespace(""), cst.SimpleWhitespace(""))
# libcst checks each node as it is made. Its nodes never change, so equal ones can be shared.
_name = lru_cache(maxsize=4096)(cst.Name)
_string = lru_cache(maxsize=4096)(cst.SimpleString)


@dataclass(frozen=True)
class ExpressionPrinter:
    names: Mapping[py.PythonSymbol, str]
    quote: str = '"'  # the other one inside an f-string

    def expression(self, node: py.Expr, enclosed: bool = False) -> cst.BaseExpression:
        printed = self._bare(node)
        return _in_parentheses(printed) if enclosed else printed

    def _operands(self, node: py.Expr) -> list[cst.BaseExpression]:
        return [self.expression(child, enclosed) for child, enclosed in py.operands(node)]

    def _bare(self, node: py.Expr) -> cst.BaseExpression:
        match node:
            case py.Name():
                return _name(self.names[node.symbol])
            case py.HelperName() | py.FixedName():
                return _name(node.name)
            case py.Int():
                return _integer(node.value)
            case py.Str():
                other = py.long_form(node)
                return self._bare(other) if other else self._literal(node)
            case py.StackedStr():
                return self._adjacent_literals(node)
            case py.ZeroPadded():
                digits = [cst.FormattedStringText(f"0{node.digits}d")]
                field = cst.FormattedStringExpression(self._bare(node.value), format_spec=digits)
                return cst.FormattedString([field])
            case py.FunctionCall():
                return self._call(node)
            case py.Attribute():
                return cst.Attribute(self._operands(node)[0], _name(node.name))
            case py.Indexing():
                owner, index = self._operands(node)
                return cst.Subscript(owner, [cst.SubscriptElement(cst.Index(index))])
            case py.Slicing():
                start, stop = (
                    None if at is None else _integer(at) for at in (node.start, node.stop)
                )
                bounds = cst.SubscriptElement(cst.Slice(start, stop))
                return cst.Subscript(self._operands(node)[0], [bounds])
            case py.BinOp():
                return _operation(node.operator, *self._operands(node))
            case py.UnaryOp():
                return cst.UnaryOperation(_UNARY[node.operator], self._operands(node)[0])
            case py.IfExp():
                then, test, otherwise = self._operands(node)
                return cst.IfExp(test, then, otherwise)
            case py.ListComp():
                result, items = self._operands(node)
                return cst.ListComp(result, cst.CompFor(cst.Name(node.variable), items))
            case py.Lambda():
                return cst.Lambda(self.parameters(node.parameters), self._bare(node.body))
            case py.Display():
                return self._display(node)
            case py.Starred():
                return cst.StarredElement(self._operands(node)[0])
            case py.KeyValue() | py.Keyword() | py.Parameter():
                raise ValueError(f"a {type(node).__name__} cannot stand alone")
            case _:
                assert_never(node)

    def _literal(self, node: py.Str) -> cst.SimpleString | cst.FormattedString:
        if not node.children and not node.block:
            return _string(py.plain_literal(node.constant or "", self.quote))
        pieces = ["\\\n"] * node.block + [*py.literal_pieces(node)]
        if not node.children:
            return cst.SimpleString('"""' + "".join(map(str, pieces)) + '"""')
        inner = ExpressionPrinter(self.names, quote="'")
        parts = [
            cst.FormattedStringText(one)
            if isinstance(one, str)
            else cst.FormattedStringExpression(inner.expression(one))
            for one in pieces
        ]
        if node.block:
            return cst.FormattedString(parts, start='f"""', end='"""')
        return cst.FormattedString(parts)

    def _adjacent_literals(self, node: py.StackedStr) -> cst.BaseExpression:
        *rows, last = map(self._literal, node.rows)
        text: cst.SimpleString | cst.FormattedString | cst.ConcatenatedString = last
        for row in reversed(rows):
            text = cst.ConcatenatedString(row, text, whitespace_between=_line_break())
        return _in_parentheses(text)

    def _call(self, node: py.FunctionCall) -> cst.Call:
        function = self.expression(*py.operands(node)[0])
        arguments = [self._argument(one) for one in node.arguments]
        if not node.layout:
            return cst.Call(function, arguments)
        opening, commas = _row_breaks(node.layout)
        rows = [one.with_changes(comma=end) for one, end in zip(arguments, commas, strict=True)]
        return cst.Call(function, rows, whitespace_before_args=opening)

    def _argument(self, node: py.Expr) -> cst.Arg:
        if isinstance(node, py.StackedStr):  # the call's own parentheses will do
            return cst.Arg(self._bare(node).with_changes(lpar=[], rpar=[]))
        if not isinstance(node, py.Keyword):
            return cst.Arg(self._bare(node))
        if not node.name:
            return cst.Arg(self._bare(node.value), star="**")
        if iskeyword(node.name):
            return cst.Arg(
                self._bare(py.dictionary([(py.string(node.name), node.value)])), star="**"
            )
        return cst.Arg(self._bare(node.value), _name(node.name), _EQUALS)

    def parameters(self, parameters: tuple[py.Parameter, ...]) -> cst.Parameters:
        printed = [
            cst.Param(
                cst.ensure_type(self._bare(one.name), cst.Name),
                annotation(one.annotation) if one.annotation else None,
                default=self._bare(one.default) if one.default else None,
            )
            for one in parameters
        ]
        if parameters and parameters[-1].starred:
            return cst.Parameters(printed[:-1], star_arg=printed[-1])
        return cst.Parameters(printed)

    def _display(self, node: py.Display) -> cst.BaseExpression:
        commas: list[cst.Comma | cst.MaybeSentinel] = [cst.MaybeSentinel.DEFAULT] * len(node.items)
        opening: cst.BaseParenthesizableWhitespace = cst.SimpleWhitespace("")
        if node.layout:
            opening, commas[:] = _row_breaks(node.layout)
        items = zip(node.items, commas, strict=True)
        if node.brackets == "{}":
            entries = [self._entry(one, comma) for one, comma in items]
            return cst.Dict(entries, lbrace=cst.LeftCurlyBrace(opening))
        elements = [cst.Element(self._bare(one), comma) for one, comma in items]
        if node.brackets == "()":
            return cst.Tuple(elements, lpar=[cst.LeftParen(opening)])
        return cst.List(elements, lbracket=cst.LeftSquareBracket(opening))

    def _entry(self, entry: py.Expr, comma: cst.Comma | cst.MaybeSentinel) -> cst.BaseDictElement:
        if isinstance(entry, py.Starred):
            return cst.StarredDictElement(self._operands(entry)[0], comma)
        key, value = self._operands(entry)
        return cst.DictElement(key, value, comma)


def _in_parentheses(node: cst.BaseExpression) -> cst.BaseExpression:
    return node.with_changes(lpar=[cst.LeftParen()], rpar=[cst.RightParen()])


@lru_cache(maxsize=256)
def _integer(value: int) -> cst.BaseExpression:
    digits = cst.Integer(str(abs(value)))
    return cst.UnaryOperation(cst.Minus(), digits) if value < 0 else digits


def _operation(
    operator: str, left: cst.BaseExpression, right: cst.BaseExpression
) -> cst.BaseExpression:
    if operator in _COMPARISONS:
        return cst.Comparison(left, [cst.ComparisonTarget(_COMPARISONS[operator], right)])
    if operator in _BOOLEAN:
        return cst.BooleanOperation(left, _BOOLEAN[operator], right)
    return cst.BinaryOperation(left, _ARITHMETIC[operator], right)


@cache
def annotation(written: str) -> cst.Annotation:
    return cst.Annotation(cst.parse_expression(written))


@lru_cache(maxsize=64)
def line_end(comment: str) -> cst.TrailingWhitespace:
    if not comment:
        return cst.TrailingWhitespace()
    return cst.TrailingWhitespace(cst.SimpleWhitespace("  "), cst.Comment(comment))


def _row_breaks(layout: py.RowLayout) -> tuple[cst.ParenthesizedWhitespace, list[cst.Comma]]:
    """A line break holds the comment that ends a line, and those above the next one."""
    ends = [layout.comment, *(row.comment for row in layout.rows)]
    above = [*(row.above for row in layout.rows), layout.below]
    return _line_break(ends[0], above[0]), list(map(_row_end, ends[1:], above[1:]))


@lru_cache(maxsize=64)
def _row_end(comment: str, below: tuple[py.OwnLineComment, ...]) -> cst.Comma:
    return cst.Comma(whitespace_after=_line_break(comment, below))


@lru_cache(maxsize=64)
def _line_break(
    comment: str = "", below: tuple[py.OwnLineComment, ...] = ()
) -> cst.ParenthesizedWhitespace:
    lines = [cst.EmptyLine(comment=cst.Comment(one.text)) for one in below]
    return cst.ParenthesizedWhitespace(line_end(comment), lines)
