"""The table of a family while it is merged: its columns, and what only some scripts have."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from transpile.rewrite.fold.columns import ValueColumn
from transpile.rewrite.fold.members import Member
from transpile.rewrite.fold.outline import (
    ColumnRead,
    Constant,
    Piece,
    Remarks,
    Statement,
    arguments_in,
    statements_in,
)
from transpile.rewrite.fold.recipes import FieldKind, OptionValue

_DIFFER_BY_RUN = ("node_rank", "master_addr")  # options that each node or run needs its own of
_NEARLY_ALL, _MANY = 0.8, 8  # the share of the scripts, or else their number if it is most
# The weights of branches. A step or an option that is on or off is plain to read, and another way
# to do the same is less so. Two fields for one thing would mislead, which no fold may.
ON_OR_OFF, OTHER_WAY, MOST_BRANCHING = 1, 2, 5
MISLEADING = MOST_BRANCHING + 1
Slot = dict[int, Statement]  # those that correspond, by the number of their script
Subject = ValueColumn | str  # of a comment: a column, or the name of an option or a variable


class Branching(NamedTuple):
    """A place where the merged script does not read as one job."""

    scripts: frozenset[int]  # the smaller side
    weight: int


class FamilyTable:
    """Scripts are known by their numbers in `members`."""

    def __init__(self, members: Sequence[Member]) -> None:
        self.members = members
        self.columns: list[ValueColumn] = []
        self.options: dict[int, dict[str, OptionValue]] = defaultdict(dict)
        self.env: dict[int, dict[str, str]] = defaultdict(dict)
        # The pieces of a script's value for a column or an option, if settings are among them.
        self.sources: dict[tuple[int, Subject], Sequence[Constant]] = {}
        self.comments: dict[int, list[tuple[Subject, str]]] = defaultdict(list)
        self.shared_comments: set[str] = set()
        self.placed_groups: set[str] = set()  # those of the scripts whose comments are sorted
        self.option_lists: set[str] = set()  # the variables that a recipe's `options` change
        self.empty_lists: set[str] = set()  # the variables that every recipe starts empty
        self.guarded_values: dict[ValueColumn, ValueColumn] = {}  # by the switch for their option
        self.branches: list[Branching] = []
        self.unread: dict[int, list[Statement]] = defaultdict(list)  # assignments left out
        self.misfits: dict[int, str] = {}  # the scripts that the merge cannot serve, and why
        self.names = set().union(*(one.names for one in members))
        self._own_values = _setting_values(members)
        self._settings: dict[str, ValueColumn] = {}
        self._taken = self.names.union(*(one.setting_reads for one in members))
        self._taken.update(*(one.known_groups for one in members))

    def is_rare(self, count: int) -> bool:
        return count == 1 or 3 * count <= len(self.members)

    def unused_name(self, *wanted: str) -> str:
        """For a new variable."""
        numbered = (f"{wanted[0]}_{number}" for number in count(2))
        name = next((one for one in wanted if one not in self._taken), None)
        name = name or next(one for one in numbered if one not in self._taken)
        self._taken.add(name)
        return name

    def new_column(
        self, kind: FieldKind, names: Iterable[str], values: Mapping[int, str | bool | None]
    ) -> ValueColumn:
        self.columns.append(ValueColumn(kind, tuple(filter(None, names)), dict(values), reads=1))
        return self.columns[-1]

    def setting(self, name: str) -> ValueColumn:
        if name not in self._settings:
            self._settings[name] = ValueColumn(FieldKind.TEXT, (name,))
            self.columns.append(self._settings[name])
        return self._settings[name]

    def is_setting(self, column: ValueColumn) -> bool:
        return column in self._settings.values()

    def own_value(self, name: str, number: int) -> str | None:
        return self._own_values[name].get(number)

    def follows(self, name: str, number: int, text: str | None) -> bool:
        """Can a script read this text from the setting's column?"""
        own = self._own_values[name].get(number, text)
        return self.setting(name).values.get(number, own) == text

    def read(
        self, values: Mapping[int, str], settings: Iterable[str], role: str, quoted: bool
    ) -> ColumnRead:
        """Where scripts took the values from a setting, all that share it follow one field."""
        names = [name for name, _ in Counter(filter(None, settings)).most_common()]
        for name in names:
            if all(self.follows(name, number, text) for number, text in values.items()):
                column = self.setting(name)
                column.values |= values
                column.names += (role,)
                column.reads += 1
                # Otherwise `--set` could change one of its uses and leave the others behind.
                is_reused = any(one.setting_reads.get(name, 0) > 1 for one in self.members)
                column.is_knob |= is_reused or role.replace("-", "_") in _DIFFER_BY_RUN
                return ColumnRead(column, quoted, is_early=not column.setting)
        return ColumnRead(self.new_column(FieldKind.TEXT, [role, *names], values), quoted)

    def note_sources(self, subject: Subject, values: Mapping[int, Sequence[Piece]]) -> None:
        is_setting = isinstance(subject, ValueColumn) and self.is_setting(subject)
        for number, pieces in values.items():
            constants = [one for one in pieces if isinstance(one, Constant)]
            # A setting is not made from itself, under whichever name.
            if any(one.setting for one in constants) and not (is_setting and len(pieces) == 1):
                self.sources[number, subject] = constants

    def has_other_uses(self, settings: Mapping[int, str]) -> bool:
        """Does some script read its setting again, or keep it for a program to see?"""
        members = ((self.members[number], name) for number, name in settings.items())
        return any(
            one.setting_reads.get(name, 0) > (name not in one.names) for one, name in members
        )

    def switch(self, having: Collection[int], among: Collection[int], *names: str) -> ValueColumn:
        return self.new_column(FieldKind.SWITCH, names, {at: at in having for at in among})

    def note_branch(self, having: Collection[int], among: Collection[int], weight: int) -> None:
        sides = frozenset(having), frozenset(among).difference(having)
        self.branches.append(Branching(min(filter(None, sides), key=len), weight))

    def optional(
        self, values: Mapping[int, str], among: Collection[int], *names: str
    ) -> ValueColumn:
        return self.new_column(FieldKind.OPTIONAL, names, {at: values.get(at) for at in among})

    def sort_comments(self, rows: Mapping[int, Remarks], subject: Subject = "") -> Remarks:
        """Those that stay in place. The others go with their recipes."""
        shared = shared_lines([one.lines for one in rows.values()])
        self.shared_comments |= shared
        for number, one in rows.items():
            self.comments[number] += [(subject, line) for line in one.lines if line not in shared]
        fullest = max(rows.values(), key=lambda one: len(shared & {*one.lines}), default=Remarks())
        above = [line for line in fullest.above if line in shared]
        above += sorted(shared.difference(fullest.lines))
        return Remarks(tuple(above), fullest.after if fullest.after in shared else "")

    def give_comments(self, rows: Mapping[int, Remarks], subject: Subject) -> None:
        """For what has no place in the merged script."""
        for number, one in rows.items():
            self.comments[number] += [(subject, line) for line in one.lines]


