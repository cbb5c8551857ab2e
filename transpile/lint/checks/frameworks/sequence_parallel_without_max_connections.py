from transpile.lint.checks.frameworks._constraints import constraint_rule


@constraint_rule("sequence-parallel-without-max-connections", "warning")
def check() -> None:
    """Megatron-LM's model parallelism is on, but CUDA_DEVICE_MAX_CONNECTIONS is not 1.

    Before Blackwell, and without FSDP, Megatron-LM stops unless every rank has that value. Export
    it ahead of the launch. The rule is quiet after a sourced file that it cannot read.
    """
