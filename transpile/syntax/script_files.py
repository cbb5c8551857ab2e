"""What marks a file as a shell script: its suffix, or the shell that its `#!` line names."""

import posixpath
import re
from itertools import dropwhile

BATCH_SUFFIXES = (".slurm", ".sbatch", ".sub", ".pbs")
SCRIPT_SUFFIXES = (".sh", ".bash", *BATCH_SUFFIXES)
_SHELL = re.compile(r"(.*/)?[a-z]*sh")


def shell_command(line: str) -> tuple[str | None, tuple[str, ...]]:
    """The shell, also behind `env`, and its arguments. None if the line is no `#!` of a shell."""
    words = line[2:].split() if line.startswith("#!") else []
    command = list(dropwhile(lambda word: not _SHELL.fullmatch(word), words))
    return (posixpath.basename(command[0]), tuple(command[1:])) if command else (None, ())
