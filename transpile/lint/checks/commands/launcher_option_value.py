from collections.abc import Iterator

from transpile.lint.checks import Finding
from transpile.lint.checks.launching._launcher_runs import LauncherRun, launcher_rule
from transpile.lint.checks.launching._misread_words import value_fault


@launcher_rule("launcher-option-value", "error")
def check(run: LauncherRun) -> Iterator[Finding]:
    """A launcher's option has no value, or one of the wrong form.

    `--nproc_per_node 0,1` is no count, `--nnodes = 2` gets `=`, and an option with no value takes
    the script's name. The launcher starts nothing. A placeholder is only a hint.
    """
    fault = value_fault(run)
    if fault is None or fault.option.name == "--use-env":  # torchrun-use-env explains that one
        return
    finding = Finding(
        run.own_span(fault.span),
        f"{run.name}: {fault.message}",
        fault.advice,
        severity="hint" if fault.is_secondary else None,
    )
    yield run.unless_overridden(finding, *(value.value for value in fault.option.values))
