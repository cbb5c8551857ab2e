"""What a script's variables are to an outline: settings, lists of words, or neither."""

from collections.abc import Sequence
from functools import cache, cached_property

from transpile.model.index.builtin_options import declared_flags
from transpile.model.index.script_index import ScriptIndex
from transpile.model.index.word_lists import ReadSite, site_of, tokens_of, word_list_names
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
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import literal_text


class ScriptVariables:
    def __init__(self, job: Job) -> None:
        self.job, self.index = job, job.index
        self._exported = {
            item.name if isinstance(item, n.Assignment) else literal_text(item)
            for command in self.index.declarations
            if "x" in declared_flags(command)
            for item in command.items
        }
        self.is_seen = cache(self._is_seen)
        self.holds_options = cache(self._holds_options)
        texts = {name: self._setting(name) for name in self.index.mentions}
        # Those with one constant value, which stands in for their reads.
        self.settings = {name: text for name, text in texts.items() if text is not None}
        strings = {*word_list_names(self.index), *filter(self._holds_overrides, texts)}
        # The strings that are only ever split into words.
        self.lists = set(filter(self._is_only_split, strings - self.settings.keys()))

    def _is_seen(self, name: str) -> bool:
        """Can a program or a sourced file see what the script assigns to it?"""
        job = self.job
        if name in self._exported or "allexport" in self.index.options:
            return True
        if job.rules.is_known_variable(name) and not self.holds_options(name):
            return True
        if name in job.from_caller or job.visibility.any_name:
            return True
        return any(map(job.visibility.is_seen_by_sourced_file, self.index.assignments_to(name)))

    def is_private(self, name: str) -> bool:
        """Does the index have every use of it?"""
        job = self.job
        if name in self.index.read_in_text or name in job.libraries.of_anything.names:
            return False
        is_spelled = name in job.visibility.names and name not in self._arithmetic_names
        return not (is_spelled or self.is_seen(name))

    @cached_property
    def _arithmetic_names(self) -> set[str]:
        return {one.name for one in self.index.nodes_of(n.ArithName)}

    def certain_assignments(self, name: str) -> list[n.Assignment]:
        """All of them, if they always run, ahead of every other use, and nothing undoes them."""
        job, mentions, assignments = self.job, self.index.of(name), self.index.assignments_to(name)
        if not assignments or [one.node for one in mentions if one.writes] != assignments:
            return []
        commands = [self.index.parents[one] for one in assignments]
        if not all(
            lone_assignment(one) and self.index.parents[one] is job.script.body for one in commands
        ):
            return []
        own = [one for command in commands[1:] for one in self.index.inside(command)]
        reads = [one for one in mentions if not one.writes and one not in own]
        if any(one.position < assignments[-1].span.end for one in reads):
            return []
        if job.visibility.any_name or name in job.libraries.of_anything.assigned:
            return []
        return [] if job.visibility.is_seen_by_sourced_file(assignments[0]) else assignments

    def _setting(self, name: str) -> str | None:
        assignments = self.certain_assignments(name)
        assignment = assignments[0] if len(assignments) == 1 else None
        if assignment is None or not isinstance(assignment.value, n.Word):
            return None
        tokens = assigned_tokens(assignment)
        is_group = len(tokens) != 1 or is_option(tokens[0])
        return None if is_group and self.holds_options(name) else literal_text(assignment.value)

    def _holds_options(self, name: str) -> bool:
        """By its words, or if it has none, by its name."""
        tokens = tokens_of(self.index, name)
        return any(map(starts_option, tokens)) if tokens else names_options(name)

    def _holds_overrides(self, name: str) -> bool:
        tokens = tokens_of(self.index, name)
        return (
            len(tokens) > 2 and all(map(starts_option, tokens)) if tokens else names_options(name)
        )

    def _is_only_split(self, name: str) -> bool:
        """Do the blanks between its words mean nothing?"""
        reads = self.index.expansions_of(name)
        is_read = reads or name in self.index.read_in_text
        if name in self._exported and (not is_read or self.job.rules.is_known_variable(name)):
            return False  # a program reads it, as XLA does its flags
        for read in reads:
            site = site_of(self.index, read)
            is_whole = is_whole_value(read) or read.operator in ("-", ":-")
            if site is None or not is_whole or self._keeps_blanks(site):
                return False
        return True

    def _keeps_blanks(self, site: ReadSite) -> bool:
        command = site.holder
        if not (site.quoted and isinstance(command, n.Simple)):
            return False
        before = command.words[: command.words.index(site.word)]
        is_shell_text = bool(before) and literal_text(before[-1]) in ("-c", "-lc")
        is_shown = site.command == "echo" and is_only_shown(command, self.index)
        return not (is_shell_text or is_shown or site.command == "eval")

    def list_words(self, holder: n.Node) -> Sequence[n.Word]:
        """Those of a command, or of an assigned list."""
        if isinstance(holder, n.Simple):
            return holder.words
        if not isinstance(holder, n.Assignment):
            return ()
        if isinstance(holder.value, n.ArrayLiteral):
            elements = holder.value.elements
            return () if any(one.index for one in elements) else [one.value for one in elements]
        return assigned_tokens(holder) if holder.name in self.lists else ()

    def stands_for_options(self, word: n.Word) -> bool:
        """Is it a variable for whole options, and not for a value?"""
        param = lone_param(word)
        if param is None or param.name in self.settings:
            return False
        if param.operand and is_option(param.operand):
            return True
        is_array = param.index is not None and param.index.every
        return is_array or names_options(param.name) or self.holds_options(param.name)

    def may_fail(self, node: n.Node) -> bool:
        """Can an expansion in it stop the script?"""
        reads = (one for one in walk(node) if isinstance(one, n.Param | n.ArithName))
        return any(self._may_fail(one) for one in reads if one.name not in self.settings)

    def _may_fail(self, read: n.Param | n.ArithName) -> bool:
        if isinstance(read, n.ArithName) or self.index.enclosing(read, n.ArithSub):
            return True
        is_checked = "nounset" in self.index.options and not read.operator and read.name not in "@*"
        return "?" in read.operator or (is_checked and self.job.facts.read(read).may_be_unset)


def starts_option(word: n.Word) -> bool:
    """Is it a flag, or a Hydra override such as `optim.lr=1`?"""
    return is_option(word) or "." in override_key(written_text(word))


def is_only_shown(command: n.Simple, index: ScriptIndex) -> bool:
    """Does its output reach no file, variable or program?"""
    takers = (n.Pipeline, n.CommandSub, n.ProcessSub, n.Redirected)
    is_taken = any(isinstance(one, takers) for one in index.ancestors(command))
    return not is_taken and all(one.operator == ">&" for one in command.redirects)


def lone_assignment(command: n.Node) -> n.Assignment | None:
    """The assignment of `NAME=value` or `export NAME=value`, if the command is nothing more."""
    items: Sequence[n.Node] = ()
    if isinstance(command, n.Declaration) and not (command.assignments or command.redirects):
        items = command.items if command.builtin == "export" else ()
    elif isinstance(command, n.Simple) and not (command.words or command.redirects):
        items = command.assignments
    return items[0] if len(items) == 1 and isinstance(items[0], n.Assignment) else None
