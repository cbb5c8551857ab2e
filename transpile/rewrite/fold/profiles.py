"""The little that finding families needs to know of a script."""

import re
from collections import Counter
from collections.abc import Hashable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from zlib import crc32

from transpile.model.job import Job
from transpile.rewrite.fold.outline import (
    Argument,
    Body,
    Constant,
    HereText,
    Phrase,
    Placing,
    Statement,
    arguments_in,
    statements_in,
)
from transpile.rewrite.fold.reading.own_path import needs_own_folder

_TEXT_LINES_FOR_A_STEP = 4  # each version of a file's text is printed in full
_TEST_FOLDERS = frozenset({"test", "tests", "ci"})
_NAME = re.compile(r"(?<='\$\{)\w+(?=\}')|(?<=')\w+(?==?')")


@dataclass(frozen=True)
class Profile:
    path: Path
    kind: str  # its programs, launchers, shell and place: equal within a family
    # Both hold checksums. A trait that only some scripts have costs a line of the table, and a
    # step that only some have costs a branch.
    traits: frozenset[int]
    steps: frozenset[int]
    lines: int  # of code


def code_lines(text: str) -> int:
    return sum(line.strip()[:1] not in ("", "#") for line in text.split("\n"))


def place_of(job: Job, path: Path) -> Path | None:
    """The folder that a script's family has to stay in.

    Tests are started and kept by others than the examples beside them.
    """
    folders = path.absolute().parents
    if needs_own_folder(job):
        return folders[0]
    top = job.project.checkout_of(folders[0])
    inside = takewhile(lambda folder: folder != top, folders)
    return next((folder for folder in inside if folder.name in _TEST_FOLDERS), top)


def checksums(items: Iterable[object]) -> frozenset[int]:
    """An item that comes twice gives two."""
    counts = Counter(map(ascii, items))
    numbered = (f"{text}{number}" for text, count in counts.items() for number in range(count))
    return frozenset(crc32(one.encode()) for one in numbered)


def profile(path: Path, kind: str, body: Body, roles: Mapping[str, str], lines: int) -> Profile:
    def by_role(item: Hashable) -> str:
        return _NAME.sub(lambda name: roles.get(name[0], name[0]), ascii(item))

    statements = [one for one in statements_in(body) if one.is_needed]
    steps = checksums(by_role(step) for one in statements for step in _steps(one))
    # A folder's variable is one step, however many values begin with it.
    joined = {_joined_variable(one) for each in statements for one in arguments_in(each)}
    steps |= checksums(by_role(("joined", name)) for name in joined if name)
    traits = checksums(by_role(trait) for one in statements for trait in _traits(one))
    return Profile(path, kind, traits | steps, steps, lines)


def _steps(statement: Statement) -> Iterator[Hashable]:
    value = statement.value
    if not (value and value.text is not None and (statement.is_setting or statement.is_export)):
        texts = [one.text if isinstance(one, HereText) else one for one in statement.parts]
        pieces = [piece for one in texts if isinstance(one, Phrase) for piece in one.pieces]
        lines = sum(one.text.count("\n") for one in pieces if isinstance(one, Constant))
        yield from [(statement.role, statement.shape)] * (1 + lines // _TEXT_LINES_FOR_A_STEP)
    for one in arguments_in(statement):
        is_constant = all(phrase.text is not None for phrase in one.values)
        is_plain = is_constant and (one.name or one.placing is Placing.PROGRAM)
        if not (is_plain or _joined_variable(one)):
            yield one.name, *(phrase.frame for phrase in one.values)


def _joined_variable(option: Argument) -> str:
    return option.values[-1].joined_variable if option.name and option.values else ""


def _traits(statement: Statement) -> Iterator[Hashable]:
    if statement.value:
        yield statement.variable
        yield statement.variable, statement.value.text
    for one in arguments_in(statement):
        yield one.name
        yield one.name, *(phrase.text for phrase in one.values)
