"""Matches the needs of the packs to the commands of a script."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from transpile.model.files.framework_uses import FrameworkUse
from transpile.model.job import Call
from transpile.model.launch.options import Option
from transpile.packs.framework_ports import FrameworkPort, Need
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.port_comments import PortComment
from transpile.syntax.source import Span

NEEDED, TUNING = "accelerator/framework", "accelerator/tuning"


@dataclass(eq=False)
class Demand:
    """A need, and the paths to one command on which its condition holds or may hold."""

    context: PortContext
    framework: FrameworkPort
    need: Need
    uses: list[FrameworkUse]
    others: list[FrameworkUse]  # the command's other paths
    is_likely: bool  # it holds on some path, as the script stands

    @property
    def call(self) -> Call:
        return self.uses[0].launch.call

    @property
    def rule(self) -> str:
        return TUNING if self.need.usual else NEEDED

    @property
    def why(self) -> str:
        return self.need.why.replace("{target}", self.context.target.id)

    def why_of(self, *options: Option) -> str:
        return self.why.replace("{options}", ", ".join(dict.fromkeys(one.name for one in options)))

    @property
    def is_confirmed(self) -> bool:
        return self.need.confidence == "confirmed"

    @property
    def is_own(self) -> bool:
        """Whether the command is in this file, and not in one that it sources or starts."""
        return self.call.span.source is self.context.script.source

    @cached_property
    def place(self) -> Span:
        """The command, or the one in this file that leads to it."""
        spans = (one.span for one in (self.call, *self.call.ancestors()))
        return next(one for one in spans if one.source is self.context.script.source)

    def todo(self, task: str, span: Span | None = None, why: str = "") -> PortComment:
        doubt = "" if self.is_confirmed else " (not confirmed)"
        text = ": ".join(filter(None, (task, why or self.why))) + doubt
        span = span if span and self.context.may_edit(span) else self.place
        return PortComment(self.rule, span, text)


def branches_for_target(context: PortContext) -> list[Span]:
    """The choices between vendors in which the script provides for the target itself."""
    aliases = () if context.target.default else context.target.aliases
    return [one for one in context.vendor_branches if any(name in one.text for name in aliases)]


def demands(context: PortContext, uses: list[FrameworkUse]) -> Iterator[Demand]:
    by_command: dict[object, list[FrameworkUse]] = {}
    for use in uses:
        by_command.setdefault(use.launch.call.span, []).append(use)
    for paths in by_command.values():
        for framework in dict.fromkeys(one for use in paths for one in use.frameworks):
            own = [use for use in paths if framework in use.frameworks]
            for need in framework.needs:
                if not need.concerns(context.source.id, context.target.id):
                    continue
                wanting = likely = [use for use in own if use.holds(need.when)]
                # A script that serves several vendors has seen to its other inputs.
                if need.harmless and not branches_for_target(context):
                    wanting = [use for use in own if use.may_hold(need.when) is not False]
                if wanting:
                    others = [use for use in paths if use not in wanting]
                    demand = Demand(context, framework, need, wanting, others, bool(likely))
                    if context.may_edit(demand.place) and not _is_left_to_its_file(demand):
                        yield demand


def _is_left_to_its_file(demand: Demand) -> bool:
    """Whether the command is in another script, which is the one to tune, or is ported too."""
    if demand.need.usual and not demand.is_own:
        return True
    path = demand.call.span.source.path
    if demand.is_own or path is None or demand.need.action in ("change", "remove", "keep"):
        return False
    return demand.context.job.project.resolve(path) in demand.context.given
