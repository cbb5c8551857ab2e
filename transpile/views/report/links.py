"""Which lines of an output stand for which lines of the original."""

from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import accumulate

from transpile.emit.source_map import MappedLines
from transpile.rewrite.edits import Rewritten
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.walk import walk
from transpile.views.report.page_data import Link, Listing
from transpile.views.report.word_matching import WordMatcher, is_comment

# How many of a line's words its counterpart must have.
_SHARE_NEARBY = 0.5
_SHARE_ANYWHERE = 0.6
_Lines = frozenset[int]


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
    links = [
        Link(first.first, max(first.last, ported.get(origin.last_line, first).last), start, end)
        for origin, start, end in dict.fromkeys(mapped)
        if (first := ported.get(origin.line))
    ]
    if state.original.text.startswith("#!"):
        # What the converter adds by itself has the start of the script as its origin.
        return [Link(1, 1, 1, 1), *(link for link in links if link.last > 1)]
    return links


def blocks_of(script: n.Script) -> tuple[range, ...]:
    """The lines of each command, branch or arm that has several, the shortest first."""
    spans = (one.span for one in walk(script) if isinstance(one, n.Command | n.Branch | n.CaseArm))
    blocks = {range(one.line, one.last_line + 1) for one in spans if one.line < one.last_line}
    return tuple(sorted(blocks, key=lambda block: (len(block), block.start)))


def with_line_links(
    listing: Listing, lines: Sequence[str], blocks: Sequence[range], foreign: Container[int] = ()
) -> Listing:
    """Add links for single lines of the original. The output's `foreign` lines get none.

    A line of a long statement is searched for in that statement's counterpart. One without a link
    is searched for in the counterpart of its block, and then everywhere. If it is found nowhere,
    as `fi` is not, it stands for its block.
    """
    matcher, closest = WordMatcher(listing.lines), _closest_counterparts(listing.links)
    of_block = _block_counterparts(blocks, closest)
    everywhere = {number for number in range(1, len(listing.lines) + 1) if number not in foreign}
    own = {link.first for link in listing.links if link.first == link.last}
    removed = set(listing.removed)
    added: list[Link] = []
    previous = 0  # the end of the last counterpart
    for number, line in enumerate(lines, 1):
        known, found = closest.get(number, _Lines()), _Lines()
        if len(known) > 1 and number not in own:
            found = _Lines(matcher.find(line, known, previous, _SHARE_NEARBY))
        elif line.strip() and not known and number not in removed:
            block = of_block.get(number, _Lines())
            found = _Lines(
                matcher.find(line, _with_gaps(block), previous, _SHARE_NEARBY)
                or matcher.find(line, everywhere, previous, _SHARE_ANYWHERE)
                or (() if is_comment(line) else block)
            )
        added += (Link(number, number, first, last) for first, last in _runs(found))
        previous = max(found or known or [previous])
    return replace(listing, links=[*listing.links, *added])


def _closest_counterparts(links: Iterable[Link]) -> dict[int, _Lines]:
    """For each line of the original, the output's lines by the narrowest links, as on the page."""
    by_lines: dict[range, set[int]] = defaultdict(set)
    for link in links:
        counterpart = range(link.output_first, link.output_last + 1)
        by_lines[range(link.first, link.last + 1)].update(counterpart)
    closest: dict[int, _Lines] = {}
    for some in sorted(by_lines, key=len, reverse=True):
        closest |= dict.fromkeys(some, _Lines(by_lines[some]))
    return closest


def _block_counterparts(blocks: Sequence[range], closest: dict[int, _Lines]) -> dict[int, _Lines]:
    """For each line, the counterpart of the innermost block around it that has one."""
    found: dict[int, _Lines] = {}
    for block in reversed(blocks):
        distinct = {closest[one] for one in block if one in closest}
        if counterpart := _Lines().union(*distinct):
            found |= dict.fromkeys(block, counterpart)
    return found


def _with_gaps(numbers: _Lines) -> _Lines:
    """A line such as `else:` has no origin, and stands just above one that has."""
    return numbers | {number - 1 for number in numbers}


def _runs(numbers: _Lines) -> Iterator[tuple[int, int]]:
    firsts = sorted(one for one in numbers if one - 1 not in numbers)
    lasts = sorted(one for one in numbers if one + 1 not in numbers)
    return zip(firsts, lasts, strict=True)
