"""All that the frameworks of a script ask of a port."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property

from transpile.model.files.framework_uses import FrameworkUse, framework_uses
from transpile.packs.framework_ports import DEVICE_LIST, NeededSetting
from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.accelerators.dropped_settings import Drop, drop_fixes
from transpile.rewrite.ports.accelerators.frameworks.demands import Demand, demands
from transpile.rewrite.ports.accelerators.frameworks.device_names import choices
from transpile.rewrite.ports.accelerators.frameworks.option_needs import option_steps
from transpile.rewrite.ports.accelerators.frameworks.ray_cluster import resource_steps
from transpile.rewrite.ports.accelerators.frameworks.steps import Step, change, merged
from transpile.rewrite.ports.accelerators.frameworks.variable_needs import (
    reach_todos,
    variable_steps,
)
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.port_comments import PortComment
from transpile.syntax.source import Span
from transpile.syntax.words import command_name


class FrameworkNeeds:
    """`launcher` is the one that the job will have, if that is ported too."""

    def __init__(self, context: PortContext, launcher: str | None) -> None:
        self.context, self._launcher = context, launcher

    @cached_property
    def uses(self) -> list[FrameworkUse]:
        return framework_uses(
            self.context.job, self._launcher, for_cuda=self.context.source.default
        )

    @cached_property
    def demands(self) -> list[Demand]:
        return list(demands(self.context, self.uses))

    def kept(self) -> dict[str, Demand]:
        """The variables that stay under their name."""
        keeping = [one for one in self.demands if one.need.action == "keep"]
        return {setting.name: one for one in keeping for setting in one.need.settings}

    def fixes(self, *, usual: bool) -> list[Fix]:
        return self._fixes(self._steps(usual))

    def fixes_for_launcher(self) -> list[Fix]:
        """Those that only the job's next launcher calls for."""
        present = {(one.need, one.call) for one in FrameworkNeeds(self.context, None).demands}
        new = [one for one in self.demands if (one.need, one.call) not in present]
        return self._fixes([step for one in new for step in self._steps_for(one)])

    def _fixes(self, steps: list[Step]) -> list[Fix]:
        drops = [one for one in steps if isinstance(one, Drop)]
        changes = [one for one in steps if isinstance(one, Fix)]
        return [*drop_fixes(self.context, drops), *merged(changes)]

    def todos(self, *, usual: bool) -> list[PortComment]:
        return [one for one in self._steps(usual) if isinstance(one, PortComment)]

    def is_settled(self, span: Span) -> bool:
        """Whether it is in an assignment that a confirmed need asks for, which needs no check."""
        context = self.context
        nodes = (one.node for found in context.occurrences.values() for one in found)
        texts = {node.span.text for node in nodes if node.span.contains(span)}
        return any(
            text == one.text
            or (one.value == DEVICE_LIST and text.startswith(f"{one.name}=${{{one.name}:-"))
            for demand in self.demands
            if demand.is_confirmed and demand.need.action in ("add", "set")
            for one in demand.need.settings
            for text in texts
        )

    def _steps(self, usual: bool) -> list[Step]:
        return [
            step for one in self.demands if one.need.usual is usual for step in self._steps_for(one)
        ]

    def _steps_for(self, demand: Demand) -> Iterator[Step]:
        need = demand.need
        if need.action == "load":
            yield from _load(demand)
        elif need.action == "resource":
            yield from resource_steps(demand)
        elif need.action == "keep":
            yield from _kept_names(demand)
        elif need.action == "mark" and not need.settings:
            beyond = demand.uses[0].flags_beyond(need.stock) if need.stock else []
            yield demand.todo("", why=demand.why.replace("{options}", " and ".join(beyond[:2])))
        elif need.action == "choose":
            yield from _choices(demand)
        else:
            yield from option_steps(demand)
            yield from variable_steps(demand, self.uses)
            yield from reach_todos(demand)


def _choices(demand: Demand) -> Iterator[Step]:
    """The old accelerator's name is changed. What an absent option does is for a person to say."""
    for use in demand.uses:
        for name, value, is_old in choices(demand.context, use, demand.need):
            if is_old:
                setting = NeededSetting("flag", name, value, f"{name} {value}")
                need = replace(demand.need, action="change", settings=(setting,))
                others = [one for one in (*demand.uses, *demand.others) if one is not use]
                differing = [one for one in others if not _agree(one, use, name)]
                yield from option_steps(replace(demand, need=need, uses=[use], others=differing))
            else:
                yield demand.todo(f"check whether {use.program.short_name} needs {name} {value}")


def _agree(first: FrameworkUse, second: FrameworkUse, name: str) -> bool:
    return list(map(str, first.named(name))) == list(map(str, second.named(name)))


def _kept_names(demand: Demand) -> Iterator[Step]:
    """A variable that came from a third vendor has the target's usual name by now."""
    context = demand.context
    for setting in demand.need.settings:
        for spec in context.rules.accelerators.specs(setting.name)[:1]:
            usual = context.target.variable_for(spec.concept)
            found = context.occurrences.get(usual.name, ()) if usual else ()
            if found and setting.name not in context.occurrences:
                edits = (Edit(one.span, setting.name) for one in found)
                yield change(demand, f"{found[0].name} is called {setting.name}", *edits)


def _load(demand: Demand) -> Iterator[Step]:
    """Source a file right behind the toolkit's own, if the script loads that."""
    context, path = demand.context, demand.need.operand
    end = "/".join(path.split("/")[-2:])
    if any(str(word).endswith(end) for call in context.job.calls for word in call.words[1:2]):
        return
    for command in context.commands:
        name, span = command_name(command), command.span
        is_whole_line = span.source.line_text(span.line).strip() == span.text
        if is_whole_line and span.text == f"{name} {context.target.activation}":
            if demand.is_confirmed:
                edit = Edit.after(span, f"\n{span.margin}{name} {path}")
                yield change(demand, f"loads {path}", edit)
            else:
                yield demand.todo(f"source {path}", span)
            return
