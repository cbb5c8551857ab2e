from transpile.lint.checks.frameworks._constraints import constraint_rule


@constraint_rule("exclusive-options", "error")
def check() -> None:
    """Two settings exclude each other, such as `--fp16` and `--bf16`.

    The framework refuses the pair when it starts. The two often come from different option groups,
    so both places are shown. Keep one.
    """
