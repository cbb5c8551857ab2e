"""A call of a script, and what relinking decides for it."""

from dataclasses import dataclass, field
from pathlib import Path

from transpile.model.ir import values as ir
from transpile.model.launch import script_names as names
from transpile.rewrite.edits import Edit

_INPUTS = (ir.Origin.ENVIRONMENT, ir.Origin.ARGUMENT, ir.Origin.SOURCED)


class Stays(Exception):
    """Says why a call keeps its shell script."""


@dataclass(eq=False)
class ScriptCall:
    """One alternative of one call, with its new name or the reason why it stays."""

    name: names.ScriptName
    files: list[Path] = field(default_factory=list)
    edits: list[Edit] = field(default_factory=list)
    reason: str = ""

    @property
    def shell(self) -> ir.Text | None:
        """The word `bash` ahead of a script that is started."""
        layer = self.name.start.shell if self.name.is_started else None
        piece = ir.only_piece(layer.command[0].value) if layer else None
        return piece if isinstance(piece, ir.Text) else None

    @property
    def ending(self) -> ir.Text | None:
        """The text in which the path ends."""
        last = self.name.path[-1]
        return last if isinstance(last, ir.Text) else None

    @property
    def input(self) -> str | None:
        """The input that gives the script's name."""
        last = self.name.path[-1]
        is_input = isinstance(last, ir.Symbol) and last.origin in _INPUTS
        return ir.render((last,)) if is_input else None

    @property
    def written(self) -> list[ir.Text]:
        return [one for one in (self.shell, self.ending) if one and one.span]
