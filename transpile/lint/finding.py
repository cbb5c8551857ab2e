"""What a check reports."""

from __future__ import annotations

from dataclasses import dataclass

from transpile.lint.reports import Severity
from transpile.rewrite.edits import Edit
from transpile.syntax.source import Span


def error_if(certain: bool) -> Severity:
    return "error" if certain else "warning"


@dataclass(frozen=True)
class Label:
    """Another place that the reader needs, such as where a number was set."""

    span: Span
    text: str


def labelled(span: Span | None, text: str) -> tuple[Label, ...]:
    """A finding's labels: this one, if its place is known."""
    return (Label(span, text),) if span else ()


@dataclass(frozen=True)
class Repair:
    edits: tuple[Edit, ...]
    safe: bool = False  # the same programs get the same arguments, environment and status

    @classmethod
    def of(cls, *edits: Edit, safe: bool = False) -> Repair:
        return cls(edits, safe)


@dataclass(frozen=True)
class Finding:
    span: Span
    message: str  # what goes wrong, with its numbers
    advice: str = ""  # how to mend it
    labels: tuple[Label, ...] = ()
    when: tuple[str, ...] = ()  # the branch conditions that lead here, if they matter
    repair: Repair | None = None
    severity: Severity | None = None  # in place of the rule's own
