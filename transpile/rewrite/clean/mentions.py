"""Where a script sets and reads its variables, for rules that change what a variable holds."""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property, lru_cache
from itertools import count

from transpile.model.index.shell_options import option_changes
from transpile.model.ir.facts import Settings, Step
from transpile.model.job import Call, Job
from transpile.syntax import nodes as n
from transpile.syntax.walk import children, walk
from transpile.syntax.words import command_name, literal_text

_DEFERRED_READ = re.compile(r"\$\{?[#!]?(\w+)")
_HOUSEKEEPING = frozenset(
    "cat chmod cp date hostname ln ls mkdir mv rm sed tee touch which".split()
)
_CHANGE_PATTERNS = frozenset({"noglob", "nullglob", "failglob", "extglob", "expand_aliases"})


class Mentions:
    def __init__(self, job: Job) -> None:
        self.job = job
        self.parents: dict[n.Node, n.Node] = {}
        self.assignments: dict[str, list[n.Assignment]] = defaultdict(list)
        self.reads: dict[str, list[n.Param]] = defaultdict(list)
        self.commands: dict[str | None, list[n.Simple]] = defaultdict(list)
        # Names that are also reached in other ways: by `read`, in a trap, in another file, ...
        self.elusive: set[str] = set()
        # Any name may be. A file that starts no job is there for the scripts that source it.
        self.indirect = not any(map(_starts_job, job.calls))
        self.only_split: dict[str, bool] = {}  # answers so far: does its spacing not matter?
        for node in walk(job.script):
            self.parents.update(dict.fromkeys(children(node), node))
            self._note(node)
        self.sourced = job.libraries.of_all | job.libraries.of_traps
        self.elusive |= self.sourced.names
        own = job.script.source
        self.elusive |= job.from_caller & {
            one.name for one in job.reads if one.span.source is not own
        }

    def _note(self, node: n.Node) -> None:
        match node:
            case n.Assignment():
                self.assignments[node.name].append(node)
            case n.Param():
                self.reads[node.name].append(node)
                self.indirect |= node.prefix == "!" and node.index is None
            case n.NamesWithPrefix():
                self.indirect = True
            case n.ArithName() | n.For():
                self.elusive.add(node.name)
            case n.Simple():
                self.commands[command_name(node)].append(node)
            case n.Literal() | n.Quoted():
                self.elusive.update(_DEFERRED_READ.findall(node.text))
            case n.Word() if text := literal_text(node):
                holder = self.parents[node]
                if not (isinstance(holder, n.Simple) and command_name(holder) == "echo"):
                    self.elusive.add(text.partition("=")[0].rstrip("+"))

    def ancestors(self, node: n.Node) -> Iterator[n.Node]:
        while (parent := self.parents.get(node)) is not None:
            yield parent
            node = parent

    def word_of(self, part: n.Node) -> tuple[n.Word | None, bool]:
        """The word that a part lies in directly, and whether the part is quoted there."""
        parent = self.parents[part]
        quoted = isinstance(parent, n.DoubleQuoted)
        parent = self.parents[parent] if quoted else parent
        return (parent if isinstance(parent, n.Word) else None), quoted

    def settings_at(self, node: n.Node) -> Settings:
        known = self.job.facts.settings
        return next(
            (known[one] for one in (node, *self.ancestors(node)) if one in known), Settings()
        )

    def splits_as_usual(self, node: n.Node) -> bool:
        """Do words split at blanks here, and wildcards work as they do by default?"""
        if self._changes_patterns:
            return False
        sets_ifs = self.assignments.get("IFS") or "IFS" in self.sourced.assigned
        return not sets_ifs or self.settings_at(node).default_ifs

    @cached_property
    def _changes_patterns(self) -> bool:
        changes = map(option_changes, (*self.commands["set"], *self.commands["shopt"]))
        return not _CHANGE_PATTERNS.isdisjoint(self.sourced.options.union(*changes))

    def unused_name(self, owner: str, role: str) -> str:
        """A name for a variable's new companion. Not even a sourced file may have it."""
        wanted = f"{owner}_{role.upper() if owner.isupper() else role}"
        scripts = [self.job.script, *(one.script for one in self.job.references if one.script)]
        names = (f"{wanted}_{number}" if number > 1 else wanted for number in count(1))
        return next(one for one in names if all(one not in s.source.text for s in scripts))

    def is_prefix(self, assignment: n.Assignment) -> bool:
        """Does it hold for one command only?"""
        holder = self.parents[assignment]
        if isinstance(holder, n.Declaration):
            return assignment in holder.assignments
        return isinstance(holder, n.Simple) and bool(holder.words)

    def is_statement(self, assignment: n.Assignment) -> bool:
        """Is it a whole command of a block, so that others can be put beside it?"""
        holder = self.parents[assignment]
        alone = isinstance(holder, n.Simple) and holder.span == assignment.span
        return alone and isinstance(self.parents[holder], n.Block)

    def in_backticks(self, node: n.Node) -> bool:
        return any(isinstance(one, n.CommandSub) and one.backticks for one in self.ancestors(node))

    def may_run_after(self, later: n.Node, earlier: n.Node) -> bool:
        if later.span.start > earlier.span.start:
            return True
        around = set(self.ancestors(earlier))
        return any(isinstance(one, n.Function) for one in around) or any(
            isinstance(one, n.Function)
            or (isinstance(one, n.For | n.ArithFor | n.While) and one in around)
            for one in self.ancestors(later)
        )

    def is_seen_by_sourced_file(self, assignment: n.Assignment) -> bool:
        return any(
            (step is Step.SOURCE or step is Step.FUNCTION and self._uses_any_name(command))
            and self.may_run_after(command, assignment)
            for command, step in self.job.facts.steps.items()
        )

    def _uses_any_name(self, call: n.Node) -> bool:
        return isinstance(call, n.Simple) and self.job.libraries.of_step(call).any_name

    def is_only_shown(self, command: n.Node) -> bool:
        """Is it an `echo` for people, whose output nothing reads?"""
        if not isinstance(command, n.Simple) or command_name(command) != "echo":
            return False
        if any(one.operator != ">&" for one in command.redirects):
            return False
        takers = n.Pipeline | n.CommandSub | n.ProcessSub | n.Redirected
        for holder in self.ancestors(command):
            if isinstance(holder, takers):
                return False
            if isinstance(holder, n.Function) and any(
                call.redirects or any(isinstance(one, takers) for one in self.ancestors(call))
                for call in self.commands[holder.name]
            ):
                return False
        return True


def _starts_job(call: Call) -> bool:
    return call.starts_program and call.name not in _HOUSEKEEPING


@lru_cache(maxsize=1)
def mentions_of(job: Job) -> Mentions:
    return Mentions(job)
