"""The files that are open in the editor, and the lint results that are still good for them."""

import os
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from transpile.project import Project
from transpile.project.shared_reads import SharedReads
from transpile.server.buffers import Buffer
from transpile.server.checked_script import CheckedScript
from transpile.server.file_watch import FileWatch
from transpile.syntax.reading import MAX_BYTES


class EditorSession:
    """Keeps costly reads from one edit to the next. Call `refresh` before relying on them."""

    def __init__(self) -> None:
        self.buffers: dict[str, Buffer] = {}  # by URI; the last was edited last
        self.checked: dict[str, CheckedScript] = {}
        self._reads = SharedReads()
        self._watch = FileWatch()

    def put(self, buffer: Buffer) -> None:
        self.buffers.pop(buffer.uri, None)
        self.buffers[buffer.uri] = buffer
        self.checked.pop(buffer.uri, None)

    def close(self, uri: str) -> None:
        self.buffers.pop(uri, None)
        self.checked.pop(uri, None)
        if not self.waiting():  # or it is not known what the open scripts need
            projects = (one.project for one in self.checked.values())
            needed = {path for one in projects for path in one.consulted | one.listed}
            self._reads.forget(self._watch.take_all_but(needed))

    def refresh(self) -> None:
        """Forget whatever rests on a file that has changed."""
        if changed := self._watch.take_changed(self._unsaved()):
            self._reads.forget(changed)
            self.checked = {
                uri: one
                for uri, one in self.checked.items()
                if not one.project.observations.rest_on(changed)
            }

    def waiting(self) -> list[Buffer]:
        """The scripts that need linting, the last edited first."""
        newest_first = reversed(self.buffers.values())
        return [one for one in newest_first if one.uri not in self.checked and one.is_linted]

    def check(self, buffer: Buffer) -> CheckedScript:
        started = time.time()
        with self._reads.in_use():
            script = self.checked[buffer.uri] = CheckedScript(buffer, self._unsaved())
        self._watch.add(script.project, started)
        return script

    def current(self, buffer: Buffer) -> CheckedScript | None:
        """Its last check, if that saw the present text of all open files."""
        script = self.checked.get(buffer.uri)
        return script if script and script.unsaved == self._unsaved() else None

    @contextmanager
    def reading(self, script: CheckedScript) -> Iterator[None]:
        """For a request, which may make the model read files that lint did not need."""
        started = time.time()
        try:
            with self._reads.in_use():
                yield
        finally:
            self._watch.add(script.project, started)

    def buffer_named(self, name: str | Path, seen_from: CheckedScript) -> Buffer:
        """The text of a file that a script's analysis names, whether or not it is open."""
        if str(name) == seen_from.name:
            return seen_from.buffer
        real_path = Path(os.path.realpath(name))
        for buffer in self.buffers.values():
            if buffer.real_path == real_path:
                return buffer
        text = Project().read_text(real_path, MAX_BYTES)
        return Buffer(real_path.as_uri(), text, seen_from.buffer.codec)

    def _unsaved(self) -> dict[Path, str]:
        return {one.real_path: one.text for one in self.buffers.values() if one.real_path}
