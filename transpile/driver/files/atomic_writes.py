"""Write files whole or not at all, and never over something that was saved meanwhile."""

import errno
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from transpile.driver.files.permissions import keep_access, limit_access


@dataclass(frozen=True)
class FileWrite:
    """A file that exists keeps its owner, group, mode, ACL and extended attributes."""

    path: Path
    data: bytes
    seen: bytes | None  # what the file held when it was decided to write; None if it was missing
    new_mode: int = 0o666  # less the umask
    script: Path | None = None  # a new file is closed to those who may not read this one


def content_of(path: Path) -> bytes | None:
    """None if nothing has this name. Raises OSError."""
    if not os.path.lexists(path):
        return None
    if not path.is_file():  # reading a pipe would wait for ever
        raise OSError(errno.EINVAL, "it is not a regular file")
    return path.read_bytes()


def edit_in_place(path: Path, old: bytes, new: bytes) -> FileWrite:
    """A link stays a link: the file behind it changes. Raises OSError."""
    target = Path(os.path.realpath(path))
    if target.stat().st_nlink > 1:
        raise OSError(errno.EMLINK, "replacing it would part it from its hard links")
    return FileWrite(target, new, old)


def write_file(write: FileWrite) -> None:
    """Raises OSError."""
    for error in write_together([write]).values():
        raise error


def write_together(writes: Sequence[FileWrite]) -> dict[FileWrite, OSError]:
    """Make all of the writes, or else none. Returns those that stood in the way."""
    temporaries = {
        one: one.path.with_name(f".transpile-{os.urandom(6).hex()}.tmp") for one in writes
    }
    failures: dict[FileWrite, OSError] = {}
    begun: list[FileWrite] = []
    try:
        for write, temporary in temporaries.items():
            try:
                _check_unchanged(write)
                _fill(temporary, write)
            except OSError as error:
                failures[write] = error
        if failures:
            return failures
        for write, temporary in temporaries.items():
            try:
                _check_unchanged(write)  # again, since filling the temporary files takes time
                begun.append(write)
                os.replace(temporary, write.path)
            except OSError as error:
                return {write: error}
        begun.clear()
        return {}
    finally:
        for write in begun if len(temporaries) > 1 else ():
            _undo(write)
        for temporary in temporaries.values():
            with suppress(OSError):
                temporary.unlink()


def _check_unchanged(write: FileWrite) -> None:
    # It may hold the new data already, written under another of its names.
    if content_of(write.path) not in (write.seen, write.data):
        raise OSError(errno.EBUSY, "it changed while transpile was running; run the command again")


def _fill(temporary: Path, write: FileWrite) -> None:
    temporary.parent.mkdir(parents=True, exist_ok=True)
    is_new = write.seen is None
    mode = write.new_mode if is_new else 0o600
    with open(temporary, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        if is_new and write.script:
            limit_access(write.script, file.fileno())
        file.write(write.data)
        if not is_new:
            file.flush()  # first, since a write clears the set-id bits
            keep_access(write.path, file.fileno())
            os.fsync(file.fileno())  # or a crash could leave neither version


def _undo(write: FileWrite) -> None:
    with suppress(OSError):
        if content_of(write.path) != write.data:
            return
        if write.seen is None:
            write.path.unlink()
        else:
            write_file(replace(write, data=write.seen, seen=write.data))
