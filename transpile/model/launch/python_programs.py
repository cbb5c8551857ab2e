"""The Python programs that a job may start, and the command that loads their interpreter."""

import re
from collections.abc import Iterator
from itertools import islice, pairwise, product

from transpile.model.ir.values import Choice, Text, Value
from transpile.model.job import Call, Job
from transpile.syntax import nodes

_FILE = re.compile(r"(?<![\w.+@-])([\w.+@-]+)\.py\b")
_MODULE = re.compile(r"(?<!\S)(?:-m|--module)\s+(\w+)")
_MOST_SPELLINGS = 32
_LOADS_PYTHON = re.compile(
    r"(\S*/)?(conda|mamba|micromamba|pyenv) (activate|shell)\b|(source|\.) (\S*/)?activate\b"
    r"|(module (load|add)|ml|spack load) .*(?i:python|conda|miniforge|mamba|torch)"
)


def call_that_loads_python(job: Job) -> Call | None:
    """Such as `conda activate`, or the `source` or function call that leads to it."""
    for call in job.calls:
        if call.step and _LOADS_PYTHON.match(" ".join(map(str, call.words))):
            chain = [call, *call.ancestors()]
            if all(parent.builtin or parent.step for parent in chain[1:]):
                return chain[-1]
    return None


def python_modules(job: Job) -> frozenset[str]:
    """Names as in `NAME.py` and `-m NAME`. It errs on the side of too many."""
    texts = list(_texts(job))
    files = "\n".join({text for text in texts if ".py" in text})
    return frozenset(_FILE.findall(files) + _MODULE.findall("\n".join(texts)))


def _texts(job: Job) -> Iterator[str]:
    # Literal text covers what the analysis does not enter, such as a command handed to ssh.
    for node in job.index.nodes:
        if isinstance(node, nodes.Literal | nodes.Quoted):
            yield node.text
    known: dict[Choice, list[str]] = {}
    for call in job.calls + job.dead_calls:
        words = [[one.text] if one.text else _spellings(one.value, known) for one in call.words]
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
        found = list(map("".join, islice(product(found, endings), _MOST_SPELLINGS)))
    return found
