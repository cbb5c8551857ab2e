"""What the files that a script sources mean for its translation, and what cannot be kept."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from transpile.diagnostics import Diagnostic
from transpile.emit.python.plan.extended_index import ExtendedIndex
from transpile.model.index.effects import Effects
from transpile.model.index.shell_options import GLOBBING
from transpile.model.ir.facts import Facts, Step
from transpile.model.job import Job
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name

_CHANGE_THE_SCRIPT = frozenset(
    "allexport failglob inherit_errexit lastpipe noclobber nocaseglob nocasematch xpg_echo".split()
)


class Sourced:
    """Its `index` also says what each bash step does to the script's variables."""

    def __init__(self, job: Job) -> None:
        self.index = index = ExtendedIndex(job.index)
        self._libraries, self._rules = job.libraries, job.rules
        self.steps = dict(job.facts.steps)
        for name, commands in index.commands.items():
            for command in commands:
                # The facts do not cover the text of a trap.
                in_text = command.span.source is not index.script.source
                is_open = in_text and name not in index.functions
                if is_open and name and job.libraries.may_define(name):
                    self.steps[command] = Step.FUNCTION
        self.effects = {
            command: job.libraries.of_step(command)
            for command, step in self.steps.items()
            if step is not Step.ENVIRONMENT and isinstance(command, n.Simple)
        }
        self.all, self.traps = job.libraries.of_all, job.libraries.of_traps
        self.shell_options = index.options | self.all.options  # on anywhere
        # The steps that can tell whether a variable is unset, where it may be.
        self.unset_at: dict[str, list[n.Simple]] = defaultdict(list)
        self._index_uses(job.facts)

    def of(self, command: n.Node) -> Effects | None:
        """None unless it sources a library or calls a function of one."""
        return self.effects.get(command) if isinstance(command, n.Simple) else None

    def defines(self, name: str) -> bool:
        """Is it a function or alias of a file that was read?"""
        return name in self._libraries.functions

    @property
    def changes_globbing(self) -> bool:
        return not self.all.options.isdisjoint({*GLOBBING, "noglob"})

    @cached_property
    def needs_whole_shell(self) -> bool:
        """Can a step leave more than variables, functions, a folder and limits that matter?"""
        if self.effects or "allexport" in self.shell_options:
            return True
        # A loader defines `conda` or `module` as a function, which later commands then call.
        first = min((self.index.place_of(one).start for one in self.steps), default=None)
        return first is not None and any(
            one not in self.steps and (one.span.start > first or self.index.repeats(one))
            for name, commands in self.index.commands.items()
            if name and (self._rules.is_loader(name) or self._libraries.loader_defines(name))
            for one in commands
        )

    @property
    def sets_traps(self) -> bool:
        return "trap" in self.all.commands

    def _index_uses(self, facts: Facts) -> None:
        index = self.index
        writes = {
            name: written
            for name, found in index.mentions.items()
            if name.isidentifier() and (written := [one for one in found if one.writes])
        }
        # A variable that a function assigns may be a local, which a step it calls sees too.
        in_functions = {name for name in writes if any(one.function for one in writes[name])}
        for command, effects in self.effects.items():
            repeats = index.repeats(command)
            for name, written in writes.items():
                in_function = name in in_functions
                used = name in effects.names or (effects.any_name and in_function and repeats)
                has_value = in_function or repeats or written[0].position <= command.span.start
                if (used and has_value) or name in self.traps.names:
                    index.add_mention(name, command)
                seen = has_value and (effects.any_name or name in effects.names)
                if seen and name not in facts.set_at_steps.get(command, ()):
                    self.unset_at[name].append(command)
            if "IFS" in effects.assigned:
                index.add_mention("IFS", command, writes=True)
            if effects.reads_status and self.steps[command] is Step.FUNCTION:
                index.add_mention("?", command)

    def warnings(self) -> Iterator[Diagnostic]:
        """What sourced code does that a launcher cannot keep, each at its first step."""
        seen: set[str] = set()
        for command, effects in self.effects.items():
            for problem in self._problems(command, effects):
                if problem not in seen:
                    seen.add(problem)
                    yield Diagnostic.at("warning", self.index.place_of(command), problem)

    def _problems(self, command: n.Simple, effects: Effects) -> Iterator[str]:
        index = self.index
        for need in sorted(effects.needs_same_process | self.traps.needs_same_process):
            yield f"sourced code {need}, which differs in the bash that the launcher starts for it"
        for option in sorted(effects.options & _CHANGE_THE_SCRIPT):
            yield f"sourced code leaves the shell option {option} on, which the launcher ignores"
        for name in sorted(effects.constrained):
            end = index.place_of(command).end
            if any(one.writes and one.position > end for one in index.of(name)):
                yield f"sourced code declares {name} read-only or typed, which the launcher ignores"
        if ("pushd" in effects.commands) != ("popd" in effects.commands):
            yield "sourced code uses the stack of pushd and popd, which lasts for one call only"
        if effects.declares and index.enclosing(command, n.Function):
            yield "what the sourced file declares was local to this function, and is now global"
        waits = {"wait", "jobs"} & (effects.commands | self.traps.commands)
        others = [one for other, one in self.effects.items() if other is not command]
        jobs_elsewhere = index.starts_jobs or any(one.background for one in others)
        if waits and jobs_elsewhere:
            yield "sourced code waits for background jobs, but sees only those of the same call"
        if effects.background and "wait" not in effects.commands:
            if index.named("wait", "jobs") or index.of("!"):
                yield "sourced code starts a background job, which the launcher cannot wait for"
        in_functions = "errtrace" in self.shell_options and index.traps("ERR")
        if in_functions and self.steps[command] is Step.FUNCTION:
            if "errexit" not in self.shell_options:
                yield "the ERR trap runs once after a sourced function, and not inside it"
        if command_name(command) in ("source", "."):
            for name in sorted(self._libraries.defined_by(effects) & index.functions.keys()):
                if index.functions[name][-1].span.start < index.place_of(command).start:
                    yield f"a sourced file replaces the function {name}; the launcher keeps its own"
