"""The differences between the outlines of jobs, and which jobs have none."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import get_args

from transpile.diagnostics import Diagnostic
from transpile.secrets import Secrets, is_secret_name
from transpile.views.diff.alignment import Slot, align
from transpile.views.diff.steps import PRESENT, Aspect, JobStep, Outline, Role, Section, Values

_KEYED_LINE = re.compile(r"""(?:export )?["']?([A-Za-z_][\w.-]*)\\?["']?\s*[:=]\s*(.*?),?""")
_MOST_NAMED = 3  # steps or options, in the name of one difference

_Cells = dict[int, str | None]  # by the number of the job; one that it does not apply to has none


@dataclass(frozen=True)
class Variation:
    """One setting that varies. Secrets are masked, and numbered where they differ."""

    section: str
    name: str
    step: str  # the commands that it belongs to; empty for the job, or for all its launches
    values: tuple[str | None, ...]  # of each script; None where it is absent
    apart: frozenset[int]  # the scripts that it does not apply to, as they lack the command
    odd: tuple[int, ...]  # those that are nearly alone with their value, where most agree

    @property
    def title(self) -> str:
        return f"{self.step}: {self.name}" if self.step and self.name else self.step or self.name


@dataclass
class _Row:
    aspect: Aspect
    cells: _Cells
    steps: list[str]

    @property
    def varies(self) -> bool:
        return len(set(self.cells.values())) > 1


class JobComparison:
    def __init__(self, outlines: Sequence[Outline], errors: Sequence[Diagnostic]) -> None:
        self._errors = errors  # of the scripts that are left out
        self.scripts = [one.name for one in outlines]
        self._outlines = outlines
        self._secrets = Secrets.union(one.secrets for one in outlines)
        rows = [*_rows({number: one.values for number, one in enumerate(outlines)}, "")]
        slots = align([one.steps for one in outlines])
        titles = _titles(slots)
        self._launches = {titles[slot] for slot in slots if slot.first.is_launch}
        rows += _step_rows(slots, titles, len(outlines))
        rows = _without_spares([line for row in rows for line in _by_line(row)])
        rows.sort(key=lambda row: get_args(Section).index(row.aspect.section))
        self._rows = _gathered(rows)
        self.variations = [self._variation(row) for row in self._rows]

    @cached_property
    def _alike(self) -> list[list[int]]:
        """The jobs between which no difference was found."""
        groups: dict[object, list[int]] = {}
        for number in range(len(self.scripts)):
            groups.setdefault(tuple(row.cells.get(number) for row in self._rows), []).append(number)
        return list(groups.values())

    @cached_property
    def groups(self) -> list[list[int]]:
        """The jobs that are known to be the same. With a doubt, that takes the same code."""
        groups: dict[object, list[int]] = {}
        for index, alike in enumerate(self._alike):
            for number in alike:
                outline = self._outlines[number]
                groups.setdefault((index, outline.doubts and outline.code or ""), []).append(number)
        return list(groups.values())

    @property
    def same(self) -> bool | None:
        """None if no difference was found, but one cannot be ruled out."""
        if self.variations:
            return False
        return None if self._errors or len(self.groups) > 1 else True

    @property
    def diagnostics(self) -> list[Diagnostic]:
        found = list(self._errors)
        for alike in self._alike:
            settled = alike in self.groups and (alike[1:] or not self.variations)
            for outline in (self._outlines[number] for number in alike):
                found += outline.notes
                for doubt in outline.doubts[:1] if not settled else ():
                    message = f"{doubt.message}, so a difference may be missing"
                    found.append(replace(doubt, level="warning", message=message))
        return [one.masked(self._secrets) for one in dict.fromkeys(found)]

    def _variation(self, row: _Row) -> Variation:
        name = row.aspect.name
        words = f"{row.steps[0].partition(' #')[0]} {name}".strip()
        shown: dict[str | None, str | None] = {None: None}
        for text in dict.fromkeys(row.cells.values()):
            if text is not None:
                shown[text] = self._secrets.mask(text, behind=words)
        counts, seen = Counter(shown.values()), Counter[str | None]()
        for text, masked in shown.items():
            if counts[masked] > 1:
                seen[masked] += 1
                shown[text] = f"{masked} (secret {seen[masked]})"
        values = tuple(shown[row.cells.get(number)] for number in range(len(self.scripts)))
        steps = [one for one in row.steps if one]
        step = "" if name and set(steps) == self._launches else _listed(steps)
        apart = frozenset(range(len(values))).difference(row.cells)
        name, step = self._secrets.mask(name), self._secrets.mask(step)
        return Variation(row.aspect.section, name, step, values, apart, _odd(row.cells))


def _odd(cells: _Cells) -> tuple[int, ...]:
    counts = Counter(cells.values())
    if 2 * max(counts.values()) <= len(cells):
        return ()
    rare = max(1, len(cells) // 10)
    return tuple(sorted(number for number, text in cells.items() if counts[text] <= rare))


def _rows(values: dict[int, Values], step: str) -> Iterator[_Row]:
    for aspect in dict.fromkeys(aspect for own in values.values() for aspect in own):
        cells = {number: own.get(aspect) for number, own in values.items()}
        if aspect.role == "detail":
            cells = {number: text for number, text in cells.items() if text is not None}
        if (row := _Row(aspect, cells, [step])).varies:
            yield row


def _step_rows(slots: Sequence[Slot], titles: dict[Slot, str], total: int) -> Iterator[_Row]:
    launches = [slot for slot in slots if slot.first.is_launch]
    told: dict[Aspect, list[_Cells]] = {}
    for slot in sorted(slots, key=lambda one: not one.first.is_launch):
        for row in _slot_rows(slot, titles, total):
            if row.aspect.role == "ambient":
                earlier = told.setdefault(row.aspect, [])
                if any(row.cells.items() <= one.items() for one in earlier):
                    continue
                earlier.append(row.cells)
            elif all(step.is_quoted for step in slot.steps.values()):
                row.aspect = row.aspect._replace(role="spare")
            if row.aspect.role == "ambient" and launches[:1] == [slot]:
                row.steps = [""]
            yield row


def _slot_rows(slot: Slot, titles: dict[Slot, str], total: int) -> Iterator[_Row]:
    first, steps = slot.first, slot.steps
    by_option = all(step.by_option for step in steps.values())
    one_line = len({step.line for step in steps.values()}) == 1
    cells: _Cells = dict.fromkeys(range(total))
    for number, step in steps.items():
        cells[number] = PRESENT if by_option and not one_line else step.line
    start = f"{first.title} "
    if all(text and text.startswith(start) for text in cells.values()):
        cells = {number: text and text.removeprefix(start) for number, text in cells.items()}
    whole = _Row(Aspect("program" if first.is_launch else first.section, ""), cells, [titles[slot]])
    if whole.varies:
        yield whole
    values = {number: _values(step, by_option) for number, step in steps.items()}
    for number, later in slot.ahead_of.items():
        aspect = Aspect("commands", "runs earlier, before")
        values[number][aspect] = ", ".join(sorted(titles[one] for one in later))
    for row in _rows(values, titles[slot]):
        if not first.is_launch and row.aspect.section in ("options", "program", "files"):
            row.aspect = row.aspect._replace(section=first.section)
        yield row


def _values(step: JobStep, by_option: bool) -> Values:
    return step.parts | step.around if by_option else dict(step.around)


def _titles(slots: Sequence[Slot]) -> dict[Slot, str]:
    totals, seen = Counter(slot.first.title for slot in slots), Counter[str]()
    titles = {}
    for slot in slots:
        title = slot.first.title
        seen[title] += 1
        titles[slot] = f"{title} #{seen[title]}" if totals[title] > 1 else title
    return titles


def _by_line(row: _Row) -> Iterator[_Row]:
    """Text of several lines, such as a configuration, differs in some of its entries."""
    texts = {number: text for number, text in row.cells.items() if text is not None}
    secret = is_secret_name(row.aspect.name.rpartition(" ")[2])
    if secret or len(set(texts.values())) < 2 or not all("\n" in one for one in texts.values()):
        yield row
        return
    entries = {number: _entries(text, row.aspect) for number, text in texts.items()}
    lines = list(_rows(entries, row.steps[0]))
    # What the entries miss is their order, their nesting, or a job without the text.
    if _parts_more(row, lines):
        yield row
    yield from lines


def _entries(text: str, aspect: Aspect) -> Values:
    entries: Values = {}
    seen = Counter[str]()
    for line in filter(None, map(str.strip, text.split("\n"))):
        keyed = _KEYED_LINE.fullmatch(line)
        key, value = (keyed[1], keyed[2] or PRESENT) if keyed else ("line", line)
        seen[key] += 1
        # The key comes last, where masking looks for it.
        number = f"#{seen[key]} " if seen[key] > 1 else ""
        role: Role = "spare" if aspect.role == "spare" else "plain"
        entries[Aspect(aspect.section, f"{aspect.name} {number}{key}".strip(), role)] = value
    return entries


def _parts_more(row: _Row, others: Sequence[_Row]) -> bool:
    """Does it tell two jobs apart that the others do not?"""
    found: dict[object, str | None] = {}
    for number, text in row.cells.items():
        if found.setdefault(tuple(one.cells.get(number) for one in others), text) != text:
            return True
    return False


def _without_spares(rows: Sequence[_Row]) -> list[_Row]:
    plain = [row for row in rows if row.aspect.role != "spare"]
    return [row for row in rows if row.aspect.role != "spare" or _parts_more(row, plain)]


def _gathered(rows: Iterable[_Row]) -> list[_Row]:
    """One row for a difference that many steps share, or many options that moved together."""
    found: dict[object, _Row] = {}
    moved: dict[object, list[tuple[_Row, list[str]]]] = {}
    for row in rows:
        if not row.aspect.beside:
            first = found.setdefault((row.aspect, *row.cells.items()), row)
            first.steps += row.steps if first is not row else []
            continue
        groups = moved.setdefault((row.aspect.beside, *row.steps), [])
        for first, names in groups:
            if all(first.cells.get(number, text) == text for number, text in row.cells.items()):
                first.cells |= row.cells
                names.append(row.aspect.name)
                break
        else:
            groups.append((found.setdefault(id(row), row), [row.aspect.name]))
    for row, names in (group for groups in moved.values() for group in groups):
        row.cells = {number: f"{side} {row.aspect.beside}" for number, side in row.cells.items()}
        row.aspect = row.aspect._replace(name=f"place of {_listed(names)}")
    return list(found.values())


def _listed(names: Sequence[str]) -> str:
    if len(names) > _MOST_NAMED:
        return f"{names[0]} and {len(names) - 1} more"
    return ", ".join(names)
