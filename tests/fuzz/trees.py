"""A tree of files as one input, in the form that `tail -n +1 FILE...` prints."""

import re
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

# No part of a name starts with a dot, so that no mutant leads out of its folder.
_HEADER = re.compile(rb"(?m)^==> ((?:\w[\w.-]{0,40}/){0,8}\w[\w.-]{0,40}) <==\n")


def unpack(data):
    parts = _HEADER.split(data)
    return {name.decode(): body for name, body in zip(parts[1::2], parts[2::2], strict=True)}


def pack(files):
    return b"".join(
        b"==> %s <==\n%s\n" % (name.encode(), body.removesuffix(b"\n"))
        for name, body in files.items()
    )


@contextmanager
def checkout_of(data):
    with TemporaryDirectory(prefix="fuzz-") as name:
        top = Path(name)
        (top / ".git").mkdir()
        for path, body in unpack(data).items():
            with suppress(FileExistsError, IsADirectoryError, NotADirectoryError):
                (top / path).parent.mkdir(parents=True, exist_ok=True)
                (top / path).write_bytes(body)
        yield top
