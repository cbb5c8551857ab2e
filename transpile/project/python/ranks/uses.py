"""What a program is started with, and what it was seen to do with that."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from transpile.packs.libraries import Library
from transpile.project.files import FileLine

# A "required" variable must be set. One that is "tested" may be unset, and the program can tell.
# "named" is its name as text, for whatever purpose.
How = Literal["required", "read", "tested", "named"]
Given = tuple[tuple[str, str | None], ...]  # by name; None is a value that is not known


class RankStart(NamedTuple):
    """Only what bears on ranks, so that most scripts of a program share one reading."""

    variables: Given
    options: Given  # by the name of their attribute; a switch is empty
    more_options: bool  # there may be others
    watched: tuple[str, ...]  # patterns: these variables are unset unless they are given
    switches: tuple[str, ...]  # patterns for further variables and options to watch


class VariableAccess(NamedTuple):
    name: str
    place: FileLine
    how: How
    function: FileLine


class LibraryUse(NamedTuple):
    library: Library
    place: FileLine
    sure: bool  # on every path


class LocalRankOption(NamedTuple):
    spellings: tuple[str, ...]  # none for a field of a dataclass
    place: FileLine
    from_variable: bool  # it may be left out, and is then LOCAL_RANK


class SettingTest(NamedTuple):
    setting: str  # `$LAUNCHER`, or `launcher` for an option
    value: str  # what it has
    other: str  # what that is compared with
    place: FileLine


@dataclass
class RankUses:
    """Leaves out the code that the start rules out."""

    variables: list[VariableAccess] = field(default_factory=list)
    libraries: list[LibraryUse] = field(default_factory=list)
    imports: dict[str, FileLine] = field(default_factory=dict)  # packages that were not read
    sure_imports: set[str] = field(default_factory=set)
    comparisons: list[SettingTest] = field(default_factory=list)
    spellings: dict[str, str] = field(default_factory=dict)  # of watched options
    local_rank_options: list[LocalRankOption] = field(default_factory=list)
    local_rank_read: FileLine | None = None  # the first use of an attribute `local_rank`
    local_rank_replaced: FileLine | None = None  # by LOCAL_RANK, surely and before any use
    reads_argv: bool = False
    own_address: FileLine | None = None  # the ranks meet at a port of the program's choice
    sure_address: bool = False  # on every run, or from an option that is given
    gap: str = ""  # why some of the program was not read
