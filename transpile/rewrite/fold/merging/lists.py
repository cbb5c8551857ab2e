"""The argument lists of a family as one list, with its options back in named groups."""

import re
from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import fmean
from typing import NamedTuple

from transpile.rewrite.fold.merging.alignment import align
from transpile.rewrite.fold.merging.branches import branches
from transpile.rewrite.fold.merging.options import (
    following_setting,
    forms_of,
    merge_argument,
    move_to_recipes,
    without_exceptions,
)
from transpile.rewrite.fold.merging.table import RecipeTable
from transpile.rewrite.fold.option_names import option_identity
from transpile.rewrite.fold.outline import (
    Argument,
    ArgumentList,
    Guarded,
    ListForm,
    Placing,
    Remarks,
    Statement,
    computed,
)
from transpile.rewrite.fold.recipes import APPLY_OPTIONS

_FEWEST_IN_A_BLOCK = 3  # options that the same scripts have, to share one switch
_LINES_OF_A_BLOCK = 5  # besides its options
_COMMON_WORDS = frozenset({"use", "no", "num", "size", "enable", "disable", "type", "args"})
Merged = Argument | Guarded


class _Movable(NamedTuple):
    """One script's argument, and the gaps between the fixed arguments where it may stand."""

    number: int
    argument: Argument
    gaps: range
    rank: float  # where it stands in its list, from 0 to 1


@dataclass
class _Shared:
    """One option of the merged list, with the scripts that have it in one form."""

    rows: Mapping[int, Argument]
    rank: float
    is_repeat: bool = False
    for_all: bool = False  # the recipes that lack it say so in their options

    @property
    def first(self) -> Argument:
        return next(iter(self.rows.values()))

    @property
    def group(self) -> str:
        return Counter(one.group for one in self.rows.values()).most_common(1)[0][0]


