"""The edits that make a call name a conversion, and run it without a shell."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from transpile.model.ir import values as ir
from transpile.model.job import Job
from transpile.model.launch import script_names as names
from transpile.rewrite.edits import Edit
from transpile.rewrite.relink.batch import Relink
from transpile.rewrite.relink.script_calls import ScriptCall, Stays

_BLANKS = re.compile(r"(?:[ \t]|\\\n)+")
_LAST_VARIABLE = re.compile(r"\$([A-Za-z_]\w*)\Z")


class Editor:
    def __init__(self, job: Job, batch: Relink) -> None:
        self._batch, self._source = batch, job.script.source
        self._home = job.project.resolve(Path(self._source.path or "-").parent)

    def renaming(
        self, path: ir.Value, folder: ir.Value, files: list[Path], name: names.ScriptName | None
    ) -> list[Edit]:
        """Make a path that means these files mean their conversions. Raises Stays."""
        outputs = {file: self._batch.conversions[file].output for file in files}
        if not all(self._leads_to(path, folder, *pair) for pair in outputs.items()):
            return [self._full_path(path, list(outputs.values()), name)]
        endings = {_changed_ending(file.name, output.name) for file, output in outputs.items()}
        if len(endings) > 1:
            raise Stays("the conversions of the scripts that it may mean are not named alike")
        (old, new), last = endings.pop(), path[-1]
        span = last.span if isinstance(last, ir.Text) and self.is_editable(last) else None
        if span is None or not span.text.endswith(old) or not is_plain(new):
            raise Stays("this script does not spell the end of its name")
        start = span.end - len(old)
        variable = _LAST_VARIABLE.search(self._source.text, max(start - 200, 0), start)
        if variable and not new.startswith("."):  # `$NAME_launcher.py` is another variable
            start, new = variable.start(), f"${{{variable[1]}}}{new}"
        return [Edit(span._replace(start=start), new)]

    def _leads_to(self, path: ir.Value, folder: ir.Value, file: Path, output: Path) -> bool:
        """Does a path that leads the script to a file lead its conversion to the file's?"""
        is_mirrored = os.path.relpath(file.parent, self._home) == os.path.relpath(
            output.parent, self._batch.output.parent
        )
        if names.starts_at_own_folder(path, folder):
            return is_mirrored
        return output.parent == file.parent

    def _full_path(
        self, path: ir.Value, outputs: list[Path], name: names.ScriptName | None
    ) -> Edit:
        if len(outputs) == 1 and not names.is_computed(path):
            output, piece = str(outputs[0]), ir.only_piece(path)
            if isinstance(piece, ir.Text) and self.is_editable(piece) and is_plain(output):
                assert piece.span
                return Edit(piece.span, output)
            word, last = name.word.word if name and name.is_started else None, path[-1]
            if word and isinstance(last, ir.Text) and last.span and word.span.contains(last.span):
                if not any(letter.isspace() for letter in last.span.text):
                    return Edit(word.span, shlex.quote(output))
        raise Stays("under -o, its path would not lead to the conversion")

    def is_editable(self, piece: ir.Text) -> bool:
        return piece.verbatim and piece.span is not None and piece.span.source is self._source

    def without_shell(self, group: list[ScriptCall]) -> Iterator[Edit]:
        """Drop `bash` where the path is spelled right after it. Elsewhere Python takes its place.

        A variable may hold a bare name or a full path, and only an interpreter takes both.
        """
        for span in {link.shell.span for link in group if link.shell and link.shell.span}:
            links = [one for one in group if one.shell and one.shell.span == span]
            starts = {self.program_start(one) for one in links}
            gap = _BLANKS.match(self._source.text, span.end)
            if gap and len(starts) == 1 and (start := starts.pop()) is not None:
                yield Edit(span._replace(end=gap.end()), start)
            else:
                yield Edit(span, self._batch.interpreter)

    def program_start(self, link: ScriptCall) -> str | None:
        """What makes a program of the path that follows `bash`; None if that is not certain."""
        first, shell, ending = link.name.path[0], link.shell, link.ending
        if not (shell and ending and ending.via == shell.via):
            return None
        if "/" in ir.render(link.name.path) or any(edit.text[:1] == "/" for edit in link.edits):
            return ""
        if not (isinstance(first, ir.Text) and first.span and shell.span):
            return None
        gap = self._source.text[shell.span.end : first.span.start].rstrip("\"'")
        return "./" if _BLANKS.fullmatch(gap) else None


def _changed_ending(old: str, new: str) -> tuple[str, str]:
    """What differs between two names: `.sh` and `_launcher.py`."""
    same = min(len(os.path.commonprefix([old, new])), len(names.stem_of(old)))
    return old[same:], new[same:]


def is_plain(text: str) -> bool:
    """Does it mean the same inside any quotes, and outside?"""
    return re.fullmatch(r"[\w./+@-]+", text) is not None
