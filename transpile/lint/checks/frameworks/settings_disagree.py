from transpile.lint.checks.frameworks._constraints import constraint_rule


@constraint_rule("settings-disagree", "error")
def check() -> None:
    """The DeepSpeed configuration contradicts the program's options.

    The Hugging Face Trainer stops if precision, batch size, accumulation, clipping or learning rate
    differ; write `"auto"` in the file, and it fills them in. Megatron-DeepSpeed fills in nothing,
    and trains with a mixture of the two.
    """
