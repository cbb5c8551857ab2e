"""Which script an output came from, where several scripts have its name.

The record is the path from the output's folder to the script, so it holds when the tree is moved.
A launcher's header has it if both lie in one tree; a path that leaves the tree describes one
machine, and stays out of the text. An extended attribute has it in any case, and for shell too.
"""

import os
from contextlib import suppress
from pathlib import Path

from transpile.driver.files.permissions import attributes
from transpile.emit.header import Generated

_ATTRIBUTE = "user.transpile.source"


def source_for_header(script: Path, output: Path) -> str:
    in_one_tree = all(not path.is_absolute() or _is_below_here(path) for path in (script, output))
    return _path_to_script(script, output) if in_one_tree else script.name


def record_source(script: Path, output: Path) -> None:
    relative = _path_to_script(script, output)
    if hasattr(os, "setxattr") and _recorded(output) != (relative if "/" in relative else None):
        with suppress(OSError):  # not every file system has extended attributes
            if "/" in relative:
                os.setxattr(output, _ATTRIBUTE, os.fsencode(relative), follow_symlinks=False)
            else:
                os.removexattr(output, _ATTRIBUTE, follow_symlinks=False)


def is_recorded_output(path: Path) -> bool:
    return _recorded(path) is not None


def recorded_source(output: Path) -> Path | None:
    relative = _recorded(output)
    return Path(os.path.normpath(output.parent.resolve() / relative)) if relative else None


def other_source(script: Path, output: Path, earlier: Generated) -> Path | None:
    """The script that the launcher at `output` came from, unless it may be this one."""
    folder = output.parent.resolve()
    paths = [
        relative for relative in (earlier.source, _recorded(output)) if relative and "/" in relative
    ]
    if not paths:
        # A bare name may stand for any script, unless one of that name lies beside the launcher.
        beside = folder / earlier.source
        paths = [earlier.source] if beside.is_file() and not is_recorded_output(beside) else []
    sources = [Path(os.path.normpath(folder / relative)) for relative in paths]
    if any(_is_same(source, script) or _has_moved(source, script, output) for source in sources):
        return None
    return sources[-1] if sources else None


def _is_same(one: Path, other: Path) -> bool:
    return os.path.realpath(one) == os.path.realpath(other)


def _has_moved(source: Path, script: Path, output: Path) -> bool:
    """Was the current folder moved away from an output folder that lies outside it?"""
    if _is_below_here(output) or os.path.lexists(source):
        return False
    within = Path(os.path.relpath(script)).parts
    return source.parts[-len(within) :] == within


def _is_below_here(path: Path) -> bool:
    return path.parent.resolve().is_relative_to(Path.cwd())


def _path_to_script(script: Path, output: Path) -> str:
    return os.path.relpath(script.parent.resolve() / script.name, output.parent.resolve())


def _recorded(output: Path) -> str | None:
    try:
        relative = attributes(output).get(_ATTRIBUTE)
    except OSError:
        return None
    return None if relative is None else os.fsdecode(relative)
