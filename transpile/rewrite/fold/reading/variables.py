"""Which variables an outline sees through: settings, and groups of options."""

import re
from collections import defaultdict
from collections.abc import Sequence
from functools import cache, cached_property

from transpile.model.index.builtin_options import declared_flags
from transpile.model.index.script_index import ScriptIndex
from transpile.model.index.word_lists import site_of, tokens_of, word_list_names
from transpile.model.ir.option_words import (
    assigned_tokens,
    is_option,
    is_whole_value,
    lone_param,
    names_options,
    override_key,
    written_text,
)
from transpile.model.job import Job
from transpile.rewrite.fold.reading.exit_status import reads_status
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, has_glob, literal_text

_FINDS_FILES = re.compile(r"[*?]|^[^=]*\[")  # `key=[a]` is a list for Hydra
_POOL = "SHARED_ARGS"


class ScriptVariables:
    def __init__(self, job: Job) -> None:
        self.job, self.index = job, job.index
        self.exported = {
            item.name if isinstance(item, n.Assignment) else literal_text(item)
            for command in self.index.declarations
            if "x" in declared_flags(command)
            for item in command.items
        }
        self.is_seen = cache(self._is_seen)
        self.is_option_group = cache(self._is_option_group)
        self.settings = {
            name: text for name in self.index.mentions if (text := self._setting(name)) is not None
        }
        self.lists = {name for name in word_list_names(self.index) if self._is_only_split(name)}
        self.lists |= set(filter(self._holds_overrides, self.index.mentions))
        readers = {name: found for name in self.index.mentions if (found := self._readers(name))}
        # Several commands may each take the same row of groups, which then count as one group.
        self.pool, self.pool_name = self._pool(readers), job.unused_name(_POOL)
        self.groups = {name for name, found in readers.items() if len(set(found)) == 1}

    def assignment(self, name: str) -> n.Assignment:
        return self.index.assignments_to(name)[0]

    def _is_seen(self, name: str) -> bool:
        """Can a program or a sourced file see what the script assigns to it?"""
        job = self.job
        if name in self.exported or "allexport" in self.index.options:
            return True
        if job.rules.is_known_variable(name) and not self.is_option_group(name):
            return True
        if name in job.from_caller or job.visibility.any_name:
            return True
        return any(map(job.visibility.is_seen_by_sourced_file, self.index.assignments_to(name)))

    def is_spelled_elsewhere(self, name: str) -> bool:
        """May it be read in a way that the index has no mention for?"""
        if name in self.index.read_in_text or name in self.job.libraries.of_anything.names:
            return True
        return name in self.job.visibility.names and name not in self._arithmetic_names

    @cached_property
    def _arithmetic_names(self) -> set[str]:
        return {one.name for one in self.index.nodes_of(n.ArithName)}

    def _only_assignment(self, name: str) -> n.Assignment | None:
        """Its one assignment, if that always runs, ahead of every read, and nothing undoes it."""
        mentions, assignments = self.index.of(name), self.index.assignments_to(name)
        if len(assignments) != 1 or [one.node for one in mentions if one.writes] != assignments:
            return None
        assignment = assignments[0]
        command = self.index.parents[assignment]
        is_export = isinstance(command, n.Declaration) and command.builtin == "export"
        if not (self.index.is_statement(assignment) or is_export and is_lone_export(command)):
            return None
        if self.index.parents[command] is not self.job.script.body or not mentions[0].writes:
            return None
        if self.job.visibility.any_name or name in self.job.libraries.of_anything.assigned:
            return None
        return None if self.job.visibility.is_seen_by_sourced_file(assignment) else assignment

    def _setting(self, name: str) -> str | None:
        assignment = self._only_assignment(name)
        if assignment is None or not isinstance(assignment.value, n.Word):
            return None
        text = literal_text(assignment.value)
        is_group = text is not None and (not text.strip() or " " in text or "\n" in text)
        if is_group and self.is_option_group(name) or text and is_option(assignment.value):
            return None
        return text

    def _is_option_group(self, name: str) -> bool:
        tokens = tokens_of(self.index, name)
        return any(map(starts_option, tokens)) or not tokens and names_options(name)

    def _holds_overrides(self, name: str) -> bool:
        tokens = tokens_of(self.index, name)
        is_group = len(tokens) > 2 and all(map(starts_option, tokens))
        return (is_group or not tokens and names_options(name)) and self._is_only_split(name)

    def _is_only_split(self, name: str) -> bool:
        """Do the blanks between its words mean nothing?"""
        is_read = self.index.expansions_of(name) or name in self.index.read_in_text
        if name in self.exported and (not is_read or self.job.rules.is_known_variable(name)):
            return False  # a program reads it, as XLA does its flags
        for read in self.index.expansions_of(name):
            site = site_of(self.index, read)
            if site is None or not is_whole_value(read) and read.operator not in ("-", ":-"):
                return False
            if site.quoted and isinstance(site.holder, n.Simple):
                before = site.holder.words[: site.holder.words.index(site.word)]
                is_shell_text = bool(before) and literal_text(before[-1]) in ("-c", "-lc")
                is_shown = site.command == "echo" and is_only_shown(site.holder, self.index)
                if not (is_shell_text or is_shown or site.command == "eval"):
                    return False
        return name not in self.settings

    def list_tokens(self, holder: n.Node) -> Sequence[n.Word]:
        """The words of a command or of an assigned list."""
        if isinstance(holder, n.Simple):
            return holder.words
        if not isinstance(holder, n.Assignment):
            return ()
        if isinstance(holder.value, n.ArrayLiteral):
            elements = holder.value.elements
            return () if any(one.index for one in elements) else [one.value for one in elements]
        return assigned_tokens(holder) if holder.name in self.lists else ()

    def _readers(self, name: str) -> list[n.Node]:
        """The lists that take a group of options, if its options can be written there instead."""
        assignment = self._only_assignment(name)
        if assignment is None or self.is_seen(name) or self.is_spelled_elsewhere(name):
            return []
        is_array = isinstance(assignment.value, n.ArrayLiteral)
        tokens = self.list_tokens(assignment)
        if not (is_array or name in self.lists) or not self._can_wait(assignment, tokens):
            return []
        if len(tokens) == 0 != len(assigned_tokens(assignment)):
            return []
        if tokens and not (starts_option(tokens[0]) or self.is_group_read(tokens[0])):
            return []
        holders = []
        for mention in self.index.of(name)[1:]:
            holder = self._holder(mention.node, is_array)
            if holder is None:
                return []
            holders.append(holder)
        return holders

    def _holder(self, read: n.Node, is_array: bool) -> n.Node | None:
        site = site_of(self.index, read) if self.index.is_own(read) else None
        if site is None or not isinstance(read, n.Param) or not is_whole_value(read):
            return None
        holder = site.holder
        if isinstance(holder, n.Element):
            holder = self.index.parents[self.index.parents[holder]]
        in_string = holder is site.holder and isinstance(holder, n.Assignment)
        takes_each = read.index is not None and read.index.key.span.text == "@"
        if is_array != (read.index is not None) or site.quoted and not (in_string or takes_each):
            return None
        top = self.index.top_statement(read)
        if any(isinstance(one, (n.CommandSub, n.ProcessSub)) for one in self.index.ancestors(read)):
            return None
        if isinstance(holder, n.Assignment) and self.index.is_prefix(holder):
            return None
        if self.index.enclosing(read, n.Function) or reads_status(top, self.job):
            return None
        return holder if read in map(lone_param, self.list_tokens(holder)) else None

    def may_fail(self, node: n.Node) -> bool:
        """Can an expansion in it stop the script?"""
        for one in walk(node):
            if isinstance(one, n.Param | n.ArithName) and one.name not in self.settings:
                is_checked = "nounset" in self.index.options and not getattr(one, "operator", "")
                is_unset = (
                    is_checked and one.name not in "@*" and self.job.facts.read(one).may_be_unset
                )
                if (
                    is_unset
                    or "?" in getattr(one, "operator", "")
                    or self.index.enclosing(one, n.ArithSub)
                ):
                    return True
        return False

    def _can_wait(self, assignment: n.Assignment, tokens: Sequence[n.Word]) -> bool:
        """Would it get the same value at any later time, and does nothing need it earlier?"""
        commands = self.job.script.body.commands
        following = commands[commands.index(self.index.parents[assignment]) + 1 :]
        if self.may_fail(assignment) or any(reads_status(one, self.job) for one in following[:1]):
            return False
        finds_files = any(
            _FINDS_FILES.search(written_text(one)) and has_glob(one) for one in tokens
        )
        if finds_files and isinstance(assignment.value, n.ArrayLiteral):
            return False
        for node in walk(assignment):
            if isinstance(node, n.Tilde) and node.user in ("+", "-"):
                return False
            if isinstance(node, n.Simple) and command_name(node) != "seq":
                return False
        for mention in self.index.inside(assignment.value):
            name = "@" if mention.name.isdigit() or mention.name in "*#" else mention.name
            if name in ("?", "!", "_", "PWD", "OLDPWD", "RANDOM", "SECONDS"):
                return False
            writes = [one for one in self.index.of(name) if one.writes]
            if any(one.function or one.position > assignment.span.start for one in writes):
                return False
        is_constant = all(one.name in self.settings for one in self.index.inside(assignment.value))
        return is_constant or not any(
            self.index.may_run_after(step, assignment) for step in self.job.facts.steps
        )

    def is_group_read(self, token: n.Word) -> bool:
        """Is it a variable that stands for whole options, and not for a value?"""
        param = lone_param(token)
        if param is None or param.name in self.settings:
            return False
        if param.operand and is_option(param.operand):
            return True
        is_list = param.index is not None and param.index.every
        return is_list or names_options(param.name) or self.is_option_group(param.name)

    def _pool(self, readers: dict[str, list[n.Node]]) -> list[str]:
        """The longest row of groups that the same lists all take, one behind the other."""
        rows = defaultdict(list)
        for name, holders in readers.items():
            if len(set(holders)) == len(holders) > 1:
                rows[tuple(holders)].append(name)
        best: list[str] = []
        for lists, names in rows.items():
            taken = [[_name_of(one) for one in self.list_tokens(holder)] for holder in lists]
            row = [name for name in taken[0] if name in names]
            is_row = all(one[one.index(row[0]) :][: len(row)] == row for one in taken)
            in_strings = all(isinstance(one, n.Assignment) for one in lists)
            reads = [read for name in row for read in self.index.expansions_of(name)]
            is_split = in_strings or not any(self.index.word_of(read)[1] for read in reads)
            if is_row and is_split and len(row) > len(best):
                best = row
        return best


def _name_of(token: n.Word) -> str:
    param = lone_param(token)
    return param.name if param else ""


def starts_option(token: n.Word) -> bool:
    """Is it a flag, or a Hydra override such as `optim.lr=1`?"""
    return is_option(token) or "." in override_key(written_text(token))


def is_only_shown(command: n.Simple, index: ScriptIndex) -> bool:
    """Does its output reach no file, variable or program?"""
    takers = (n.Pipeline, n.CommandSub, n.ProcessSub, n.Redirected)
    is_taken = any(isinstance(one, takers) for one in index.ancestors(command))
    return not is_taken and all(one.operator == ">&" for one in command.redirects)


def is_lone_export(command: n.Node) -> bool:
    if not isinstance(command, n.Declaration) or command.assignments or command.redirects:
        return False
    is_assignment = len(command.items) == 1 and isinstance(command.items[0], n.Assignment)
    return command.builtin == "export" and is_assignment
