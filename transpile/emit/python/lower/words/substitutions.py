"""Command and process substitution."""

from __future__ import annotations

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import programs, redirects
from transpile.emit.python.lower.translator import Translator
from transpile.syntax import nodes as n


def _stages(t: Translator, body: n.Block) -> list[programs.Process]:
    with t.within(may_fail=False, status_source=None):
        if len(body.commands) == 1 and not isinstance(body.commands[0], n.Background):
            return programs.stages(t, body.commands[0])
        return [programs.Process(programs.as_function(t, body, "output"), is_function=True)]


def captured(t: Translator, node: n.CommandSub) -> py.Expr:
    if not node.body.commands:
        return py.EMPTY
    status_source = t.frame.status_source_at(node)
    # An idiom expands the words in the launcher's own process, where bash has a subshell.
    needs_subshell = not all(programs.can_expand_ahead(t, one) for one in node.body.commands)
    for idiom in () if needs_subshell else t.idioms.substitutions:
        if (found := idiom(t, node)) is not None:
            return found
    first = node.body.commands[0]
    if (
        isinstance(first, n.Simple)
        and not first.words
        and [one.operator for one in first.redirects] == ["<"]
    ):
        stages = [
            programs.Process(
                py.listing([py.string("cat")]), streams=redirects.streams(t, first.redirects)
            )
        ]
    else:
        stages = _stages(t, node.body)
    checked = [py.Keyword("check", py.TRUE)] if status_source and status_source.checks else []
    if checked:
        t.features.add("STATE.exit_on_error")  # without which capture takes no `check`
    if status_source:
        status_source.started = True
    return py.call("capture", *programs.stage_arguments(t, stages), *checked)


def captured_words(t: Translator, node: n.CommandSub) -> py.Expr | None:
    """The list for an unquoted substitution, where there is a direct way to it."""
    return next(filter(None, (idiom(t, node) for idiom in t.idioms.unquoted_substitutions)), None)


def process_path(t: Translator, node: n.ProcessSub) -> py.Expr:
    t.note_machinery(node, "this is a process substitution")
    helper = "output_of" if node.direction == "<" else "input_to"
    return py.call(helper, *programs.stage_arguments(t, _stages(t, node.body)))
