"""Counting with `+=` and `-=`."""

from transpile.emit.python import tree as py


def augmented_assignment(statement: py.Statement) -> py.Statement | None:
    """`step = step + 1` is `step += 1`."""
    if not (isinstance(statement, py.Assign) and isinstance(statement.target, py.Name)):
        return None
    value = statement.value
    if not (isinstance(value, py.BinOp) and value.left == py.read_of(statement.target.symbol)):
        return None
    if value.operator in ("+", "-") and isinstance(value.right, py.Int) and value.right.value >= 0:
        return py.AugAssign(statement.target, value.operator, value.right)
    return None
