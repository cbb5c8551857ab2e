"""A comparison for a person to read: a list for two scripts, and tables for more."""

import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher
from itertools import groupby, zip_longest
from textwrap import wrap

from transpile.views.diff.comparison import JobComparison, Variation
from transpile.views.plain_text import display_width, printable

_ABSENT = "(absent)"
_ODD = "!"
_CUT = "…"
_GAP = "  "
_WIDEST_NAME = 44  # in the list; a longer one has a line to itself
_FEW_ROWS = 8  # a longer table has one row for the scripts that agree
_WIDEST_CELL = 30
_NARROWEST_HEADING = 13
_LONG = 60  # a longer value is cut down to where it differs
# An arm of a conditional value stays in one piece, if it is plain.
_TOKEN = re.compile(r"[^\s{};]+ if [^{};]{1,80}[;}] ?|[^\s/{]+[\s/]?|.", re.DOTALL)
_CONTEXT = 1  # tokens kept on each side of a change
_SHORTEST_CUT = 20
_MOST_LINES = 4  # of one value
_BRANCHED = re.compile(r" if \$")


def as_lines(comparison: JobComparison, width: int) -> list[str]:
    if len(comparison.scripts) < 2:
        return []
    if not comparison.variations:
        count = len(comparison.scripts)
        if comparison.same:
            return [f"The {count} scripts start the same job."]
        return ["No difference was found, but one cannot be ruled out."]
    layout = _pair if len(comparison.scripts) == 2 else _tables
    lines = [line.rstrip() for line in layout(comparison, width)]
    if sum(any(_BRANCHED.search(v or "") for v in one.values) for one in comparison.variations) > 4:
        hint = "Many values depend on inputs. To compare one run, give --env NAME=VALUE or -- ARGS."
        lines += ["", *_folded("", hint, width)]
    return lines


def _clipped(lines: list[str]) -> list[str]:
    if len(lines) <= _MOST_LINES + 1:
        return lines
    indent = lines[1].removesuffix(lines[1].lstrip())
    return [*lines[:_MOST_LINES], f"{indent}{_CUT} (--format json has all of it)"]


def _one_line(text: str) -> str:
    return printable(text).replace("\t", "\\t")


def _padded(text: str, width: int) -> str:
    return text + " " * (width - display_width(text))


def _folded(start: str, text: str, width: int) -> list[str]:
    indent = " " * display_width(start)
    lines = wrap(text, max(width - len(indent), 20), break_on_hyphens=False) or [""]
    return [start + lines[0], *(indent + line for line in lines[1:])]


# Two scripts


def _pair(comparison: JobComparison, width: int) -> Iterator[str]:
    yield from (
        f"{sign} {_one_line(name)}" for sign, name in zip("-+", comparison.scripts, strict=True)
    )
    for section, group in groupby(comparison.variations, key=lambda one: one.section):
        rows = [(_one_line(one.title), *_changed_parts(one.values)) for one in group]
        sizes = (display_width(name) for name, _, _ in rows)
        room = max((size for size in sizes if size <= _WIDEST_NAME), default=0)
        yield from ("", section.capitalize())
        for name, old, new in rows:
            line = f"  {_padded(name, room)}  {old or _ABSENT} -> {new or _ABSENT}"
            if display_width(line) <= width:
                yield line
                continue
            yield f"  {name}"
            for sign, text in (("-", old), ("+", new)):
                yield from _clipped(_folded(f"    {sign} ", text, width)) if text else ()


def _changed_parts(values: Sequence[str | None]) -> tuple[str, str]:
    old, new = (one or "" for one in values)
    if not old or not new or max(len(old), len(new)) <= _LONG:
        return _one_line(old), _one_line(new)
    first, second = _TOKEN.findall(old), _TOKEN.findall(new)
    old = new = ""
    for kind, a, b, c, d in SequenceMatcher(None, first, second).get_opcodes():
        ours, theirs = first[a:b], second[c:d]
        if kind == "equal":
            head, tail = _CONTEXT * (a + c > 0), _CONTEXT * (b < len(first) or d < len(second))
            if len("".join(ours[head : len(ours) - tail])) > _SHORTEST_CUT:
                ours = theirs = [*ours[:head], _CUT, *ours[len(ours) - tail :]]
        old, new = old + "".join(ours), new + "".join(theirs)
    return _one_line(old), _one_line(new)


# More scripts


@dataclass
class _SettingColumn:
    variation: Variation
    heading: list[str]
    cells: list[str]
    legend: list[tuple[str, str]]  # the values that are too long for a cell, with their marks

    @property
    def width(self) -> int:
        return max(map(display_width, [*self.heading, *self.cells]))


