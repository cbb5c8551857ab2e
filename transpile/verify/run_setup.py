"""What every run of one verification shares: the stubbed system, both scripts, and their files."""

import os
import re
from pathlib import Path

from transpile.model.job import Job
from transpile.verify import sandbox
from transpile.verify.stubbed_system import Files, ScriptFile, StubbedSystem
from transpile.verify.workspace import Workspace, recorders


class RunSetup:
    """`text` is the conversion's. `real_files` says whether the user's files are used.

    `recipe` is the one to run, if the conversion is a folded launcher.
    """

    def __init__(
        self,
        system: StubbedSystem,
        job: Job,
        paths: tuple[Path, Path],
        text: bytes,
        *,
        real_files: bool,
        recipe: str | None = None,
    ) -> None:
        original, self.converted_path = paths
        self._home = os.path.dirname(os.path.abspath(original))
        folder = self._folder = "/job/scripts" if sandbox.is_reserved(self._home) else self._home
        # As it was read: bash could not run a copy with CRLF line ends.
        script = job.script.source.text.encode(errors="surrogateescape")
        self.system, self.job, self.recipe = system, job, recipe
        self.original = ScriptFile(os.path.join(folder, original.name), script)
        choice = () if recipe is None else (recipe, "--")
        self.converted = ScriptFile(os.path.join(folder, self.converted_path.name), text, choice)
        self.workspace = Workspace(original, folder, real=real_files)
        self.workspace.files |= recorders(c.name for c in job.calls if c.name and not c.builtin)
        self.workspace.files |= _imported_neighbours(self.converted_path, text, folder)
        self.workspace.files |= {self.converted.path: text, self.original.path: script}

    def place(self, path: Path) -> str:
        """Where a file around the original lies inside."""
        relative = os.path.relpath(os.path.realpath(path), os.path.realpath(self._home))
        return os.path.normpath(os.path.join(self._folder, relative))


def _imported_neighbours(converted: Path, text: bytes, folder: str) -> Files:
    """Such as a shared runtime, which lies beside the conversion and not the original."""
    names = re.findall(r"(?m)^(?:from|import) (\w+)", text.decode(errors="replace"))
    modules = [converted.with_name(f"{name}.py") for name in names]
    return {f"{folder}/{path.name}": path.read_bytes() for path in modules if path.is_file()}
