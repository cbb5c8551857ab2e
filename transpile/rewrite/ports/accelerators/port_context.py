"""What the rules of an accelerator port are given."""

from collections.abc import Collection
from functools import cached_property
from pathlib import Path

from transpile.model.index.messages import is_message
from transpile.model.job import Job, Reference
from transpile.model.launch.accelerator import Token, tokens, vendor_branches
from transpile.model.launch.launches import Launch, launches
from transpile.packs import Rules
from transpile.packs.accelerators import Accelerator
from transpile.rewrite.ports.accelerators.script_references import other_scripts
from transpile.rewrite.ports.accelerators.variable_occurrences import Occurrence, occurrences_in
from transpile.syntax import nodes
from transpile.syntax.source import Span


class PortContext:
    """`source` and `target` are the old and the new accelerator; `others` are all but the new.

    `kept` are the variables that a framework reads by their old name: they are not renamed, dropped
    or marked. `given` are the resolved paths of the scripts that are ported in the same run.
    """

    def __init__(
        self,
        job: Job,
        source: Accelerator,
        target: Accelerator,
        rules: Rules,
        *,
        kept: frozenset[str] = frozenset(),
        given: tuple[Path, ...] = (),
    ) -> None:
        self.job, self.source, self.target, self.rules = job, source, target, rules
        self.kept, self.given = kept, given
        self.script, self.index = job.script, job.index
        self.others = [one for one in rules.accelerators.all.values() if one is not target]
        self.vendor_branches = vendor_branches(job.script, rules)
        self.nodes = [node for node in self.index.nodes if self.may_edit(node.span)]
        self.commands = [node for node in self.nodes if isinstance(node, nodes.Simple)]
        # By the variable's name: those that may be edited, and the others.
        self.occurrences: dict[str, list[Occurrence]] = {}
        self.in_vendor_branches: dict[str, list[Occurrence]] = {}
        by_span = {one.span: one for node in self.index.nodes for one in occurrences_in(node)}
        for span, one in by_span.items():
            group = self.occurrences if self.may_edit(span) else self.in_vendor_branches
            group.setdefault(one.name, []).append(one)

    def may_edit(self, span: Span) -> bool:
        """Whether a port may touch it: it is in this file, and in no choice between vendors."""
        return span.source is self.script.source and not any(
            choice.contains(span) for choice in self.vendor_branches
        )

    def is_message(self, node: nodes.Node) -> bool:
        """Whether it is text that the script only prints."""
        command = self.index.enclosing(node, nodes.Simple)
        return command is not None and is_message(self.index, command)

    def unread(self, names: Collection[str]) -> list[str]:
        """Those of the variables that are read only to set the others among the result."""
        trees = {tree for found in self.other_scripts.values() for tree in found} - {self.script}
        left = [
            name
            for name in names
            if name not in self.in_vendor_branches
            if not any(self.job.index_of(tree).expansions_of(name) for tree in trees)
        ]
        while True:
            every = [one for name in left for one in self.occurrences[name]]
            settings = [one.node.span for one in every if one.kind == "set"]
            reads = [(one.name, one.span) for one in every if one.kind == "read"]
            elsewhere = (one for name in left for one in self.job.reads_of(name))
            reads += [(one.name, one.span) for one in elsewhere if not self.may_edit(one.span)]
            used = {name for name, at in reads if not any(one.contains(at) for one in settings)}
            if not used:
                return left
            left = [name for name in left if name not in used]

    @cached_property
    def other_scripts(self) -> dict[Reference, list[nodes.Script]]:
        return other_scripts(self.job, self.launches)

    @cached_property
    def params(self) -> list[nodes.Param]:
        return [node for node in self.nodes if isinstance(node, nodes.Param)]

    @cached_property
    def foreign_tools(self) -> dict[str, Accelerator]:
        """The programs that the target lacks, each with an accelerator that has it."""
        found = {tool: one for one in (*self.others[::-1], self.source) for tool in one.tools}
        return {tool: one for tool, one in found.items() if tool not in self.target.tools}

    @cached_property
    def tokens(self) -> list[Token]:
        """The words of the literal text that may be edited, but for messages."""
        leaves = (one for one in self.nodes if isinstance(one, nodes.Literal | nodes.Quoted))
        return [token for leaf in leaves if not self.is_message(leaf) for token in tokens(leaf)]

    @cached_property
    def launches(self) -> list[Launch]:
        return launches(self.job, self.rules, environment=False, limit=4)

    @cached_property
    def launchers(self) -> frozenset[str]:
        return frozenset(layer.spec.id for launch in self.launches for layer in launch.launchers)
