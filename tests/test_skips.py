"""A missing tool is a skip on a developer's machine, and a failure in CI."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
SKIPS = {
    "mark": "from tests.tools import needs_program\n@needs_program('no-tool')\ndef test_a(): ...",
    "fixture": "@pytest.fixture\ndef tool(): pytest.skip('needs no-tool')\ndef test_a(tool): ...",
    "body": "def test_a(): pytest.skip('needs no-tool')",
    "module": "pytest.skip('needs no-tool', allow_module_level=True)",
}


@pytest.mark.parametrize(("ci", "place"), [("", "mark"), *(("true", place) for place in SKIPS)])
def test_a_skip_fails_only_in_ci(tmp_path, ci, place):
    shutil.copy(TESTS / "conftest.py", tmp_path)
    (tmp_path / "test_a.py").write_text(f"import pytest\n{SKIPS[place]}\n")
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "-rs"],
        cwd=tmp_path,
        env={**os.environ, "CI": ci, "PYTHONPATH": str(TESTS.parent)},
        capture_output=True,
        text=True,
    )
    assert "needs no-tool" in done.stdout
    assert bool(done.returncode) == ("skipped in CI" in done.stdout) == bool(ci)
