"""An editor's text, and positions in it as the protocol counts them."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from lsprotocol import types as lsp
from pygls.uris import to_fs_path
from pygls.workspace import PositionCodec

from transpile.syntax.languages import has_shell_shebang
from transpile.syntax.markdown import MARKDOWN_SUFFIXES
from transpile.syntax.script_files import SCRIPT_SUFFIXES

_BOM = "\ufeff"
_SHELL_LANGUAGES = frozenset({"shellscript", "sh", "bash", "shell", "slurm", "sbatch", "pbs"})


@dataclass(frozen=True, eq=False)
class Buffer:
    """Lines and columns count as lint's do: from 1, in characters, and without a byte order mark.

    As for bash, only LF ends a line. pygls also ends one at a form feed, so its lines are not used.
    """

    uri: str
    text: str
    codec: PositionCodec
    language: str = ""
    version: int | None = None

    @cached_property
    def path(self) -> Path | None:
        """None for text that was never saved."""
        path = Path(to_fs_path(self.uri) or "")
        return path if path.name and "\0" not in str(path) else None

    @cached_property
    def real_path(self) -> Path | None:
        return Path(os.path.realpath(self.path)) if self.path else None

    @property
    def is_linted(self) -> bool:
        """Other files are open only so that scripts see their unsaved text."""
        suffix = self.path.suffix.lower() if self.path else ""
        return (
            self.language in _SHELL_LANGUAGES
            or suffix in (*SCRIPT_SUFFIXES, *MARKDOWN_SUFFIXES)
            or (suffix != ".py" and has_shell_shebang(self.text.removeprefix(_BOM)))
        )

    @cached_property
    def _lines(self) -> list[str]:
        return [line.removesuffix("\r") for line in self.text.split("\n")]

    def _line(self, line: int) -> str:
        return self._lines[line - 1] if line <= len(self._lines) else ""

    def _margin(self, line: int) -> int:
        return int(line == 1 and self.text.startswith(_BOM))

    def position(self, line: int, column: int) -> lsp.Position:
        ahead = self._line(line)[: self._margin(line) + column - 1]
        return lsp.Position(line - 1, self.codec.client_num_units(ahead))

    def line_and_column(self, position: lsp.Position) -> tuple[int, int]:
        line = position.line + 1
        found = self.codec.position_from_client_units(
            [self._line(line) + "\n"], lsp.Position(0, position.character)
        )
        return line, max(found.character - self._margin(line), 0) + 1

    def start_of(self, line: int) -> lsp.Position:
        """Behind its indentation."""
        text = self._line(line).removeprefix(_BOM)
        return self.position(line, len(text) - len(text.lstrip()) + 1)
