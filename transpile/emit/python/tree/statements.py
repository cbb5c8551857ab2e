"""Python statements, with their comments and the places in the script that they came from."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Literal, cast

from typing_extensions import assert_never

from transpile.emit.python.tree.builders import write_to
from transpile.emit.python.tree.expressions import (
    Expr,
    ExprNode,
    HelperName,
    Name,
    Parameter,
    rewritten,
)
from transpile.emit.python.tree.symbols import PythonSymbol
from transpile.syntax.source import Span


@dataclass(eq=False, kw_only=True)
class StatementNode:
    origin: Span | None = None
    comment: str = ""  # at the end of its first line


@dataclass(eq=False)
class BlankLine(StatementNode):
    pass


@dataclass(eq=False)
class CommentLine(StatementNode):
    text: str


@dataclass(eq=False)
class Assign(StatementNode):
    target: Expr
    value: Expr
    may_be_constant: bool = False  # it sets a variable of the script, and could leave `main`
    is_from_step: bool = False  # it takes back the text that a bash step left in a variable


@dataclass(eq=False)
class AugAssign(StatementNode):
    target: Name
    operator: str
    value: Expr


@dataclass(eq=False)
class ExprStatement(StatementNode):
    value: Expr


@dataclass(eq=False)
class Delete(StatementNode):
    value: Expr


@dataclass(eq=False)
class Jump(StatementNode):
    keyword: Literal["return", "raise", "break", "continue"]
    value: Expr | None = None


@dataclass(eq=False)
class ScopeDeclaration(StatementNode):
    keyword: Literal["global", "nonlocal"]
    names: tuple[Name, ...]


@dataclass(eq=False)
class ClassField(StatementNode):
    name: str
    annotation: str
    default: Expr | None = None


@dataclass(eq=False)
class IfClause(StatementNode):
    test: Expr | None  # None for `else`
    body: Suite


@dataclass(eq=False)
class IfChain(StatementNode):
    clauses: list[IfClause]

    @property
    def is_complete(self) -> bool:
        return self.clauses[-1].test is None


@dataclass(eq=False)
class ForLoop(StatementNode):
    target: Name
    items: Expr
    body: Suite = field(default_factory=list)


@dataclass(eq=False)
class WhileLoop(StatementNode):
    test: Expr
    body: Suite = field(default_factory=list)


@dataclass(eq=False)
class With(StatementNode):
    context: Expr
    body: Suite
    target: Name | None = None


@dataclass(eq=False)
class TryFinally(StatementNode):
    body: Suite
    final: Suite


@dataclass(eq=False)
class FunctionDef(StatementNode):
    symbol: PythonSymbol
    parameters: tuple[Parameter, ...]
    returns: str
    body: Suite
    unused: set[PythonSymbol] = field(default_factory=set)  # locals that nothing reads
    names: dict[PythonSymbol, str] = field(default_factory=dict)  # of its locals


@dataclass(eq=False)
class RecordDef(StatementNode):
    """A named tuple, or a frozen dataclass."""

    symbol: PythonSymbol
    body: Suite
    is_dataclass: bool = False


SimpleStatement = Assign | AugAssign | ExprStatement | Delete | Jump | ScopeDeclaration | ClassField
CompoundStatement = IfChain | ForLoop | WhileLoop | With | TryFinally | FunctionDef | RecordDef
Statement = BlankLine | CommentLine | SimpleStatement | CompoundStatement
Suite = list[Statement]


def clauses_of(statement: Statement) -> list[tuple[tuple[Expr | None, ...], Suite]]:
    """Each of its own lines: the expressions in it, and the block below it."""
    match statement:
        case BlankLine() | CommentLine():
            return []
        case Assign():
            return [((statement.target, statement.value), [])]
        case AugAssign():
            return [((Name(statement.target.symbol), statement.target, statement.value), [])]
        case ExprStatement() | Delete() | Jump():
            return [((statement.value,), [])]
        case ScopeDeclaration():
            return [(statement.names, [])]
        case ClassField():
            return [((statement.default,), [])]
        case IfChain():
            return [((one.test,), one.body) for one in statement.clauses]
        case ForLoop():
            return [((statement.target, statement.items), statement.body)]
        case WhileLoop():
            return [((statement.test,), statement.body)]
        case With():
            return [((statement.context, statement.target), statement.body)]
        case TryFinally():
            return [((), statement.body), ((), statement.final)]
        case FunctionDef():
            return [((write_to(statement.symbol), *statement.parameters), statement.body)]
        case RecordDef():
            maker = HelperName("dataclass" if statement.is_dataclass else "NamedTuple")
            return [((write_to(statement.symbol), maker), statement.body)]
        case _:
            assert_never(statement)


def rewrite_lines(statement: Statement, change: Callable[[Expr], Expr]) -> None:
    """Apply a change to each expression node of its own lines."""
    for line in statement.clauses if isinstance(statement, IfChain) else [statement]:
        for name, value in vars(line).items():
            if isinstance(value, ExprNode):
                setattr(line, name, rewritten(cast("Expr", value), change))


def blocks_of(statement: Statement) -> list[Suite]:
    if not isinstance(statement, CompoundStatement):
        return []
    return [body for _, body in clauses_of(statement) if body]


def statements_in(suite: Suite) -> Iterator[Statement]:
    """In the order of their lines, nested ones included."""
    for statement in suite:
        yield statement
        for body in blocks_of(statement):
            yield from statements_in(body)


def nodes_of(line: tuple[Expr | None, ...]) -> list[Expr]:
    found: list[Expr] = []
    for expression in filter(None, line):
        found.append(expression)
        found += expression.descendants
    return found


def lines_in(suite: Suite) -> Iterator[list[Expr]]:
    """All expression nodes, line by line."""
    for statement in suite:
        for line, body in clauses_of(statement):
            yield nodes_of(line)
            if body:
                yield from lines_in(body)


def names_in(suite: Suite) -> list[Name]:
    return [node for line in lines_in(suite) for node in line if isinstance(node, Name)]


def symbols_in(suite: Suite) -> set[PythonSymbol]:
    return {name.symbol for name in names_in(suite)}


def helpers_in(suite: Suite) -> set[str]:
    return {node.name for line in lines_in(suite) for node in line if isinstance(node, HelperName)}


def is_code(statement: Statement) -> bool:
    return not isinstance(statement, BlankLine | CommentLine)


def has_code(suite: Suite) -> bool:
    return any(map(is_code, suite))


def leaves(suite: Suite) -> bool:
    """Does control never reach the end of this suite?"""
    return any(map(_always_jumps, suite))


def _always_jumps(statement: Statement) -> bool:
    if isinstance(statement, IfChain):
        return statement.is_complete and all(leaves(one.body) for one in statement.clauses)
    if isinstance(statement, With | TryFinally):
        return leaves(statement.body)
    return isinstance(statement, Jump)
