"""The plain data that the HTML report is made from."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from transpile.secrets import NO_SECRETS, Secrets


class Link(NamedTuple):
    """Lines of the original, and those of the output that stand for them. Ends are inclusive."""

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
    recipe_line: int = 0  # where a fold's launcher has this script's recipe


@dataclass(frozen=True)
class Picture:
    """The nodes and ranks of one launch. A count is None where the script does not settle it."""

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
class UsedScript:
    verb: str  # "sources" or "starts"
    name: str
    path: Path | None  # resolved, if the file was found
    absence: str  # why it was not


@dataclass(frozen=True)
class ScriptDetails:
    """What a worker finds out for the report. Text is masked, and `secrets` is for masking more."""

    lines: list[str] = field(default_factory=list)
    generated: Listing | None = None
    edited: Listing | None = None
    blocks: tuple[range, ...] = ()  # the lines of the original's longer commands, shortest first
    accelerator: str = ""
    launchers: tuple[str, ...] = ()
    pictures: tuple[Picture, ...] = ()
    ported_pictures: tuple[Picture, ...] = ()  # only where a port changed them
    used_scripts: tuple[UsedScript, ...] = ()
    secrets: Secrets = field(default=NO_SECRETS, repr=False)
    fault: str = ""  # why the rest is empty


class Remark(NamedTuple):
    kind: str  # the level of a message, or the effect of a change
    line: int  # of the original; 0 for the whole file, or for another one
    text: str
    rule: str = ""


class Relation(NamedTuple):
    verb: str
    name: str
    number: int | None  # the other script's place in the report, if it has one


@dataclass
class ScriptPage:
    """All that the report says of one script, masked. report.js reads it as JSON."""

    name: str
    # "converted", "needs a person", "left as shell" or "refused"; in a fold, "folded" or "stayed".
    state: str
    remarks: list[Remark]  # the most urgent first
    verdict: str = ""
    verification: list[str] = field(default_factory=list)
    start: str = ""
    accelerator: str = ""
    launchers: tuple[str, ...] = ()
    lines: list[str] = field(default_factory=list)
    output_name: str = ""
    delivery: str = ""  # "written", "up to date" or "not written"
    output: Listing | None = None
    pictures: tuple[Picture, ...] = ()
    ported_pictures: tuple[Picture, ...] = ()
    uses: list[Relation] = field(default_factory=list)
    used_by: list[Relation] = field(default_factory=list)
