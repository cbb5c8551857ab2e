"""The index of a script, with what only the emitter adds to it."""

from functools import cached_property
from typing import TypeVar

from transpile.model.index.mentions import Mention
from transpile.model.index.script_index import ScriptIndex
from transpile.syntax import nodes as n
from transpile.syntax.words import literal_text

_N = TypeVar("_N", bound=n.Node)


class ExtendedIndex(ScriptIndex):
    def __init__(self, shared: ScriptIndex) -> None:
        vars(self).update(vars(shared))
        # These grow here, and other readers must not see that.
        self.parents = dict(shared.parents)
        self.mentions = dict(shared.mentions)
        self._inside = dict(shared._inside)
        self.originals: dict[n.Node, n.Node] = {}  # by the stand-ins made from them

    def add_mention(self, name: str, command: n.Simple, *, writes: bool = False) -> None:
        """Register what a command does to a variable that its own text does not name."""
        place = self.place_of(command)
        position = place.end if writes else place.start
        mention = Mention(name, command, writes, function=self.scopes[command], position=position)
        self.mentions[name] = sorted([*self.of(name), mention], key=lambda one: one.position)
        for holder in (command, *self.ancestors(command)):
            self._inside[holder] = [*self.inside(holder), mention]

    def stand_in(self, node: n.Node, variant: _N, *others: n.Node) -> _N:
        """Register a node that was made from another, such as a command less its redirections."""
        self.parents[variant] = node
        found = [mention for one in (*others, node) for mention in self.inside(one)]
        self._inside[variant] = [one for one in found if variant.span.contains(one.node.span)]
        self.originals[variant] = self.originals.get(node, node)
        return variant

    @cached_property
    def long_shifts(self) -> list[n.Simple]:
        """The `shift` commands that may take more than one argument."""
        counted = (one for one in self.named("shift") if len(one.words) > 1)
        return [one for one in counted if literal_text(one.words[1]) != "1"]
