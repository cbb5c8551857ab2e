"""The inputs from which the fuzzer starts."""

import ast
import warnings
from contextlib import suppress
from functools import cache
from pathlib import Path
from textwrap import dedent

from tests.fuzz.trees import pack, unpack
from tests.rewrite.fold.drawing import draw_family

ROOT = Path(__file__).parents[2]
PROJECTS = {path.stem: path.read_bytes() for path in sorted(ROOT.glob("tests/fuzz/projects/*"))}
# The small programs in these tests use most of what the readers know.
_TESTS_OF_READERS = (
    "tests/project/test_reader.py",
    "tests/lint/checks/hydra/test_programs.py",
    "tests/lint/checks/test_program_options.py",
    "tests/rewrite/ports/launchers/test_started_program.py",
)
# What a real family shares, so that a small one is worth a launcher.
_SITE = b"".join(b"export SITE_%d=on\n" % number for number in range(20))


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
    return found


def families():
    found = [[path.read_bytes() for path in sorted(ROOT.glob("fixtures/family/*"))[:3]]]
    found += [[path.read_bytes()] * 3 for path in sorted(ROOT.glob("fixtures/scripts/*"))]
    for seed in range(12):
        texts = draw_family(seed).strip("«»").split("¦")
        found.append([_SITE + text.encode() for text in texts])
    return [pack({f"run_{at}.sh": text for at, text in enumerate(one)}) for one in found]


@cache
def bodies(suffix):
    """Files of one kind, which lend their parts to mutants."""
    files = (file for data in PROJECTS.values() for file in unpack(data).items())
    return [body for name, body in files if Path(name).suffix == suffix]


@cache
def programs():
    tests = (ast.parse((ROOT / name).read_bytes()) for name in _TESTS_OF_READERS)
    constants = (one.value for test in tests for one in ast.walk(test) if type(one) is ast.Constant)
    texts = [dedent(one) for one in constants if isinstance(one, str) and "(" in one]
    return [tree for tree in map(parse_python, [*bodies(".py"), *texts]) if tree and tree.body]


def parse_python(text):
    with suppress(SyntaxError, ValueError, RecursionError, MemoryError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        return ast.parse(text)
    return None
