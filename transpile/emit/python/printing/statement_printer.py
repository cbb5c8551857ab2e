"""Typed statements to text, through libcst."""

import sys
from collections import ChainMap
from collections.abc import Mapping
from typing import cast

import libcst as cst
from typing_extensions import assert_never

from transpile.emit.python import tree as py
from transpile.emit.python.printing.expression_printer import (
    ExpressionPrinter,
    annotation,
    line_end,
)

# libcst nests each `elif`, and each line of a long string, in the one before.
_RECURSION_LIMIT = 12_000


def print_suite(suite: py.Suite, names: Mapping[py.PythonSymbol, str]) -> str:
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(max(limit, _RECURSION_LIMIT))
    try:
        statements, footer = _lines(suite, ExpressionPrinter(names))
        return cst.Module(statements, footer=footer).code if suite else ""
    finally:
        sys.setrecursionlimit(limit)


_Printed = cst.SimpleStatementLine | cst.BaseCompoundStatement


def _lines(
    suite: py.Suite, printer: ExpressionPrinter
) -> tuple[list[_Printed], list[cst.EmptyLine]]:
    """The statements, each holding the comments above it, and the comments after the last."""
    statements: list[_Printed] = []
    above: list[cst.EmptyLine] = []
    for one in suite:
        if isinstance(one, py.BlankLine):
            above.append(cst.EmptyLine(indent=False))
        elif isinstance(one, py.CommentLine):
            above.append(cst.EmptyLine(comment=cst.Comment(one.text)))
        elif isinstance(one, py.SimpleStatement):
            code = [_simple(one, printer)]
            statements.append(cst.SimpleStatementLine(code, above, line_end(one.comment)))
            above = []
        else:
            statements.append(_compound(one, printer).with_changes(leading_lines=above))
            above = []
    return statements, above


def _block(suite: py.Suite, printer: ExpressionPrinter, comment: str = "") -> cst.IndentedBlock:
    statements, footer = _lines(suite, printer)
    if not statements:
        statements, footer = [cst.SimpleStatementLine([cst.Pass()], footer)], []
    return cst.IndentedBlock(statements, line_end(comment), footer=footer)


def _simple(node: py.SimpleStatement, printer: ExpressionPrinter) -> cst.BaseSmallStatement:
    expression = printer.expression
    match node:
        case py.Assign():
            target = cst.AssignTarget(_target(node.target, printer))
            return cst.Assign([target], _without_parentheses(expression(node.value)))
        case py.AugAssign():
            operator = cst.AddAssign() if node.operator == "+" else cst.SubtractAssign()
            return cst.AugAssign(_target(node.target, printer), operator, expression(node.value))
        case py.ExprStatement():
            return cst.Expr(expression(node.value))
        case py.Delete():
            return cst.Del(cast("cst.BaseDelTargetExpression", expression(node.value)))
        case py.Jump():
            if node.value is None:
                return cst.Break() if node.keyword == "break" else cst.Continue()
            return (cst.Return if node.keyword == "return" else cst.Raise)(expression(node.value))
        case py.ScopeDeclaration():
            names = [cst.NameItem(cst.Name(printer.names[one.symbol])) for one in node.names]
            return cst.Global(names) if node.keyword == "global" else cst.Nonlocal(names)
        case py.ClassField():
            default = expression(node.default) if node.default else None
            return cst.AnnAssign(cst.Name(node.name), annotation(node.annotation), default)
        case _:
            assert_never(node)


def _target(node: py.Expr, printer: ExpressionPrinter) -> cst.BaseAssignTargetExpression:
    return cast("cst.BaseAssignTargetExpression", _without_parentheses(printer.expression(node)))


def _without_parentheses(node: cst.BaseExpression) -> cst.BaseExpression:
    return node.with_changes(lpar=(), rpar=()) if isinstance(node, cst.Tuple) else node


def _compound(node: py.CompoundStatement, printer: ExpressionPrinter) -> cst.BaseCompoundStatement:
    expression = printer.expression
    match node:
        case py.IfChain():
            return _if_chain(node.clauses, printer)
        case py.ForLoop():
            body = _block(node.body, printer, node.comment)
            return cst.For(_target(node.target, printer), expression(node.items), body)
        case py.WhileLoop():
            return cst.While(expression(node.test), _block(node.body, printer, node.comment))
        case py.With():
            name = cst.AsName(cst.Name(printer.names[node.target.symbol])) if node.target else None
            item = cst.WithItem(expression(node.context), name)
            return cst.With([item], _block(node.body, printer))
        case py.TryFinally():
            final = cst.Finally(_block(node.final, printer))
            return cst.Try(_block(node.body, printer), finalbody=final)
        case py.FunctionDef():
            return _function(node, printer)
        case py.RecordDef():
            title, body = cst.Name(printer.names[node.symbol]), _block(node.body, printer)
            if node.is_dataclass:
                frozen = expression(py.call("dataclass", py.Keyword("frozen", py.TRUE)))
                return cst.ClassDef(title, body, decorators=[cst.Decorator(frozen)])
            return cst.ClassDef(title, body, [cst.Arg(cst.Name("NamedTuple"))])
        case _:
            assert_never(node)


def _if_chain(clauses: list[py.IfClause], printer: ExpressionPrinter) -> cst.If:
    following: cst.If | cst.Else | None = None
    for clause in reversed(clauses):
        body = _block(clause.body, printer, clause.comment)
        test = printer.expression(clause.test) if clause.test else None
        following = cst.If(test, body, following) if test else cst.Else(body)
    return cst.ensure_type(following, cst.If)


def _function(node: py.FunctionDef, outer: ExpressionPrinter) -> cst.FunctionDef:
    names = ChainMap(node.names, outer.names)  # type: ignore[arg-type]
    unused = {symbol: "_" + names[symbol].strip("_") for symbol in node.unused}
    printer = ExpressionPrinter(names.new_child(unused))
    return cst.FunctionDef(
        cst.Name(names[node.symbol]),
        printer.parameters(node.parameters),
        _block(node.body, printer),
        returns=annotation(node.returns),
    )
