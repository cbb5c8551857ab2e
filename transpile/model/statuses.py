"""Where bash does not hand on a program's exit status."""

from __future__ import annotations

import re

from transpile.model.facts import Truth
from transpile.syntax import nodes


def eval_hides_status(command: nodes.Simple, holder: nodes.Node | None, errexit: Truth) -> bool:
    """Under `set -e`, a failed `eval` in a pipeline or in the background ends with 1."""
    if errexit is Truth.NO:
        return False
    if not isinstance(holder, nodes.Pipeline) or len(holder.commands) < 2:
        return isinstance(holder, nodes.Background)
    seen = re.search("pipefail|PIPESTATUS", command.span.source.text) is not None
    return seen or command is holder.commands[-1]
