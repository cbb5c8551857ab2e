"""Move statements to where a person would have written them."""

from __future__ import annotations

import re
from collections import Counter

from transpile.emit.python.code import END, MARK, PROVIDED, READ, WRITE
from transpile.emit.python.tree import Compound, Line, Statement, Suite, pieces_of_code

_REEXPORT = f"{PROVIDED}reexport{END}("
_ITEM = re.compile(rf"(\w+)=({READ}[^{END}]*{END}(?:\.\w+)?)\)\Z")
# Helpers that neither start a program nor end the launcher in a way that a trap could see.
_QUIET = frozenset(
    """element lookup carrying_on reexport
    absolute basename column cut date dirname divide env flags integer is_word item lines matches
    number numeric os platform pwd random re remainder setting substitute substring sys test
    trim_end trim_start words""".split()
)
_QUOTED_NAME = re.compile(r"""(["'])(\w+)(?=\1)""")
_MOST_MOVED_COMMENTS = 3


def _reexported(statement: Statement) -> tuple[str, str] | None:
    if (
        isinstance(statement, Line)
        and statement.code.startswith(_REEXPORT)
        and not statement.comment
    ):
        found = _ITEM.match(statement.code, len(_REEXPORT))
        return (found[1], found[2]) if found else None
    return None


def _is_quiet(statement: Statement, pending: dict[str, str]) -> bool:
    """Can the pending updates of the environment wait until after it?"""
    for code in pieces_of_code([statement]):
        if re.match(r"(return|break|continue|raise|def|for|while)\b", code) or "globals()" in code:
            return False
        for sign, key in MARK.findall(code):
            if sign == PROVIDED and key not in _QUIET or "#function" in key or "#current" in key:
                return False
        if any(name in pending for _, name in _QUOTED_NAME.findall(code)):
            return False
    return True


def gather_reexports(suite: Suite, settled: set[str]) -> None:
    """Join the `reexport` calls of a stretch that starts no program into one.

    One may leave its branch if its variable is `settled`: it holds the caller's value until the
    script assigns it, so that updating the export on the other paths changes nothing.
    """
    result: Suite = []
    pending: dict[str, str] = {}
    values: Counter[str] = Counter()  # of `pending`
    place = 0

    def postpone(name: str, value: str) -> None:
        if name in pending:
            values[pending[name]] -= 1
        pending[name] = value
        values[value] += 1

    def flush() -> None:
        if pending:
            items = ", ".join(f"{name}={value}" for name, value in pending.items())
            result.insert(place, Line(f"{_REEXPORT}{items})"))
            pending.clear()
            values.clear()

    for statement in suite:
        if found := _reexported(statement):
            postpone(*found)
            place = len(result)
            continue
        quiet = _is_quiet(statement, pending)
        if not quiet:
            flush()
        result.append(statement)
        if isinstance(statement, Compound):
            if quiet and statement.keyword == "if" and (lifted := _lift(statement, settled)):
                for name, value in lifted.items():
                    postpone(name, value)
                place = len(result)
            for clause in statement.clauses:
                gather_reexports(clause.body, settled)
        written = {
            READ + key.rstrip("+") + END
            for code in pieces_of_code([statement])
            for sign, key in MARK.findall(code)
            if sign == WRITE
        }
        if any(values[one] for one in written):
            place = len(result)
    flush()
    suite[:] = result


def _lift(branching: Compound, settled: set[str]) -> dict[str, str]:
    found = dict(
        item
        for clause in branching.clauses
        for statement in clause.body
        if (item := _reexported(statement)) and item[1][1:-1] in settled
    )
    for clause in branching.clauses:
        if not all(_is_quiet(one, found) for one in clause.body):
            return {}
    for clause in branching.clauses:
        clause.body[:] = [
            one for one in clause.body if (_reexported(one) or ("", ""))[0] not in found
        ]
    return found


