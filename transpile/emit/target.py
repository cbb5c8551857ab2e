"""What the driver needs of an output language, and the table of those that `--to` can name."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from pkgutil import resolve_name
from typing import TYPE_CHECKING, NamedTuple, Protocol

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.emit.source_map import SourceMap
from transpile.syntax.source import Span

if TYPE_CHECKING:  # every command's flags are built from this module
    from transpile.model.job import Job
    from transpile.packs import Rules
    from transpile.rewrite.fold.recipes import Fold

# By name, so that a command imports only the target that it uses.
TARGETS = {
    "python": "transpile.emit.python.target:PythonTarget",
    "shell": "transpile.emit.shell.target:ShellTarget",
}


@dataclass(frozen=True)
class EmitOptions:
    python: str | None = None  # --python
    shared_runtime: bool = False  # --runtime shared
    # From a span of the job, whose text a port may have edited, to where the user wrote it.
    original_span: Callable[[Span], Span] = lambda span: span


class HelperFile(NamedTuple):
    """A file that the outputs of one folder share."""

    name: str
    code: str


class SharedHelpers(Protocol):
    """A target's helper files. What an output needs of one is a set of names."""

    pattern: str  # matches their names

    def build(self, needs: frozenset[str]) -> HelperFile:
        """A file with just what these need."""

    def serves(self, name: str, text: str, needs: frozenset[str]) -> HelperFile | None:
        """A file that was found, as it was built, if it has all that these need."""

    def file_of(self, code: str) -> str | None:
        """The name of the file that an earlier output uses."""

    def pointed_at(self, code: str, file: HelperFile) -> str:
        """A new output, using this file."""


@dataclass(frozen=True)
class Output:
    code: str  # its file is made executable if this begins with `#!`
    diagnostics: tuple[Diagnostic, ...] = ()  # notes and warnings
    source_map: SourceMap | None = None  # lets the report link its lines to the script's
    needs: frozenset[str] | None = None  # of a helper file beside it; None if it stands alone


class LayoutError(Exception):
    """Says why one output could not be formatted."""


class Target(Protocol):
    """A subclass gives `title`, `suffix` and `emit`. The rest has defaults."""

    title: str  # as in "Conversion to Python"
    suffix: str  # of its files, with the dot
    comment: str = "#"  # begins the header line that marks a file as generated
    interpreter: str = ""  # takes the place of `bash` in the start command that a port prints
    # Those it supports of --python, --runtime, --relink, --verify, --in-place and --no-clean.
    flags: frozenset[str] = frozenset()
    # The output is the script itself, edited: it keeps its name and encoding, and has no header.
    edits_script: bool = False
    starts_job: bool = True  # False for a listing, which needs none of the files around its script
    shared_helpers: SharedHelpers | None = None  # for --runtime shared

    def emit(self, job: Job, options: EmitOptions) -> Output:
        """Translate a script, after its ports. Raises ScriptError to refuse it."""

    def emit_fold(self, fold: Fold, rules: Rules, options: EmitOptions) -> Output:
        """One launcher for a family. Raises ScriptError to refuse it."""
        raise ScriptError(Diagnostic("error", f"{self.title} has no folded form", fold.name))

    def lay_out(self, codes: Sequence[str], scratch: Path | None) -> Sequence[str | LayoutError]:
        """Format several outputs at once. The driver removes what is left in `scratch`."""
        return codes

    def notes(self, original: Job, options: EmitOptions) -> Sequence[Diagnostic]:
        """What the owner must know of the output. `original` is the job before any port."""
        return ()

    def reserved_names(self, original: Job) -> frozenset[str]:
        """File names, without the suffix, that the output must not take."""
        return frozenset()


@cache
def load_target(name: str) -> Target:
    target: Target = resolve_name(TARGETS[name])()
    return target
