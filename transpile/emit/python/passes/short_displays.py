"""Give a command or a small table no more lines than a person would."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial
from itertools import takewhile

from transpile.emit.python import tree as py
from transpile.emit.python.plan.variable_scopes import Variables

_INDENT = 4
_MOST_OPTIONS_ON_A_LINE = 2
_COMMAND_WORD = re.compile(r"[a-z][\w.-]{0,19}|-u")


def shorten_displays(module: py.LauncherModule, variables: Variables) -> None:
    for function in (module.main, *module.function_defs):
        reads = Counter(one.symbol for one in py.names_in([function]) if not one.written)
        _shorten(function.body, py.LINE_WIDTH - _INDENT, reads)


def _shorten(suite: py.Suite, room: int, reads: Counter[py.PythonSymbol]) -> None:
    result: py.Suite = []
    for statement in suite:
        for block in py.blocks_of(statement):
            _shorten(block, room - _INDENT, reads)
        if isinstance(statement, py.Assign | py.AugAssign):
            used = py.width(statement.target) + len(" += ") + len(statement.comment)
            statement.value = _shortened(statement.value, room - used)
            if isinstance(statement, py.Assign) and _is_temporary(statement.target):
                statement.value = _with_opening_row(statement.value)
        if result and _take_in(statement, result[-1], room, reads):
            result.pop()
        result.append(statement)
    suite[:] = result


def _is_temporary(name: py.Expr) -> bool:
    return isinstance(name, py.Name) and name.symbol.kind is py.SymbolKind.TEMPORARY


def _has_comments(rows: tuple[py.DisplayRow, ...]) -> bool:
    return any(row.above or row.comment for row in rows)


def _row_items(item: py.Expr) -> tuple[py.Expr, ...]:
    """What a row holds. A spread tuple only keeps an option and its value together."""
    match item:
        case py.Starred(py.Display("()", items, None)):
            return items
    return (item,)


def _shortened(value: py.Expr, room: int) -> py.Expr:
    if not isinstance(value, py.Display) or not (layout := value.layout):
        return value
    if layout.comment or layout.below or _has_comments(layout.rows):
        return value
    script_lines = {row.origin.line if row.origin else None for row in layout.rows}
    is_table = value.brackets == "{}"
    if is_table and (len(script_lines) > 1 or len(value.items) > _MOST_OPTIONS_ON_A_LINE):
        return value
    items = tuple(one for item in value.items for one in _row_items(item))
    line = replace(value, items=items, layout=None)
    return line if py.width(line) <= room and not py.is_multiline(line) else value


def _with_opening_row(command: py.Expr) -> py.Expr:
    """`ray job submit` and `python -m train` each read as one thing."""
    if not isinstance(command, py.Display) or command.brackets != "[]" or not command.layout:
        return command
    items, rows = command.items, command.layout.rows
    count = len(list(takewhile(lambda one: _COMMAND_WORD.fullmatch(one.constant or ""), items)))
    if 0 < count < len(items) and _row_items(items[count])[0].constant == "-m":
        count += 1
    opening = py.tuple_of(one for item in items[:count] for one in _row_items(item))
    if count < 2 or _has_comments(rows[:count]) or py.width(opening) > py.LINE_WIDTH - 20:
        return command
    layout = replace(command.layout, rows=(rows[0], *rows[count:]))
    return replace(command, items=(py.spread(opening), *items[count:]), layout=layout)


def _take_in(
    statement: py.Statement, before: py.Statement, room: int, reads: Counter[py.PythonSymbol]
) -> bool:
    """Put a list that was named only for its length into the call that it is for, if it fits."""
    match before:
        case py.Assign(py.Name(symbol) as target, py.Display("[]") as value, comment=""):
            if not _is_temporary(target) or reads[symbol] != 1 or py.is_multiline(value):
                return False
        case _:
            return False
    if not isinstance(statement, py.ExprStatement | py.Jump | py.Assign) or not statement.value:
        return False
    first = statement.value  # what is evaluated first
    while isinstance(first, py.FunctionCall) and isinstance(first.function, py.HelperName):
        first = first.arguments[0] if first.arguments else py.NONE
    ahead = py.width(statement.target) + len(" = ") if isinstance(statement, py.Assign) else 0
    ahead += len("return ") * isinstance(statement, py.Jump) + len(statement.comment)
    joined = py.rewritten(statement.value, partial(_swapped, py.Name(symbol), value))
    if first != py.Name(symbol) or ahead + py.width(joined) > room:
        return False
    statement.value = joined
    return True


def _swapped(old: py.Expr, new: py.Expr, node: py.Expr) -> py.Expr:
    return new if node == old else node
