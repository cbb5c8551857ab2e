"""The inputs from which the fuzzer starts."""

import ast
import os
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from textwrap import dedent

from tests.fuzz.trees import pack, unpack
from tests.rewrite.fold.drawing import draw_family
from tests.rewrite.fold.families import texts_of

ROOT = Path(__file__).parents[2]
PROJECTS = {path.stem: path.read_bytes() for path in sorted(ROOT.glob("tests/fuzz/projects/*"))}
# The small programs in these tests use most of what the readers know.
_TESTS_OF_READERS = (
    "tests/project/test_reader.py",
    "tests/lint/checks/hydra/test_programs.py",
    "tests/lint/checks/test_program_options.py",
    "tests/rewrite/ports/launchers/test_started_program.py",
)
_TESTS_OF_FOLD = ("tests/rewrite/fold/test_*.py",)
_JOB = b"python -m torch.distributed.launch --nproc_per_node 2 train.py --a 1 --b c d=1"
_PARSER = "import argparse, os, sys\nparser = argparse.ArgumentParser()\n{}\nparser.parse_args()"


@cache
def scripts():
    return [path.read_bytes() for path in sorted(ROOT.glob("fixtures/**/*.s[hlb]*"))]


def projects():
    found = list(PROJECTS.values())
    for script in sorted(ROOT.glob("fixtures/lint/*/bad.sh")):
        files = sorted(one for one in script.parent.rglob("*.*") if one.name[0] != ".")
        others = [one for one in files if not one.name.startswith(("bad", "good"))]
        if tree := {str(one.relative_to(script.parent)): one.read_bytes() for one in others}:
            found.append(pack({"job.sh": script.read_bytes(), **tree}))
    for text in filter(parse_python, map(_PARSER.format, _texts_in(_TESTS_OF_READERS, "(\n"))):
        found.append(pack({"job.sh": _JOB, "train.py": text.encode()}))
    return found


def families():
    found = [[path.read_bytes() for path in sorted(ROOT.glob("fixtures/family/*"))[:3]]]
    found += [[path.read_bytes()] * 3 for path in sorted(ROOT.glob("fixtures/scripts/*"))]
    found += [texts_of(draw_family(seed)) for seed in range(12)]
    for text in _texts_in(_TESTS_OF_FOLD, "«»\n"):
        found.append(texts_of(text if "python" in text else f"{text}\npython train.py"))
    return [
        pack({f"run_{at}.sh": os.fsencode(text) for at, text in enumerate(one)}) for one in found
    ]


@cache
def bodies(suffix):
    """Files of one kind, which lend their parts to mutants."""
    files = (file for data in PROJECTS.values() for file in unpack(data).items())
    return [body for name, body in files if Path(name).suffix == suffix]


@cache
def programs():
    texts = _texts_in(_TESTS_OF_READERS, "(")
    return [tree for tree in map(parse_python, [*bodies(".py"), *texts]) if tree and tree.body]


def _texts_in(patterns, characters):
    """The strings in some tests that hold each of these characters."""
    files = sorted(file for pattern in patterns for file in ROOT.glob(pattern))
    nodes = (node for file in files for node in ast.walk(ast.parse(file.read_bytes())))
    values = (node.value for node in nodes if isinstance(node, ast.Constant))
    return [dedent(one) for one in values if isinstance(one, str) and set(characters) <= set(one)]


def parse_python(text):
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)
    return None
