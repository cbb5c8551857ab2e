"""What a report needs from a worker."""

from __future__ import annotations

from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from transpile.model.job import Job
    from transpile.rewrite.edits import Rewritten
    from transpile.syntax.source import Source


@dataclass
class Trace:
    """The stages that a conversion reached. It stays in the worker."""

    source: Source | None = None
    job: Job | None = None
    shell: Rewritten | None = None  # the ported or cleaned script
    translated: Rewritten | None = None  # the script that the Python was made from
    draft: str = ""  # that Python, before its layout
    origins: dict[int, int] = field(default_factory=dict)  # from lines of `draft` to `translated`


class Link(NamedTuple):
    """Lines of the original, and the lines of the output that stand for them. Ends count too."""

    first: int
    last: int
    output_first: int
    output_last: int


@dataclass(frozen=True)
class Listing:
    lines: list[str]
    links: list[Link]
    removed: list[int] = field(default_factory=list)  # lines of the original that were edited
    added: list[int] = field(default_factory=list)  # lines of shell output that are new or edited
    left_out: int = 0  # lines of copied helpers


@dataclass(frozen=True)
class Picture:
    """One launch. A count is None where the script does not settle it."""

    command: str
    line: int  # of the original
    size: str
    condition: str
    nodes: int | None
    per_node: int | None
    total: int | None
    numbered: bool  # ranks are known to run on from one node to the next
    shared: dict[str, str]  # bindings that are the same for all ranks
    ranks: dict[int, dict[str, str]]  # the others, by the local rank that selects them


@dataclass(frozen=True)
class Tie:
    verb: str  # "sources" or "starts"
    name: str
    path: Path | None  # resolved, if the file was found


@dataclass(frozen=True)
class Sheet:
    """Plain data. Its text is masked; `secrets` is for masking more, and is never shown."""

    lines: list[str] = field(default_factory=list)
    python: Listing | None = None
    shell: Listing | None = None
    accelerator: str = ""
    launchers: tuple[str, ...] = ()
    pictures: tuple[Picture, ...] = ()
    ported_pictures: tuple[Picture, ...] = ()  # only where a port changed them
    ties: tuple[Tie, ...] = ()
    secrets: tuple[str, ...] = field(default=(), repr=False)
    fault: str = ""  # why the sheet is empty
