from transpile.lint.checks.frameworks._constraints import constraint_rule


@constraint_rule("layers-not-divisible-by-pp", "error")
def check() -> None:
    """The layers cannot be split evenly over the pipeline stages, or their virtual stages.

    Megatron-LM stops unless the split is even or spelled out. Choose a size that divides the layer
    count, or give an uneven layout, as `--decoder-last-pipeline-num-layers` does.
    """
