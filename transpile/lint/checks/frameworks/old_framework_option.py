from transpile.lint.checks.frameworks._constraints import constraint_rule


@constraint_rule("old-framework-option", "hint")
def check() -> None:
    """An option that current Megatron-LM has renamed, dropped or ignores.

    Forks and older releases keep many of these, so this is only a hint. It is a list of what to
    change when the job moves to a newer release.
    """
