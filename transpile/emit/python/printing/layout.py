"""The final layout of generated code, by `ruff format`."""

from __future__ import annotations

import os
import subprocess
import tempfile
import warnings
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
    results = [_checked(module) for module in modules]
    valid = {f"module{i}.py": i for i, result in enumerate(results) if isinstance(result, str)}
    if not valid:
        return results
    try:
        with tempfile.TemporaryDirectory(prefix="transpile-", dir=scratch) as folder:
            for name, index in valid.items():
                Path(folder, name).write_bytes(str(results[index]).encode())
            failures = _run_ruff(folder, list(valid))
            for name, index in valid.items():
                results[index] = failures.get(name) or Path(folder, name).read_bytes().decode()
    except OSError as error:
        for index in valid.values():
            results[index] = LayoutError(f"cannot run ruff: {error}")
    return results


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


def _checked(module: str) -> str | LayoutError:
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(module, "<generated>", "exec", dont_inherit=True)
    except SyntaxError as error:
        line = f": {error.text.strip()[:120]}" if error.text else ""
        return LayoutError(f"the generated code is not valid Python ({error.msg}{line})")
    except (ValueError, RecursionError, MemoryError) as error:
        return LayoutError(f"the generated code is not valid Python ({error})")
    return module
