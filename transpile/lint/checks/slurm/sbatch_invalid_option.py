from collections.abc import Iterator, Sequence
from itertools import groupby, islice

from transpile.lint.checks import Finding, LintContext, Severity, rule
from transpile.lint.checks.commands._peeled_calls import submissions
from transpile.lint.checks.launching._option_values import value_faults
from transpile.lint.similar_names import nearest
from transpile.model.launch.argparse_spellings import readings, spellings
from transpile.model.launch.batch_jobs import directive_options
from transpile.model.launch.options import Option
from transpile.packs import CommandSpec

# A template's marks, and what other rules or sbatch's own comments account for.
_NOT_FOR_SBATCH = frozenset("$`<{#\u2013\u2014")


@rule("sbatch-invalid-option", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """sbatch refuses an option: it is misspelt, srun's, or has no value of the right form.

    The job is not queued. A blank in a value, or next to `=`, leaves a stray word, which is
    refused too. A name that is like none of sbatch's is passed over, as sites add their own.
    """
    spec = context.rules.schedulers["sbatch"]
    for component in directive_options(context.job, spec):
        for _, group in groupby(component, lambda one: one.span.line if one.span else 0):
            line = list(group)
            if _NOT_FOR_SBATCH.isdisjoint("".join(map(str, line))):
                yield from islice(_faults(context, spec, line), 1)
    for one in context.once(submissions):
        if one.layer.spec is spec:
            yield from islice(_faults(context, spec, one.layer.options), 1)


def _faults(
    context: LintContext, spec: CommandSpec, options: Sequence[Option]
) -> Iterator[Finding]:
    for option in options:
        span = context.word_span(option.words[0])
        if span is None:
            continue
        if f"-{str(option.words[0]).partition('=')[0]}" in spec.options:
            message = f"with one dash, sbatch reads `{option.words[0]}` as {option.spelling}"
            yield Finding(span, message, "write two dashes")
        elif option.kind == "positional":
            message = f"sbatch refuses `{option}`, which belongs to no option"
            yield Finding(span, message, "join it to its option, quote the value, or put # ahead")
        elif option.kind == "flag" and not option.listed:
            if advice := _correction(spec, option.spelling):
                yield Finding(span, f"sbatch has no option {option.spelling}", advice)
        for fault in value_faults(spec, [option]):
            severity: Severity | None = "hint" if fault.is_secondary else None
            place = context.own_span(fault.span) or span
            yield Finding(place, f"sbatch: {fault.message}", fault.advice, severity=severity)


def _correction(spec: CommandSpec, flag: str) -> str | None:
    if flag in spec.foreign_options:
        return "give it to srun"
    if len(matches := readings(spec, flag)) > 1:
        return f"write the whole name, such as {matches[0]}"
    near = nearest(flag.replace("_", "-").lower(), spellings(spec), 0.8)
    return f"write {near}" if near and flag not in spec.other_options else None
