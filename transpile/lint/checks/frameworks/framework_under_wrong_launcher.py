from collections.abc import Iterator

from transpile.lint.checks.frameworks._constraints import findings
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding
from transpile.lint.registry import rule


@rule("framework-under-wrong-launcher", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """The program does not get its ranks in the way that this launcher gives them.

    Under bare mpirun or srun, each Megatron-LM process believes that it is alone. verl's SFT
    trainer needs torchrun's variables, while its PPO driver must start only once. DeepSpeed stops
    when mpirun starts torchrun. Use the launcher that the message names.
    """
    return findings(context, "framework-under-wrong-launcher")
