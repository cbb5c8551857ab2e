"""The outside tools that tests use. `scripts/setup` installs them."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

VENV = Path(__file__).parents[1] / ".venv"
SARIF_SCHEMA = Path(os.environ.get("SARIF_SCHEMA", VENV / "sarif-schema.json"))


def needs(tool, found):
    """Marks a test that cannot run without the tool. That is a skip, which fails in CI."""
    return pytest.mark.skipif(not found, reason=f"needs {tool}")


def needs_program(name):
    return needs(name, shutil.which(name))


def find_python_38():
    pyenv = Path(os.environ.get("PYENV_ROOT", Path.home() / ".pyenv"))
    installed = [*VENV.glob("python3.8/bin/python3.8"), *pyenv.glob("versions/3.8*/bin/python3.8")]
    # One on the PATH may be a shim, which fails or needs an environment that launchers lack.
    probe = "import sys; assert sys.version_info[:2] == (3, 8); print(sys.executable)"
    for candidate in filter(None, [*installed, shutil.which("python3.8")]):
        done = subprocess.run([candidate, "-c", probe], capture_output=True, text=True)
        if done.returncode == 0:
            return done.stdout.strip()
    return None


PYTHON_38 = find_python_38()
# Launchers run on the oldest Python that they support. LAUNCHER_PYTHON is another's path.
LAUNCHER_PYTHON = os.environ.get("LAUNCHER_PYTHON") or PYTHON_38 or sys.executable
