from transpile.lint.checks.frameworks._constraints import constraint_rule


@constraint_rule("global-batch-not-divisible", "error")
def check() -> None:
    """The global batch cannot be shared among the data-parallel ranks.

    Megatron-LM, DeepSpeed and verl stop unless each rank gets a whole number of micro batches. The
    data-parallel size grows with the node count, so a batch that suited one cluster may not suit
    the next. Use a multiple of micro batch x data parallel.
    """
