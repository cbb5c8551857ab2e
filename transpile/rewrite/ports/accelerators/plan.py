"""The plan for porting one script to an accelerator."""

from __future__ import annotations

from collections.abc import Iterator, Mapping
from functools import partial

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.model.job import Job
from transpile.model.launch.accelerator import Detection, detect
from transpile.packs import Rules
from transpile.packs.accelerators import Accelerator
from transpile.rewrite.edits import Fix, apply_fixes
from transpile.rewrite.ports.accelerators import devices, frameworks, toolkit, vendor_variables
from transpile.rewrite.ports.accelerators.removal import drop_fixes, mark_fixes
from transpile.rewrite.ports.accelerators.scene import Scene
from transpile.rewrite.ports.port import Port

_EVIDENCE_SHOWN = 4


def plan_accelerator_port(job: Job, target: str, source: str | None, rules: Rules) -> Port:
    path = job.script.source.name
    new = _named(target, rules.accelerators.targets, path)
    if source is not None:
        old = _named(source, rules.accelerators.all, path)
        verdict = f"written for {old.id}, as --from says"
    else:
        detection = detect(job, rules)
        old = new if new in detection.candidates else next(iter(detection.candidates), new)
        verdict = _verdict(detection)
    if old is new:
        return Port(notes=(Diagnostic("note", f"{verdict}; nothing to port", path),))
    scene = Scene(job, old, new, rules)
    notes = [Diagnostic("note", verdict, path)]
    notes += [
        Diagnostic.at("note", span, "this chooses between vendors already, and is left alone")
        for span in scene.choices
    ]
    inputs = {one.name for one in job.inputs}
    renamed = {
        name: spec.name
        for name, spec in vendor_variables.new_names(scene).items()
        if name in inputs
    }
    return Port((partial(_next_fixes, old, new, rules),), tuple(notes), renamed_inputs=renamed)


def _named(name: str, known: Mapping[str, Accelerator], path: str) -> Accelerator:
    if name not in known:
        message = f"unknown accelerator {name!r}; choose from {', '.join(sorted(known))}"
        raise ScriptError(Diagnostic("error", message, path))
    return known[name]


def _verdict(detection: Detection) -> str:
    names = " or ".join(one.id for one in detection.candidates)
    if not detection.evidence:
        return f"taken to be written for {names}, as nothing points elsewhere"
    shown = [f"{one.text} (line {one.span.line})" for one in detection.evidence[:_EVIDENCE_SHOWN]]
    doubt = " (--from settles it)" if len(detection.candidates) > 1 else ""
    return f"written for {names}{doubt}, going by {', '.join(shown)}"


def _next_fixes(source: Accelerator, target: Accelerator, rules: Rules, job: Job) -> list[Fix]:
    """The first stage with work left: a later one judges only what the earlier ones leave."""
    stuck: list[Fix] = []
    for fixes in _stages(Scene(job, source, target, rules)):
        if fixes and apply_fixes(job.script, fixes).applied:
            return fixes
        stuck += fixes
    return stuck  # for the engine to report


def _stages(scene: Scene) -> Iterator[list[Fix]]:
    yield [
        *vendor_variables.renames(scene),
        *devices.tools(scene),
        *devices.containers(scene),
        *devices.resources(scene),
        *frameworks.switches(scene),
        *toolkit.activations(scene),
    ]
    yield list(drop_fixes(scene, (*vendor_variables.drops(scene), *toolkit.drops(scene))))
    families = (vendor_variables.marks, toolkit.marks, devices.marks, frameworks.marks)
    yield list(mark_fixes(scene, (mark for marks in families for mark in marks(scene))))