def written_keys(suites: list[Suite]) -> Counter[str]:
    return Counter(
        key.rstrip("+")
        for suite in suites
        for code in pieces_of_code(suite)
        for sign, key in MARK.findall(code)
        if sign == WRITE
    )


def hoist_constants(main: Suite, allowed: set[str]) -> tuple[Suite, set[str]]:
    """Take the paragraphs of constants out of main, with their comments."""
    hoisted: Suite = []
    keys: set[str] = set()
    kept: Suite = []
    shares = False
    ahead, searched = True, 0  # no comment stays above this paragraph
    for paragraph in _paragraphs(main):
        shares = shares or any("globals()" in code for code in pieces_of_code(paragraph))
        count = 0 if shares else _constant_start(paragraph, allowed, keys)
        moved = paragraph[:count]
        constants = [one for one in moved if isinstance(one, Line) and one.constant]
        whole = not any(
            isinstance(one, Compound) or one.code
            for one in paragraph[count:]
            if not _is_update(one)
        )
        remarks = sum(isinstance(one, Line) and bool(one.comment) and not one.code for one in moved)
        ahead &= not any(
            isinstance(one, Line) and one.comment and not one.code for one in kept[searched:]
        )
        searched = len(kept)
        if (
            not constants
            or (not whole and len(constants) < 2)
            or (remarks > _MOST_MOVED_COMMENTS and not ahead)
        ):
            kept += paragraph
            continue
        keys.update(MARK.findall(one.code)[0][1] for one in constants)
        hoisted += [one for one in moved if not _is_update(one)]
        kept += [Line(), *[one for one in moved if _is_update(one)], *paragraph[count:]]
    main[:] = kept
    return hoisted, keys


def _is_update(statement: Statement) -> bool:
    return isinstance(statement, Line) and statement.code.startswith(_REEXPORT)


def _paragraphs(suite: Suite) -> list[Suite]:
    """Stretches between blank lines. Comments belong to the code that follows them."""
    found: list[Suite] = [[]]
    has_code = False
    for statement in suite:
        if isinstance(statement, Line) and not (statement.code or statement.comment) and has_code:
            found.append([])
            has_code = False
        found[-1].append(statement)
        has_code = has_code or isinstance(statement, Compound) or bool(statement.code)
    return found


def _constant_start(paragraph: Suite, allowed: set[str], hoisted: set[str]) -> int:
    """How many statements at the start of a paragraph are constants and their comments."""
    own, count = set[str](), 0
    for place, statement in enumerate(paragraph):
        if isinstance(statement, Compound):
            break
        if not statement.code or _is_update(statement):
            continue
        marks = MARK.findall(statement.code)
        known = [key in own or key in hoisted for _, key in marks]
        if not statement.constant or marks[0][1] not in allowed or known[0] or not all(known[1:]):
            break
        own.add(marks[0][1])
        count = place + 1
    return count


def _flatten_else(statement: Compound) -> None:
    while (last := statement.clauses[-1]).header == "else" and not last.comment:
        inner = last.body[0] if len(last.body) == 1 else None
        if statement.keyword != "if" or not isinstance(inner, Compound) or inner.keyword != "if":
            return
        inner.clauses[0].header = "el" + inner.clauses[0].header
        statement.clauses[-1:] = inner.clauses


def trim_blank_lines(suite: Suite) -> None:
    def is_blank(statement: Statement) -> bool:
        return isinstance(statement, Line) and not (statement.code or statement.comment)

    pairs = zip([Line(), *suite], suite, strict=False)
    suite[:] = [one for before, one in pairs if not (is_blank(before) and is_blank(one))]
    if suite and is_blank(suite[-1]):
        suite.pop()
    for statement in suite:
        if isinstance(statement, Compound):
            _flatten_else(statement)
        for clause in statement.clauses if isinstance(statement, Compound) else ():
            trim_blank_lines(clause.body)
