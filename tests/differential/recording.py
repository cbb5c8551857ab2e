"""Run a script or a launcher, with stand-ins for the programs that print what they were given."""

import os
import signal
import subprocess
from dataclasses import dataclass, field
from pathlib import Path

from tests.tools import LAUNCHER_PYTHON

RECORDER = """#!/bin/bash
printf '%s' "${0##*/}"; printf ' <%s>' "$@"; printf ' in %s' "${PWD#"$TOP"}"
for name in ${!X_*} MASTER_PORT; do printf ' %s=%s' "$name" "${!name-unset}"; done
for name in $WATCHED; do [ -z "${!name+set}" ] || printf ' %s=%s' "$name" "${!name}"; done; echo
[ "$1" != fail ] || exit 3
"""
PROGRAMS = {"bin/train": RECORDER, "bin/torchrun": RECORDER}


@dataclass
class Outcome:
    output: str
    status: int
    files: dict
    errors: str = field(compare=False)


def write_files(folder: Path, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)


def outcome(folder: Path, name: str, files, args, env):
    """Write the files into a new folder, and run the one that is named.

    Programs print the variables X_*, MASTER_PORT, and those that `env` lists in WATCHED.
    """
    files = {**PROGRAMS, **files}
    write_files(folder, files)
    given = set(folder.rglob("*"))
    base = {"PATH": f"{folder}/bin:{os.defpath}", "HOME": "/home/x", "TOP": str(folder)}
    interpreter = [LAUNCHER_PYTHON, "-S"] if name.endswith(".py") else ["bash"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [*interpreter, name, *args]
    with subprocess.Popen(
        command, cwd=folder, env={**base, **env}, text=True, start_new_session=True, **pipes
    ) as process:
        try:
            output, errors = process.communicate("first line\nsecond\n", timeout=20)
        except BaseException:  # a shrunk job may recurse through a pipe, and fork without end
            os.killpg(process.pid, signal.SIGKILL)
            raise

    def placeless(text):
        return text.replace(str(folder), "")

    written = {
        str(path.relative_to(folder)): placeless(path.read_text()) if path.is_file() else None
        for path in set(folder.rglob("*")) - given
    }
    return Outcome(placeless(output), process.returncode, written, errors)
