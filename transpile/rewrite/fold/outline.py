"""A script in the form in which families are compared and merged.

Settings are replaced by their values, and option groups by their options. Each part has a shape,
which leaves its constants out: parts of one shape can be merged, with a column for each constant
that differs. An outline holds no node of the syntax tree, so it can cross processes.
"""

from __future__ import annotations

import re
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property

from transpile.rewrite.fold.columns import ValueColumn

NEW_LINE = "\n"  # as a part: the rest of the statement goes on the next line
LAUNCH = "the launch"  # the role of a statement that names a program
PLAIN_WORD = re.compile(r"[\w./:,+=@%-]+")  # it means the same with quotes and without
_VARIABLE = re.compile(r"\$\{([A-Za-z_]\w*)\}")
_SPLITS_OR_MATCHES = re.compile(r"[ \t\n*?[]")


class Quoting(Enum):
    """Where a phrase stands."""

    WORD = "word"  # it is split and matched against files
    VALUE = "value"  # as after `NAME=`
    HEREDOC = "heredoc"
    PLAIN = "plain"  # a number or simple text inside an expansion, where no quotes may stand


@dataclass(frozen=True)
class Constant:
    text: str
    quoted: bool = False  # otherwise it is split and matched, as a variable's value would be
    setting: str = ""  # the variable that held it


@dataclass(frozen=True)
class Computed:
    """An expansion, or other syntax that only the running script can resolve."""

    parts: tuple[Part, ...]
    quoted: bool = False

    @property
    def variable(self) -> str:
        """If it is just that."""
        found = _VARIABLE.fullmatch(self.parts[0]) if isinstance(self.parts[0], str) else None
        return found[1] if found else ""


@dataclass(frozen=True)
class ColumnRead:
    """Stands for constants in a merged outline."""

    column: ValueColumn
    quoted: bool = False
    is_early: bool = False  # ahead of the assignment of the column's setting


@dataclass(frozen=True)
class Fallback:
    """In a merged outline: a column's value, or for the scripts that have none, the phrase."""

    column: ValueColumn
    phrase: Phrase
    quoted: bool


@dataclass(frozen=True)
class ColumnTemplate:
    """In a merged outline: a column's value, with a variable's in place of `{NAME}`."""

    column: ValueColumn
    variable: str
    quoted: bool


Piece = Constant | Computed | ColumnRead | Fallback | ColumnTemplate


@dataclass(frozen=True)
class Phrase:
    """A word, a value or a here-document."""

    pieces: tuple[Piece, ...]
    quoting: Quoting = Quoting.WORD
    role: str = field(default="", compare=False)  # a name for a field that is made from it

    @cached_property
    def text(self) -> str | None:
        """All of it, if it is constant."""
        texts = [one.text for one in self.pieces if isinstance(one, Constant)]
        return "".join(texts) if len(texts) == len(self.pieces) else None

    @cached_property
    def joined_variable(self) -> str:
        """Its only expansion, if that is a variable beside constant text, as in `$BASE/data`."""
        expansions = [one for one in self.pieces if isinstance(one, Computed)]
        return expansions[0].variable if len(expansions) == 1 and self.pieces[1:] else ""

    @cached_property
    def needs_quotes(self) -> bool:
        return self._depends_on(quoted=True)

    @cached_property
    def needs_splitting(self) -> bool:
        return self._depends_on(quoted=False)

    def _depends_on(self, quoted: bool) -> bool:
        if self.quoting is not Quoting.WORD:
            return False
        constants = [one for one in self.pieces if isinstance(one, Constant)]
        if self.text == "":
            return quoted == any(one.quoted for one in constants)
        return any(
            one.quoted == quoted and _SPLITS_OR_MATCHES.search(one.text) for one in constants
        )

    @cached_property
    def frame(self) -> Hashable:
        """Its expansions, between which any constants may stand."""
        if self.needs_quotes and self.needs_splitting:
            return self.pieces  # no one field can stand for both kinds of text
        expansions = [one for one in self.pieces if isinstance(one, Computed)]
        frame = tuple((shape_of(one.parts), one.quoted) for one in expansions)
        if self.quoting is Quoting.WORD and not self.needs_quotes:
            return frame
        # A file's text is merged line by line, so its lines and expansions must keep their places.
        marks = [
            "\n" * one.text.count("\n") if isinstance(one, Constant) else "$" for one in self.pieces
        ]
        layout = "".join(marks)
        return (frame, layout) if "\n" in layout else frame

    @property
    def shape(self) -> Hashable:
        return self.needs_splitting, self.frame


