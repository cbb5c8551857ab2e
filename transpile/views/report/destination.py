"""Where a report may be written."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

_SIGNATURE = b'<meta name="generator" content="transpile'
_SEARCHED_BYTES = 512


def objection(path: Path, force: bool, scripts: Iterable[Path] = ()) -> str | None:
    # The suffix keeps `--report a.sh b.sh --force` from replacing a script.
    if path.suffix.lower() not in (".html", ".htm"):
        return f"{path} does not end in .html"
    if not os.path.lexists(path):
        return None
    if not os.path.isfile(path):
        return f"{path} is not a plain file"
    if os.path.realpath(path) in map(os.path.realpath, scripts):
        return f"{path} is one of the scripts"
    if force or _is_report(path):
        return None
    return f"{path} exists and is not a report; --force replaces it"


def _is_report(path: Path) -> bool:
    try:
        with path.open("rb") as file:
            return _SIGNATURE in file.read(_SEARCHED_BYTES)
    except OSError:
        return False
