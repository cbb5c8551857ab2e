"""Messages, diffs, tables and progress: coloured on a terminal, and plain elsewhere."""

from __future__ import annotations

import errno
import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, Literal, TextIO

import typer

from transpile.diagnostics import Diagnostic, cut_excerpt
from transpile.secrets import NO_SECRETS, Secrets, mask
from transpile.views.plain_text import display_width as display_width
from transpile.views.plain_text import printable as printable

if TYPE_CHECKING:
    from rich.console import RenderableType
    from rich.progress import Progress

_LEVEL_COLOURS = {"error": "red", "warning": "yellow", "note": "cyan"}
_DIFF_COLOURS = {"+": "green", "-": "red", "@": "cyan"}
_UNWRAPPED = 10_000  # columns, for output that is piped


def printable_code(text: str) -> str:
    """With tabs expanded, so that a mark can be lined up below it."""
    return printable(text.replace("\t", "    "))


def show_message(text: str) -> None:
    try:
        if sys.stderr:
            print(text, file=sys.stderr)
    except OSError:
        _discard(sys.stderr)  # there is nowhere left to say so


def read_input() -> bytes:
    return sys.stdin.buffer.read() if sys.stdin else b""


def show_failure(error: OSError) -> None:
    """Report a fault of the system that no one script caused, such as a full disk."""
    place = f"{error.filename}: " if error.filename else ""
    show_message(printable(f"transpile: error: {place}{error.strerror or error}"))
    try:
        if sys.stdout:
            sys.stdout.flush()
    except OSError:
        _discard(sys.stdout)


def show_diagnostics(diagnostics: Iterable[Diagnostic]) -> None:
    colour = wants_colour(sys.stderr)
    for diagnostic in dict.fromkeys(diagnostics):  # scripts may share a sourced file
        show_message(format_diagnostic(diagnostic, colour))


def format_diagnostic(diagnostic: Diagnostic, colour: bool = False) -> str:
    """One line. An error adds its source line, and a caret."""
    place = printable(diagnostic.path)
    if diagnostic.line:
        place += f":{diagnostic.line}:{diagnostic.column}"
    level, caret = f"{diagnostic.level}:", "^"
    if colour:
        place = typer.style(place, bold=True)
        level, caret = (
            typer.style(text, fg=_LEVEL_COLOURS[diagnostic.level], bold=True)
            for text in (level, caret)
        )
    text = f"{place}: {level} {printable(mask(diagnostic.message))}"
    if diagnostic.level != "error" or not diagnostic.excerpt.strip():
        return text
    line, offset = diagnostic.excerpt.rstrip("\r"), diagnostic.caret
    before, within, after = map(printable_code, cut_excerpt(line[:offset], "", line[offset:]))
    gutter = f"{diagnostic.line:>5}"
    lead = " " * display_width(before)
    return f"{text}\n{gutter} | {before}{within}{after}\n{'':{len(gutter)}} | {lead}{caret}"


def format_diff(old: str | None, new: str, name: str, secrets: Secrets = NO_SECRETS) -> str:
    """A unified diff, for standard output. None stands for a file that does not exist."""
    from rich.text import Text

    from transpile.views.diffs import diff_lines

    lines = [printable(line) + "\n" for line in diff_lines(old, new, name, secrets)]
    if not wants_colour(sys.stdout):
        return "".join(lines)  # rich would expand tabs, and the patch would not apply
    return _drawn(Text.assemble(*((line, _DIFF_COLOURS.get(line[0], "")) for line in lines)))


def format_table(title: str, rows: Iterable[Sequence[str]]) -> str:
    """Aligned columns, for standard output. The last one wraps on a terminal."""
    from rich.console import Group
    from rich.table import Table
    from rich.text import Text

    table = Table.grid(padding=(0, 2))
    for row in rows:
        table.add_row(*(Text(printable(cell)) for cell in row))
    for column in table.columns[:-1]:
        column.no_wrap, column.style = True, "cyan"
    drawn = _drawn(Group(Text(title, "bold"), table), wrap=True)
    return "".join(line.rstrip() + "\n" for line in drawn.splitlines())


def _drawn(content: RenderableType, wrap: bool = False) -> str:
    """Give text as `Text`: in a plain string, rich would take `[red]` for markup."""
    from rich.console import Console

    colours: Literal["standard"] | None = "standard" if wants_colour(sys.stdout) else None
    console = Console(color_system=colours, width=None if _is_terminal(sys.stdout) else _UNWRAPPED)
    with console.capture() as capture:
        console.print(content, end="", soft_wrap=not wrap)
    return capture.get()


class Bar:
    """Counts finished items, and prints their results without tearing the bar."""

    def __init__(self, display: Progress | None = None) -> None:
        self._display = display

    def advance(self, result: str | bytes) -> None:
        if self._display and result and isinstance(result, str) and _is_terminal(sys.stdout):
            from rich.text import Text

            self._display.console.print(Text.from_ansi(result.removesuffix("\n")), soft_wrap=True)
        else:
            show_result(result)
        if self._display:
            self._display.update(self._display.task_ids[0], advance=1, refresh=True)


@contextmanager
def progress(label: str, total: int) -> Iterator[Bar]:
    """A bar on standard error, if that is a terminal and there are several items."""
    if total < 2 or not _is_terminal(sys.stderr):
        yield Bar()
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn

    with Progress(
        label,
        BarColumn(),
        MofNCompleteColumn(),
        TimeRemainingColumn(),
        console=Console(stderr=True),
        auto_refresh=False,  # no thread, because workers are forked meanwhile
        transient=True,
        redirect_stdout=False,
        redirect_stderr=False,
    ) as display:
        display.add_task(label, total=total)
        yield Bar(display)


def show_result(text: str | bytes) -> None:
    """Write to standard output. Raises OSError."""
    data = text if isinstance(text, bytes) else text.encode()  # in any locale
    try:
        if not data:
            return
        if not sys.stdout:
            raise OSError(errno.EBADF, "it is closed")
        while data:  # an unbuffered stream may take only a part
            data = data[sys.stdout.buffer.write(data) :]
        sys.stdout.buffer.flush()
    except BrokenPipeError:
        _discard(sys.stdout)  # `transpile scripts | head` must still convert every script
    except OSError as error:
        raise OSError(error.errno, f"cannot write to standard output: {error.strerror}") from None


def _discard(stream: TextIO) -> None:
    """From now on, and also when Python flushes the stream at its exit."""
    with open(os.devnull, "wb") as nowhere:
        os.dup2(nowhere.fileno(), stream.fileno())


def _is_terminal(stream: TextIO | None) -> bool:
    return stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"


def wants_colour(stream: TextIO) -> bool:
    return _is_terminal(stream) and not os.environ.get("NO_COLOR")
