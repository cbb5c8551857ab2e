"""Which lines of an output stand for which lines of the original."""

from itertools import accumulate

from transpile.emit.source_map import MappedLines
from transpile.rewrite.edits import Rewritten
from transpile.syntax.source import Span
from transpile.views.report.page_data import Link


def shell_links(state: Rewritten) -> list[Link]:
    """One for each line of the rewritten script that is not blank."""
    source = state.source
    lines = source.text.split("\n")
    starts = accumulate((len(line) + 1 for line in lines), initial=0)
    links = []
    for number, (line, start) in enumerate(zip(lines, starts, strict=False), 1):
        if line.strip():
            indent = len(line) - len(line.lstrip())
            span = state.original_span(Span(source, start + indent, start + len(line)))
            links.append(Link(span.line, span.last_line, number, number))
    return links


def generated_links(state: Rewritten, mapped: list[MappedLines]) -> list[Link]:
    """`state` is the script that the output was made from, which a port may have changed."""
    ported = {link.output_first: link for link in shell_links(state)}
    return [
        Link(first.first, max(first.last, ported.get(origin.last_line, first).last), start, end)
        for origin, start, end in dict.fromkeys(mapped)
        if (first := ported.get(origin.line))
    ]
