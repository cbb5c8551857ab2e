"""Write a file whole or not at all."""

from __future__ import annotations

import os
import stat
from contextlib import suppress
from pathlib import Path


def write_atomically(path: Path, data: bytes, new_mode: int) -> None:
    """A file that exists keeps its mode and owner. A new one gets `new_mode`, less the umask."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".transpile-{os.urandom(6).hex()}.tmp")
    try:
        with open(draft, "xb", opener=lambda name, flags: os.open(name, flags, new_mode)) as file:
            with suppress(FileNotFoundError):
                old = path.stat()
                with suppress(OSError):  # only root may give a file away
                    os.fchown(file.fileno(), -1, old.st_gid)
                    os.fchown(file.fileno(), old.st_uid, -1)
                os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
            file.write(data)
        os.replace(draft, path)
    except BaseException:
        with suppress(OSError):
            draft.unlink()
        raise


def launcher_mode(script: Path | None) -> int:
    """Executable, but no more readable than the script, whose secrets it repeats."""
    try:
        mode = 0o666 if script is None else script.stat().st_mode
    except OSError:
        mode = 0
    return 0o700 | mode & 0o066 | (mode & 0o044) >> 2
