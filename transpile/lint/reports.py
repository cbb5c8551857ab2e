"""What a lint run gives back: plain data that can cross processes, with secrets masked."""

from dataclasses import dataclass, field
from hashlib import sha256
from typing import Literal, get_args

from transpile.secrets import NO_SECRETS, Secrets

# error: the job will fail or do the wrong thing, as written.
# warning: it will under a condition that the message names.
# hint: shown only when asked for.
Severity = Literal["error", "warning", "hint"]
SEVERITIES: tuple[Severity, ...] = get_args(Severity)  # the gravest first
Safety = Literal["safe", "unsafe"]


@dataclass(frozen=True)
class Place:
    """Lines and columns count from 1, in characters. The end is exclusive."""

    path: str
    line: int = 1
    column: int = 1
    end_line: int = 1
    end_column: int = 1
    excerpt: tuple[str, str, str] = ("", "", "")  # the first line: before, within and after
    label: str = ""


@dataclass(frozen=True)
class Report:
    """One finding, as text and line numbers."""

    rule: str
    severity: Severity
    message: str
    place: Place
    advice: str = ""
    labels: tuple[Place, ...] = ()
    when: tuple[str, ...] = ()
    fix: Safety | None = None

    @property
    def fingerprint(self) -> str:
        """The same wherever the line moves. Messages are left out, since they may name lines."""
        line, marked = "".join(self.place.excerpt), self.place.excerpt[1]
        words = [self.rule, *line.split(), "", *marked.split()]
        return sha256("\0".join(words).encode(errors="backslashreplace")).hexdigest()[:20]


@dataclass(frozen=True)
class Repaired:
    """A script with its repairs made. Unlike reports, the texts hold its secrets."""

    before: str
    after: str
    old_data: bytes
    data: bytes
    rules: tuple[str, ...]  # one for each repair
    remaining: tuple[Report, ...]
    secrets: Secrets = field(default=NO_SECRETS, repr=False)  # to mask in a diff
