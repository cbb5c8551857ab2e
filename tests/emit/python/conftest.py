"""Run a script under bash and its conversion under Python, with stand-ins for the programs."""

import pytest

from tests.differential.recording import outcome
from transpile.emit.python.module import PythonOptions, emit_python
from transpile.model.interpret.analysis import analyze
from transpile.syntax.parser import parse_text

INPUTS = (
    ([], {}),
    (["7B", "two words", "3"], {"GIVEN": "4", "MASTER_PORT": "1", "EXTRA": "--a  b"}),
    (["", "13B"], {"GIVEN": ""}),
)


@pytest.fixture
def convert():
    return lambda text: emit_python(analyze(parse_text(text, "job.sh")), PythonOptions())


@pytest.fixture
def main_of(convert):
    return lambda text: convert(text).code.split("# Helpers")[0]


@pytest.fixture
def compare(tmp_path):
    def outcomes(script, code):
        for place, (args, env) in enumerate(INPUTS):
            expected = outcome(tmp_path / f"bash{place}", "job.sh", {"job.sh": script}, args, env)
            found = outcome(tmp_path / f"python{place}", "job.py", {"job.py": code}, args, env)
            assert "Traceback" not in found.errors
            yield expected, found

    return outcomes


@pytest.fixture
def assert_same(convert, compare):
    def check(text, native=True):
        emitted = convert(text)
        warnings = [one for one in emitted.diagnostics if one.level != "note"]
        assert native == (not warnings), warnings
        for expected, found in compare(text, emitted.code):
            assert found == expected, emitted.code.split("# Helpers")[0]

    return check
