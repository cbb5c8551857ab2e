"""The Python programs that a job may start. Its launcher must not take their names."""

from __future__ import annotations

import re
from collections.abc import Iterator
from itertools import pairwise

from transpile.model.ir.values import Choice, Text, Value
from transpile.model.job import Job
from transpile.syntax import nodes
from transpile.syntax.walk import walk

_FILE = re.compile(r"(?<![\w.+@-])([\w.+@-]+)\.py\b")
_MODULE = re.compile(r"(?<!\S)(?:-m|--module)\s+(\w+)")
_MOST_SPELLINGS = 32


def python_modules(job: Job) -> frozenset[str]:
    """Names as in `NAME.py` and `-m NAME`. Too many cost only a longer name for the output."""
    text = "\n".join(_texts(job))
    return frozenset(_FILE.findall(text) + _MODULE.findall(text))


def _texts(job: Job) -> Iterator[str]:
    # Literal text covers what the analysis does not enter, such as a command handed to ssh.
    for node in walk(job.script):
        if isinstance(node, nodes.Literal | nodes.Quoted):
            yield node.text
    known: dict[Choice, list[str]] = {}
    for call in job.calls + job.dead_calls:
        words = [_spellings(word.value, known) for word in call.words]
        for before, spellings in pairwise([[], *words]):
            option = "-m " if "-m" in before or "--module" in before else ""
            yield from (option + spelling for spelling in spellings)


def _spellings(value: Value, known: dict[Choice, list[str]]) -> list[str]:
    """Texts that a value can have, with a slash for each part that is not known."""
    found = [""]
    for piece in value:
        if isinstance(piece, Choice):
            if piece not in known:  # values share their choices
                arms = _spellings(piece.then, known) + _spellings(piece.otherwise, known)
                known[piece] = list(dict.fromkeys(arms))
            endings = known[piece]
        else:
            endings = [piece.text if isinstance(piece, Text) else "/"]
        found = [start + ending for start in found for ending in endings][:_MOST_SPELLINGS]
    return found
