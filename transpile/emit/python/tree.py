"""Python statements, and their text."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

_ORIGIN = re.compile(r"\0(\d+)\0")


@dataclass(eq=False)
class Line:
    """A simple statement, a comment, or (with neither) a blank line."""

    code: str = ""
    comment: str = ""
    origin: int = 0  # the script's line
    constant: bool = False  # an assignment that depends on other variables at most

    @property
    def leaves(self) -> bool:
        head = self.code.split(" ", 1)[0]
        return head in ("return", "break", "continue", "raise")


@dataclass(eq=False)
class Clause:
    header: str  # without the colon
    body: list[Statement]
    comment: str = ""


@dataclass(eq=False)
class Compound:
    clauses: list[Clause] = field(default_factory=list)
    origin: int = 0

    @property
    def keyword(self) -> str:
        return self.clauses[0].header.split(" ", 1)[0]


Statement = Line | Compound
Suite = list[Statement]


def has_code(suite: Suite) -> bool:
    return any(isinstance(one, Compound) or one.code for one in suite)


def leaves(suite: Suite) -> bool:
    """Does control never reach the end of this suite?"""
    for statement in suite:
        if isinstance(statement, Line):
            if statement.leaves:
                return True
        elif statement.keyword == "if" and statement.clauses[-1].header == "else":
            if all(leaves(clause.body) for clause in statement.clauses):
                return True
        elif statement.keyword in ("try", "with") and leaves(statement.clauses[0].body):
            return True
    return False


def pieces_of_code(suite: Suite) -> Iterator[str]:
    for statement in suite:
        if isinstance(statement, Line):
            yield statement.code
        else:
            for clause in statement.clauses:
                yield clause.header
                yield from pieces_of_code(clause.body)


def render(suite: Suite, depth: int = 0, traced: bool = False) -> Iterator[str]:
    """Lines of text. Only a statement's first line is indented: the rest may be in a string.

    With `traced`, statements begin with a mark that `take_origins` removes.
    """
    indent = "    " * depth
    for statement in suite:
        start = f"\0{statement.origin}\0{indent}" if traced and statement.origin else indent
        if isinstance(statement, Line):
            text = "  ".join(filter(None, [statement.code, statement.comment]))
            yield start + text if text else ""
            continue
        for clause in statement.clauses:
            yield f"{start}{clause.header}:" + (f"  {clause.comment}" if clause.comment else "")
            yield from render(clause.body, depth + 1, traced)
            if not has_code(clause.body):
                yield f"{indent}    pass"


def take_origins(traced: str) -> tuple[str, dict[int, int]]:
    """The plain text, and the script's line for each of its lines that begins a statement."""
    lines, origins = traced.split("\n"), {}
    for index, line in enumerate(lines):
        if mark := _ORIGIN.match(line):
            lines[index], origins[index + 1] = line[mark.end() :], int(mark[1])
    return "\n".join(lines), origins
