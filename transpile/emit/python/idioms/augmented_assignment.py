"""Counting with `+=` and `-=`."""

from __future__ import annotations

from transpile.emit.python.tree.builders import read_of
from transpile.emit.python.tree.expressions import BinOp, Int, Name
from transpile.emit.python.tree.statements import Assign, AugAssign, Statement


def augmented_assignment(statement: Statement) -> Statement | None:
    """`step = step + 1` is `step += 1`."""
    if not (isinstance(statement, Assign) and isinstance(statement.target, Name)):
        return None
    value = statement.value
    if not (isinstance(value, BinOp) and value.left == read_of(statement.target.symbol)):
        return None
    if value.operator in ("+", "-") and isinstance(value.right, Int) and value.right.value >= 0:
        return AugAssign(statement.target, value.operator, value.right)
    return None
