"""The parser's entry points. The grammar is bash 5.2's, with extended patterns switched on."""

from transpile.diagnostics import ScriptError
from transpile.syntax.commands import read_program
from transpile.syntax.double_bytes import misread, second_bytes
from transpile.syntax.nodes import Script
from transpile.syntax.scanner import ParserState, Scanner
from transpile.syntax.source import Source
from transpile.syntax.walk import walk


def parse(source: Source, state: ParserState | None = None) -> Script:
    """The tree of a script. Raises ScriptError, with the place, if it is malformed."""
    scanner = Scanner(source, source.text, range(len(source.text) + 1), state or ParserState())
    ambiguous = second_bytes(source)
    try:
        script = _read_script(scanner)
    except ScriptError:
        passed = [at for at in ambiguous if at <= scanner.pos]
        if cause := misread(source, passed, scanner.shared.comments):
            raise ScriptError(cause) from None
        raise
    if ambiguous and (cause := misread(source, ambiguous, [*script.comments, *walk(script)])):
        raise ScriptError(cause)
    return script


def _read_script(scanner: Scanner) -> Script:
    try:
        body = read_program(scanner)
    except RecursionError:  # within the nesting limit, but the caller's own stack was deep
        raise scanner.limit("nested too deeply") from None
    return Script(scanner.span(0, len(scanner.text)), body, tuple(scanner.shared.comments))


def parse_text(text: str, name: str = "<text>") -> Script:
    return parse(Source(name, text))
