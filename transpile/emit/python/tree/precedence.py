"""Where an expression needs parentheses."""

from enum import IntEnum, auto

from transpile.emit.python.tree.expressions import (
    Attribute,
    BinOp,
    Expr,
    FunctionCall,
    IfExp,
    Indexing,
    Int,
    Lambda,
    ListComp,
    Slicing,
    Starred,
    Str,
    UnaryOp,
)
from transpile.emit.python.tree.literals import long_form


class Precedence(IntEnum):
    """Loosest first."""

    LAMBDA = auto()
    IF_EXP = auto()
    OR = auto()
    AND = auto()
    NOT = auto()
    COMPARE = auto()
    BIT_OR = auto()
    BIT_XOR = auto()
    BIT_AND = auto()
    SHIFT = auto()
    SUM = auto()
    PRODUCT = auto()
    SIGN = auto()
    POWER = auto()
    ATOM = auto()


_OF_OPERATORS = {
    "or": Precedence.OR,
    "and": Precedence.AND,
    **dict.fromkeys(["==", "!=", "<", "<=", ">", ">="], Precedence.COMPARE),
    **dict.fromkeys(["in", "not in", "is", "is not"], Precedence.COMPARE),
    "|": Precedence.BIT_OR,
    "^": Precedence.BIT_XOR,
    "&": Precedence.BIT_AND,
    **dict.fromkeys(["<<", ">>"], Precedence.SHIFT),
    **dict.fromkeys(["+", "-"], Precedence.SUM),
    **dict.fromkeys(["*", "//", "%"], Precedence.PRODUCT),
    "**": Precedence.POWER,
}


def precedence(node: Expr) -> Precedence:
    if isinstance(node, Str):
        node = long_form(node) or node
    if isinstance(node, BinOp):
        return _OF_OPERATORS[node.operator]
    if isinstance(node, UnaryOp):
        return Precedence.NOT if node.operator == "not" else Precedence.SIGN
    if isinstance(node, Int) and node.value < 0:
        return Precedence.SIGN
    if isinstance(node, IfExp | Lambda):
        return Precedence.IF_EXP if isinstance(node, IfExp) else Precedence.LAMBDA
    return Precedence.ATOM


def _needed(node: Expr) -> tuple[int, ...]:
    """The least precedence for each of its first children. Any others may have any."""
    if isinstance(node, BinOp):
        own = precedence(node)
        if own is Precedence.POWER:
            return Precedence.ATOM, Precedence.SIGN
        if own is Precedence.COMPARE:  # comparisons would chain
            return own + 1, own + 1
        return (own, own) if own <= Precedence.AND else (own, own + 1)
    if isinstance(node, UnaryOp):
        return (Precedence.NOT if node.operator == "not" else Precedence.ATOM,)
    if isinstance(node, IfExp):
        return Precedence.OR, Precedence.OR, Precedence.IF_EXP
    if isinstance(node, ListComp):
        return Precedence.LAMBDA, Precedence.OR
    if isinstance(node, FunctionCall | Attribute | Indexing | Slicing):
        return (Precedence.ATOM,)
    return (Precedence.BIT_OR,) if isinstance(node, Starred) else ()


def operands(node: Expr) -> list[tuple[Expr, bool]]:
    """Its children, each with whether it needs parentheses."""
    if not node.children:
        return []
    needed = _needed(node)
    return [
        (child, place < len(needed) and precedence(child) < needed[place])
        for place, child in enumerate(node.children)
    ]
