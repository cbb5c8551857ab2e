"""Finds characters of GBK and its kin whose second byte is also a piece of shell syntax.

Bash reads such a pair as one character in a GBK locale, and as a byte and a backslash, backtick,
bar or bracket in any other. The file does not say which its owner runs it in.
"""

import re
from collections.abc import Iterable, Iterator

from transpile.diagnostics import Diagnostic
from transpile.syntax.nodes import Comment, DoubleQuoted, Literal, Node, Quoted
from transpile.syntax.source import Source, Span

_STRAY_BYTE = re.compile("[\udc80-\udcff]")
_SYNTAX = b"\\`|{}[]"
_PAIR = re.compile(rb"[\x81-\xfe][\x40-\x7e\x80-\xfe]")
# Latin-1 text has single accented letters between plain ones, and none below 0xA0.
_UNLIKE_LATIN = re.compile(rb"[\x81-\x9f]|[\x80-\xff]{3}|(?<![A-Za-z])[\x80-\xff]{2}")
_ESCAPED_IN_QUOTES = frozenset('"$`\\\n')


def second_bytes(source: Source) -> list[int]:
    """The offsets of the second bytes that look like syntax."""
    if not _STRAY_BYTE.search(source.text):
        return []
    lines = list(_double_byte_lines(source.text))
    if not any(_UNLIKE_LATIN.search(data) for _, _, data in lines):
        return []
    found = []
    for start, line, data in lines:
        seconds = {pair.end() - 1 for pair in _PAIR.finditer(data)}
        # An ASCII byte is one character of the text, so both have the same ones in one order.
        in_data = (at for at, byte in enumerate(data) if byte in _SYNTAX)
        in_text = (at for at, char in enumerate(line) if char in _SYNTAX.decode())
        found += [start + at for byte, at in zip(in_data, in_text, strict=True) if byte in seconds]
    return found


def _double_byte_lines(text: str) -> Iterator[tuple[int, str, bytes]]:
    start = 0
    for line in text.split("\n"):
        if _STRAY_BYTE.search(line):
            try:
                data = line.encode(errors="surrogateescape")
                data.decode("gb18030")
            except UnicodeError:
                pass
            else:
                yield start, line, data
        start += len(line) + 1


def misread(source: Source, offsets: list[int], nodes: Iterable[Node]) -> Diagnostic | None:
    """An error for the first of the offsets that is not plain text in one of the nodes."""
    harmless = {at for node in nodes for at in _plain_offsets(node)}
    for at in offsets:
        if at not in harmless:
            message = (
                f"the second byte of a GBK character here is also the shell's {source.text[at]}, "
                "so the meaning depends on the locale; save the file as UTF-8 "
                "(iconv -f GBK -t UTF-8)"
            )
            return Diagnostic.at("error", Span(source, at, at + 1), message)
    return None


def _plain_offsets(node: Node) -> Iterator[int]:
    if isinstance(node, Comment) or isinstance(node, Quoted) and node.style == "'":
        yield from range(node.span.start, node.span.end)
    elif isinstance(node, DoubleQuoted):
        text = node.span.source.text
        for part in node.parts:
            if isinstance(part, Literal | Quoted):
                for at in range(part.span.start, part.span.end):
                    if text[at] != "\\" or text[at + 1] not in _ESCAPED_IN_QUOTES:
                        yield at
