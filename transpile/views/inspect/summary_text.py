"""A job summary as lines for a person to read."""

from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import groupby

from transpile.model.ir.values import Origin
from transpile.model.job import Input
from transpile.model.launch.launches import Launch
from transpile.syntax.source import Span
from transpile.views.inspect.job_summary import Summary
from transpile.views.inspect.launch_rows import counts, place, quoted
from transpile.views.inspect.variant_merging import MergedRow

_SECTIONS = ("Topology", "Batch sizes", "Environment", "Folder", "Command")
_MAX_COLUMN = 48  # a longer cell pushes its own row's notes aside, and no others
_ARGUMENT_NAMES = {"@": "(all or the rest)", "#": "(how many)"}


def as_lines(summary: Summary) -> list[str]:
    return list(_Writer(summary).lines())


def _table(rows: Sequence[Sequence[str]], indent: int = 2) -> Iterator[str]:
    columns = [column for column in zip(*rows, strict=True) if any(column)]
    rows = list(zip(*columns, strict=True))
    # Only a cell with something to its right needs the room.
    widths = [
        max(
            (len(row[i]) for row in rows if any(row[i + 1 :]) and len(row[i]) <= _MAX_COLUMN),
            default=0,
        )
        for i in range(len(columns))
    ]
    for row in rows:
        yield (" " * indent + "  ".join(map(str.ljust, row, widths))).rstrip()


def _section(title: str, rows: Sequence[Sequence[str]]) -> Iterator[str]:
    if rows:
        yield from ("", title, *_table(rows))


class _Writer:
    def __init__(self, summary: Summary) -> None:
        self.summary = summary
        self.job = summary.job
        self.masker = summary.masker
        self.main = summary.job.script.source

    def lines(self) -> Iterator[str]:
        job, run_scope = self.job, self.summary.run_scope
        yield f"{self.main.name} runs once per {run_scope.scope}: {run_scope.reason}."
        if (found := self.summary.detection).probe:
            yield self.masker.text(f"It {found.describe()}.")
        if not job.complete:
            yield "The script is too involved to follow to its end, so parts may be missing below."
        arguments = [read for read in job.inputs if read.origin is Origin.ARGUMENT]
        variables = [read for read in job.inputs if read.origin is not Origin.ARGUMENT]
        yield from _section("Arguments", [self._input(read) for read in arguments])
        yield from _section("Variables read", [self._input(read) for read in variables])
        yield from self._batch()
        steps = [
            (" ".join(self.masker.command(call.words)), self._place(call.span))
            for call in self.summary.environment_steps()
        ]
        yield from _section("Environments loaded", steps)
        yield from _section("Scripts", list(self._scripts()))
        yield from self._launches()

    def _place(self, span: Span) -> str:
        return place(span, self.main)

    def _input(self, read: Input) -> tuple[str, ...]:
        notes = ["required"] if read.required else []
        if (default := self.summary.default(read)) is not None:
            notes.append(f"default {quoted(default, read.default or ())}")
        tested = [text or '""' for text in self.summary.tested(read)]
        if tested := tested + [self.masker.text(pattern) for pattern in read.patterns]:
            notes.append(f"tested against {', '.join(tested)}")
        if provider := self.summary.provider(read.name):
            notes.append(f"set by {provider}")
        stored = read.stored_in if read.stored_in != read.name else None
        if read.origin is Origin.ARGUMENT:
            return f"${read.name}", stored or _ARGUMENT_NAMES.get(read.name, ""), "; ".join(notes)
        return read.name, "; ".join(notes)

    def _batch(self) -> Iterator[str]:
        header = self.summary.header
        size = self.masker.text(counts(header.topology)) if header else ""
        rows = [
            (
                self.masker.text(" ".join(directive.words)),
                "" if directive.effective else f"ignored: {self._place(directive.span)} is late",
            )
            for directive in self.job.directives
        ]
        yield from _section(f"Batch header: {size}" if size else "Batch header", rows)

    def _scripts(self) -> Iterator[tuple[str, ...]]:
        for use, run_scope in self.summary.scripts():
            notes = [self._place(use.reference.call.span)]
            if run_scope.scope != self.summary.run_scope.scope:
                notes.append(f"once per {run_scope.scope}")
            if use.reference.script is None:
                notes.append(use.absence or "not read")
            yield use.verb, self.masker.value(use.name), ", ".join(notes)

    def _launches(self) -> Iterator[str]:
        groups = self.summary.merged_launches
        if not groups:
            names = (call.name for call in self.job.calls if not call.builtin and not call.step)
            others = self.masker.text(", ".join(filter(None, dict.fromkeys(names))))
            yield from ("", "No launch found." + (f" It starts: {others}." if others else ""))
        template: tuple[int, list[MergedRow]] | None = None  # the last one that was shown in full
        for number, launch in enumerate(groups, 1):
            merged = launch.rows
            yield from ("", self._title(launch.variants, f" {number}" if len(groups) > 1 else ""))
            if launch.condition:
                yield f"  Only {self.masker.text(launch.condition)}"
            changes = self._changes(template[1], merged) if template else None
            if template and changes is not None:
                yield f"  Like launch {template[0]}" + (", except" if changes else "")
                yield from _table(changes, indent=4)
                continue
            template = number, merged
            ordered = sorted(merged, key=lambda entry: _SECTIONS.index(entry.row.section))
            for section, entries in groupby(ordered, key=lambda entry: entry.row.section):
                yield f"  {section}"
                yield from _table([self._cells(entry) for entry in entries], indent=4)

    def _title(self, variants: Sequence[Launch], number: str) -> str:
        first, last = self._place(variants[0].span), self._place(variants[-1].span)
        title = f"Launch{number}, {first}" + (f" to {last}" if last != first else "")
        contexts = [stage.call.context for stage in variants[0].stages]
        if any(context.loop for context in contexts):
            title += ", in a loop"
        if any(context.background for context in contexts):
            title += ", in the background"
        return title

    def _cells(self, entry: MergedRow) -> tuple[str, str]:
        if entry.condition:
            return entry.row.text, self.masker.text(entry.condition)
        return entry.row.text, entry.source and f"from {entry.source}"

    def _changes(self, old: list[MergedRow], new: list[MergedRow]) -> list[tuple[str, str]] | None:
        """The rows that differ, if they are few enough to be easier to read than the whole."""
        before, after = ([(e.row.text, e.condition) for e in side] for side in (old, new))
        changes: list[tuple[str, str]] = []
        for tag, a, b, c, d in SequenceMatcher(None, before, after, autojunk=False).get_opcodes():
            if tag != "equal":
                for sign, entries in (("-", before[a:b]), ("+", after[c:d])):
                    changes += [(f"{sign} {t.strip()}", self.masker.text(w)) for t, w in entries]
        return changes if 2 * len(changes) < len(after) else None
