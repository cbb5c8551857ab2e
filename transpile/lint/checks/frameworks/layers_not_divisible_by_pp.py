from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.finding import Finding
from transpile.lint.registry import rule
from transpile.lint.subject import Subject


@rule("layers-not-divisible-by-pp", "error")
def check(subject: Subject) -> Iterator[Finding]:
    """The layers cannot be split evenly over the pipeline stages, or their virtual stages.

    Megatron-LM stops unless the split is even or spelled out. Choose a size that divides the layer
    count, or give an uneven layout, as `--decoder-last-pipeline-num-layers` does.
    """
    return findings(subject, "layers-not-divisible-by-pp")
