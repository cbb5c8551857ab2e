"""Where a variable's value ends up. That decides whether a bad value stops the launcher."""

from transpile.emit.python.plan.variable_plan import VariablePlan
from transpile.emit.python.plan.variable_scopes import DEFAULTING, Variables
from transpile.model.index import messages
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name


def _user(variables: Variables, read: n.Node) -> n.Node:
    holders = variables.index.ancestors(read)
    return next((one for one in holders if isinstance(one, n.Command | n.Assignment)), read)


def _is_test(user: n.Node) -> bool:
    if isinstance(user, n.Simple):
        return command_name(user) in ("[", "test")
    return isinstance(user, n.Conditional | n.ArithCommand | n.Case)


def is_tested(variables: Variables, variable: VariablePlan) -> bool:
    """Does the script look at the value, or supply a default for it?"""
    return any(
        _is_test(_user(variables, read.node))
        or (isinstance(read.node, n.Param) and read.node.operator in DEFAULTING)
        for read in variable.reads
    )


def reaches_program(variables: Variables, variable: VariablePlan) -> bool:
    """Is it exported, written to a file, or part of a program's arguments?"""
    pending, seen = [variable], {variable}
    while pending:
        current = pending.pop()
        if current.exported:
            return True
        for read in current.reads:
            user = _user(variables, read.node)
            if isinstance(user, n.Assignment) and not variables.index.is_prefix(user):
                following = {variables.at(user, user.name)} - seen
                pending += following
                seen |= following
            elif not (_is_test(user) or messages.prints_text(variables.index, user)):
                return True
    return False


def may_fail_harmlessly(variables: Variables, command: n.Command) -> bool:
    """Is it a statement of its own whose result no program depends on?"""
    if (
        not isinstance(command, n.Simple)
        or variables.index.parents.get(command) is not variables.index.script.body
    ):
        return False
    if command.words:
        return messages.prints_text(variables.index, command)
    targets = [variables.at(one, one.name) for one in command.assignments]
    return not any(reaches_program(variables, one) or is_tested(variables, one) for one in targets)
