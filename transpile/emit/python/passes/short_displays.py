"""Give a command or a small table no more lines than a person would."""

import re
from collections import Counter
from dataclasses import replace
from functools import partial

from transpile.emit.python import tree as py
from transpile.emit.python.plan.variable_scopes import Variables

_INDENT = 4
_MOST_OPTIONS_ON_A_LINE = 2
_COMMAND_WORD = re.compile(r"[a-z][\w.-]{0,19}")
_PYTHON = re.compile(r"python[\d.]*")


def shorten_displays(module: py.LauncherModule, variables: Variables) -> None:
    for function in (module.main, *module.function_defs):
        reads = Counter(one.symbol for one in py.names_in([function]) if not one.written)
        _shorten(function.body, py.LINE_WIDTH - _INDENT, reads)


def _shorten(suite: py.Suite, room: int, reads: Counter[py.PythonSymbol]) -> None:
    result: py.Suite = []
    for statement in suite:
        for block in py.blocks_of(statement):
            _shorten(block, room - _INDENT, reads)
        is_command = isinstance(statement, py.Assign) and _is_temporary(statement.target)
        py.rewrite_lines(statement, partial(_with_joined_rows, room - _INDENT, is_command))
        if isinstance(statement, py.Assign | py.AugAssign):
            used = py.width(statement.target) + len(" += ") + len(statement.comment)
            statement.value = _shortened(statement.value, room - used)
        if isinstance(statement, py.AugAssign) and (items := _items_on_a_line(statement.value)):
            statement.value = py.as_list(items)  # `+=` copies them anyway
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
    spread = _items_on_a_line(item.value, "()") if isinstance(item, py.Starred) else ()
    return spread or (item,)


def _items_on_a_line(value: py.Expr, brackets: str = "[]") -> tuple[py.Expr, ...]:
    if isinstance(value, py.Display) and value.brackets == brackets and not value.layout:
        return value.items
    return ()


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


def _with_joined_rows(room: int, is_command: bool, command: py.Expr) -> py.Expr:
    """`ray job submit` and `python -u train.py` each read as one thing, and so do tables."""
    if not isinstance(command, py.Display) or command.brackets != "[]":
        return command
    layout = command.layout
    given = layout.rows if layout else [py.DisplayRow()] * len(command.items)
    items: list[py.Expr] = []
    rows: list[py.DisplayRow] = []
    for item, row in zip(command.items, given, strict=True):
        joined = None
        if items and not _has_comments((rows[-1], row)):
            joined = _joined_tables(items[-1], item)
            opens = is_command and len(items) == 1
            if layout and not joined and _goes_on(_row_items(items[-1]), item, opens):
                joined = py.spread(py.tuple_of([*_row_items(items[-1]), *_row_items(item)]))
        if joined and py.width(joined) < room:
            items[-1] = joined
        else:
            items.append(item)
            rows.append(row)
    if len(items) == len(command.items):
        return command
    return replace(command, items=tuple(items), layout=layout and replace(layout, rows=(*rows,)))


def _joined_tables(first: py.Expr, second: py.Expr) -> py.Expr | None:
    if not (isinstance(first, py.Starred) and isinstance(second, py.Starred)):
        return None
    before, after = (py.call_arguments(one.value, "flags") for one in (first, second))
    if before and after and all(isinstance(one, py.Name) for one in (*before, *after)):
        return py.spread(py.call("flags", *before, *after, gives=py.Type.LIST))
    return None


def _goes_on(row: tuple[py.Expr, ...], item: py.Expr, opens_command: bool) -> bool:
    """Does the item still name the program that the row names?"""
    words = [one.constant or "" for one in row]
    following = _row_items(item)[0].constant or ""
    if _PYTHON.fullmatch(words[0]):
        names_program = following in ("-u", "-m") or following.endswith(".py")
        return names_program and set(words[1:]) <= {"-u"}
    are_words = all(map(_COMMAND_WORD.fullmatch, [*words, following]))
    return opens_command and are_words and not _PYTHON.fullmatch(following)


def _take_in(
    statement: py.Statement, before: py.Statement, room: int, reads: Counter[py.PythonSymbol]
) -> bool:
    """Put a list that was named only for its length into the call that it is for, if it fits."""
    if not isinstance(before, py.Assign) or not isinstance(before.target, py.Name):
        return False
    symbol, value = before.target.symbol, before.value
    if not _is_temporary(before.target) or reads[symbol] != 1 or before.comment:
        return False
    if not _items_on_a_line(value) or py.is_multiline(value):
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
