"""The helper file of `--runtime shared`.

Its name holds a hash of the helpers, so another version of them never replaces the file that
earlier launchers import.
"""

from __future__ import annotations

import hashlib
import os
from functools import cache
from pathlib import Path

from transpile.driver.convert.results import Options
from transpile.driver.files.writing import Write
from transpile.emit.header import add_header, read_generated
from transpile.emit.python.bundle import whole_runtime

_LABEL = "its runtime"


class HelperFileError(Exception):
    """The helper file's place is taken by something that is not ours to replace."""


@cache
def module_name() -> str:
    return f"launch_helpers_{hashlib.sha256(whole_runtime().encode()).hexdigest()[:8]}"


@cache
def _text() -> str:
    return add_header(whole_runtime(), _LABEL)


def plan_helpers(folder: Path, options: Options) -> list[Write]:
    """What it takes to give the folder its helper file: nothing, if that is in place."""
    path = folder / f"{module_name()}.py"
    earlier = read_generated(path)
    if earlier and earlier.text == _text():
        return []
    if os.path.lexists(path) and not (earlier and earlier.came_from(_LABEL)):
        raise HelperFileError(f"{path} was not written by transpile; move it away")
    if earlier and options.write and not options.force:
        raise HelperFileError(f"{path} was edited after it was generated; --force replaces it")
    return [Write(path, _text().encode(), earlier.data if earlier else None)]
