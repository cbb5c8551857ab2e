"""The little that finding families needs to know of a script."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from zlib import crc32

from transpile.rewrite.fold.outline import (
    Argument,
    ArgumentList,
    Body,
    Placing,
    Statement,
    statements_in,
)

_WEIGHT_OF_A_STEP = 4  # one that only some scripts have costs a branch, and an option only a line


@dataclass(frozen=True)
class Profile:
    path: Path
    kind: str  # its programs, launchers and shell: equal within a family
    own_folder: Path | None  # if it depends on where it lies
    traits: frozenset[int]  # about one for each line that a script without it would add to a fold
    lines: int  # of code
    programs: Sequence[tuple[str, ...]]  # each behind its launchers


def code_lines(text: str) -> int:
    return sum(line.strip()[:1] not in ("", "#") for line in text.split("\n"))


def traits_of(body: Body) -> frozenset[int]:
    traits = [trait for one in statements_in(body) for trait in _of_statement(one)]
    return frozenset(crc32(ascii(one).encode()) for one in traits)


def _of_statement(statement: Statement) -> Iterator[object]:
    if not statement.is_needed:
        return
    value = statement.value
    if value and value.text is not None:
        yield statement.variable, statement.is_export
        yield statement.variable, value.text
    else:
        for number in range(_WEIGHT_OF_A_STEP):
            yield statement.role, statement.shape, number
    for part in statement.parts:
        for argument in part.plain if isinstance(part, ArgumentList) else ():
            yield from _of_argument(argument)


def _of_argument(argument: Argument) -> Iterator[object]:
    is_plain = argument.placing is Placing.OPTION and None not in [
        one.text for one in argument.values
    ]
    yield argument.name, argument.variable
    yield argument.name, argument.variable, [one.text for one in argument.values]
    if not is_plain:
        yield argument.name, [one.frame for one in argument.values]
