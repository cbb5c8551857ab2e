"""Checks each launcher on each path through the script, and merges the findings of the paths."""

import re
from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import update_wrapper
from itertools import pairwise

from transpile.lint.checks import Finding, Label, LintContext, LintRule, Severity, labelled
from transpile.model.files.named_settings import shown_lines
from transpile.model.ir.values import Value, render
from transpile.model.job import Call
from transpile.model.launch.launches import Launch
from transpile.model.launch.layers import Layer, Program
from transpile.model.launch.options import places
from transpile.model.launch.topology import Setting, Topology
from transpile.syntax.source import Span

TORCH = ("torchrun", "torch.distributed.launch")
PYTHON_LAUNCHERS = (*TORCH, "deepspeed", "accelerate")
_LOOPBACK = re.compile(r"localhost|127(\.\d+){3}|0\.0\.0\.0|\[?::1\]?")


@dataclass(frozen=True, slots=True, eq=False)
class LauncherRun:
    """One launcher of a launch, such as the srun or the torchrun of `srun torchrun ...`."""

    context: LintContext
    launch: Launch
    layer: Layer

    @property
    def name(self) -> str:
        return self.layer.spec.id

    @property
    def topology(self) -> Topology:
        """With what its configuration or host file says."""
        return self.context.settings_of(self.launch).topology_of(self.layer)

    @property
    def completed(self) -> Layer:
        """The launcher, with the options that those files give it."""
        return self.context.settings_of(self.launch).completed(self.layer)

    @property
    def program(self) -> Program | None:
        """What it starts, if nothing stands in between."""
        stage = next(one for one in self.launch.stages if one.call is self.layer.call)
        return stage.program if stage.layers[-1] is self.layer else None

    @property
    def outermost(self) -> "LauncherRun":
        return replace(self, layer=self.launch.launchers[0])

    @property
    def copies(self) -> int:
        """How many of it an outer launcher is known to start, as `srun -N 4 torchrun` does."""
        outer = self.outermost
        tasks = outer.topology.nodes or outer.topology.world_size
        return (tasks.number or 1) if tasks and outer.layer is not self.layer else 1

    @property
    def node_range(self) -> tuple[int, int] | None:
        """The fewest and the most nodes, which differ in `--nnodes 1:4`."""
        nodes = self.topology.nodes
        found = re.fullmatch(r"([0-9]{1,9})(?::([0-9]{1,9}))?", nodes and nodes.text or "")
        return (int(found[1]), int(found[2] or found[1])) if found else None

    @property
    def needs_several_nodes(self) -> bool:
        return self.node_range is not None and self.node_range[0] > 1

    @property
    def may_span_nodes(self) -> bool:
        """Several nodes are asked for, or the caller says how many."""
        nodes = self.topology.nodes
        return self.needs_several_nodes or (nodes is not None and nodes.text is None)

    def if_several_nodes(self, finding: Finding, *values: Value) -> Finding:
        """A fault between nodes is only a warning while their number is open."""
        nodes = self.topology.nodes
        if nodes and self.needs_several_nodes:
            return self.unless_overridden(finding, *values, nodes.value)
        message = f"{finding.message}, if {nodes} is above 1"
        severity: Severity = "hint" if finding.severity == "hint" else "warning"
        return replace(finding, message=message, severity=severity)

    @property
    def backend(self) -> str | None:
        """The rendezvous backend; None if it is not known."""
        option = self.completed.option("--rdzv-backend", "--rdzv_backend")
        return option.text if option else "static"

    def own_span(self, *spans: Span | None) -> Span:
        """The first of these places that is in the linted file, or else the command there."""
        call = self.layer.call
        around = (one.span for one in (call, *call.ancestors()))
        own = self.context.own_span(*spans, self.layer.command[0].span, *around)
        return own or call.outermost.span

    def defaults(self, *values: Value) -> list[str]:
        """The inputs whose defaults gave these values."""
        spans = [span for value in values for span in places(value)]
        return [
            render(decision.operands[0])
            for decision in self.launch.variant.decisions
            if decision.test.default and decision.holds and decision.operands
            if any(_within(span, decision.test.span) for span in spans)
        ]

    def unless_overridden(self, finding: Finding, *values: Value) -> Finding:
        """A fault that rests on `${NAME:-default}` is only a warning."""
        names = " or ".join(dict.fromkeys(self.defaults(*values)))
        if not names or finding.severity == "hint":
            return finding
        message = f"{finding.message}, unless {names} is given"
        return replace(finding, message=message, severity="warning")


def _within(span: Span, outer: Span | None) -> bool:
    return bool(outer and outer.source is span.source and outer.start <= span.start < outer.end)


def launcher_runs(context: LintContext, ids: Collection[str] | None = None) -> list[LauncherRun]:
    return [run for run in context.once(_all_runs) if ids is None or run.layer.spec.id in ids]


def _all_runs(context: LintContext) -> list[LauncherRun]:
    return [
        LauncherRun(context, launch, layer)
        for launch in context.launches
        for layer in launch.launchers
        if not has_placeholder(layer.call)
    ]


def has_placeholder(call: Call) -> bool:
    """Whether bash takes a `<name>` in it for redirections, so that words are missing."""
    return any(
        opening.operator == "<" and closing.operator == ">"
        for opening, closing in pairwise(call.node.redirects)
        if not call.node.span.source.text[closing.span.start - 1].isspace()
    )


def check_each_run(
    found: list[LauncherRun], faults_of: Callable[[LauncherRun], Iterable[Finding]]
) -> Iterator[Finding]:
    """One finding for each place, with the conditions that only the faulty paths share."""
    by_place: dict[Span, list[tuple[LauncherRun, Finding]]] = {}
    for run in found:
        for finding in faults_of(run):
            by_place.setdefault(finding.span, []).append((run, finding))
    for faulty in by_place.values():
        first, finding = faulty[0]
        bad = {run for run, _ in faulty}
        sound = [run for run in found if run.layer.call is first.layer.call and run not in bad]
        when = [
            condition
            for condition in (first.launch.variant.conditions if sound else ())
            if all(condition in run.launch.variant.conditions for run in bad)
            if any(condition not in run.launch.variant.conditions for run in sound)
        ]
        yield replace(_with_file_lines(first, finding), when=tuple(when))


def _with_file_lines(run: LauncherRun, finding: Finding) -> Finding:
    """A setting from a file is shown at the word that names the file, so say where it is."""
    settings = run.context.settings_of(run.launch)
    spans = {finding.span, *(one.span for one in finding.labels)}
    topologies = map(settings.topology_of, run.launch.launchers)
    shown = [one for each in topologies for one in each.settings().values() if one.span in spans]
    lines = shown_lines(settings.lines_of(*shown))
    return replace(finding, message=f"{finding.message}; see {lines}") if lines else finding


def launcher_rule(
    id: str, severity: Severity, launchers: Collection[str] | None = None
) -> Callable[[Callable[[LauncherRun], Iterable[Finding]]], LintRule]:
    """Declare a rule whose check is called for each run of these launchers, or of any."""

    def declare(faults_of: Callable[[LauncherRun], Iterable[Finding]]) -> LintRule:
        def check(context: LintContext) -> Iterator[Finding]:
            return check_each_run(launcher_runs(context, launchers), faults_of)

        return LintRule(id, severity, update_wrapper(check, faults_of))

    return declare


def is_loopback(address: Setting | None) -> bool:
    return address is not None and _LOOPBACK.fullmatch(address.text or "") is not None


def label(setting: Setting | None, text: str) -> tuple[Label, ...]:
    return labelled(setting.span if setting else None, text)
