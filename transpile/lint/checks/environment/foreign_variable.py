from collections.abc import Iterator
from dataclasses import replace

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.environment._exported_variables import (
    detection,
    handed_on,
    is_exported,
    is_read,
    needs_own_evidence,
    rename_repair,
)
from transpile.model.launch.accelerator import vendor_branches
from transpile.syntax.source import Span

_DECIDE_THE_RUN = ("visible-devices", "allocator", "blocking-launch")


@rule("foreign-variable", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A setting uses another vendor's variable, which this accelerator ignores.

    `CUDA_VISIBLE_DEVICES` selects nothing on Ascend, so the job takes the first devices. Use the
    accelerator's own variable; `transpile --accelerator` ports them all. Allocator settings and
    blocking launches, whose loss does no harm, are hints.
    """
    for write in context.own_writes:
        name = write.name
        if _concept(context, name) and is_exported(context, name) and not is_read(context, name):
            for own, finding in _faults(context, write.span, name):
                yield replace(finding, repair=rename_repair(context, write, own))
    for span, name in context.once(handed_on):
        if _concept(context, name) and not context.job.writes_of(name):
            yield from (finding for _, finding in _faults(context, span, name))


def _concept(context: LintContext, name: str) -> str:
    concepts = (one.concept for one in context.rules.accelerators.specs(name))
    return next((one for one in concepts if one in _DECIDE_THE_RUN), "")


def _faults(context: LintContext, span: Span, name: str) -> Iterator[tuple[str, Finding]]:
    """The finding, if there is one, with the name to use."""
    found, concept = context.once(detection), _concept(context, name)
    if not found.evidence or any(one.reads(name) or one.detect_only for one in found.candidates):
        return
    vendor, sign = min(found.candidates, key=needs_own_evidence), found.evidence[0]
    own = vendor.variable_for(concept)
    equals = {other for other, spec in vendor.variables.items() if spec.concept == concept}
    if own is None or vendor.is_unverified(name):
        return
    if any(context.job.writes_of(other) for other in equals):
        return
    if any(other in equals for _, other in context.once(handed_on)):
        return
    if not any(branch.contains(span) for branch in vendor_branches(context.script, context.rules)):
        finding = Finding(
            span,
            f"{name} has no effect on {vendor.title}, for which this script is written",
            f"set {own.name}",
            (Label(sign.span, f"this points to {vendor.id}"),),
            severity=None if concept == "visible-devices" else "hint",
        )
        yield own.name, finding
