"""Command and process substitution."""

from __future__ import annotations

from transpile.emit.python import filters, programs, redirects
from transpile.emit.python.code import EMPTY, Expr, call
from transpile.emit.python.context import Translator
from transpile.syntax import nodes as n


def _stages(t: Translator, body: n.Block) -> list[programs.Stage]:
    with t.within(tolerant=False, deciding=None):
        if len(body.commands) == 1 and not isinstance(body.commands[0], n.Background):
            return programs.stages(t, body.commands[0])
        return [programs.Stage(programs.as_function(t, body, "output"))]


def captured(t: Translator, node: n.CommandSub) -> Expr:
    if not node.body.commands:
        return EMPTY
    deciding = t.frame.deciding if t.frame.deciding and t.frame.deciding.node is node else None
    if (found := filters.native_output(t, node, deciding)) is not None:
        return found
    first = node.body.commands[0]
    if (
        isinstance(first, n.Simple)
        and not first.words
        and [one.operator for one in first.redirects] == ["<"]
    ):
        stages = [programs.Stage(Expr('["cat"]'), streams=redirects.streams(t, first.redirects))]
    else:
        stages = _stages(t, node.body)
    checked = [Expr("check=True")] if deciding and deciding.checks else []
    if deciding:
        deciding.started = True
    return call("capture", *programs.stage_arguments(stages), *checked)


def captured_words(t: Translator, node: n.CommandSub) -> Expr | None:
    """The list for an unquoted substitution, where there is a direct way to it."""
    return filters.native_words(t, node)


def process_path(t: Translator, node: n.ProcessSub) -> Expr:
    helper = "output_of" if node.direction == "<" else "input_to"
    return call(helper, *[stage.argument for stage in _stages(t, node.body)])
