"""Treat a run of `OPTS+=" --name value"` lines as the one list of options that it is."""

from itertools import groupby

from transpile.emit.python.plan.variable_plan import Kind, VariablePlan
from transpile.emit.python.plan.variable_scopes import Variables
from transpile.model.ir.option_words import assigned_tokens, lone_param
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.walk import walk

_SHORTEST_RUN = 3


def _added(variables: Variables, command: n.Command) -> tuple[VariablePlan, list[n.Word]] | None:
    """The option string that a command only adds to, and the words that it adds."""
    if not isinstance(command, n.Simple) or command.words or command.redirects:
        return None
    node = command.assignments[0]
    variable = variables.at(node, node.name)
    if len(command.assignments) > 1 or variable.kind is not Kind.WORDS:
        return None
    tokens = assigned_tokens(node)
    if not node.append:
        first = lone_param(tokens[0]) if tokens else None
        if first is None or first.name != node.name:
            return None
        tokens = tokens[1:]
    for part in (one for token in tokens for one in walk(token)):
        changes = isinstance(part, n.CommandSub | n.ArithAssign | n.Increment)
        if (
            changes
            or isinstance(part, n.Param)
            and (part.name in (node.name, "?") or part.operator)
        ):
            return None
    return variable, tokens


def merge_appends(variables: Variables, commands: tuple[n.Command, ...]) -> list[n.Command]:
    result: list[n.Command] = []
    found = [(command, _added(variables, command)) for command in commands]
    for variable, group in groupby(found, lambda pair: pair[1] and pair[1][0]):
        run = list(group)
        first, last = run[0][0], run[-1][0]
        if variable is None or len(run) < _SHORTEST_RUN or not isinstance(last, n.Simple):
            result += [command for command, _ in run]
            continue
        span = Span(first.span.source, first.span.start, last.span.end)
        words = [word for _, added in run if added for word in added[1]]
        value = n.ArrayLiteral(span, tuple(n.Element(word.span, word) for word in words))
        node = variables.index.stand_in(
            last.assignments[0], n.Assignment(span, variable.name, value, True)
        )
        others = [command for command, _ in run[:-1]]
        result.append(variables.index.stand_in(last, n.Simple(span, (node,), ()), *others))
    return result