def _tables(comparison: JobComparison, width: int) -> Iterator[str]:
    folder = os.path.commonprefix([*comparison.scripts]).rpartition("/")[0]
    names = [_one_line(one.removeprefix(f"{folder}/" * bool(folder))) for one in comparison.scripts]
    place = f" in {_one_line(folder)}" if folder else ""
    count = len(comparison.variations)
    title = f"{len(names)} scripts{place} differ in {count} setting{'s' * (count > 1)}."
    yield from _folded("", f"{title} {_ODD} marks an odd one out, and - is absent.", width)
    short = [os.path.basename(one) for one in names]
    labels = _trimmed(short if len(set(short)) == len(set(names)) else names, width // 4)
    if max(map(display_width, labels)) > width // 2:
        labels = [f"#{number}" for number in range(1, len(names) + 1)]
        yield ""
        for label, name in zip(labels, names, strict=True):
            yield from _folded(f"{label:<5}", name, width)
    room = width - max(map(display_width, [*labels, "the other 100"]))
    for band in _bands(comparison.variations, room):
        yield from _table(band, labels, width)
    yield from _closing(comparison, names, width)


def _bands(variations: Sequence[Variation], room: int) -> Iterator[list[_SettingColumn]]:
    """The columns, in tables that fit. Those in which few scripts stand out go together."""
    band: list[_SettingColumn] = []
    marks = 0

    def standing_out(one: Variation) -> list[int]:
        values = {n: value for n, value in enumerate(one.values) if n not in one.apart}
        usual = Counter(one.values).most_common(1)[0][0]
        others = [number for number, value in values.items() if value != usual]
        few = len(one.values) > _FEW_ROWS and len(others) <= len(one.values) // 4
        return others if few else []

    for variation in sorted(variations, key=standing_out):
        column = _column(variation, marks)
        if band and sum(one.width + len(_GAP) for one in [*band, column]) > room:
            yield band
            band, column = [], _column(variation, 0)
        band.append(column)
        marks = sum(len(one.legend) for one in band)
    yield band


def _column(variation: Variation, marks: int) -> _SettingColumn:
    values = [one for one in dict.fromkeys(variation.values) if one is not None]
    texts = _trimmed([_one_line("'-'" if one == "-" else one) for one in values], _WIDEST_CELL)
    shown: dict[str | None, str] = {None: "-"}
    legend: list[tuple[str, str]] = []
    for value, text in zip(values, texts, strict=True):
        shown[value] = text
        if display_width(text) > _WIDEST_CELL:
            shown[value] = f"[{marks + len(legend) + 1}]"
            legend.append((shown[value], text))
    cells = [
        "" if number in variation.apart else shown[value] + f" {_ODD}" * (number in variation.odd)
        for number, value in enumerate(variation.values)
    ]
    size = max(_NARROWEST_HEADING, *map(display_width, cells))
    return _SettingColumn(variation, _heading(_one_line(variation.title), size), cells, legend)


def _heading(title: str, size: int) -> list[str]:
    """A long name is broken where its words end."""
    lines = [""]
    for part in re.findall(r"[-_.]*[^-_. ]{1,24}[-_. ]?|.", title):
        if lines[-1] and len(lines[-1] + part.rstrip()) > size:
            lines.append("")
        lines[-1] += part
    return [line.strip() for line in lines]


def _trimmed(texts: list[str], size: int) -> list[str]:
    """If some are too long: without the start and the end that all have."""
    if len(set(texts)) < 2 or max(map(display_width, texts)) <= size:
        return texts
    tokens = [re.findall(r"[A-Za-z0-9]+(?:\.\d+)*|.", text) for text in texts]
    head = len(os.path.commonprefix(tokens))
    tail = len(os.path.commonprefix([one[head:][::-1] for one in tokens]))
    head, tail = (count - 1 if count > 2 else 0 for count in (head, tail))
    return [
        _CUT * bool(head) + "".join(one[head : len(one) - tail]) + _CUT * bool(tail)
        for one in tokens
    ]


def _table(band: Sequence[_SettingColumn], labels: Sequence[str], width: int) -> Iterator[str]:
    rows = [[label, *(one.cells[n] for one in band)] for n, label in enumerate(labels)]
    usual, count = Counter(tuple(row[1:]) for row in rows).most_common(1)[0]
    if count > 2 and len(rows) > _FEW_ROWS:
        rows = [row for row in rows if tuple(row[1:]) != usual] + [[f"the other {count}", *usual]]
    upside_down = zip_longest(*(one.heading[::-1] for one in band), fillvalue="")
    heading = [["", *line] for line in upside_down][::-1]
    sizes = [max(display_width(row[0]) for row in rows), *(one.width for one in band)]
    yield ""
    for row in [*heading, ["", *("─" * size for size in sizes[1:])], *rows]:
        yield _GAP.join(map(_padded, row, sizes))
    for mark, text in (entry for one in band for entry in one.legend):
        yield from _clipped(_folded(f"  {mark} ", text, width))


def _closing(comparison: JobComparison, names: Sequence[str], width: int) -> Iterator[str]:
    lines = [
        ("The same job: ", ", ".join(names[number] for number in group))
        for group in comparison.groups
        if group[1:]
    ]
    ranked = Counter(number for one in comparison.variations for number in one.odd).most_common(2)
    if ranked and (not ranked[1:] or ranked[0][1] > ranked[1][1]):
        number, count = ranked[0]
        lines.append(("Odd one out: ", f"{names[number]}, in {count} setting{'s' * (count > 1)}"))
    yield from [""] if lines else ()
    for start, text in lines:
        yield from _folded(start, text, width)
