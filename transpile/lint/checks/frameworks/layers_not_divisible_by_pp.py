from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding
from transpile.lint.registry import rule


@rule("layers-not-divisible-by-pp", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """The layers cannot be split evenly over the pipeline stages, or their virtual stages.

    Megatron-LM stops unless the split is even or spelled out. Choose a size that divides the layer
    count, or give an uneven layout, as `--decoder-last-pipeline-num-layers` does.
    """
    return findings(context, "layers-not-divisible-by-pp")
