from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.environment._exported_variables import described_values, likely_readers
from transpile.packs.values import value_problem


@rule("env-value-out-of-range", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A library's variable has a value that its documentation does not allow.

    HCCL stops with error EI0001, and NCCL ignores or clamps the value. A number beyond the limits
    is only a hint, since they differ between releases, and owners tune past them on purpose.
    """
    for write, text, readers in described_values(context, "text"):
        if not text or not any(value_problem(text, spec, one) for one, spec in readers):
            continue
        likely = likely_readers(context, readers)
        problems = [value_problem(text, spec, one) for one, spec in likely]
        if all(problems):
            vendor, spec = likely[0]
            is_limit = spec.range is not None and text.isdigit()
            when = ", at least in some releases" if is_limit else ""
            yield Finding(
                write.span,
                f"{write.name} is {text}, but on {vendor.title} it {problems[0]}{when}",
                "choose a value within the limits",
                severity="hint" if is_limit else None,
            )
