"""Blank lines, `elif`, and comments that are too long for their line."""

from __future__ import annotations

from itertools import pairwise

from transpile.emit.python.plan.variables import Variables
from transpile.emit.python.tree.launcher import LauncherModule
from transpile.emit.python.tree.size import LINE_WIDTH, is_multiline, width
from transpile.emit.python.tree.statements import (
    Assign,
    AugAssign,
    BlankLine,
    CommentLine,
    IfChain,
    Jump,
    SimpleStatement,
    Suite,
    blocks_of,
    clauses_of,
)

_ALWAYS_FITS = 12  # the length of a comment
_ROOM = LINE_WIDTH - 6


def lift_long_comments(module: LauncherModule, variables: Variables) -> None:
    """Move a comment above its statement, where the two would not fit on one line."""
    for function in (module.main, *module.function_defs):
        _lift_comments(function.body)


def _lift_comments(suite: Suite) -> None:
    result: Suite = []
    for statement in suite:
        if statement.comment and isinstance(statement, SimpleStatement) and not _fits(statement):
            result.append(CommentLine(statement.comment, origin=statement.origin))
            statement.comment = ""
        result.append(statement)
        for body in blocks_of(statement):
            _lift_comments(body)
    suite[:] = result


def _fits(statement: SimpleStatement) -> bool:
    if isinstance(statement, Assign | AugAssign):
        parts = [statement.target, statement.value]
        own = " = " if isinstance(statement, Assign) else " += "
    else:
        parts = [one for one in clauses_of(statement)[0][0] if one]
        own = f"{statement.keyword} " if isinstance(statement, Jump) else ""
    length = len(own) + sum(map(width, parts)) + len(statement.comment)
    short = length < _ROOM or len(statement.comment) < _ALWAYS_FITS
    return short and not any(map(is_multiline, parts))


def tidy_blocks(module: LauncherModule, variables: Variables) -> None:
    _tidy(module.heading)
    _tidy([module.main, *module.function_defs])


def _tidy(suite: Suite) -> None:
    suite[:] = without_extra_blank_lines(suite)
    for statement in suite:
        if isinstance(statement, IfChain):
            _join_else_if(statement)
        for body in blocks_of(statement):
            _tidy(body)


def without_extra_blank_lines(suite: Suite) -> Suite:
    """None at either end, and never two together."""
    kept = [
        one
        for before, one in pairwise([BlankLine(), *suite])
        if not (isinstance(before, BlankLine) and isinstance(one, BlankLine))
    ]
    return kept[:-1] if kept and isinstance(kept[-1], BlankLine) else kept


def _join_else_if(chain: IfChain) -> None:
    while chain.is_complete and not (last := chain.clauses[-1]).comment:
        if len(last.body) != 1 or not isinstance(last.body[0], IfChain):
            return
        chain.clauses[-1:] = last.body[0].clauses
