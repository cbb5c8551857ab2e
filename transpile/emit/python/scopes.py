"""Give each variable a first value, a scope and a name, once all the code is there."""

from __future__ import annotations

import re
from collections import ChainMap, Counter
from collections.abc import Callable, Iterator, Mapping
from functools import partial

from transpile.emit.python.code import MARK, PROVIDED, READ, WRITE, Expr, read_of, write_to
from transpile.emit.python.naming import NamePool, identifier, snake_case
from transpile.emit.python.tree import (
    Compound,
    Line,
    Suite,
    leaves,
    pieces_of_code,
)

STATUS = "status#"
PER_FUNCTION = frozenset({STATUS, "argv#", "given#"})


def marks(code: str) -> Iterator[tuple[str, str]]:
    """Each variable that the code reads or writes. `+=` does both."""
    for sign, key in MARK.findall(code):
        if key.endswith("+"):
            yield READ, key[:-1]
        if sign != PROVIDED:
            yield sign, key.rstrip("+")


def keys_in(suite: Suite, sign: str | None = None) -> set[str]:
    return {
        key for code in pieces_of_code(suite) for found, key in marks(code) if sign in (None, found)
    }


def name_of(definition: Compound) -> str:
    return next(marks(definition.clauses[0].header))[1]


class Flow:
    """Finds the variables that code may read before it has assigned them."""

    def __init__(self, functions: list[Compound]) -> None:
        self._functions = {name_of(one): one for one in functions}
        self._exposed: dict[str, set[str]] = {}
        self._mentioned: dict[str, set[str]] = {}

    def exposed_by(self, function: str) -> set[str]:
        if function not in self._exposed:
            self._exposed[function] = set()
            self._exposed[function] = self.exposed([self._functions[function]])
        return self._exposed[function]

    def exposed(self, suite: Suite) -> set[str]:
        found: set[str] = set()
        self._follow(suite, set(), found)
        return found

    def mentioned(self, suite: Suite) -> set[str]:
        """What the code mentions, itself or through the functions that it calls."""
        found, pending = set(), keys_in(suite)
        while pending:
            key = pending.pop()
            found.add(key)
            if key in self._functions:
                if key not in self._mentioned:
                    self._mentioned[key] = keys_in([self._functions[key]])
                pending |= self._mentioned[key] - found
        return found

    def _step(self, code: str, assigned: set[str], found: set[str]) -> set[str]:
        """Note the code's reads, and return its writes."""
        written = set()
        for sign, key in marks(code):
            if sign == WRITE:
                written.add(key)
            elif key in self._functions:
                found |= {one for one in self.exposed_by(key) - assigned if "@" not in one}
            elif key not in assigned:
                found.add(key)
        return written

    def _follow(self, suite: Suite, assigned: set[str], found: set[str]) -> set[str]:
        """Extend `assigned` by what is sure to be assigned at the end, and return the additions."""
        added: set[str] = set()
        for statement in suite:
            if isinstance(statement, Line):
                new = self._step(statement.code, assigned, found)
            else:
                new = self._branches(statement, assigned, found)
            added |= new - assigned
            assigned |= new
        return added

    def _branches(self, statement: Compound, assigned: set[str], found: set[str]) -> set[str]:
        outcomes = []
        for clause in statement.clauses:
            bound = self._step(clause.header, assigned, found) - assigned
            assigned |= bound
            added = self._follow(clause.body, assigned, found)
            assigned -= added | bound
            if not leaves(clause.body):
                outcomes.append(added | bound if statement.keyword == "with" else added)
        if statement.keyword == "def":
            return {name_of(statement)}
        if (
            statement.keyword in ("with", "try")
            and "carrying_on" not in statement.clauses[0].header
        ):
            return set().union(*outcomes)
        complete = statement.keyword == "if" and statement.clauses[-1].header == "else"
        return set.intersection(*outcomes) if complete and outcomes else set()


def initialise(body: Suite, keys: set[str], flow: Flow, value_of: Callable[[str], Expr]) -> None:
    """Assign each variable ahead of the first statement that has to do with it."""
    result: Suite = []
    pending = set(keys)
    for statement in body:
        due = pending & flow.mentioned([statement]) if pending else set()
        order: dict[str, int] = {}
        for code in pieces_of_code([statement]) if due else ():
            for _, key in marks(code):
                order.setdefault(key, len(order))
        place = len(result)
        while (
            due
            and place
            and isinstance(above := result[place - 1], Line)
            and above.comment
            and not above.code
        ):
            place -= 1
        ordered = sorted(due, key=lambda key: (order.get(key, len(order)), key))
        result[place:place] = [Line(f"{write_to(key)} = {value_of(key).code}") for key in ordered]
        pending -= due
        result.append(statement)
    body[:] = result


