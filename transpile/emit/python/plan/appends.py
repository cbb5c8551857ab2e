"""Treat a run of `OPTS+=" --name value"` lines as the one list of options that it is."""

from typing import NamedTuple

from transpile.emit.python.plan.option_strings import starts_with_itself
from transpile.emit.python.plan.variable_plan import VariablePlan
from transpile.emit.python.plan.variable_scopes import Variables
from transpile.model.ir.option_words import assigned_tokens
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.walk import walk

_SHORTEST_RUN = 3


class _Part(NamedTuple):
    """What one command gives to an option string."""

    variable: VariablePlan
    words: list[n.Word]
    adds: bool  # or else it starts the string anew


def _part(variables: Variables, command: n.Command) -> _Part | None:
    if not isinstance(command, n.Simple) or command.words or command.redirects:
        return None
    node = command.assignments[0]
    variable = variables.at(node, node.name)
    if len(command.assignments) > 1 or not variable.split:
        return None
    tokens, adds = assigned_tokens(node), node.append
    if not adds and starts_with_itself(variables, variable, node):
        tokens, adds = tokens[1:], True
    for part in (one for token in tokens for one in walk(token)):
        changes = isinstance(part, n.CommandSub | n.ArithAssign | n.Increment)
        if (
            changes
            or isinstance(part, n.Param)
            and (part.name in (node.name, "?") or part.operator)
        ):
            return None
    return _Part(variable, tokens, adds)


def merge_appends(variables: Variables, commands: tuple[n.Command, ...]) -> list[n.Command]:
    runs: list[list[tuple[n.Command, _Part | None]]] = []
    for command in commands:
        part, before = _part(variables, command), runs[-1][-1][1] if runs else None
        if not (part and before and part.adds and part.variable is before.variable):
            runs.append([])
        runs[-1].append((command, part))
    result: list[n.Command] = []
    for run in runs:
        (first, opening), last = run[0], run[-1][0]
        if opening is None or len(run) < _SHORTEST_RUN or not isinstance(last, n.Simple):
            result += [command for command, _ in run]
            continue
        span = Span(first.span.source, first.span.start, last.span.end)
        words = [word for _, part in run if part for word in part.words]
        value = n.ArrayLiteral(span, tuple(n.Element(word.span, word) for word in words))
        merged = n.Assignment(span, opening.variable.name, value, opening.adds)
        node = variables.index.stand_in(last.assignments[0], merged)
        others = [command for command, _ in run[:-1]]
        result.append(variables.index.stand_in(last, n.Simple(span, (node,), ()), *others))
    return result
