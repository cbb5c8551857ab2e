"""What a port has decided so far, and the means to edit one launcher command."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from transpile.model.job import Job
from transpile.model.options import Option
from transpile.model.values import Field, Read, constant
from transpile.packs import Rules
from transpile.rewrite.edits import Edit
from transpile.rewrite.launchers.sites import Site
from transpile.rewrite.launchers.written import (
    Written,
    locate,
    operand,
    refusal,
    spells,
    value_text,
    words_at,
)
from transpile.rewrite.port import statement_at
from transpile.syntax import nodes
from transpile.syntax.source import Span

_WIDTH = 72  # of the options on one line


@dataclass(frozen=True)
class Mark:
    span: Span
    rule: str
    text: str
    for_a_person: bool = True


@dataclass
class Draft:
    job: Job
    target: str
    given: frozenset[Path]
    rules: Rules
    sites: list[Site]
    commands: list[tuple[Span, str, list[Edit]]] = field(default_factory=list)  # with reasons
    renames: list[tuple[Span, str, list[Edit]]] = field(default_factory=list)
    marks: list[Mark] = field(default_factory=list)
    notes: list[tuple[Span, str]] = field(default_factory=list)
    shims: dict[str, tuple[str, Span]] = field(default_factory=dict)  # by text: name, first use
    renamed_inputs: dict[str, str] = field(default_factory=dict)
    start: str = ""

    @property
    def script(self) -> nodes.Script:
        return self.job.script

    def is_own(self, span: Span) -> bool:
        return span.source is self.script.source

    def mark(self, span: Span, rule: str, text: str, *, for_a_person: bool = True) -> None:
        self.marks.append(Mark(span, f"launcher/{rule}", text, for_a_person))

    def free_name(self, name: str) -> str:
        """A variable that the script does not set."""
        while self.job.writes_of(name):
            name = f"JOB_{name}"
        return name

    def reads_in(self, span: Span) -> list[Read]:
        return [r for r in self.job.reads if r.span.source is span.source and span.contains(r.span)]


@dataclass(frozen=True)
class Amount:
    """A count as shell text, with its number if no input can change it."""

    text: str
    number: int | None = None

    def __mul__(self, other: Amount) -> Amount:
        if self.number == 1 or other.number == 1:
            return other if self.number == 1 else self
        if self.text.isdecimal() and other.text.isdecimal():
            return exactly(int(self.text) * int(other.text))
        number = self.number * other.number if self.number and other.number else None
        return Amount(f"$(({operand(self.text)} * {operand(other.text)}))", number)

    def __truediv__(self, other: Amount) -> Amount:
        if other.number == 1:
            return self
        if self.text.isdecimal() and other.text.isdecimal() and other.number:
            return exactly(int(self.text) // other.number)
        number = self.number // other.number if self.number and other.number else None
        return Amount(f"$(({operand(self.text)} / {operand(other.text)}))", number)


def exactly(number: int) -> Amount:
    return Amount(str(number), number)


class Editor:
    """Rewrites one site. New options go where the old count of ranks was written."""

    def __init__(self, draft: Draft, site: Site) -> None:
        self.draft, self.site, self.layer = draft, site, site.layer
        self.span = site.call.span
        self.edits: list[Edit] = []
        self.command = self._command()
        self.options = [one for one in site.layer.options if one.kind == "flag"]
        counts = (site.topology.processes_per_node, site.topology.world_size, site.topology.nodes)
        stated = [one.option for one in counts if one and one.option in self.options]
        self.anchor: Option | None = stated[0] if stated else None
        self.place = self.written(self.anchor) if self.anchor else self.command
        self.kept: set[Option] = set()

    def _command(self) -> Written:
        """The launcher's name, with any folder or `python -m` ahead of it."""
        by_module = self.layer.command[0].text in self.layer.spec.modules
        first = self.site.before[-1].command[0] if by_module else self.layer.command[0]
        name = self.layer.command[0].value[-1].span
        script = self.draft.script
        found = words_at(script, name.start) if name and self.draft.is_own(name) else None
        if found and by_module:
            count = 1 + sum(len(one.words) for one in self.site.before[-1].options)
            starts = [first.span, first.word.span if first.word else None]
            tried = [words_at(script, s.start, count) for s in starts if s and self.draft.is_own(s)]
            end = found.span.end
            found = next((one for one in tried if one and one.span.end == end), None)
        if found is None:
            raise refusal(self.span, f"the name {self.layer.spec.id} is not written in one place")
        return found

    def written(self, option: Option) -> Written:
        found = locate(self.draft.script, option.words[0], len(option.words))
        if found is None or not spells(found, option.words[0]) or option.shares_word:
            reason = f"{option.spelling} is not written out in this file in a form that can change"
            raise refusal(self.span, reason)
        return found

    def value(self, option: Option, place: Written | None = None) -> str:
        """An option's value, as text that means the same at another place."""
        place, written = place or self.place, self.written(option)
        if not option.values or not option.values[-1].value:
            raise refusal(written.span, f"{option.spelling} has no value")
        text = value_text(option, written)
        if written.holder is place.holder:
            return text
        reads = self.draft.reads_in(written.span)
        low, high = sorted((written.span.start, place.span.start))
        writes = [w for read in reads for w in self.draft.job.writes_of(read.name)]
        moved = any(self.draft.is_own(w.span) and low < w.span.start < high for w in writes)
        if moved or any(char in text for char in "\"'\\ "):
            raise refusal(written.span, f"{option.spelling} is set apart from the other options")
        return text

    def stated(self, concept: str) -> Option | None:
        """The launcher's own option for a concept."""
        return self.layer.option(*self.layer.spec.topology.get(concept, ()))

    def amount(self, concept: str) -> Amount | None:
        setting = getattr(self.site.topology, concept)
        if setting is None or setting.given_by == "derived":
            return None
        option = setting.option
        mapped = option is not None and option is self.stated("mapping")
        if option is None or not (mapped or option is self.stated(concept)):
            return None if setting.number is None else exactly(setting.number)
        text = self.value(option)
        if mapped:
            text = text.removeprefix("ppr:").rpartition(":node")[0]
        ranged = any(":" in getattr(piece, "text", "") for piece in setting.value)
        if (setting.text and setting.number is None) or ranged or not text or "\\" in text:
            reason = f"{option.spelling} {setting} is no fixed count; state a number"
            raise refusal(self.written(option).span, reason)
        return Amount(text, setting.number if self.is_fixed(option) else None)

    def is_fixed(self, option: Option) -> bool:
        """Whether it has one value, whatever the inputs are."""
        values: dict[str, set[str | None]] = {}
        for read in self.draft.reads_in(self.written(option).span):
            values.setdefault(read.name, set()).add(constant(read.value))
        return all(len(seen) == 1 and None not in seen for seen in values.values())

    def replace(self, name: str, options: Sequence[str], extra: Sequence[str] = ()) -> None:
        """Put in the new launcher. `extra` are options that belong to this command alone."""
        head = [name, *extra] if self.anchor else [name, *options, *extra]
        self.edits.append(Edit(self.command.span, self._lines(head, self.command)))
        for option in self.options:
            if option is self.anchor:
                gap = self.place.gap
                text = self._lines(options, self.place) if gap == " " else gap.join(options)
                self.edits.append(Edit(self.place.span, text))
            elif option not in self.kept:
                self.edits.append(self.written(option).removal())

    def _lines(self, options: Sequence[str], place: Written) -> str:
        lines = [""]
        for option in options:
            if lines[-1] and len(lines[-1]) + len(option) > _WIDTH:
                lines.append("")
            lines[-1] = f"{lines[-1]} {option}".lstrip()
        if not isinstance(place.holder, nodes.Simple | nodes.DoubleQuoted):
            return " ".join(lines)
        return f" \\\n{_indent(place.holder.span)}    ".join(lines)

    def put_before(self, word: Field, text: str) -> None:
        """Insert words ahead of one of the command's. Double quotes in them must stay quotes."""
        script, words = self.draft.script, self.site.words
        previous = words[words.index(word) - 1]
        direct = word.word is not None and self.draft.is_own(word.word.span)
        if word.word and direct and previous.word is not word.word:
            place = Written((word.word.span,), self.site.call.node)
        else:
            found = locate(script, word) if previous.word is word.word else self._in_text(word)
            if found is None or ('"' in text and previous.word is word.word):
                reason = "the command is split from a plain string; make that string an array"
                raise refusal(self.span, reason)
            place = found
            if not isinstance(place.holder, nodes.Quoted):
                text = re.sub(r'(["$])', r"\\\1", text)
        gap = place.gap
        if gap == " " and not place.in_string and place.span.column + len(text) > _WIDTH:
            text = f"\\\n{_indent(self.span)}    {text}"
        self.edits.append(Edit.before(place.span, text + " "))

    def _in_text(self, word: Field) -> Written | None:
        """In text that a shell reads again: the place after the last option, or of the word."""
        script = self.draft.script
        ends = [self.command, *map(self.written, self.options)]
        own = word.value[0].via if word.value else ()
        spans = [word.span, *(read.span for read in own)]
        places = [words_at(script, s.start) for s in spans if s and self.draft.is_own(s)]
        holders = [one.holder for one in ends]
        return next((one for one in places if one and one.holder in holders), None)

    def prepare(self, lines: Sequence[str], needs: Option | None = None) -> None:
        """Add statements ahead of the one that holds the new options."""
        holder = statement_at(self.draft.script, self.place.span)
        reads = self.draft.reads_in(self.written(needs).span) if needs else []
        writes = [w for read in reads for w in read.writes.values() if self.draft.is_own(w.span)]
        if holder is None or any(holder.span.contains(write.span) for write in writes):
            raise refusal(self.span, "the command needs a line of its own")
        text = "".join(f"{line}\n{_indent(holder.span)}" for line in lines)
        self.edits.insert(0, Edit.before(holder.span, text))

    def shim(self, lines: Sequence[str]) -> str:
        """The words that run the rest of the command with more variables."""
        text = "".join(f"\n    {line}" for line in (*lines, 'exec "$@"'))
        shims = self.draft.shims
        name = self.draft.free_name("RANK_SETUP") + (f"_{len(shims) + 1}" if shims else "")
        name, first = shims.get(text, (name, self.command.span))
        shims[text] = name, min(first, self.command.span, key=lambda span: span.start)
        return f'bash -c "${name}" rank'

    def finish(self, reason: str) -> None:
        self.draft.commands.append((self.span, reason, self.edits))


def _indent(span: Span) -> str:
    line = span.source.line_text(span.line)
    return line[: len(line) - len(line.lstrip())]
