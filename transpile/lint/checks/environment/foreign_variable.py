from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.lint.checks.environment._exported_variables import (
    detection,
    is_exported,
    is_read,
    rename_repair,
)
from transpile.model.launch.accelerator import vendor_branches

_DECIDE_THE_RUN = ("visible-devices", "allocator", "blocking-launch")


@rule("foreign-variable", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A setting uses another vendor's variable, which this accelerator ignores.

    `CUDA_VISIBLE_DEVICES` selects nothing on Ascend, so the job takes the first devices. The same
    goes for allocator settings and blocking launches. Use the accelerator's own variable;
    `transpile --accelerator` ports them all.
    """
    accelerators = context.rules.accelerators
    for write in context.own_writes:
        concepts = [one.concept for one in accelerators.specs(write.name)]
        concept = next((one for one in concepts if one in _DECIDE_THE_RUN), None)
        if concept is None or not is_exported(context, write.name) or is_read(context, write.name):
            continue
        found = context.once(detection)
        if not found.evidence or any(
            one.reads(write.name) or one.detect_only for one in found.candidates
        ):
            continue
        vendor, sign = found.candidates[0], found.evidence[0]
        own = vendor.variable_for(concept)
        equals = [name for name, spec in vendor.variables.items() if spec.concept == concept]
        if own is None or any(context.job.writes_of(name) for name in equals):
            continue
        if not any(
            span.contains(write.span) for span in vendor_branches(context.script, context.rules)
        ):
            yield Finding(
                write.span,
                f"{write.name} has no effect on {vendor.title}, for which this script is written",
                f"set {own.name}",
                (Label(sign.span, f"this points to {vendor.id}"),),
                repair=rename_repair(context, write, own.name),
            )
