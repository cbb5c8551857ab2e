from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding
from transpile.lint.registry import rule


@rule("global-batch-not-divisible", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """The global batch cannot be shared among the data-parallel ranks.

    Megatron-LM, DeepSpeed and verl stop unless each rank gets a whole number of micro batches. The
    data-parallel size grows with the node count, so a batch that suited one cluster may not suit
    the next. Use a multiple of micro batch x data parallel.
    """
    return findings(context, "global-batch-not-divisible")
