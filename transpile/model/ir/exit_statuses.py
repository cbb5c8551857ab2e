"""Where bash does not hand on a program's exit status."""

from transpile.model.ir.facts import Settings, Truth
from transpile.syntax import nodes


def eval_hides_status(
    command: nodes.Simple, holder: nodes.Node | None, settings: Settings, reads_pipe_status: bool
) -> bool:
    """Under `set -e`, a failed `eval` in a pipeline or in the background ends with 1."""
    if settings.errexit is Truth.NO:
        return False
    if not isinstance(holder, nodes.Pipeline) or len(holder.commands) < 2:
        return isinstance(holder, nodes.Background)
    return settings.pipefail is not Truth.NO or reads_pipe_status or command is holder.commands[-1]
