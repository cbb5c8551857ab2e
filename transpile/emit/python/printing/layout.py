"""The final layout of generated code, by `ruff format`."""

import os
import subprocess
import tempfile
from collections.abc import Sequence
from pathlib import Path

from ruff.__main__ import find_ruff_bin

from transpile.emit.target import LayoutError

_RUFF_FORMAT = (
    "format",
    "--isolated",
    "--no-cache",
    "--quiet",
    "--line-length=100",
    "--target-version=py38",
    "--config=format.line-ending='lf'",
)


def lay_out(modules: Sequence[str], scratch: Path | None = None) -> list[str | LayoutError]:
    """Format modules with one ruff process. A faulty module fails alone."""
    names = [f"module{place}.py" for place in range(len(modules))]
    if not names:
        return []
    try:
        with tempfile.TemporaryDirectory(prefix="transpile-", dir=scratch) as folder:
            for name, module in zip(names, modules, strict=True):
                Path(folder, name).write_bytes(module.encode())
            failures = _run_ruff(folder, names)
            return [failures.get(one) or Path(folder, one).read_bytes().decode() for one in names]
    except OSError as error:
        return [LayoutError(f"cannot run ruff: {error}")] * len(names)


def _run_ruff(folder: str, names: list[str]) -> dict[str, LayoutError]:
    """Format the files in place, and return those that failed."""
    done = subprocess.run(
        [find_ruff_bin(), *_RUFF_FORMAT, *names],
        cwd=folder,
        env={name: value for name, value in os.environ.items() if not name.startswith("RUFF_")},
        stdin=subprocess.DEVNULL,
        capture_output=True,
    )
    if done.returncode == 0:
        return {}
    if len(names) == 1:
        said = done.stderr.decode(errors="replace").strip().partition("\n")[0]
        return {names[0]: LayoutError(f"ruff failed: {said or f'status {done.returncode}'}")}
    # Rare, since each module compiles. Asking again is surer than reading ruff's messages.
    return {name: failure for one in names for name, failure in _run_ruff(folder, [one]).items()}
