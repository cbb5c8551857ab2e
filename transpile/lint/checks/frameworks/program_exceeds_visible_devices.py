from transpile.lint.checks.frameworks._constraints import constraint_rule


@constraint_rule("program-exceeds-visible-devices", "error")
def check() -> None:
    """A program that starts its own workers needs more devices than are visible.

    That is the product of the parallel sizes for vLLM and SGLang, the GPUs per node for verl, and
    `NPROC_PER_NODE` for ms-swift, LLaMA-Factory and XTuner. Make the count and the list agree.
    """
