"""The final layout of generated code, by `ruff format`."""

from __future__ import annotations

import io
import os
import re
import subprocess
import tempfile
import tokenize
import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from ruff.__main__ import find_ruff_bin

_RUFF_FORMAT = (
    "format",
    "--isolated",
    "--no-cache",
    "--quiet",
    "--line-length=100",
    "--target-version=py38",
    "--config=format.line-ending='lf'",
)
_SURROGATE = re.compile("[\ud800-\udfff]")
# An accented letter or two beside ASCII letters, which GBK would read as a Chinese character.
_ACCENT = re.compile(rb"(?<![\x80-\xff])[\x80-\xff](?![\x80-\xff])|[a-z][\x80-\xff]{2}[a-z]")


@dataclass(frozen=True)
class LayoutFailure:
    reason: str


def lay_out(modules: Sequence[str], scratch: Path | None = None) -> list[str | LayoutFailure]:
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
            results[index] = LayoutFailure(f"cannot run ruff: {error}")
    return results


def _run_ruff(folder: str, names: list[str]) -> dict[str, LayoutFailure]:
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
        return {names[0]: LayoutFailure(f"ruff failed: {said or f'status {done.returncode}'}")}
    # Rare, since each module compiles. Asking again is surer than reading ruff's messages.
    return {name: failure for one in names for name, failure in _run_ruff(folder, [one]).items()}


def _checked(module: str) -> str | LayoutFailure:
    try:
        module = _without_surrogates(module)
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            compile(module, "<generated>", "exec", dont_inherit=True)
    except SyntaxError as error:
        line = f": {error.text.strip()[:120]}" if error.text else ""
        return LayoutFailure(f"the generated code is not valid Python ({error.msg}{line})")
    except (ValueError, RecursionError, MemoryError, tokenize.TokenError) as error:
        return LayoutFailure(f"the generated code is not valid Python ({error})")
    return module


def _without_surrogates(module: str) -> str:
    """Decode stray bytes in comments. In strings they are escaped, so programs still get them."""
    if not _SURROGATE.search(module):
        return module
    lines = module.split("\n")
    tokens = tokenize.generate_tokens(io.StringIO(_SURROGATE.sub("x", module)).readline)
    starts = [token.start for token in tokens if token.type == tokenize.COMMENT]
    comments = {
        (row - 1, column): lines[row - 1][column:].encode(errors="surrogateescape")
        for row, column in starts
        if _SURROGATE.search(lines[row - 1], column)
    }
    encoding = _guess_encoding(b"\n".join(comments.values()))
    for (index, column), comment in comments.items():
        lines[index] = lines[index][:column] + comment.decode(encoding, errors="replace")
    return _SURROGATE.sub(lambda found: f"\\u{ord(found[0]):04x}", "\n".join(lines))


def _guess_encoding(text: bytes) -> str:
    high_bytes = sum(byte > 0x7F for byte in text)
    return "cp1252" if 4 * len(_ACCENT.findall(text)) > high_bytes else "gb18030"
