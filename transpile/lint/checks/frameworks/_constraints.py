"""Evaluates the constraints of the framework packs once per script, for all rules of this group."""

from __future__ import annotations

import re
from collections.abc import Iterator
from dataclasses import replace

from transpile.lint.checks.frameworks._scene import Reading, Scene, option_span, program_name
from transpile.lint.finding import Finding
from transpile.lint.subject import Subject
from transpile.model.job import Call
from transpile.model.launch.launches import Launch
from transpile.packs.expressions import UNKNOWN
from transpile.packs.frameworks import Check, Framework

_PLAIN_EXPANSION = re.compile(r'"?\$\{?[\w@*]+(\[[@*]\])?\}?"?')  # so it shows no value


def broken(subject: Subject) -> dict[str, list[Finding]]:
    """The findings by rule id."""
    return subject.once(_evaluate)


def findings(subject: Subject, rule: str) -> Iterator[Finding]:
    return iter(broken(subject).get(rule, ()))


def _evaluate(subject: Subject) -> dict[str, list[Finding]]:
    failures: dict[tuple[Check, Call], list[tuple[Finding, Launch]]] = {}
    for scene in _scenes(subject):
        absent = scene.options.keys().isdisjoint
        for check in scene.framework.compiled.checks:
            if any(map(absent, check.needs)):
                continue
            if _fails(check, scene) and (finding := _finding(check, scene)):
                failures.setdefault((check, scene.launch.call), []).append((finding, scene.launch))
    variants: dict[Call, list[Launch]] = {}
    for launch in subject.launches:
        variants.setdefault(launch.call, []).append(launch)
    by_rule: dict[str, list[Finding]] = {}
    said: set[object] = set()
    for (check, call), failed in failures.items():
        finding, launch = failed[0]
        alike = {one for other, one in failed if other.labels == finding.labels}
        if others := [one for one in variants[call] if one not in alike]:
            finding = replace(finding, when=_telling_conditions(launch, alike, others))
        if len(failed) < len(variants[call]) and finding.severity == "error":
            finding = replace(finding, severity="warning")
        # Two packs may know of one fault, and a loop or a function repeats it.
        rule = check.constraint.rule
        keys = {(check, finding.span), (check, finding.message), (finding.span, finding.message)}
        if said.isdisjoint(keys):
            by_rule.setdefault(rule, []).append(finding)
        said |= keys
    return by_rule


def _telling_conditions(
    launch: Launch, alike: set[Launch], others: list[Launch]
) -> tuple[str, ...]:
    """Few of a launch's conditions that set it apart from the others, the likeliest cause first."""
    own = launch.variant.conditions
    shared = [set(one.variant.conditions) for one in alike]
    left = [set(one.variant.conditions) for one in others]
    chosen: list[str] = []
    while candidates := [text for text in own if any(text not in one for one in left)]:
        best = max(
            candidates,
            key=lambda c: (sum(c in one for one in shared), sum(c not in one for one in left)),
        )
        chosen.append(best)
        left = [one for one in left if best in one]
    return tuple(chosen)


def _scenes(subject: Subject) -> Iterator[Scene]:
    frameworks = subject.rules.of_type(Framework)
    for launch in subject.launches:
        if (program := launch.program) is None or program.kind in ("shell", "text", "code"):
            continue
        options = {option.name: option for option in program.options}
        name = program_name(program)
        for framework in frameworks:
            if framework.runs(name, options):
                yield Scene(subject, launch, program, options, framework)


def _fails(check: Check, scene: Scene) -> bool:
    scene.proving = False
    applies = check.when(scene)
    if applies is UNKNOWN or not applies:
        return False
    scene.proving = True
    return not check.require(scene)


def _finding(check: Check, scene: Scene) -> Finding | None:
    used: list[Reading] = []
    scene.explain()
    scene.used = used
    check.require(scene)
    scene.proving = False
    message = check.message(scene)
    explaining = len(used)
    check.when(scene)
    scene.used = None

    at, source = check.constraint.at, scene.subject.source
    spans = [one.span for one in used]
    if at in scene.framework.quantities:
        spans.insert(0, scene.reading(at).span)
    elif at in scene.options:
        spans.insert(0, option_span(scene.options[at]))
    labels = [label for one in used[:explaining] for label in one.labels]
    spans += [scene.launch.span, *(label.span for label in labels)]
    span = next((one for one in spans if one and one.source is source), None)
    if span is None:
        return None  # all of it lies in another script, whose own lint says so

    severity = check.constraint.severity
    doubts = [doubt for one in used for doubt in one.doubts]
    for word in scene.unseen:
        written = word.word.span.text if word.word else str(word)
        name = written if _PLAIN_EXPANSION.fullmatch(written) else "the rest of the command"
        doubts.append(f"unless options in {name} change that")
    if doubts and severity != "hint":
        message, severity = f"{message} ({doubts[0]})", "warning"
    others = (one for one in labels if one.span.source is source and not span.contains(one.span))
    advice = check.advice(scene)
    return Finding(span, message, advice, tuple(dict.fromkeys(others)), severity=severity)
