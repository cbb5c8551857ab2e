"""The plan for porting one script to an accelerator."""

from collections.abc import Iterator, Mapping
from functools import partial

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.model.job import Job
from transpile.model.launch.accelerator import Detection, detect
from transpile.packs import Rules
from transpile.packs.accelerators import Accelerator
from transpile.rewrite.edits import Fix, apply_fixes
from transpile.rewrite.ports.accelerators import (
    device_requests,
    framework_settings,
    vendor_toolkit,
    vendor_variables,
)
from transpile.rewrite.ports.accelerators.dropped_settings import drop_fixes
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.port import Port
from transpile.rewrite.ports.port_comments import PortComment, comment_fixes

_EVIDENCE_SHOWN = 4


def plan_accelerator_port(job: Job, target: str, source: str | None, rules: Rules) -> Port:
    path = job.script.source.name
    new = _named(target, rules.accelerators.targets, path)
    if source is not None:
        old = _named(source, rules.accelerators.all, path)
        written_for = f"written for {old.id}, as --from says"
    else:
        detection = detect(job, rules)
        old = new if new in detection.candidates else next(iter(detection.candidates), new)
        written_for = _detection_note(detection)
    if old is new:
        return Port(notes=(Diagnostic("note", f"{written_for}; nothing to port", path),))
    context = PortContext(job, old, new, rules)
    notes = [Diagnostic("note", written_for, path)]
    notes += [
        Diagnostic.at("note", span, "this chooses between vendors already, and is left alone")
        for span in context.vendor_branches
    ]
    inputs = {one.name for one in job.inputs}
    new_names = vendor_variables.new_names(context)
    renamed = {name: spec.name for name, spec in new_names.items() if name in inputs}
    return Port((partial(_next_fixes, old, new, rules),), tuple(notes), renamed_inputs=renamed)


def _named(name: str, known: Mapping[str, Accelerator], path: str) -> Accelerator:
    if name not in known:
        message = f"unknown accelerator {name!r}; choose from {', '.join(sorted(known))}"
        raise ScriptError(Diagnostic("error", message, path))
    return known[name]


def _detection_note(detection: Detection) -> str:
    names = " or ".join(one.id for one in detection.candidates)
    if not detection.evidence:
        return f"taken to be written for {names}, as nothing points elsewhere"
    shown = [f"{one.text} (line {one.span.line})" for one in detection.evidence[:_EVIDENCE_SHOWN]]
    concern = " (--from settles it)" if len(detection.candidates) > 1 else ""
    return f"written for {names}{concern}, going by {', '.join(shown)}"


def _next_fixes(source: Accelerator, target: Accelerator, rules: Rules, job: Job) -> list[Fix]:
    """The first phase with work left: a later one judges only what the earlier ones leave."""
    stuck: list[Fix] = []
    for fixes in _phases(PortContext(job, source, target, rules)):
        if fixes and apply_fixes(job.script, fixes).applied:
            return fixes
        stuck += fixes
    return stuck  # for the engine to report


def _phases(context: PortContext) -> Iterator[list[Fix]]:
    """Convert what can be, drop what the target does not read, and leave TODOs for the rest."""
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
    modules = (vendor_variables, vendor_toolkit, device_requests, framework_settings)
    todos: list[PortComment] = [todo for module in modules for todo in module.todos(context)]
    first: dict[str, PortComment] = {}  # a reason is given once, where it first applies
    for todo in sorted(todos, key=lambda todo: todo.span.start):
        first.setdefault(todo.reason, todo)
    yield list(comment_fixes(context.script, first.values()))
