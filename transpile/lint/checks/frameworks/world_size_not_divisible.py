from transpile.lint.checks.frameworks._constraints import constraint_rule


@constraint_rule("world-size-not-divisible", "error")
def check() -> None:
    """The processes cannot be divided into model-parallel groups.

    Megatron-LM, alone or inside verl, stops unless the world size is a multiple of tensor x
    pipeline x context parallel. With experts, it must also be a multiple of expert tensor x expert
    x pipeline parallel. Change the process count or a parallel size.
    """
