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
    _tidy([module.main, *module.function_defs])


def _tidy(suite: py.Suite) -> None:
    suite[:] = without_extra_blank_lines(suite)
    for statement in suite:
        if isinstance(statement, py.IfChain):
            _join_else_if(statement)
        for body in py.blocks_of(statement):
            _tidy(body)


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
