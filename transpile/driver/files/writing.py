"""Write files whole or not at all, and never over something that was saved meanwhile."""

from __future__ import annotations

import errno
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path

from transpile.driver.files.access import keep_access, limit_access


@dataclass(frozen=True)
class Write:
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


def edit_in_place(path: Path, old: bytes, new: bytes) -> Write:
    """A link stays a link: the file behind it changes. Raises OSError."""
    target = Path(os.path.realpath(path))
    if target.stat().st_nlink > 1:
        raise OSError(errno.EMLINK, "replacing it would part it from its hard links")
    return Write(target, new, old)


def write_atomically(path: Path, data: bytes, new_mode: int) -> None:
    """Replace whatever the file holds. Raises OSError."""
    write_file(Write(path, data, content_of(path), new_mode))


def write_file(write: Write) -> None:
    """Raises OSError."""
    for error in write_together([write]).values():
        raise error


def write_together(writes: Sequence[Write]) -> dict[Write, OSError]:
    """Make all of the writes, or else none. Returns those that stood in the way."""
    drafts = {one: one.path.with_name(f".transpile-{os.urandom(6).hex()}.tmp") for one in writes}
    failures: dict[Write, OSError] = {}
    begun: list[Write] = []
    try:
        for write, draft in drafts.items():
            try:
                _check_unchanged(write)
                _fill(draft, write)
            except OSError as error:
                failures[write] = error
        if failures:
            return failures
        for write, draft in drafts.items():
            try:
                _check_unchanged(write)  # again, since filling the drafts takes time
                begun.append(write)
                os.replace(draft, write.path)
            except OSError as error:
                return {write: error}
        begun.clear()
        return {}
    finally:
        for write in begun if len(drafts) > 1 else ():
            _undo(write)
        for draft in drafts.values():
            with suppress(OSError):
                draft.unlink()


def _check_unchanged(write: Write) -> None:
    # It may hold the new data already, written under another of its names.
    if content_of(write.path) not in (write.seen, write.data):
        raise OSError(errno.EBUSY, "it changed while transpile was running; run the command again")


def _fill(draft: Path, write: Write) -> None:
    draft.parent.mkdir(parents=True, exist_ok=True)
    is_new = write.seen is None
    mode = write.new_mode if is_new else 0o600
    with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, mode)) as file:
        if is_new and write.script:
            limit_access(write.script, file.fileno())
        file.write(write.data)
        if not is_new:
            file.flush()  # first, since a write clears the set-id bits
            keep_access(write.path, file.fileno())
            os.fsync(file.fileno())  # or a crash could leave neither version


def _undo(write: Write) -> None:
    with suppress(OSError):
        if content_of(write.path) != write.data:
            return
        if write.seen is None:
            write.path.unlink()
        else:
            write_file(replace(write, data=write.seen, seen=write.data))
