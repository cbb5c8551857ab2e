"""Launchers and their helpers run on Python 3.8, which old cluster images have.

Other tests start their launchers with it too, but make do with this Python if it is missing.
"""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from tests.differential.recording import write_files
from tests.tools import PYTHON_38, needs
from transpile.emit.python.bundle import helper_module, helper_names

EXPECTED = Path(__file__).parents[1] / "fixtures" / "expected" / "python"

pytestmark = needs("Python 3.8", PYTHON_38)


def test_every_helper_loads(tmp_path):
    (tmp_path / "helpers.py").write_text(helper_module(helper_names()))
    subprocess.run([PYTHON_38, "-W", "error", "helpers.py"], cwd=tmp_path, check=True)


@pytest.mark.parametrize("launcher", sorted(EXPECTED.glob("*.py")), ids=lambda path: path.name)
@pytest.mark.parametrize("arguments", [["--help"], ["7B", "1"]], ids=["help", "dry run"])
def test_an_expected_launcher_does_the_same_on_both_pythons(launcher, arguments, tmp_path):
    write_files(tmp_path, {launcher.name: launcher.read_text(encoding="utf-8")})

    def run(python):
        done = subprocess.run(
            [python, launcher.name, *arguments],
            cwd=tmp_path,
            env={"PATH": os.defpath, "LAUNCH_DRY_RUN": "1"},
            capture_output=True,
            text=True,
            timeout=30,
        )
        assert "Traceback" not in done.stderr
        # Dates and random ports differ from run to run.
        return done.returncode, re.sub(r"\d+", "0", done.stdout + done.stderr)

    assert run(PYTHON_38) == run(sys.executable)
