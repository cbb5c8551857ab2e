"""One script on its way to one accelerator, indexed for the rules."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

from transpile.model.job import Job
from transpile.model.launch.accelerator import Token, tokens, vendor_branches
from transpile.model.launch.launches import Launch, launches
from transpile.packs import Rules
from transpile.packs.accelerators import Accelerator
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import children, walk
from transpile.syntax.words import command_name, literal_text

_NAME = re.compile(r"(?<![\w./-])[A-Z]\w*_\w+(?![\w/])", re.ASCII)
_VALUE = re.compile(r"""=(?:\\?["'])?([\w.,:^=/+@-]*)(?=\\?["']|[\s;&|)]|\Z)""")
_VALUE_IN_LIST = re.compile(r"=([\w.:^/+@-]*)(?=,[A-Z_]\w*=)")  # as in --export=A=1,B=2


class Mark(NamedTuple):
    """Something for a person to decide."""

    rule: str
    span: Span
    reason: str


@dataclass(frozen=True, eq=False)
class Occurrence:
    """A place that names a variable. In "text", it is part of a word or a string."""

    name: str
    span: Span  # of the name
    node: nodes.Node
    kind: Literal["set", "read", "text"]
    value: Span | None = None  # the literal text that it is set to, or defaults to

    @property
    def assigns(self) -> bool:
        return self.kind == "set" or self.span.source.text.startswith("=", self.span.end)


class PortContext:
    def __init__(self, job: Job, source: Accelerator, target: Accelerator, rules: Rules) -> None:
        self.job, self.source, self.target, self.rules = job, source, target, rules
        self.script = job.script
        self.others = [one for one in rules.accelerators.all.values() if one is not target]
        self.vendor_branches = vendor_branches(job.script, rules)
        everything = list(walk(job.script))
        self.parents = {child: node for node in everything for child in children(node)}
        self.nodes = [node for node in everything if self.may_edit(node.span)]
        self.commands = [node for node in self.nodes if isinstance(node, nodes.Simple)]
        self.occurrences: dict[str, list[Occurrence]] = {}
        self.in_vendor_branches: dict[str, list[Occurrence]] = {}
        for span, occurrence in {
            one.span: one for n in everything for one in _occurrences(n)
        }.items():
            index = self.occurrences if self.may_edit(span) else self.in_vendor_branches
            index.setdefault(occurrence.name, []).append(occurrence)

    def may_edit(self, span: Span) -> bool:
        """Whether a port may touch it: it is in this file, and in no choice between vendors."""
        return span.source is self.script.source and not any(
            choice.contains(span) for choice in self.vendor_branches
        )

    def enclosing(self, node: nodes.Node) -> Iterator[nodes.Node]:
        while node in self.parents:
            node = self.parents[node]
            yield node

    def is_message(self, node: nodes.Node) -> bool:
        """Whether it is text that the script only prints."""
        around = list(self.enclosing(node))
        command = next((one for one in around if isinstance(one, nodes.Simple)), None)
        if command is None or command_name(command) not in ("echo", "printf"):
            return False
        kept = any(isinstance(one, nodes.CommandSub | nodes.Pipeline) for one in around)
        return not kept and all(one.operator == ">&" for one in command.redirects)

    @cached_property
    def tokens(self) -> list[Token]:
        """Those of literal text, less messages."""
        leaves = (one for one in self.nodes if isinstance(one, nodes.Literal | nodes.Quoted))
        return [token for leaf in leaves if not self.is_message(leaf) for token in tokens(leaf)]

    @cached_property
    def launches(self) -> list[Launch]:
        return launches(self.job, self.rules, environment=False, limit=4)

    @cached_property
    def launchers(self) -> frozenset[str]:
        return frozenset(layer.spec.id for launch in self.launches for layer in launch.launchers)


def inside_quotes(word: nodes.Word) -> Span | None:
    """The text of a word that is one literal, without its quotes."""
    text = literal_text(word)
    if text is None or word.span.text not in (text, f'"{text}"', f"'{text}'"):
        return None
    quote = int(word.span.text != text)
    return word.span._replace(start=word.span.start + quote, end=word.span.end - quote)


def _occurrences(node: nodes.Node) -> Iterator[Occurrence]:
    source, start, _ = node.span
    if isinstance(node, nodes.Assignment | nodes.Param | nodes.ArithName | nodes.For):
        at = source.text.find(node.name, start, node.span.end)
        if at < 0:
            return
        span = Span(source, at, at + len(node.name))
        word: nodes.Node | None = None
        if isinstance(node, nodes.Assignment) and not node.append:
            word = node.value
        elif isinstance(node, nodes.Param) and node.operator in (":-", "-", ":=", "="):
            word = node.operand
        value = inside_quotes(word) if isinstance(word, nodes.Word) else None
        sets = isinstance(node, nodes.Assignment | nodes.For)
        yield Occurrence(node.name, span, node, "set" if sets else "read", value)
    elif isinstance(node, nodes.Literal | nodes.Quoted):
        for found in _NAME.finditer(node.span.text):
            span = Span(source, start + found.start(), start + found.end())
            value = None
            listed = source.text.endswith((",", "--export="), 0, span.start)
            given = _VALUE_IN_LIST.match(source.text, span.end) if listed else None
            if (given := given or _VALUE.match(source.text, span.end)) and given[1]:
                value = Span(source, *given.span(1))
            reads = source.text.endswith(("$", "${"), 0, span.start)
            yield Occurrence(found[0], span, node, "read" if reads else "text", value)
