"""The argument lists of a family as one list, with its options back in named groups."""

import re
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import groupby, pairwise

from transpile.rewrite.fold.merging.branches import branches
from transpile.rewrite.fold.merging.gaps import Lineup, line_up
from transpile.rewrite.fold.merging.options import (
    Rows,
    following_setting,
    forms_of,
    merge_argument,
    move_to_recipes,
    setting_of,
    with_field,
    without_exceptions,
    would_freeze,
)
from transpile.rewrite.fold.merging.table import MISLEADING, FamilyTable
from transpile.rewrite.fold.merging.topics import OptionBlock, blocks_in
from transpile.rewrite.fold.naming import identifier
from transpile.rewrite.fold.option_names import option_identity
from transpile.rewrite.fold.outline import (
    Argument,
    ArgumentList,
    Constant,
    Guarded,
    ListForm,
    Placing,
    Remarks,
    Statement,
    computed,
)
from transpile.rewrite.fold.recipes import APPLY_OPTIONS

_LINES_TO_SAVE = 10  # by a block, for options that could stay in a few recipes
Merged = Argument | Guarded


@dataclass
class ListMerger:
    """`before` gets the statements that assign the groups which the merged list reads."""

    lists: Mapping[int, ArgumentList]
    table: FamilyTable
    takes_recipe_options: bool
    before: list[Statement] = field(default_factory=list)
    _first_uses: dict[str, Rows] = field(default_factory=dict)  # as merged, for each of its scripts

    @property
    def form(self) -> ListForm:
        return next(iter(self.lists.values())).form

    @cached_property
    def _held_options(self) -> set[str]:
        """A recipe's `options` cannot tell these from the rows of the list."""
        return set().union(*(one.held_options for one in self.table.members))

    def merge(self) -> ArgumentList:
        lineups = line_up({number: one.plain for number, one in self.lists.items()})
        programs = [at for at, one in enumerate(lineups) if one.first.placing is Placing.PROGRAM]
        start = max(programs, default=-1) + 1
        named = [at for at in range(start, len(lineups)) if self._is_option(lineups[at])]
        named = named or [
            at for at in range(start, len(lineups)) if self._holds_options(lineups[at])
        ]
        # A recipe's options could not be told from one whose name is worked out, as in `--$NAME`.
        has_unnamed = any(_is_unnamed_option(one.first) for one in lineups[start:])
        if not (named and self.takes_recipe_options) or has_unnamed:
            return ArgumentList(tuple(self._in_groups(_by_form(lineups))), self.form)
        # What follows the program, such as its settings file, stays beside it.
        start, end = named[0], named[-1] + 1
        merged = [
            *self._in_groups(_by_form(lineups[:start])),
            self._program_options(lineups[start:end]),
            *self._in_groups(_by_form(lineups[end:])),
        ]
        return ArgumentList(tuple(merged), self.form)

    def _is_option(self, lineup: Lineup) -> bool:
        """Or a variable for options that may change places with the others."""
        return bool(lineup.first.name) or (lineup.gap is not None and self._holds_options(lineup))

    def _holds_options(self, lineup: Lineup) -> bool:
        members = self.table.members
        return all(lineup.first.variable in members[at].option_variables for at in lineup.rows)

    def _program_options(self, lineups: Sequence[Lineup]) -> Argument:
        """The one list that a recipe's `options` change."""
        identities = Counter(option_identity(one.first.name) for one in lineups)
        identities.update(self._held_options)
        options: list[Lineup] = []
        for one in lineups:
            given = (one.rows, self.lists, self.form, self.table)
            is_alone = one.first.name and identities[option_identity(one.first.name)] == 1
            agreed = is_alone and (without_exceptions(*given) or following_setting(*given))
            options += [replace(one, rows=agreed, for_all=True)] if agreed else _by_form([one])
        blocks = self._blocks(options)
        in_blocks = {one for block in blocks for one in block.options}
        rows = Counter(one.first.name.rstrip("=") for one in options)
        kept = [
            one
            for one in options
            if one in in_blocks or not self._moved(one, lineups[-1].gap, rows)
        ]
        arguments = self._in_groups(kept, blocks)
        name = self.table.unused_name("OPTIONS", "PROGRAM_OPTIONS")
        lists = [one.variable for one in arguments if isinstance(one, Argument)]
        self.table.option_lists |= {name, *lists}
        assignment = replace(self._assignment(name, arguments), remarks=self._other_comments())
        self.before += [assignment, Statement((APPLY_OPTIONS, " ", name))]
        return self._read_of(name)

    def _moved(self, option: Lineup, last_gap: int | None, rows: Mapping[str, int]) -> bool:
        """Move an option that only a few have to their recipes, which put it last."""
        may_be_last = option.first.name and option.gap is not None and option.gap == last_gap
        is_rare = not option.for_all and self.table.is_rare(len(option.rows))
        is_ambiguous = option_identity(option.first.name) in self._held_options
        if option.occurrence == 1:
            is_ambiguous |= rows[option.first.name.rstrip("=")] > 1 or self._is_repeated(option)
        else:
            is_ambiguous |= option.occurrence > 2 or not self._follows_namesake(option)
            is_ambiguous |= self._would_beat_field(option)
        if not (may_be_last and is_rare) or is_ambiguous or would_freeze(option.rows, self.table):
            return False
        is_moved = move_to_recipes(option.rows, self.form, self.table)
        if is_moved and option.occurrence > 1:
            remark = Remarks(after="# its script gives it twice")
            self.table.give_comments(dict.fromkeys(option.rows, remark), option.first.name)
        return is_moved

    def _follows_namesake(self, repeat: Lineup) -> bool:
        """Is the first use spelled alike, and not as `--no-x` is to `--x`?"""
        lists = (self.lists[number].plain for number in repeat.rows)
        return all(any(one.name == repeat.first.spelling for one in own) for own in lists)

    def _would_beat_field(self, repeat: Lineup) -> bool:
        """`--set gbs=8` could not find a second `--global-batch-size` among the options."""
        name = repeat.first.spelling
        uses = (one for own in self.lists.values() for one in own.plain if one.name == name)
        settings = {setting_of(one) for one in uses} - {""}
        return any(identifier(one, "") != identifier(name, "") for one in settings)

    def _is_repeated(self, option: Lineup) -> bool:
        identity = option_identity(option.first.name)
        return any(
            sum(option_identity(one.name) == identity for one in self.lists[number].plain) > 1
            for number in option.rows
        )

    def _is_repeated_by_all(self, name: str) -> bool:
        lists = (one.plain for one in self.lists.values())
        return all(any(one.name == f"{name} (2)" for one in own) for own in lists)

    def _blocks(self, options: Sequence[Lineup]) -> list[OptionBlock]:
        """Sets of options that the same scripts have, such as those for LoRA."""
        by_scripts = defaultdict(list)
        for one in options:
            is_movable = one.first.name and one.gap is not None and not self._is_repeated(one)
            if is_movable and 1 < len(one.rows) < len(self.lists) and not one.for_all:
                by_scripts[one.gap, frozenset(one.rows)].append(one)
        found: dict[str, OptionBlock] = {}
        for (_, scripts), alike in sorted(by_scripts.items(), key=lambda one: -len(one[0][1])):
            others = [one for one in options if one not in alike]
            for block in blocks_in(alike, others):
                saves = len(block.options) * (len(scripts) - 1) - len(scripts)
                if saves > _LINES_TO_SAVE or not self.table.is_rare(len(scripts)):
                    found.setdefault(block.topic, block)  # a second of that name would mislead
        return list(found.values())

    def _in_groups(
        self, lineups: Sequence[Lineup], blocks: Sequence[OptionBlock] = ()
    ) -> list[Merged]:
        self._note_twins(lineups)
        in_blocks = {one for block in blocks for one in block.options}
        # A block stands at the end of its gap, and so parts the group around it.
        gap_ends = {one.gap: place + 1 for place, one in enumerate(lineups)}
        ends = [gap_ends[block.options[0].gap] for block in blocks]
        found: list[Merged] = []
        for start, end in pairwise(sorted({0, len(lineups), *ends})):
            own = [one for one in lineups[start:end] if one not in in_blocks]
            for name, run in groupby(own, lambda one: one.group if one.occurrence == 1 else ""):
                arguments = [self._merged(one) for one in run]
                found += [self._group(name, arguments)] if name and arguments[1:] else arguments
            found += [self._block(one) for one, at in zip(blocks, ends, strict=True) if at == end]
        return found

    def _note_twins(self, lineups: Sequence[Lineup]) -> None:
        """Two rows for one option, since scripts have it in two places or two forms."""
        by_name: dict[str | int, list[Rows]] = defaultdict(list)
        for one in lineups:
            by_name[one.first.name.replace("=", "") or one.place].append(one.rows)
        for rows in by_name.values():
            *others, usual = sorted(rows, key=len)
            for other in others:
                if other.keys().isdisjoint(usual):
                    self.table.note_branch(other, self.lists, MISLEADING)

    def _merged(self, lineup: Lineup) -> Merged:
        among = lineup.rows if lineup.for_all else self.lists
        first = lineup.first
        earlier = self._first_uses.get(first.spelling, {})
        if lineup.rows.keys() <= earlier.keys() and self._repeats_value(lineup):
            repeat = replace(earlier[min(lineup.rows)], name=first.name, remarks=Remarks())
            if len(lineup.rows) == len(among):
                return repeat
            label = f"repeat_{first.spelling.strip('+-=')}"
            return Guarded(self.table.switch(lineup.rows, among, label), repeat)
        merged = merge_argument(lineup.rows, among, self.table)
        if first.values and first.name == first.spelling != "":
            if isinstance(merged, Argument) and self._is_repeated_by_all(first.name):
                merged = with_field(merged, lineup.rows, self.table)
            plain = merged.argument if isinstance(merged, Guarded) else merged
            self._first_uses[first.name] = dict.fromkeys(lineup.rows, plain)
        return merged

    def _repeats_value(self, lineup: Lineup) -> bool:
        """Is it an option's second use, with the same value? Then it follows the same field."""
        name = lineup.first.spelling
        return lineup.occurrence > 1 and all(
            [one.values for one in self.lists[number].plain if one.name == name] == [repeat.values]
            for number, repeat in lineup.rows.items()
        )

    def _group(self, name: str, arguments: Sequence[Merged]) -> Argument:
        other = re.sub(r"(?i)args$", "OPTIONS", name)
        if any(name in one.known_groups for one in self.table.members):
            other = f"JOB_{name}"  # TORCH_RUN_ARGS would pass for a setting of torch
        variable = self.table.unused_name(name, other, f"MORE_{name}")
        remarks = self._comments_of(name)
        self.before.append(replace(self._assignment(variable, arguments), remarks=remarks))
        return self._read_of(variable)

    def _block(self, block: OptionBlock) -> Argument:
        (topic, options), table = block, self.table
        scripts = list(options[0].rows)
        wanted = (f"{topic}_ARGS", f"{topic}_OPTIONS", f"MORE_{topic}_ARGS")
        name = table.unused_name(*map(str.upper, wanted))
        switch = table.switch(scripts, self.lists, f"with_{topic}")
        filled = self._assignment(
            name, [merge_argument(one.rows, scripts, table) for one in options]
        )
        self.before += [self._assignment(name, []), branches([(switch, [filled])])]
        return self._read_of(name)

    def _comments_of(self, group: str) -> Remarks:
        """Those around a group of the scripts, handed out once."""
        if group in self.table.placed_groups:
            return Remarks()
        self.table.placed_groups.add(group)
        comments = {number: self.table.members[number].group_comments for number in self.lists}
        rows = {number: Remarks(own[group]) for number, own in comments.items() if group in own}
        return self.table.sort_comments(rows)

    def _other_comments(self) -> Remarks:
        """Those of groups that have no options left."""
        groups = {name: None for one in self.table.members for name in one.group_comments}
        return Remarks(tuple(line for name in groups for line in self._comments_of(name).lines))

    def _assignment(self, name: str, arguments: Sequence[Merged]) -> Statement:
        form = ListForm.STRING if self.form is ListForm.STRING else ListForm.ARRAY
        return Statement((f"{name}=", ArgumentList(tuple(arguments), form)), starts_paragraph=True)

    def _read_of(self, name: str) -> Argument:
        if self.form is ListForm.STRING:
            return Argument("", (computed(f"${{{name}}}"),), variable=name)
        return _array_read(name)


def _array_read(name: str) -> Argument:
    return Argument("", (computed(f"${{{name}[@]}}", quoted=True),), variable=name)


def command_variable(command: ArgumentList, table: FamilyTable) -> tuple[Statement, ArgumentList]:
    """The command in an array, and a command that runs that, for several branches to share."""
    name = table.unused_name("COMMAND", "JOB_COMMAND")
    words = replace(command, form=ListForm.ARRAY)
    assignment = Statement((f"{name}=", words), starts_paragraph=True)
    return assignment, replace(command, arguments=(_array_read(name),))


def _is_unnamed_option(argument: Argument) -> bool:
    pieces = () if argument.name else argument.values[0].pieces
    return len(pieces) > 1 and isinstance(pieces[0], Constant) and pieces[0].text.startswith("--")


def _by_form(lineups: Sequence[Lineup]) -> list[Lineup]:
    return [replace(one, rows=rows) for one in lineups for rows in forms_of(one.rows)]
