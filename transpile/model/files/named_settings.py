"""The settings that one option names or holds, and the way from their text back to the script."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

from transpile.model.files.locations import file_named, path_targets
from transpile.model.files.written_files import written_text
from transpile.model.ir import values as ir
from transpile.model.job import Job
from transpile.model.launch.launches import Launch
from transpile.model.launch.options import Option, places
from transpile.packs.settings import SettingsKind
from transpile.project.files import FileLine, shown_path
from transpile.project.settings.documents import HOLE, SettingsDocument, SettingsEntry
from transpile.project.settings.parsing import parse_settings, settings_text
from transpile.syntax.source import Span

_BATCH_KEYS = ("train_batch_size", "train_micro_batch_size_per_gpu", "gradient_accumulation_steps")


class SettingsPlace(NamedTuple):
    span: Span | None  # in a script: the text itself, or else the word that names its file
    line: FileLine | None  # in that file


@dataclass(frozen=True, eq=False)
class NamedSettings:
    kind: SettingsKind
    option: Option
    content: ir.Value
    file: Path | None = None  # if they were read from one, and are not in the script
    caveat: str = ""  # the condition under which this is what the reader gets

    @cached_property
    def text(self) -> str:
        return ir.with_holes(self.content, HOLE)

    @property
    def document(self) -> SettingsDocument:
        return parse_settings(self.text, self.kind.syntax)

    @property
    def batch_sizes(self) -> dict[str, SettingsEntry]:
        keys = _BATCH_KEYS if self.kind.holds == "deepspeed" and not self.document.problem else ()
        return {key: entry for key in keys if (entry := self.document.entry(key))}

    def place(self, start: int, end: int | None = None) -> SettingsPlace:
        """Where a part of the text was written. By default it runs to the end of its line."""
        word = self.option.values[0]
        named = word.word.span if word.word else word.span
        if self.file:
            return SettingsPlace(named, FileLine(self.file, self.text.count("\n", 0, start) + 1))
        if end is None:
            end = start + len(self.text[start:].partition("\n")[0])
        return SettingsPlace(_span_in(self.content, start, end) or named, None)

    def value_of(self, entry: SettingsEntry) -> ir.Value:
        """As it would stand on a command line."""
        span = self.place(entry.start, entry.end).span
        holes = [piece for piece in self.content if not isinstance(piece, ir.Text)]
        first, *rest = str(entry.value).split(HOLE)
        value: list[ir.Piece] = [ir.Text(first, span)]
        for hole, text in zip(holes[self.text.count(HOLE, 0, entry.start) :], rest, strict=False):
            value += (hole, ir.Text(text, span))
        return tuple(value)


def shown_lines(lines: Iterable[FileLine]) -> str:
    """Such as `a.yaml:3,5 and b.json:2`."""
    by_file = groupby(sorted(set(lines)), key=lambda one: one.path)
    return " and ".join(
        f"{shown_path(path)}:{','.join(str(one.line) for one in same)}" for path, same in by_file
    )


def is_inline(word: ir.Field) -> bool:
    return word.known_start.lstrip().startswith("{")


def named_settings(
    job: Job, launch: Launch, kind: SettingsKind, option: Option
) -> NamedSettings | None:
    """The option's own text, or what the script wrote to its file, or what that holds now."""
    word = option.values[0]
    if is_inline(word):
        return NamedSettings(kind, option, word.value)
    if written := written_text(job, launch, word.value, option.spelling):
        conditions = " and ".join(written.conditions)
        return NamedSettings(kind, option, written.content, None, conditions and f"if {conditions}")
    file = file_named(job, launch, word)
    if file is None or (text := job.project.once(settings_text, file)) is None:
        return None
    targets = path_targets(job, word.value, launch.variant.folder)
    guessed = any(one.guessed for one in targets if one.path == file)
    caveat = "if the job reads that file" if guessed else ""
    return NamedSettings(kind, option, (ir.Text(text),), file, caveat)


def _span_in(content: ir.Value, start: int, end: int) -> Span | None:
    """Of the first known text between two offsets."""
    for piece in content:
        if isinstance(piece, ir.Text) and max(start, 0) < min(len(piece.text), max(end, start + 1)):
            start, span = max(start, 0), piece.span
            if span is None:
                return next(iter(places((piece,))), None)
            if piece.verbatim:
                return Span(span.source, span.start + start, min(span.start + end, span.end))
            return _same_line(span, piece.text.count("\n", 0, start))
        length = len(piece.text) if isinstance(piece, ir.Text) else 1
        start, end = start - length, end - length
    return None


def _same_line(span: Span, index: int) -> Span:
    """For text that lost its escapes or its leading tabs."""
    lines = span.text.split("\n")
    if index >= len(lines):
        return span
    end = span.start + len("\n".join(lines[: index + 1]))
    return Span(span.source, end - len(lines[index].lstrip()), end)
