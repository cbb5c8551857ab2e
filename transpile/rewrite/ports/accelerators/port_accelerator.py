"""The plan for porting one script to an accelerator."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.model.index.places import statement_at
from transpile.model.job import Job
from transpile.model.launch.accelerator import detect, shown
from transpile.packs import Rules
from transpile.packs.accelerators import Accelerator
from transpile.rewrite.edits import Fix, apply_fixes
from transpile.rewrite.ports.accelerators import (
    device_requests,
    framework_settings,
    unfinished_ports,
    unset_variables,
    vendor_toolkit,
    vendor_variables,
)
from transpile.rewrite.ports.accelerators.dropped_settings import drop_fixes
from transpile.rewrite.ports.accelerators.frameworks.framework_needs import FrameworkNeeds
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.port import Port
from transpile.rewrite.ports.port_comments import PortComment, comment_fixes


@dataclass(frozen=True)
class _Goal:
    source: Accelerator
    target: Accelerator
    rules: Rules
    tune: bool
    launcher: str | None
    given: tuple[Path, ...]
    kept: frozenset[str] = frozenset()

    def needs(self, job: Job) -> FrameworkNeeds:
        context = PortContext(
            job, self.source, self.target, self.rules, kept=self.kept, given=self.given
        )
        return FrameworkNeeds(context, self.launcher)


def plan_accelerator_port(
    job: Job,
    target: str,
    source: str | None,
    rules: Rules,
    *,
    tune: bool = False,
    launcher: str | None = None,
    given: tuple[Path, ...] = (),
) -> Port:
    """`launcher` is the one that the job is ported to next; `given` are the scripts of the run."""
    path = job.script.source.name
    new = _named(target, rules.accelerators.targets, path)
    rest = "nothing to port"
    if source is not None:
        old = _named(source, rules.accelerators.all, path)
        written_for = f"written for {old.id}, as --from says"
    else:
        detection = detect(job, rules)
        old, written_for = detection.source_for(new), detection.describe()
        if old is new and detection.default and detection.default is not new:
            default = detection.default
            context = PortContext(job, default, new, rules)
            if signs := list(unfinished_ports.selections(context)):
                old = default
                written_for = (
                    f"partly {written_for}; ported from {old.id}, as it has {shown(signs)}"
                )
            elif signs := list(unfinished_ports.traces(context)):
                rest = (
                    f"left as it is, but it has {shown(signs)}: --from {default.id} ports the rest"
                )
    goal = _Goal(old, new, rules, tune, launcher, given)
    if old is new:
        note = Diagnostic("note", f"{written_for}; {rest}", path)
        wanted = [_for_launcher] * bool(launcher) + [_tuning] * tune
        return Port(tuple(partial(rule, goal) for rule in wanted), (note,))
    kept = goal.needs(job).kept()
    goal = replace(goal, kept=frozenset(kept))
    needs = goal.needs(job)
    context = needs.context
    if not any(_phases(needs, tune)):
        written_for += f"; the port changes nothing, as no more is known to differ on {new.id}"
    notes = [Diagnostic("note", written_for, path), *unset_variables.warnings(context)]
    notes += [
        Diagnostic.at("note", span, "this chooses between vendors already, and is left alone")
        for span in context.vendor_branches
    ]
    notes += [
        Diagnostic.at("note", context.occurrences[name][0].span, f"{name} stays: {demand.why}")
        for name, demand in kept.items()
        if name in context.occurrences
    ]
    inputs = {one.name for one in job.inputs}
    kept_for = {spec.concept: name for name in kept for spec in rules.accelerators.specs(name)}
    renamed = {
        name: kept_for.get(spec.concept, spec.name)
        for name, spec in vendor_variables.new_names(context).items()
        if name in inputs
    }
    offers = () if tune else (partial(_tuning, goal),)
    return Port((partial(_next_fixes, goal),), tuple(notes), renamed_inputs=renamed, offers=offers)


def _named(name: str, known: Mapping[str, Accelerator], path: str) -> Accelerator:
    if name not in known:
        message = f"unknown accelerator {name!r}; choose from {', '.join(sorted(known))}"
        raise ScriptError(Diagnostic("error", message, path))
    return known[name]


def _for_launcher(goal: _Goal, job: Job) -> list[Fix]:
    return goal.needs(job).fixes_for_launcher()


def _tuning(goal: _Goal, job: Job) -> list[Fix]:
    return goal.needs(job).fixes(usual=True)


def _next_fixes(goal: _Goal, job: Job) -> list[Fix]:
    """The first phase with work left: a later one judges only what the earlier ones leave."""
    stuck: list[Fix] = []
    for fixes in _phases(goal.needs(job), goal.tune):
        if fixes and apply_fixes(job.script, fixes).applied:
            return fixes
        stuck += fixes
    return stuck  # for the engine to report


def _phases(needs: FrameworkNeeds, tune: bool) -> Iterator[list[Fix]]:
    """Convert, drop what the target does not read, add what it needs, and mark the rest."""
    context = needs.context
    yield unset_variables.fixes(context)
    yield [
        *vendor_variables.renames(context),
        *device_requests.tools(context),
        *device_requests.containers(context),
        *device_requests.resources(context),
        *framework_settings.switches(context),
        *vendor_toolkit.activations(context),
    ]
    drops = (*vendor_variables.drops(context), *vendor_toolkit.drops(context))
    yield list(drop_fixes(context, drops))
    yield needs.fixes(usual=False)
    if tune:
        yield needs.fixes(usual=True)
    modules = (vendor_variables, vendor_toolkit, device_requests)
    todos: list[PortComment] = [todo for module in modules for todo in module.todos(context)]
    todos = [one for one in todos if not needs.is_settled(one.span)]
    todos += [*framework_settings.todos(needs), *(needs.todos(usual=True) if tune else ())]
    yield list(comment_fixes(context.script, _each_once(context, todos)))


def _each_once(context: PortContext, todos: list[PortComment]) -> Iterator[PortComment]:
    """A reason is given where it first applies, and says if there are more such statements."""
    by_reason: dict[str, list[PortComment]] = {}
    for todo in sorted(todos, key=lambda todo: todo.span.start):
        by_reason.setdefault(todo.reason, []).append(todo)
    for first, *later in by_reason.values():
        places = {
            statement_at(context.script, one.span) or one.span.line for one in (first, *later)
        }
        more = " (here and further down)" if len(places) > 1 else ""
        yield first._replace(reason=first.reason + more)