@dataclass
class ListMerger:
    """Makes `before`, the statements that assign the groups which its list reads."""

    lists: Mapping[int, ArgumentList]
    table: RecipeTable
    takes_recipe_options: bool
    before: list[Statement] = field(default_factory=list)

    @property
    def form(self) -> ListForm:
        return next(iter(self.lists.values())).form

    def merge(self) -> ArgumentList:
        fixed = {
            number: [(place, one) for place, one in enumerate(own.plain) if _is_fixed(one)]
            for number, own in self.lists.items()
        }
        slots = align(fixed, lambda one: _role(one[1]), lambda one: _spelling(one[1]))
        movables = self._movables(slots)
        main_gap = self._main_gap(slots, movables)
        gaps = _into_gaps(movables, main_gap)
        merged: list[Merged] = []
        for gap, slot in enumerate([*slots, {}]):
            merged += self._gap(gaps[gap], self.takes_recipe_options and gap == main_gap)
            for rows in forms_of({number: one for number, (_, one) in slot.items()}):
                merged.append(merge_argument(rows, self.lists, self.table))
        return ArgumentList(tuple(merged), self.form)

    def _movables(self, slots: Sequence[Mapping[int, tuple[int, Argument]]]) -> list[_Movable]:
        found = []
        for number, own in self.lists.items():
            anchors = [at for at, slot in enumerate(slots) if number in slot]
            starts, ends = [0, *(at + 1 for at in anchors)], [*anchors, len(slots)]
            passed = 0
            for place, argument in enumerate(own.plain):
                if _is_fixed(argument):
                    passed += 1
                else:
                    gaps = range(starts[passed], ends[passed] + 1)
                    found.append(_Movable(number, argument, gaps, place / len(own.plain)))
        return found

    def _main_gap(
        self, slots: Sequence[Mapping[int, tuple[int, Argument]]], movables: Sequence[_Movable]
    ) -> int | None:
        """Where most options of the last program stand."""
        programs = [
            at
            for at, slot in enumerate(slots)
            if any(one.placing is Placing.PROGRAM for _, one in slot.values())
        ]
        start = max(programs, default=-1) + 1
        counts = Counter(gap for one in movables for gap in one.gaps if gap >= start)
        return min(counts, key=lambda gap: (-counts[gap], gap), default=None)

    def _gap(self, entries: Sequence[Sequence[_Movable]], is_main: bool) -> list[Merged]:
        options, variables = [], []
        identities = Counter(option_identity(rows[0].argument.name) for rows in entries)
        for movables in entries:
            rows = {one.number: one.argument for one in movables}
            rank, first = fmean(one.rank for one in movables), movables[0].argument
            is_repeat = first.name != first.spelling
            if not first.name:
                variables += [_Shared(one, rank) for one in forms_of(rows)]
                continue
            may_override = is_main and identities[option_identity(first.name)] == 1
            given = (rows, self.lists, self.form, self.table)
            agreed = may_override and (without_exceptions(*given) or following_setting(*given))
            options += [
                _Shared(one, rank, is_repeat, bool(agreed))
                for one in ([agreed] if agreed else forms_of(rows))
            ]
        variables.sort(key=lambda one: one.rank)
        options.sort(key=lambda one: (_occurrence(one.first.name), one.rank))
        if is_main:
            arranged = [self._options_variable(options)]
        else:
            arranged = self._in_groups(options, [])
        # What the caller supplies comes last, and so it wins as it mostly did.
        unset = {name for at in self.lists for name in self.table.members[at].unset_groups}
        ahead = [self._merged(one) for one in variables if one.first.variable not in unset]
        behind = [self._merged(one) for one in variables if one.first.variable in unset]
        return [*ahead, *arranged, *behind] if is_main else [*arranged, *ahead, *behind]

    def _merged(self, option: _Shared) -> Merged:
        return merge_argument(
            option.rows, option.rows if option.for_all else self.lists, self.table
        )

    def _options_variable(self, options: list[_Shared]) -> Argument:
        """The program's own options, in the one list that recipes can change."""
        blocks = self._blocks(options)
        in_blocks = {id(one) for block in blocks for one in block}
        forms = Counter(one.first.spelling for one in options)
        kept = [
            one
            for one in options
            if id(one) not in in_blocks and not self._moved_to_recipes(one, forms)
        ]
        arguments = self._in_groups(kept, blocks)
        name = self.table.unused_name("OPTIONS", "PROGRAM_OPTIONS")
        self.table.option_lists |= {
            name,
            *(one.variable for one in arguments if isinstance(one, Argument)),
        }
        self.before += [self._assignment(name, arguments), Statement((APPLY_OPTIONS, " ", name))]
        return self._read_of(name)

    def _moved_to_recipes(self, option: _Shared, forms: Mapping[str, int]) -> bool:
        is_rare = not option.for_all and self.table.is_rare(len(option.rows))
        is_ambiguous = option.is_repeat and forms[option.first.spelling] > 2
        return is_rare and not is_ambiguous and move_to_recipes(option.rows, self.form, self.table)

    def _blocks(self, options: Sequence[_Shared]) -> list[list[_Shared]]:
        """Sets of options that the same few scripts have, such as those for LoRA."""
        by_scripts = defaultdict(list)
        for one in options:
            if 1 < len(one.rows) < len(self.lists) and not (one.for_all or one.is_repeat):
                by_scripts[frozenset(one.rows)].append(one)
        return [
            block
            for scripts, block in by_scripts.items()
            if len(block) >= _FEWEST_IN_A_BLOCK
            and (
                not self.table.is_rare(len(scripts))
                or len(block) * (len(scripts) - 1) > len(scripts) + 2 * _LINES_OF_A_BLOCK
            )
        ]

    def _in_groups(self, options: Sequence[_Shared], blocks: list[list[_Shared]]) -> list[Merged]:
        groups = defaultdict(list)
        for one in options:
            groups["" if one.is_repeat else one.group].append(one)
        found: list[Merged] = []
        for name, own in groups.items():
            if name and own[1:]:
                variable = self.table.unused_name(name, re.sub(r"(?i)args$", "OPTIONS", name))
                statement = self._assignment(variable, [self._merged(one) for one in own])
                self.before.append(replace(statement, remarks=self._comments_of(name)))
                found.append(self._read_of(variable))
        found += [self._block(one) for one in blocks]
        loose = [
            one for one in options if one.is_repeat or len(groups[one.group]) < 2 or not one.group
        ]
        return found + [self._merged(one) for one in loose]

    def _block(self, options: Sequence[_Shared]) -> Argument:
        scripts, topic = list(options[0].rows), _topic(options)
        name = self.table.unused_name(f"{topic}_ARGS".upper(), f"{topic}_OPTIONS".upper())
        switch = self.table.switch(scripts, self.lists, topic, f"with_{topic}")
        filled = self._assignment(
            name, [merge_argument(one.rows, scripts, self.table) for one in options]
        )
        self.before += [self._assignment(name, []), branches([(switch, [filled])])]
        return self._read_of(name)

    def _comments_of(self, group: str) -> Remarks:
        comments = {at: self.table.members[at].group_comments.get(group) for at in self.lists}
        self.table.placed_groups.add(group)
        rows = {at: Remarks(lines) for at, lines in comments.items() if lines is not None}
        return self.table.sort_comments(rows, group)

    def _assignment(self, name: str, arguments: Sequence[Merged]) -> Statement:
        form = ListForm.STRING if self.form is ListForm.STRING else ListForm.ARRAY
        return Statement((f"{name}=", ArgumentList(tuple(arguments), form)), starts_paragraph=True)

    def _read_of(self, name: str) -> Argument:
        if self.form is ListForm.STRING:
            return Argument("", (computed(f"${{{name}}}"),), variable=name)
        return Argument("", (computed(f"${{{name}[@]}}", quoted=True),), variable=name)


