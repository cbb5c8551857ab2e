"""What the rules about batch scripts share."""

from transpile.lint.checks import LintContext
from transpile.model.ir.values import Condition, render, tests_in


def has_sbatch_lines(context: LintContext) -> bool:
    return any(one.scheduler == "slurm" and one.effective for one in context.job.directives)


def depends_on(guard: Condition, *names: str) -> bool:
    """Whether a branch that leads here looks at a variable whose name begins with one of these."""
    operands = (render(operand) for test in tests_in(guard) for operand in test.operands)
    return any(name in operand for operand in operands for name in names)
