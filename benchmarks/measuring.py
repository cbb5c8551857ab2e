"""Run one command and measure it."""

from __future__ import annotations

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

CHECKOUT = Path(__file__).resolve().parent.parent
_RSS_PER_MB = 1e6 if sys.platform == "darwin" else 1e6 / 1024


@dataclass(frozen=True)
class Run:
    wall: float
    cpu: float  # of the command and its workers
    megabytes: float  # the peak of the largest process
    output: str
    messages: str


def measure(command: Sequence[str | Path], folder: Path) -> Run:
    environment = {**os.environ, "PYTHONPATH": str(CHECKOUT), "NO_COLOR": "1"}
    environment["XDG_CACHE_HOME"] = str(folder / "cache")
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as messages:
        start = time.perf_counter()
        process = subprocess.Popen(
            command,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=output,
            stderr=messages,
        )
        _, status, usage = os.wait4(process.pid, 0)
        wall = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        messages.seek(0)
        printed, said = (stream.read().decode(errors="replace") for stream in (output, messages))
    # Status 1 stands for findings. A command that broke off must not pass for a fast one.
    if process.returncode not in (0, 1) or "Traceback (most recent call last)" in said:
        sys.exit(f"{command[0]} failed with status {process.returncode}:\n{said[-2000:]}")
    return Run(wall, usage.ru_utime + usage.ru_stime, usage.ru_maxrss / _RSS_PER_MB, printed, said)
