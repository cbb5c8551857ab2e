"""Move the settings of `main` to the top of the file, each with its comments."""

from collections import Counter, defaultdict
from functools import partial
from itertools import groupby, takewhile
from typing import TypeGuard

from transpile.emit.python import tree as py
from transpile.emit.python.plan.disabled_lines import disabled_setting
from transpile.emit.python.plan.variable_plan import Kind
from transpile.emit.python.plan.variable_scopes import Variables


def hoist_constants(module: py.LauncherModule, variables: Variables) -> None:
    writes = Counter(name.symbol for name in py.names_in(module.body) if name.written)
    scalars = {
        one.symbol for one in variables.by_symbol.values() if one.kind in (Kind.STR, Kind.INT)
    }
    scalars -= module.read_first | module.shared_with_bash
    allowed = {symbol for symbol in scalars if writes[symbol] == 1}
    if not variables.has_traps:
        allowed |= _split_first_values(module.main.body, scalars - allowed - module.globals)
    kept: py.Suite = []
    settings = _settings(module.main.body, allowed, module.upper_case)
    places = _places_of_disabled(module.main.body, module.upper_case, variables)
    places |= {one: one in settings for one in filter(py.is_code, module.main.body)}
    for paragraph in _paragraphs(module.main.body):
        moved = _with_comments(paragraph, places)
        up = [one for one in paragraph if one in moved or isinstance(one, py.BlankLine)]
        module.constants += [py.BlankLine(), *up]
        kept += [py.BlankLine(), *(one for one in paragraph if one not in moved)]
    module.main.body = kept
    module.constants += [
        py.Assign(py.write_to(symbol), py.NONE) for symbol in module.never_assigned
    ]
    module.globals |= module.upper_case


def _split_first_values(body: py.Suite, symbols: set[py.PythonSymbol]) -> set[py.PythonSymbol]:
    """Give a setting a name of its own until it is replaced, as after a sourced file."""
    uses: dict[py.PythonSymbol, py.Suite] = defaultdict(list)
    writes: set[tuple[py.PythonSymbol, py.Statement]] = set()
    for statement in body:
        names = py.names_in([statement])
        writes.update((one.symbol, statement) for one in names if one.written)
        for symbol in {one.symbol for one in names} & symbols:
            uses[symbol].append(statement)
    found = set()
    for symbol, (first, *later) in uses.items():
        target = py.write_to(symbol)
        readers = list(takewhile(lambda one: (symbol, one) not in writes, later))  # noqa: B023
        second = later[len(readers)] if later[len(readers) :] else None
        if not (_assigns(first, target) and first.may_be_constant and _assigns(second, target)):
            continue
        # Nobody would want to edit a value that nothing reads, or that a constant replaces.
        is_read = readers or py.Name(symbol) in second.value.nodes
        has_closure = any(isinstance(one, py.FunctionDef) for one in py.statements_in(readers))
        is_setting = first.value.constant is not None and second.value.constant is None
        if is_setting and is_read and not has_closure:
            setting = symbol._replace(number=1)
            first.target = py.write_to(setting)
            for statement in py.statements_in([*readers, second]):
                py.rewrite_lines(statement, partial(_renamed, symbol, setting))
            found.add(setting)
    return found


def _assigns(statement: py.Statement | None, target: py.Name) -> TypeGuard[py.Assign]:
    return isinstance(statement, py.Assign) and statement.target == target


def _renamed(old: py.PythonSymbol, new: py.PythonSymbol, node: py.Expr) -> py.Expr:
    return py.read_of(new, node.type) if node == py.Name(old) else node


def _paragraphs(suite: py.Suite) -> list[py.Suite]:
    """Stretches between blank lines. Comments belong to the code that follows them."""
    found: list[py.Suite] = [[]]
    for statement in suite:
        if isinstance(statement, py.BlankLine) and py.has_code(found[-1]):
            found.append([])
        found[-1].append(statement)
    return found


def _settings(
    body: py.Suite, allowed: set[py.PythonSymbol], hoisted: set[py.PythonSymbol]
) -> set[py.Statement]:
    """The assignments that need only earlier constants. Their variables join `hoisted`."""
    found: set[py.Statement] = set()
    for statement in body:
        if isinstance(statement, py.Assign) and statement.may_be_constant:
            target, *reads = (name.symbol for name in py.names_in([statement]))
            if target in allowed and hoisted.issuperset(reads) and _is_inert(statement):
                hoisted.add(target)
                found.add(statement)
    return found


def _is_inert(statement: py.Assign) -> bool:
    """It runs on import: there are no helpers yet, and a division by 0 would be a traceback."""
    operations = (one for one in statement.value.nodes if isinstance(one, py.BinOp))
    divides = any(one.operator in ("//", "%") and not one.right.constant for one in operations)
    return not divides and not py.helpers_in([statement])


def _places_of_disabled(
    body: py.Suite, hoisted: set[py.PythonSymbol], variables: Variables
) -> dict[py.Statement, bool]:
    """For each `# NAME=other`: does it belong above `main`? No entry if nothing reads it."""
    places: dict[py.Statement, bool] = {}
    names = {one.name for one in hoisted}
    for line in body:
        if isinstance(line, py.CommentLine) and (setting := disabled_setting(line.text)):
            name, start = setting.name, line.origin.start if line.origin else 0
            mentions = variables.index.of(name)
            is_late = any(not one.writes and one.position < start for one in mentions)
            if mentions or setting.exports:
                places[line] = name in names and not is_late
    return places


def _with_comments(paragraph: py.Suite, places: dict[py.Statement, bool]) -> set[py.Statement]:
    """What moves up. A comment goes with the line below it, or else with the last line."""
    moves = [places[one] for one in paragraph if one in places]
    if all(moves):
        return set(paragraph) if moves else set()
    moved: set[py.Statement] = set()
    # Blocks of comments come first, each of which may be for another place.
    for _, lines in groupby(reversed(paragraph), lambda one: isinstance(one, py.BlankLine)):
        block = list(lines)
        goes = next((places[one] for one in block if one in places), False)
        for statement in block:
            goes = places.get(statement, goes)
            moved.update([statement] if goes else [])
    return moved
