"""The parser's entry points. The grammar is bash 5.2's, with extended patterns switched on."""

from __future__ import annotations

import gc

from transpile.syntax.commands import read_program
from transpile.syntax.nodes import Script
from transpile.syntax.scanner import Scanner, Shared
from transpile.syntax.source import Source, Span


def parse(source: Source) -> Script:
    """The tree of a script. Raises ScriptError, with the place, if it is malformed."""
    size = len(source.text)
    scanner = Scanner(source, source.text, range(size + 1), Shared())
    collecting = gc.isenabled()
    gc.disable()  # the tree has no cycles, and collecting as it grows costs more than parsing
    try:
        body = read_program(scanner)
    except RecursionError:  # within the nesting limit, but the caller's own stack was deep
        raise scanner.limit("nested too deeply") from None
    finally:
        if collecting:
            gc.enable()
    return Script(Span(source, 0, size), body, tuple(scanner.shared.comments))


def parse_text(text: str, name: str = "<text>") -> Script:
    return parse(Source(name, text))
