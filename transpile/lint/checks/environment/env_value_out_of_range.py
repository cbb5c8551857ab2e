from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.environment._exported_variables import described_values, likely_readers
from transpile.packs.values import value_problem


@rule("env-value-out-of-range", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A library's variable has a value outside what its documentation allows.

    HCCL stops with error EI0001, and NCCL ignores or clamps the value. The limits come from the
    accelerator's rule pack, and may differ between releases.
    """
    for write, text, readers in described_values(context, "text"):
        if not any(value_problem(text, spec, one) for one, spec in readers):
            continue
        problems = [
            (one, value_problem(text, spec, one)) for one, spec in likely_readers(context, readers)
        ]
        if text and all(problem for _, problem in problems):
            vendor, problem = problems[0]
            message = f"{write.name} is {text}, but on {vendor.title} it {problem}"
            yield Finding(write.span, message, "choose a value within the limits")
