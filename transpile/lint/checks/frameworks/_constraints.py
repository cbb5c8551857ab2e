"""Evaluates the constraints of the framework packs once per script, for all rules of this group."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import update_wrapper

from transpile.lint.checks import Finding, LintContext, LintRule, Severity
from transpile.lint.checks.frameworks._forks import severity_of_absence
from transpile.lint.checks.frameworks._framework_run import (
    FrameworkRun,
    framework_options,
    option_span,
)
from transpile.lint.checks.frameworks._process_count import node_count
from transpile.lint.checks.text._cut_commands import cut_commands
from transpile.lint.templates import asks_for_edit
from transpile.model.files.named_settings import shown_lines
from transpile.model.job import Call
from transpile.model.launch.launches import Launch
from transpile.packs.frameworks import Check, Framework

_PLAIN_EXPANSION = re.compile(r'"?\$\{?[\w@*]+(\[[@*]\])?\}?"?')  # safe to quote: it shows no value
_MISSING_OPTION_RULE = "missing-needed-option"


def constraint_rule(id: str, severity: Severity) -> Callable[[Callable[[], None]], LintRule]:
    """Declare a rule for the packs' constraints with this id. The function only documents it."""

    def declare(documented: Callable[[], None]) -> LintRule:
        def check(context: LintContext) -> list[Finding]:
            return context.once(findings_by_rule).get(id, [])

        # A pack gives each constraint a severity of its own.
        return LintRule(id, severity, update_wrapper(check, documented), escalates=True)

    return declare


def findings_by_rule(context: LintContext) -> dict[str, list[Finding]]:
    failures: dict[tuple[Check, Call], list[tuple[Finding, Launch]]] = {}
    for run in _framework_runs(context):
        lacks = set(run.options).isdisjoint
        for check in run.framework.compiled.checks:
            if any(map(lacks, check.needs)) or not run.fails(check):
                continue
            if finding := _finding(check, run):
                failures.setdefault((check, run.launch.call), []).append((finding, run.launch))
    variants: dict[Call, list[Launch]] = {}
    for launch in context.launches:
        variants.setdefault(launch.call, []).append(launch)
    by_rule: dict[str, list[Finding]] = {}
    said: set[object] = set()
    for (check, call), failed in failures.items():
        finding, launch = failed[0]
        alike = {one for other, one in failed if other.labels == finding.labels}
        if others := [one for one in variants[call] if one not in alike]:
            finding = replace(finding, when=_distinguishing_conditions(launch, alike, others))
        if len(failed) < len(variants[call]) and finding.severity == "error":
            finding = replace(finding, severity="warning")
        # Whoever picks a branch of the script also picks the nodes for it.
        is_preset = check.constraint.needs_nodes and finding.when
        if is_preset or _are_rival_choices(check, variants[call]):
            finding = replace(finding, severity="hint")
        # Two packs may know of one fault, and a loop or a function repeats it.
        keys = {(check, finding.span), (check, finding.message), (finding.span, finding.message)}
        if said.isdisjoint(keys):
            by_rule.setdefault(check.constraint.rule, []).append(finding)
        said |= keys
    return by_rule


def _are_rival_choices(check: Check, variants: list[Launch]) -> bool:
    """Whether each option is the caller's choice, so that it fails only if all are asked for."""
    given = [{option.name for option in one.options} for one in variants]
    chosen = [[not names.isdisjoint(need) for need in check.needs] for names in given]
    in_part = any(any(one) and not all(one) for one in chosen)
    return in_part and not any(map(all, zip(*chosen, strict=True)))


def _distinguishing_conditions(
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


def _framework_runs(context: LintContext) -> Iterator[FrameworkRun]:
    frameworks = context.rules.of_type(Framework)
    for launch in context.launches:
        if (program := launch.program) is None or program.kind in ("shell", "text", "code"):
            continue
        settings, name = context.settings_of(launch), program.short_name
        given = {option.name for option in program.options}
        stored = {one.name for one in (*settings.stored(), *(n.option for n in settings.named))}
        for framework in frameworks:
            if framework.runs(name, given | stored if framework.recipes else given):
                options = framework_options(framework, program, settings)
                yield FrameworkRun(context, launch, program, framework, options)


def _finding(check: Check, run: FrameworkRun) -> Finding | None:
    run.explain()
    _, conditions = run.evaluate(check.when)
    _, required = run.evaluate(check.require, strict=True)
    message, quoted = run.evaluate(check.message)
    used = [*required, *quoted, *conditions]
    at, source = check.constraint.at, run.context.source
    spans = [one.span for one in used]
    named = [*required, *quoted]
    if at in run.framework.quantities:
        named.append(run.value_of(at))
        spans.insert(0, named[-1].span)
    elif at in run.options:
        spans.insert(0, option_span(run.options[at]))
    labels = [label for one in (*required, *quoted) for label in one.labels]
    spans += [run.launch.span, *(label.span for label in labels)]
    span = run.context.own_span(*spans)
    if span is None:
        return None  # all of it lies in another script, whose own lint says so

    severity: Severity | None = "hint" if _awaits_nodes(check, run) else check.constraint.severity
    if check.constraint.rule == _MISSING_OPTION_RULE:
        severity = severity_of_absence(run, check.constraint.severity)
        # The rule that finds a cut says why the option is missing.
        if severity is None or _is_cut(run):
            return None
    if lines := shown_lines(line for one in named for line in one.lines):
        message += f"; see {lines}"
    caveats = [caveat for one in used for caveat in one.caveats]
    for word in run.unseen:
        written = word.word.span.text if word.word else str(word)
        name = written if _PLAIN_EXPANSION.fullmatch(written) else "the rest of the command"
        caveats.append(f"unless options in {name} change that")
    if caveats and check.constraint.severity != "hint":
        message += f" ({caveats[0]})"
        severity = "hint" if severity == "hint" else "warning"
    others = (one for one in labels if one.span.source is source and not span.contains(one.span))
    advice, _ = run.evaluate(check.advice)
    return Finding(span, message, advice, tuple(dict.fromkeys(others)), severity=severity)


def _is_cut(run: FrameworkRun) -> bool:
    return any(one.before is run.launch.call.node for one in run.context.once(cut_commands))


def _awaits_nodes(check: Check, run: FrameworkRun) -> bool:
    """`${NNODES:-1}`, or a 1 that a comment says to change, is a place for the user's count."""
    if not check.constraint.needs_nodes:
        return False
    own = "nodes" in run.framework.quantities
    nodes = run.value_of("nodes") if own else node_count(run.context, run.launch)
    is_marked = any(asks_for_edit(run.context, one.span) for one in nodes.labels)
    return nodes.value == 1 and (bool(nodes.caveats) or is_marked)