def _is_fixed(argument: Argument) -> bool:
    return argument.placing in (Placing.FIXED, Placing.PROGRAM)


def _role(argument: Argument) -> Hashable:
    if argument.placing is Placing.PROGRAM:
        return Placing.PROGRAM
    return argument.name or argument.variable or argument.shape


def _spelling(argument: Argument) -> Hashable:
    return _role(argument), () if argument.name else tuple(one.text for one in argument.values)


def _occurrence(name: str) -> int:
    return int(name.partition(" ")[2].strip("()") or 1)


def _into_gaps(
    movables: Sequence[_Movable], preferred: int | None
) -> dict[int, list[list[_Movable]]]:
    """Each option goes to the gap that suits most of its scripts; the rest to another."""
    by_name = defaultdict(list)
    for one in movables:
        by_name[one.argument.name or f"${one.argument.variable}"].append(one)
    gaps: dict[int, list[list[_Movable]]] = defaultdict(list)
    for waiting in by_name.values():
        while waiting:
            counts = Counter(gap for one in waiting for gap in one.gaps)
            best = min(counts, key=lambda gap: (-counts[gap], gap != preferred, gap))
            placed = {one.number: one for one in reversed(waiting) if best in one.gaps}
            gaps[best].append([placed[number] for number in sorted(placed)])
            waiting = [one for one in waiting if placed.get(one.number) is not one]
    return gaps


def _topic(options: Sequence[_Shared]) -> str:
    """A word that most of the options share, or else the first one's name."""
    names = [re.findall(r"[a-z][a-z\d]*", one.first.spelling.lower()) for one in options]
    counts = Counter(
        word for own in names for word in dict.fromkeys(own) if word not in _COMMON_WORDS
    )
    for word, count in counts.most_common(1):
        if count > 1 and 3 * count >= len(options):
            return word
    return "_".join(word for word in names[0] if word not in ("use", "enable")) or "more"
