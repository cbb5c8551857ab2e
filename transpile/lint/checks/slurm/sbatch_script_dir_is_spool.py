from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.slurm._batch_scripts import depends_on, has_sbatch_lines
from transpile.syntax import nodes
from transpile.syntax.words import command_name, literal_text


@rule("sbatch-script-dir-is-spool", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A batch script looks for files beside itself.

    sbatch runs a copy of the script from Slurm's spool folder, so `dirname "$0"` is not where
    the script was written. Start from `$SLURM_SUBMIT_DIR`, or pass the folder in.
    """
    if not has_sbatch_lines(context):
        return
    own_path = {"0", "BASH_SOURCE"}
    for read in context.job.reads:
        if read.name not in own_path or read.dead or read.span.source is not context.source:
            continue
        around = [read.node, *context.index.ancestors(read.node)]
        if depends_on(read.guard, "SLURM_") or any(map(_is_slurm_variable, around)):
            continue
        stored = next((node.name for node in around if isinstance(node, nodes.Assignment)), None)
        if stored and any(depends_on(w.guard, "SLURM_") for w in context.job.writes_of(stored)):
            continue  # the script corrects it under Slurm
        if any(map(_takes_folder, around)):
            yield Finding(
                read.span,
                "under sbatch this is Slurm's spool folder, which holds only a copy of the script",
                "start from $SLURM_SUBMIT_DIR, or pass the folder in",
            )
            return
        if stored:
            own_path.add(stored)


def _is_slurm_variable(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Param) and node.name.startswith("SLURM_")


def _takes_folder(node: nodes.Node) -> bool:
    if isinstance(node, nodes.Simple):
        return (command_name(node) or "").endswith("dirname")
    if not isinstance(node, nodes.Param) or node.operand is None:
        return False
    return node.operator in ("%", "%%") and literal_text(node.operand) == "/*"
