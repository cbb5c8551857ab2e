"""Blank lines, `elif`, and comments that are too long for their line."""

from itertools import pairwise

from transpile.emit.python import tree as py
from transpile.emit.python.plan.variable_scopes import Variables

_ALWAYS_FITS = 12  # the length of a comment
_ROOM = py.LINE_WIDTH - 6


def lift_long_comments(module: py.LauncherModule, variables: Variables) -> None:
    """Move a comment above its statement, where the two would not fit on one line."""
    for function in (module.main, *module.function_defs):
        _lift_comments(function.body)


def _lift_comments(suite: py.Suite) -> None:
    result: py.Suite = []
    for statement in suite:
        if statement.comment and isinstance(statement, py.SimpleStatement) and not _fits(statement):
            result.append(py.CommentLine(statement.comment, origin=statement.origin))
            statement.comment = ""
        result.append(statement)
        for body in py.blocks_of(statement):
            _lift_comments(body)
    suite[:] = result


def _fits(statement: py.SimpleStatement) -> bool:
    if isinstance(statement, py.Assign | py.AugAssign):
        parts = [statement.target, statement.value]
        own = " = " if isinstance(statement, py.Assign) else " += "
    else:
        parts = [one for one in py.clauses_of(statement)[0][0] if one]
        own = f"{statement.keyword} " if isinstance(statement, py.Jump) else ""
    length = len(own) + sum(map(py.width, parts)) + len(statement.comment)
    short = length < _ROOM or len(statement.comment) < _ALWAYS_FITS
    return short and not any(map(py.is_multiline, parts))


def tidy_blocks(module: py.LauncherModule, variables: Variables) -> None:
    _tidy(module.heading)
    _tidy([one for one in module.definitions if isinstance(one, py.RecordDef)])
    _tidy([module.main, *module.function_defs])


def _tidy(suite: py.Suite) -> None:
    suite[:] = _with_shifts_joined(without_extra_blank_lines(suite))
    for statement in suite:
        if isinstance(statement, py.IfChain):
            _join_else_if(statement)
        for body in py.blocks_of(statement):
            _tidy(body)


def _with_shifts_joined(suite: py.Suite) -> py.Suite:
    """Twice `del argv[:1]` is `del argv[:2]`."""
    result: py.Suite = []
    for statement in suite:
        earlier, count = (_shifted_by(result[-1]) if result else 0), _shifted_by(statement)
        if count and py.leaves(result[-1:]) and not statement.comment:
            continue  # it is never reached
        if earlier and count:
            last = result.pop()
            comment = f"{last.comment}  {statement.comment}".strip()
            dropped = py.Slicing(py.ARGV, None, earlier + count)
            statement = py.Delete(dropped, origin=last.origin, comment=comment)
        result.append(statement)
    return result


def _shifted_by(statement: py.Statement) -> int:
    dropped = statement.value if isinstance(statement, py.Delete) else None
    return dropped.stop or 0 if isinstance(dropped, py.Slicing) else 0


def without_extra_blank_lines(suite: py.Suite) -> py.Suite:
    """None at either end, and never two together."""
    kept = [
        one
        for before, one in pairwise([py.BlankLine(), *suite])
        if not (isinstance(before, py.BlankLine) and isinstance(one, py.BlankLine))
    ]
    return kept[:-1] if kept and isinstance(kept[-1], py.BlankLine) else kept


def _join_else_if(chain: py.IfChain) -> None:
    while chain.is_complete and not (last := chain.clauses[-1]).comment:
        if len(last.body) != 1 or not isinstance(last.body[0], py.IfChain):
            return
        chain.clauses[-1:] = last.body[0].clauses
