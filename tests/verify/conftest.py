import os
import subprocess
import sys

import pytest

from transpile.verify.verification import verify


@pytest.fixture
def check(tmp_path, sandboxed):
    """Verify shell text against other text, or against what the converter makes of it."""

    def check(script, converted=None, name="job.py", **options):
        original = tmp_path / "job.sh"
        original.write_text(script)
        if converted is None:
            command = [sys.executable, "-m", "transpile", str(original)]
            environment = {**os.environ, "PYTHONPATH": os.pathsep.join(sys.path)}
            subprocess.run(command, check=True, capture_output=True, env=environment)
        return verify(original, tmp_path / name, converted_text=converted, **options)

    return check
