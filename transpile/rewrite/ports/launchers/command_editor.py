"""Edits one launcher command, wherever its words are written."""

import re
from collections.abc import Iterable, Sequence

from transpile.model.index.places import statement_at
from transpile.model.ir.values import Field, Text, constant
from transpile.model.launch.options import Option
from transpile.model.launch.topology import Topology
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.launchers.launcher_commands import LauncherCommand
from transpile.rewrite.ports.launchers.launcher_plan import (
    LauncherPlan,
    Shim,
    launcher_fix,
    refusal,
)
from transpile.rewrite.ports.launchers.shell_counts import ShellCount, exactly
from transpile.rewrite.ports.launchers.source_words import (
    SourceWords,
    locate,
    spells,
    value_text,
    words_at,
)
from transpile.syntax import nodes
from transpile.syntax.source import Span

_WIDTH = 72  # of the options on one line


class CommandEditor:
    """New options go where the old count of ranks was written: that option is the `anchor`."""

    def __init__(self, plan: LauncherPlan, command: LauncherCommand) -> None:
        self.plan, self.command, self.layer = plan, command, command.layer
        self.span = command.call.span
        self.edits: list[Edit] = []
        self.name = self._name()
        self.full_name = self._full_name() or self.name
        self.exported: list[str] = []  # by the port, for the ranks
        self.options = [one for one in command.layer.options if one.kind == "flag"]
        # With those of the #SBATCH lines ahead of them.
        self.all_options = (*(command.header.options if command.header else ()), *self.options)
        topology = command.topology
        counts = (topology.processes_per_node, topology.world_size, topology.nodes)
        stated = [one.option for one in counts if one and one.option in self.options]
        self.anchor: Option | None = stated[0] if stated else None
        self.place = self.written(self.anchor) if self.anchor else self.full_name

    def _name(self) -> SourceWords:
        last = self.layer.command[0].value[-1]
        span = last.span if isinstance(last, Text) else None
        found = words_at(self.plan.script, span.start) if span and self.plan.is_own(span) else None
        if found is None:
            raise refusal(self.span, f"the name {self.layer.spec.id} is not written in this file")
        return found

    @property
    def by_module(self) -> bool:
        """Whether it is started as `python -m torch.distributed.run`."""
        return self.layer.command[0].text in self.layer.spec.modules

    def _full_name(self) -> SourceWords | None:
        """The name with the `python -m` ahead of it, if they stand together."""
        if not self.by_module:
            return None
        python = self.command.before[-1]
        first, count = python.command[0], 1 + sum(len(one.words) for one in python.options)
        starts = [s for s in (first.span, first.word and first.word.span) if s]
        tried = [words_at(self.plan.script, s.start, count) for s in starts if self.plan.is_own(s)]
        return next((one for one in tried if one and one.span.end == self.name.span.end), None)

    def written(self, option: Option) -> SourceWords:
        """Where the script spells an option. The port is refused if that cannot be edited."""
        found = locate(self.plan.script, option.words[0], len(option.words))
        if found is None or not spells(found, option.words[0]) or option.shares_word:
            reason = f"{option.spelling} is not written out in this file in a form that can change"
            raise refusal(self.span, reason)
        return found

    def value(self, option: Option, place: SourceWords | None = None) -> str:
        """An option's value, as text that means the same at another place."""
        place, written = place or self.place, self.written(option)
        if not option.values or not option.values[-1].value:
            raise refusal(written.span, f"{option.spelling} has no value")
        text = value_text(option, written)
        if written.holder is place.holder:
            return text
        reads = self.plan.reads_in(written.span)
        low, high = sorted((written.span.start, place.span.start))
        writes = [w for read in reads for w in self.plan.own_writes(read.name)]
        moved = any(low < w.span.start < high for w in writes)
        if moved or any(char in text for char in "\"'\\ "):
            raise refusal(written.span, f"{option.spelling} is set apart from the other options")
        return text

    def stated(self, concept: str) -> Option | None:
        """The launcher's option for a concept of the topology, such as "nodes", if it is given."""
        return self.layer.option(*self.layer.spec.topology.get(concept, ()))

    def count_of(self, concept: str, topology: Topology | None = None) -> ShellCount | None:
        setting = (topology or self.command.topology).settings().get(concept)
        if setting is None or setting.given_by == "derived":
            return None
        option = setting.option
        mapped = option is not None and option is self.stated("mapping")
        if option is None or not (mapped or option is self.stated(concept)):
            return None if setting.number is None else exactly(setting.number)
        text = self.value(option)
        if mapped:
            text = text.removeprefix("ppr:").rpartition(":node")[0]
        ranged = any(isinstance(one, Text) and ":" in one.text for one in setting.value)
        if (setting.text and setting.number is None) or ranged or not text or "\\" in text:
            reason = f"{option.spelling} {setting} is no fixed count; state a number"
            raise refusal(self.written(option).span, reason)
        from_header = option.values[-1].text is None
        if setting.number and from_header and self.command.family != "torchrun":
            # It is a variable such as $SLURM_NTASKS, which torchrun has to do without.
            leaves = self.plan.target == "torchrun"
            return exactly(setting.number) if leaves else ShellCount(text, setting.number)
        return ShellCount(text, setting.number if self.is_fixed(option) else None)

    def is_fixed(self, option: Option) -> bool:
        """Whether it has one value, whatever the inputs are."""
        values: dict[str, set[str | None]] = {}
        for read in self.plan.reads_in(self.written(option).span):
            values.setdefault(read.name, set()).add(constant(read.value))
        return all(len(seen) == 1 and None not in seen for seen in values.values())

    def replace(
        self,
        name: Sequence[str],
        options: Sequence[str],
        own: Sequence[str] = (),
        kept: Sequence[Option] = (),
    ) -> None:
        """Put in the new launcher. `own` options stay out of any variable that holds the rest."""
        if self.place.holder is self.full_name.holder:
            options, own = [*options, *own], ()
        gap = self.place.gap
        if self.anchor and self.place.holder is self.full_name.holder and gap == " ":
            self.anchor = None  # on the command's own line, it reads best straight after the name
        first = [*name, *own] if self.anchor else [*name, *options]
        self.edits.append(Edit(self.full_name.span, self.wrapped(first, self.full_name)))
        for option in self.options:
            if option is self.anchor:
                text = self.wrapped(options, self.place) if gap == " " else gap.join(options)
                self.edits.append(Edit(self.place.span, text))
            elif option not in kept:
                self.edits.append(self.written(option).removal())

    def wrapped(self, options: Sequence[str], place: SourceWords) -> str:
        lines = [""]
        for option in options:
            if lines[-1] and len(lines[-1]) + len(option) > _WIDTH:
                lines.append("")
            lines[-1] = f"{lines[-1]} {option}".lstrip()
        if not isinstance(place.holder, nodes.Simple | nodes.DoubleQuoted):
            return " ".join(lines)
        return f" \\\n{_continuation_indent(place.holder.span)}".join(lines)

    @property
    def is_split(self) -> bool:
        """Whether the program comes out of the same plain string as the word ahead of it."""
        first, words = self.command.started[0], self.command.words
        return words[words.index(first) - 1].word is first.word

    @property
    def is_direct(self) -> bool:
        """Whether the program begins a word of a command that the script runs as it stands."""
        word = self.command.started[0].word
        return word is not None and self.plan.is_own(word.span) and not self.is_split

    @property
    def program_place(self) -> SourceWords | None:
        word = self.command.started[0]
        if word.word and self.is_direct:
            return SourceWords((word.word.span,), self.command.call.node)
        return self._in_text(word)

    def put_before_program(self, text: str) -> None:
        """Insert words so that the launcher gets them as a shell would read them."""
        place = self.program_place
        if place is None:
            raise refusal(self.span, "it is not clear where the program's name is written")
        if not self.is_direct:
            text = _escaped(text, place.holder, read_again=not self.is_split)
        continues = isinstance(place.holder, nodes.Simple | nodes.DoubleQuoted)
        continues = continues and place.span.column > 1
        if continues and place.gap == " " and (" " in text or place.span.column > _WIDTH):
            text = f"\\\n{_continuation_indent(place.holder.span)}{text}"
        self.edits.append(Edit.before(place.span, text + " "))

    def _in_text(self, word: Field) -> SourceWords | None:
        """Where the word joins the text of the command, and not where its variables were set."""
        plan = self.plan
        holders = [self.full_name.holder, *(self.written(one).holder for one in self.options)]
        built = [read.name for read in self.layer.command[0].value[-1].via]
        writes = [write.span for name in built for write in plan.own_writes(name)]
        through = word.value[0].via if word.value else ()
        for span in (word.span, *(read.span for read in through)):
            if span is None or not plan.is_own(span):
                continue
            place = words_at(plan.script, span.start, whole=True)
            if place is None or isinstance(place.holder, nodes.Assignment):
                continue
            if place.holder in holders or any(one.contains(place.span) for one in writes):
                return place
        return None

    def prepare(self, line: str, needs: Option) -> None:
        """Add a statement ahead of the one that holds the new options."""
        holder = statement_at(self.plan.script, self.place.span)
        reads = self.plan.reads_in(self.written(needs).span)
        writes = [w for read in reads for w in read.writes.values() if self.plan.is_own(w.span)]
        if holder is None or any(holder.span.contains(write.span) for write in writes):
            raise refusal(self.span, "the command needs a line of its own")
        self.edits.insert(0, Edit.before(holder.span, f"{line}\n{holder.span.margin}"))

    def shim(self, lines: Sequence[str]) -> str:
        """The words that make each rank run these lines, and then the rest of the command."""
        purpose = "Runs in each rank, ahead of the program."
        return self.shell_step("RANK_SETUP", purpose, [*lines, 'exec "$@"']) + " rank"

    def shell_step(self, name: str, purpose: str, lines: Sequence[str]) -> str:
        """`bash -c` with these lines, which go into a variable of about that name."""
        text = "".join(f"\n    {line}" for line in lines)
        if not self.is_direct:  # quotes would not last, so each task takes the text from a variable
            text = "eval" + ";".join(f"\n    {line}" for line in lines)
        shims, name = self.plan.shims, self.plan.free_name(name)
        if alike := sum(one.purpose == purpose for one in shims.values()):
            name += f"_{alike + 1}"
        name, _, first = shims.get(text, Shim(name, purpose, self.full_name.span))
        uses = (first, self.full_name.span, self.command.started[0].span if self.is_split else None)
        own = [span for span in uses if span and self.plan.is_own(span)]
        shims[text] = Shim(name, purpose, min(own, key=lambda span: span.start))
        if not self.is_direct:
            self.exported.append(name)
            return f"bash -c ${name}"
        return f'bash -c "${name}"'

    def comment(self, rule: str, text: str, *, todo: bool = True) -> None:
        self.plan.comment(self.span, rule, text, todo=todo)

    def shown(self, options: Iterable[Option]) -> str:
        """The options as they were written."""
        return " ".join(word.text for one in options for word in self.written(one).words)

    def note(self, text: str) -> None:
        self.plan.notes.append((self.span, text))

    def finish(self, reason: str) -> None:
        self.plan.command_fixes.append(launcher_fix("command", self.span, reason, self.edits))


def _continuation_indent(command: Span) -> str:
    """That of its second line, if it has one that is indented."""
    second = command.source.line_text(command.line + 1) if command.last_line > command.line else ""
    indent = second[: len(second) - len(second.lstrip())]
    return indent if len(indent) > len(command.margin) else f"{command.margin}    "


def _escaped(text: str, holder: nodes.Node, *, read_again: bool) -> str:
    """Keeps the shim's variable from being expanded before the rank starts."""
    if isinstance(holder, nodes.Quoted):
        form = r"\\\1" if read_again else r"\1"
    elif isinstance(holder, nodes.DoubleQuoted):
        form = r"'\\\1'" if read_again else r"\\\1"
    else:
        form = r"\\''\1'\\'" if read_again else r"'\1'"
    return re.sub(r"(?<=bash -c )(\$\w+)", form, text)