def _own_code(suite: Suite) -> Iterator[str | Compound]:
    """The code of one Python scope, and the functions that are defined in it."""
    for statement in suite:
        if isinstance(statement, Line):
            yield statement.code
        elif statement.keyword == "def":
            yield statement
        else:
            for clause in statement.clauses:
                yield clause.header
                yield from _own_code(clause.body)


def declare(definition: Compound, module_level: set[str], outer: set[str]) -> None:
    """Add `global` and `nonlocal`, and mark the locals that nothing reads."""
    clause = definition.clauses[0]
    parameters = {key for _, key in list(marks(clause.header))[1:]}
    own = list(_own_code(clause.body))
    written = {
        key for code in own if isinstance(code, str) for sign, key in marks(code) if sign == WRITE
    }
    written -= parameters
    inherited = written & outer
    if STATUS not in Flow([]).exposed(clause.body):
        inherited.discard(STATUS)
    local = written - module_level - inherited
    for nested in own:
        if isinstance(nested, Compound):
            declare(nested, module_level, outer | local | parameters)
    unused = local - keys_in(clause.body, READ)
    if unused:
        _rewrite(
            clause.body,
            lambda code: MARK.sub(
                lambda found: write_to(found[2] + "~") if found[2] in unused else found[0], code
            ),
        )
    for word, keys in (("nonlocal", inherited - module_level), ("global", written & module_level)):
        ordered = sorted(keys)
        for start in reversed(range(0, len(ordered), 4)):
            listed = ", ".join(read_of(key).code for key in ordered[start : start + 4])
            clause.body.insert(0, Line(f"{word} {listed}"))


def _rewrite(suite: Suite, change: Callable[[str], str]) -> None:
    for statement in suite:
        if isinstance(statement, Line):
            statement.code = change(statement.code)
        else:
            for clause in statement.clauses:
                clause.header = change(clause.header)
                _rewrite(clause.body, change)


def _choose_names(code: Suite, keys: set[str], upper: set[str], taken: set[str]) -> dict[str, str]:
    """The script's own variables choose first. Short-lived values share names where they can."""
    first: dict[str, int] = {}
    last: dict[str, int] = {}
    uses: Counter[str] = Counter()
    for place, piece in enumerate(pieces_of_code(code)):
        for key in (key.rstrip("~") for _, key in marks(piece)):
            if key in keys:
                first.setdefault(key, place)
                last[key] = place
                uses[key] += 1
    names: dict[str, str] = {}
    pool = NamePool(taken)
    made = {key for key in first if "#" in key and "#function" not in key}
    for key in sorted(first, key=lambda key: (0, -uses[key]) if key not in made else (1, 0)):
        base = key.split("#")[0].split("@")[0]
        is_title = key in made and key in upper
        name = base if is_title else identifier(snake_case(base))
        name = name.upper() if key in upper and not is_title else name
        names[key] = pool.take(
            name, first[key], last[key] if key in made and not is_title else None
        )
    return names


def spell_names(
    module: Suite, fixed: dict[str, str], upper: set[str], module_level: set[str], taken: set[str]
) -> None:
    """Replace the marks with names."""
    taken = taken | set(fixed.values())
    titles = {
        key for key in module_level if "#" in key and "#function" not in key and key[0].isupper()
    }
    shared = fixed | _choose_names(module, module_level - fixed.keys(), upper | titles, taken)
    taken |= set(shared.values())
    for statement in module:
        own = {key.rstrip("~") for key in keys_in([statement])}.difference(shared)
        names = ChainMap(_choose_names([statement], own, set(), taken) if own else {}, shared)
        _rewrite([statement], partial(MARK.sub, partial(_spelled, names)))


def _spelled(names: Mapping[str, str], mark: re.Match[str]) -> str:
    sign, key = mark.groups()
    if sign == PROVIDED:
        return key
    name = names[key.rstrip("+~")]
    return "_" + name.rstrip("_") if key.endswith("~") else name
