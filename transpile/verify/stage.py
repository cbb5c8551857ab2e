"""What every run of one verification shares: the machine, both scripts, and their files."""

from __future__ import annotations

import os
import re
from pathlib import Path

from transpile.model.job import Job
from transpile.packs import Rules
from transpile.verify import sandbox
from transpile.verify.machine import Files, Machine, Program
from transpile.verify.supplies import Supplies, recorders


class Stage:
    """`text` is the conversion's. `real_files` says whether the user's files are used."""

    def __init__(
        self,
        machine: Machine,
        job: Job,
        rules: Rules,
        paths: tuple[Path, Path],
        text: bytes,
        *,
        real_files: bool,
    ) -> None:
        original, self.converted_path = paths
        self._home = os.path.dirname(os.path.abspath(original))
        folder = self._folder = "/job/scripts" if sandbox.is_reserved(self._home) else self._home
        # As it was read: bash could not run a copy with CRLF line ends.
        script = job.script.source.text.encode(errors="surrogateescape")
        self.machine, self.job, self.rules = machine, job, rules
        self.original = Program(os.path.join(folder, original.name), script)
        self.converted = Program(os.path.join(folder, self.converted_path.name), text)
        self.supplies = Supplies(original, folder, real=real_files)
        self.supplies.files |= recorders(c.name for c in job.calls if c.name and not c.builtin)
        self.supplies.files |= _imported_neighbours(self.converted_path, text, folder)
        self.supplies.files |= {self.converted.path: text, self.original.path: script}

    def place(self, path: Path) -> str:
        """Where a file around the original lies inside."""
        relative = os.path.relpath(os.path.realpath(path), os.path.realpath(self._home))
        return os.path.normpath(os.path.join(self._folder, relative))


def _imported_neighbours(converted: Path, text: bytes, folder: str) -> Files:
    """Such as a shared runtime, which lies beside the conversion and not the original."""
    names = re.findall(r"(?m)^(?:from|import) (\w+)", text.decode(errors="replace"))
    modules = [converted.with_name(f"{name}.py") for name in names]
    return {f"{folder}/{path.name}": path.read_bytes() for path in modules if path.is_file()}