def shared_lines(comments: Sequence[Sequence[str]]) -> set[str]:
    """Of each script's comments, those that count as the family's.

    In a large family a few scripts may have lost one, unless they have it with other numbers.
    """
    counts = Counter(line for lines in comments for line in set(lines))
    versions = Counter(re.sub(r"\d+", "", line) for line in counts)
    enough = min(_NEARLY_ALL * len(comments), max(_MANY, len(comments) // 2 + 1))
    return {
        line
        for line, times in counts.items()
        if times == len(comments) or (times >= enough and versions[re.sub(r"\d+", "", line)] == 1)
    }


def _setting_values(members: Sequence[Member]) -> dict[str, dict[int, str | None]]:
    """A script that lacks a setting has the value of the option that the others use it for."""
    values: dict[str, dict[int, str | None]] = defaultdict(dict)
    names = {role: name for one in members for name, role in one.roles.items()}
    for number, member in enumerate(members):
        for statement in statements_in(member.body):
            for argument in arguments_in(statement):
                if argument.name in names and len(argument.values) == 1:
                    values[names[argument.name]].setdefault(number, argument.values[0].text)
            if statement.is_setting and statement.value:
                values[statement.variable][number] = statement.value.text
    return values


def starts_paragraph(slot: Slot) -> bool:
    return 2 * sum(one.starts_paragraph for one in slot.values()) >= len(slot)
