"""The groups of options, such as GPT_ARGS, that an outline opens where they are used."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from transpile.model.index.word_lists import appends_whole_words, site_of
from transpile.model.ir.option_words import (
    assigned_tokens,
    is_whole_value,
    lone_param,
    written_text,
)
from transpile.rewrite.fold.reading.exit_status import reads_status
from transpile.rewrite.fold.reading.variables import ScriptVariables, starts_option
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, has_glob

_FINDS_FILES = re.compile(r"[*?]|^[^=]*\[")  # `key=[a]` is a list for Hydra
_CHANGE_BY_THEMSELVES = frozenset({"?", "!", "_", "PWD", "OLDPWD", "RANDOM", "SECONDS"})


class OpenedGroups:
    def __init__(self, variables: ScriptVariables) -> None:
        self._variables, self._job, self._index = variables, variables.job, variables.index
        takers = {name: found for name in self._index.mentions if (found := self._takers(name))}
        self.names = {name for name, found in takers.items() if len(set(found)) == 1}
        # Where several commands take the same row of groups, those are opened in one new list.
        self.pool = self._longest_row(takers)
        pool_takers = takers[self.pool[0]] if self.pool else []
        # It stands ahead of the first of them, and ends with the options that follow it in all.
        self.pool_place = self._index.top_statement(pool_takers[0]) if self.pool else None
        self.pool_tail = self._tail(pool_takers)
        self.pool_name = self._job.unused_name("SHARED_ARGS")

    def __contains__(self, name: str) -> bool:
        return name in self.names or name in self.pool

    def assignments(self, name: str) -> list[n.Assignment]:
        """The first, and those that add to it."""
        return self._index.assignments_to(name)

    def own_words(self, assignment: n.Node) -> Sequence[n.Word]:
        """Without the `$ARGS` of `ARGS="$ARGS --more"`."""
        words = self._variables.list_words(assignment)
        name = assignment.name if isinstance(assignment, n.Assignment) else None
        return words[1:] if words and _name_of(words[0]) == name else words

    def outline_name(self, name: str) -> str:
        return self.pool_name if name in self.pool else name

    def _takers(self, name: str) -> list[n.Node]:
        """The command or assignment of each read, if the options can be written there instead."""
        variables = self._variables
        assignments = variables.certain_assignments(name)
        if not assignments or not variables.is_private(name) or not self._only_grows(assignments):
            return []
        is_array = isinstance(assignments[0].value, n.ArrayLiteral)
        if words := [word for one in assignments for word in self.own_words(one)]:
            is_group = starts_option(words[0]) or variables.stands_for_options(words[0])
        else:
            is_list = is_array or name in variables.lists
            is_group = is_list and not any(map(assigned_tokens, assignments))
        if not is_group or not all(map(self._can_wait, assignments)):
            return []
        reads = [one for one in self._index.of(name) if one.position > assignments[-1].span.end]
        takers = [self._taker(one.node, is_array) for one in reads]
        return [one for one in takers if one] if all(takers) else []

    def _only_grows(self, assignments: Sequence[n.Assignment]) -> bool:
        """Does each but the first add whole words at the end?"""
        first, *later = assignments
        if any(one.index or type(one.value) is not type(first.value) for one in assignments):
            return False
        for one in later:
            reads = [read for read in self._index.inside(one.value) if read.name == one.name]
            repeats_itself = len(self.own_words(one)) < len(self._variables.list_words(one))
            is_string = isinstance(one.value, n.Word)
            adds = not reads if one.append else is_string and repeats_itself and len(reads) == 1
            if not adds:
                return False
        return not first.append and appends_whole_words(assignments)

    def _taker(self, read: n.Node, is_array: bool) -> n.Node | None:
        index = self._index
        site = site_of(index, read) if index.is_own(read) else None
        if site is None or not isinstance(read, n.Param) or not is_whole_value(read):
            return None
        in_string = isinstance(site.holder, n.Assignment)
        takes_each = read.index is not None and read.index.key.span.text == "@"
        if is_array != (read.index is not None) or (site.quoted and not (in_string or takes_each)):
            return None
        # A merged script assigns the group just ahead of the statement that takes it.
        is_nested = any(
            index.enclosing(read, kind) for kind in (n.CommandSub, n.ProcessSub, n.Function)
        )
        if is_nested or reads_status(index.top_statement(read), self._job):
            return None
        is_element = isinstance(site.holder, n.Element)
        taker = index.parents[index.parents[site.holder]] if is_element else site.holder
        if isinstance(taker, n.Assignment) and index.is_prefix(taker):
            return None
        return taker if read in map(lone_param, self._variables.list_words(taker)) else None

    def _can_wait(self, assignment: n.Assignment) -> bool:
        """Would it get the same value at any later time, and does nothing need it earlier?"""
        index, commands = self._index, self._job.script.body.commands
        following = commands[commands.index(index.parents[assignment]) + 1 :][:1]
        if any(reads_status(one, self._job) for one in following):
            return False
        if self._variables.may_fail(assignment) or any(map(_looks_around, walk(assignment))):
            return False
        reads = [one.name for one in index.inside(assignment.value) if one.name != assignment.name]
        if any(self._changes_after(name, assignment) for name in reads):
            return False
        is_constant = self._variables.settings.keys() >= set(reads)
        steps = self._job.facts.steps
        return is_constant or not any(index.may_run_after(one, assignment) for one in steps)

    def _changes_after(self, name: str, assignment: n.Assignment) -> bool:
        is_argument = name.isdigit() or name in "*#"
        writes = [one for one in self._index.of("@" if is_argument else name) if one.writes]
        is_written = any(one.function or one.position > assignment.span.start for one in writes)
        return is_written or name in _CHANGE_BY_THEMSELVES

    def _longest_row(self, takers: Mapping[str, list[n.Node]]) -> list[str]:
        """Of groups that the same lists all take, one behind the other."""
        by_takers = defaultdict(list)
        for name, found in takers.items():
            if len(set(found)) == len(found) > 1:
                by_takers[tuple(found)].append(name)
        longest: list[str] = []
        for lists, names in by_takers.items():
            taken = [[*map(_name_of, self._variables.list_words(one))] for one in lists]
            row = [name for name in taken[0] if name in names]
            is_row = all(one[one.index(row[0]) :][: len(row)] == row for one in taken)
            reads = [read for name in row for read in self._index.expansions_of(name)]
            is_quoted = any(self._index.word_of(read)[1] for read in reads)
            is_split = not is_quoted or all(isinstance(one, n.Assignment) for one in lists)
            if is_row and is_split and len(row) > len(longest):
                longest = row
        return longest

    def _tail(self, takers: Sequence[n.Node]) -> dict[str, n.Word]:
        """The variables for options behind the pool, which a recipe's own must be able to beat."""
        rows = []
        for taker in takers:
            words = self._variables.list_words(taker)
            rows.append(words[[*map(_name_of, words)].index(self.pool[-1]) + 1 :])
        tail = {}
        for words in zip(*rows, strict=False):
            name = _name_of(words[0])
            is_same = len({word.span.text for word in words}) == 1 and '"' not in words[0].span.text
            if not (is_same and name not in self.names and self._is_ready(name, words)):
                break
            tail[name] = words[0]
        return tail

    def _is_ready(self, name: str, reads: Sequence[n.Word]) -> bool:
        """Does it hold its options by the pool's place, for these reads alone?"""
        variables, mentions = self._variables, self._index.of(name)
        assert self.pool_place
        later = [one for one in mentions if one.position >= self.pool_place.span.start]
        if len(later) != len(reads) or len(mentions) == len(reads):
            return False
        is_own = variables.is_private(name) and not any(one.function for one in mentions)
        return is_own and variables.holds_options(name) and not variables.may_fail(reads[0])


def _looks_around(node: n.Node) -> bool:
    """Does its value depend on files, the current folder or a program?"""
    if isinstance(node, n.Element):
        return has_glob(node.value) and bool(_FINDS_FILES.search(written_text(node.value)))
    if isinstance(node, n.Tilde):
        return node.user in ("+", "-")
    return isinstance(node, n.Simple) and command_name(node) != "seq"


def _name_of(word: n.Word) -> str:
    param = lone_param(word)
    return param.name if param else ""
