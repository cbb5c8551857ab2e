"""Run a script under bash and its conversion under Python, with stand-ins for the programs."""

import os
import subprocess
import sys
from dataclasses import dataclass, field
from pathlib import Path

import pytest

from transpile.emit.python.module import PythonOptions, emit_python
from transpile.model.analysis import analyze
from transpile.syntax.parser import parse_text

RECORDER = """#!/bin/bash
printf '%s' "${0##*/}"; printf ' <%s>' "$@"; printf ' in %s' "${PWD#"$TOP"}"
for name in ${!X_*} MASTER_PORT; do printf ' %s=%s' "$name" "${!name-unset}"; done; echo
[ "$1" != fail ] || exit 3
"""
INPUTS = (
    ([], {}),
    (["7B", "two words", "3"], {"GIVEN": "4", "MASTER_PORT": "1", "EXTRA": "--a  b"}),
    (["", "13B"], {"GIVEN": ""}),
)


@dataclass
class Outcome:
    output: str
    status: int
    files: dict
    errors: str = field(compare=False)


@pytest.fixture
def convert():
    return lambda text: emit_python(analyze(parse_text(text, "job.sh")), PythonOptions())


@pytest.fixture
def main_of(convert):
    return lambda text: convert(text).code.split("# Helpers")[0]


def outcome(folder: Path, name: str, text: str, args, env):
    (folder / "bin").mkdir(parents=True)
    for program in ("train", "torchrun"):
        (folder / "bin" / program).write_text(RECORDER)
        (folder / "bin" / program).chmod(0o755)
    (folder / name).write_text(text)
    base = {"PATH": f"{folder}/bin:{os.defpath}", "HOME": "/home/x", "TOP": str(folder)}
    done = subprocess.run(
        [
            "bash" if name.endswith(".sh") else sys.executable,
            *["-S"] * name.endswith(".py"),
            name,
            *args,
        ],
        cwd=folder,
        env={**base, **env},
        input="first line\nsecond\n",
        capture_output=True,
        text=True,
        timeout=20,
    )
    assert "Traceback" not in done.stderr
    files = {
        str(path.relative_to(folder)): path.read_text() if path.is_file() else None
        for path in folder.rglob("*")
        if path.name != name and "bin" not in path.parts
    }
    return Outcome(done.stdout.replace(str(folder), ""), done.returncode, files, done.stderr)


@pytest.fixture
def compare(tmp_path):
    def outcomes(script, code):
        for place, (args, env) in enumerate(INPUTS):
            expected = outcome(tmp_path / f"bash{place}", "job.sh", script, args, env)
            yield expected, outcome(tmp_path / f"python{place}", "job.py", code, args, env)

    return outcomes


@pytest.fixture
def assert_same(convert, compare):
    def check(text, native=True):
        emitted = convert(text)
        assert native == (not emitted.diagnostics), emitted.diagnostics
        for expected, found in compare(text, emitted.code):
            assert found == expected, emitted.code.split("# Helpers")[0]

    return check