@dataclass(frozen=True)
class Remarks:
    """The comments of a statement or an argument."""

    above: tuple[str, ...] = ()
    after: str = ""

    @property
    def lines(self) -> tuple[str, ...]:
        return (*self.above, self.after) if self.after else self.above


class Placing(Enum):
    """How an argument may move in its list."""

    FIXED = "fixed"
    PROGRAM = "program"  # fixed, and the arguments behind it are that program's
    OPTION = "option"  # among the options around it
    GROUP = "group"  # a variable for options that no other argument repeats


@dataclass(frozen=True)
class Argument:
    """An option with its values, or with no name any other word."""

    name: str  # as a key of `Recipe.options`
    values: tuple[Phrase, ...]
    placing: Placing = Placing.FIXED
    variable: str = ""  # if it is just that variable
    group: str = field(default="", compare=False)  # the variable that held it
    remarks: Remarks = field(default=Remarks(), compare=False)

    @property
    def spelling(self) -> str:
        return self.name.partition(" ")[0]

    @cached_property
    def shape(self) -> Hashable:
        return tuple(one.shape for one in self.values)


@dataclass(frozen=True)
class Guarded:
    """Arguments of a merged list that only some recipes have."""

    column: ValueColumn
    argument: Argument


class ListForm(Enum):
    COMMAND = "command"
    ARRAY = "array"
    STRING = "string"


@dataclass(frozen=True)
class ArgumentList:
    arguments: tuple[Argument | Guarded, ...]
    form: ListForm

    @property
    def plain(self) -> list[Argument]:
        """Those of a script's own outline, which has no guards."""
        return [one for one in self.arguments if isinstance(one, Argument)]


@dataclass(frozen=True)
class Body:
    statements: tuple[Statement, ...]
    guard: ValueColumn | None = None  # in a merged outline, the column that turns it on


@dataclass(frozen=True)
class HereText:
    """Printed below the line that opens it."""

    text: Phrase
    closing: str


Part = str | Phrase | ArgumentList | Body | HereText


@dataclass(frozen=True)
class Footprint:
    """What decides whether a statement may change places with another."""

    reads: frozenset[str] = frozenset()
    writes: frozenset[str] = frozenset()
    acts: bool = False  # it runs something, or may end the script
    is_seen: bool = False  # programs or sourced files can see what it writes
    is_barrier: bool = False  # it may read or change any variable, or how they are expanded
    may_fail: bool = False  # as arithmetic does

    def conflicts_with(self, other: Footprint) -> bool:
        if self.is_barrier or other.is_barrier:
            return True
        if self.acts and (other.acts or other.is_seen) or (other.acts and self.is_seen):
            return True
        return bool(self.writes & (other.reads | other.writes) or self.reads & other.writes)


@dataclass(frozen=True)
class Statement:
    parts: tuple[Part, ...]
    role: Hashable = ""  # statements of one role take the same place in their scripts
    label: str = ""  # a name for a switch that turns it on
    variable: str = ""  # if it does nothing but assign this one
    is_setting: bool = False  # the variable's only value, a constant that its reads have taken in
    is_needed: bool = True  # False for an assignment that nothing reads any more
    is_export: bool = False
    is_control_flow: bool = False  # an `if`, `case` or loop, whose own status nothing tests
    succeeds: bool = False  # if the script goes on behind it, its status was 0
    footprint: Footprint = Footprint()
    remarks: Remarks = Remarks()
    starts_paragraph: bool = False
    line: int = 0

    @cached_property
    def shape(self) -> Hashable:
        return shape_of(self.parts)

    @property
    def value(self) -> Phrase | None:
        """What it assigns, unless that is a list."""
        last = self.parts[-1]
        return last if self.variable and isinstance(last, Phrase) else None


def shape_of(parts: Iterable[Part]) -> Hashable:
    return tuple(map(_shape, parts))


def _shape(part: Part) -> Hashable:
    """Any two bodies can be merged, and any two lists of one form."""
    if isinstance(part, Phrase):
        return part.shape
    if isinstance(part, HereText):
        return part.text.shape, part.closing
    if isinstance(part, ArgumentList):
        return part.form
    return Body if isinstance(part, Body) else part


def statements_in(body: Body) -> list[Statement]:
    """Nested ones too."""
    found = []
    for statement in body.statements:
        found.append(statement)
        for part in statement.parts:
            found += statements_in(part) if isinstance(part, Body) else ()
    return found


def arguments_in(statement: Statement) -> list[Argument]:
    lists = (part for part in statement.parts if isinstance(part, ArgumentList))
    return [argument for one in lists for argument in one.plain]


def computed(*parts: Part, quoted: bool = False) -> Phrase:
    return Phrase((Computed(parts, quoted),))
