"""The edit engine. Rules say what to change; only this module changes a script's text."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from typing import Literal

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.model.interpret.analysis import analyze
from transpile.model.job import Job
from transpile.syntax import nodes
from transpile.syntax.parser import parse
from transpile.syntax.source import Source, Span
from transpile.syntax.walk import children, walk

MAX_PASSES = 10


@dataclass(frozen=True)
class Edit:
    """Put text in place of a span. An empty span inserts, and empty text deletes."""

    span: Span
    text: str

    @classmethod
    def before(cls, span: Span, text: str) -> Edit:
        return cls(span._replace(end=span.start), text)

    @classmethod
    def after(cls, span: Span, text: str) -> Edit:
        return cls(span._replace(start=span.end), text)


@dataclass(frozen=True)
class Fix:
    """Edits that are made together or not at all. Insertions at one place keep their order."""

    rule: str
    edits: tuple[Edit, ...]
    reason: str
    safe: bool = True  # it keeps the script's behaviour
    at: Span | None = None  # the place to name in messages, if not that of the first edit
    effect: Literal["changed", "dropped", "needs a person"] = "changed"  # in a port's account

    @property
    def span(self) -> Span:
        return self.at or self.edits[0].span


Rule = Callable[[Job], Iterable[Fix]]


class OffsetMap:
    """Leads from an edited text back to the text before the edits."""

    def __init__(self, edits: Sequence[Edit]) -> None:
        self._old = [edit.span for edit in edits]
        self.starts: list[int] = []  # of each edit's text in the result
        self.ends: list[int] = []
        shift = 0
        for edit in edits:
            self.starts.append(edit.span.start + shift)
            self.ends.append(self.starts[-1] + len(edit.text))
            shift = self.ends[-1] - edit.span.end

    def start(self, offset: int) -> int:
        """New text stands for the start of what it replaced."""
        index = bisect_right(self.starts, offset) - 1
        if index < 0:
            return offset
        past = offset - self.ends[index]
        return self._old[index].start if past < 0 else self._old[index].end + past

    def end(self, offset: int) -> int:
        index = bisect_left(self.starts, offset) - 1
        return offset if index < 0 else self._old[index].end + max(0, offset - self.ends[index])

    def touches(self, span: Span) -> bool:
        index = bisect_left(self.ends, span.start)
        return index < len(self.starts) and self.starts[index] <= span.end


@dataclass(frozen=True)
class Pass:
    """One round of fixes."""

    script: nodes.Script
    offsets: OffsetMap
    applied: tuple[Fix, ...]
    deferred: tuple[Fix, ...]  # they overlap or touch an applied fix
    refused: tuple[tuple[Fix, str], ...]  # each with the cause


@dataclass(frozen=True)
class Change:
    fix: Fix  # its spans are in the text of the pass that made it
    span: Span  # in the text that the user wrote


@dataclass(frozen=True)
class Rewritten:
    original: Source
    job: Job  # of the final text
    changes: tuple[Change, ...] = ()
    diagnostics: tuple[Diagnostic, ...] = ()  # refused fixes, and rules that never settled
    maps: tuple[OffsetMap, ...] = ()

    @property
    def source(self) -> Source:
        return self.job.script.source

    def original_span(self, span: Span) -> Span:
        """Where the user wrote a part of the final text. Spans of other files stay as they are."""
        if span.source is not self.source:
            return span
        start, end = span.start, span.end
        for offsets in reversed(self.maps):
            start, end = offsets.start(start), offsets.end(end)
        return Span(self.original, start, max(start, end))

    def relocated(self, diagnostic: Diagnostic) -> Diagnostic:
        """A message about the final text, moved to the line that the user wrote."""
        if not (self.maps and diagnostic.line and diagnostic.path == self.source.name):
            return diagnostic
        offset = self.source.line_start(diagnostic.line) + diagnostic.column - 1
        span = self.original_span(Span(self.source, offset, offset))
        return Diagnostic.at(diagnostic.level, span, diagnostic.message)


def rewrite(job: Job, rules: Sequence[Rule]) -> Rewritten:
    """Apply rules until they find nothing more. If they never settle, the script stays as it was.

    Where fixes collide, the earlier rule wins, and the other is asked again on the new text.
    """
    untouched = state = Rewritten(job.script.source, job)
    for _ in range(MAX_PASSES + 1):
        done = apply_fixes(state.job.script, [fix for rule in rules for fix in rule(state.job)])
        if not done.applied:
            refusals = [
                Diagnostic.at("warning", fix.span, f"{fix.rule} not applied: {why}")
                for fix, why in done.refused
            ]
            return replace(state, diagnostics=tuple(dict.fromkeys(map(state.relocated, refusals))))
        changes = [Change(fix, state.original_span(fix.span)) for fix in done.applied]
        state = Rewritten(
            state.original,
            analyze(done.script, rules=job.rules, project=job.project),
            (*state.changes, *changes),
            maps=(*state.maps, done.offsets),
        )
    names = ", ".join(sorted({fix.rule for fix in done.applied}))
    message = f"left unchanged: still changing after {MAX_PASSES} passes ({names})"
    return replace(untouched, diagnostics=(Diagnostic("error", message, state.original.name),))


def apply_fixes(script: nodes.Script, fixes: Iterable[Fix]) -> Pass:
    """Apply as many fixes as fit together. Of two that collide, the earlier in the list wins."""
    refused: list[tuple[Fix, str]] = []
    waiting = []
    for fix in dict.fromkeys(fixes):
        if fault := _malformed(fix, script.source):
            refused.append((fix, fault))
        elif any(edit.text != edit.span.text for edit in fix.edits):
            waiting.append(fix)
    applied: list[Fix] = []
    result = script, OffsetMap(())

    def take(group: list[Fix]) -> None:
        """Apply them, or if the result is unsound, halve the group to find the faulty fix."""
        nonlocal result
        try:
            result = _edited(script.source, [*applied, *group])
            applied.extend(group)
        except ScriptError as error:
            if len(group) == 1:
                refused.append((group[0], error.diagnostic.message))
            else:
                take(group[: len(group) // 2])
                take(group[len(group) // 2 :])

    while waiting and not applied:  # a refused fix must not keep out those that it overlaps
        chosen, waiting = _without_collisions(waiting)
        take(chosen)
    return Pass(*result, tuple(applied), tuple(waiting), tuple(refused))


def _in_order(edits: Iterable[Edit]) -> list[Edit]:
    return sorted(edits, key=lambda edit: (edit.span.start, edit.span.end))


def _malformed(fix: Fix, source: Source) -> str | None:
    reached = 0
    for edit in _in_order(fix.edits):
        if edit.span.source is not source:
            return "it changes text outside this file"
        if not reached <= edit.span.start <= edit.span.end <= len(source.text):
            return "its edits overlap"
        reached = edit.span.end
    return None


def _without_collisions(fixes: list[Fix]) -> tuple[list[Fix], list[Fix]]:
    chosen, deferred = [], []
    taken: set[int] = set()
    for fix in fixes:
        places = {at for edit in fix.edits for at in range(edit.span.start, edit.span.end + 1)}
        if taken.isdisjoint(places):
            chosen.append(fix)
            taken |= places
        else:
            deferred.append(fix)
    return chosen, deferred


def _edited(source: Source, fixes: list[Fix]) -> tuple[nodes.Script, OffsetMap]:
    """Raises ScriptError if the result is not sound."""
    edits = _in_order(edit for fix in fixes for edit in fix.edits)
    pieces, reached = [], 0
    for edit in edits:
        pieces += [source.text[reached : edit.span.start], edit.text]
        reached = edit.span.end
    try:
        # Line ends are the original's to restore: save with `Rewritten.original.encode`.
        script = parse(Source(source.name, "".join(pieces) + source.text[reached:], source.path))
    except ScriptError as error:
        message = f"the result would not parse ({error.diagnostic.message})"
        raise ScriptError(replace(error.diagnostic, message=message)) from None
    offsets = OffsetMap(edits)
    for node in walk(script):
        simple = isinstance(node, nodes.Simple | nodes.Declaration)
        if simple and offsets.touches(node.span) and not _splits_alike(node):
            message = "bashlex splits the new command into other words"
            raise ScriptError(Diagnostic.at("error", node.span, message))
    return script, offsets


def _splits_alike(command: nodes.Node) -> bool:
    theirs = _bashlex_words(command.span.text)
    if theirs is None:
        return True
    words = [one for one in children(command) if not isinstance(one, nodes.Redirect)]
    ours = [word.span.text.replace("\\\n", "") for word in words]
    if isinstance(command, nodes.Declaration):
        ours.insert(len(command.assignments), command.builtin)
    return ours == theirs


@lru_cache(maxsize=1024)
def _bashlex_words(text: str) -> list[str] | None:
    """None if bashlex cannot read the command."""
    import bashlex  # it builds its parser on import, which lint without repairs should not pay for

    text = text.replace("\\\n", "")  # it miscounts positions after a continued line
    try:
        # -1 keeps it out of the words: there it loops for ever on a quoted `${` with no `}`.
        trees = bashlex.parse(text, expansionlimit=-1)
    except Exception:  # it fails in many ways on what it does not support
        return None
    if len(trees) != 1 or trees[0].kind != "command":
        return None
    return [text[slice(*part.pos)] for part in trees[0].parts if part.kind != "redirect"]
