"""Spread joined text that is far too long for a line over several."""

import re

from transpile.emit.python import tree as py
from transpile.emit.python.plan.variable_scopes import Variables

_LONGEST = 120
_ROW = 76
_TEXT = py.Str | py.StackedStr
_BREAK = re.compile(r"(?<=[ ,])(?=[^ ])")


def wrap_long_strings(module: py.LauncherModule, variables: Variables) -> None:
    texts = (one for line in py.lines_in(module.body) for one in line if isinstance(one, _TEXT))
    # Text inside other text must stay on its line.
    inner = {node for text in texts for node in text.descendants if isinstance(node, py.Str)}
    tables = {one for one in module.body if variables.fold and _is_table(one)}
    for statement in py.statements_in([one for one in module.body if one not in tables]):
        py.rewrite_lines(statement, lambda node: _wrapped(node, inner))


def _is_table(statement: py.Statement) -> bool:
    """A recipe's value is replaced as a whole, so it stays in one piece."""
    return py.RECIPE_CLASS in py.symbols_in([statement])


def _wrapped(text: py.Expr, inner: set[py.Str]) -> py.Expr:
    if isinstance(text, py.StackedStr):
        return py.StackedStr(tuple(row for line in text.rows for row in _rows(line)))
    if not isinstance(text, py.Str) or py.width(text) <= _LONGEST or text in inner:
        return text
    rows = _rows(text)
    return py.StackedStr(tuple(rows)) if 2 <= len(rows) <= py.MOST_ROWS else text


def _rows(text: py.Str) -> list[py.Str]:
    if text.block or py.long_form(text) or py.width(text) <= _LONGEST:
        return [text]
    rows: list[list[str | py.Expr]] = [[]]
    for chunk in _chunks(text):
        if rows[-1] and py.width(py.Str(py.merged_pieces([*rows[-1], *chunk]))) > _ROW:
            rows.append([])
        rows[-1] += chunk
    return [py.Str(py.merged_pieces(row)) for row in rows]


def _chunks(text: py.Str) -> list[list[str | py.Expr]]:
    """The stretches that stay together: each ends with a field, a blank or a comma."""
    chunks: list[list[str | py.Expr]] = [[]]
    for part in text.parts:
        if not isinstance(part, str):
            chunks[-1].append(part)
            chunks.append([])
            continue
        first, *others = _BREAK.split(part)
        chunks[-1].append(first)
        chunks += [[one] for one in others]
    return [chunk for chunk in chunks if chunk]
