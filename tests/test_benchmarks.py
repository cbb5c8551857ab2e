"""The benchmark runs and prints its rows. Its times are not judged."""

import os
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parent.parent


def benchmark(tmp_path, shellcheck):
    (tmp_path / "shellcheck").write_text(f"#!/bin/sh\n{shellcheck}\n")
    (tmp_path / "shellcheck").chmod(0o755)
    (tmp_path / "jobs").mkdir()
    (tmp_path / "jobs/a.sh").write_text("#!/bin/bash\ntorchrun --master_port 70000 a.py\n")
    return subprocess.run(
        [ROOT / "benchmarks/run", tmp_path / "jobs", "--verify", "0", "--no-scaling"],
        env={**os.environ, "PYTHON": sys.executable, "PATH": f"{tmp_path}:{os.environ['PATH']}"},
        capture_output=True,
        text=True,
    )


def test_it_shows_results_beside_shellchecks(tmp_path):
    done = benchmark(tmp_path, "echo one; echo two; exit 1")
    assert done.returncode == 0, done.stderr
    for text in ("2 findings", "Checked 1 script: 1 error", "1 converted", "lint / shellcheck"):
        assert text in done.stdout
    assert "lint again / shellcheck" in done.stdout and "200 generated lines" in done.stdout
    assert "Nothing was folded; 1 stayed." in done.stdout and "fold / --to python" in done.stdout
    assert [path.name for path in (tmp_path / "jobs").iterdir()] == ["a.sh"]


def test_a_command_that_breaks_off_is_not_timed(tmp_path):
    done = benchmark(tmp_path, "exit 3")
    assert done.returncode == 1
    assert "shellcheck failed with status 3" in done.stderr
