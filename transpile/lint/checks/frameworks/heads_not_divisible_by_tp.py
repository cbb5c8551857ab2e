from transpile.lint.checks.frameworks._constraints import constraint_rule


@constraint_rule("heads-not-divisible-by-tp", "error")
def check() -> None:
    """The attention heads or query groups cannot be split over the tensor-parallel ranks.

    Megatron-LM gives each rank whole heads, and stops otherwise. The model fixes both counts, so
    choose a tensor-parallel size that divides them.
    """
