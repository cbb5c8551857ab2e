"""Where a variable's value comes from, and where it ends up."""

from transpile.emit.python.plan.variable_plan import Kind, VariablePlan
from transpile.emit.python.plan.variable_scopes import DEFAULTING, Variables
from transpile.model.index import messages
from transpile.model.ir.option_words import assigned_tokens, splitting_parts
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


def holds_joined_input(variables: Variables, part: n.Part, is_value: bool) -> bool:
    """Did every value from outside get into it joined to other text, as in `OUT=$ROOT/logs`?"""
    pending = [part]
    seen: set[n.Node] = set()
    while pending:
        read = pending.pop()
        if not isinstance(read, n.Param) or read.operator or read.prefix or read.index:
            return False
        variable, shape = variables.find(read, read.name), variables.facts.read(read)
        if variable is None or variable.kind is not Kind.STR or not variable.writes:
            return False
        if shape.inherited or shape.overridable or variable.name in variables.sourced.all.assigned:
            return False
        for writer in variable.writers - seen:
            if not isinstance(writer, n.Assignment) or writer.append:
                return False
            for token in assigned_tokens(writer):
                loose = splitting_parts(token, is_value)
                pending += [one for one in loose if variables.facts.result(one).from_outside]
        seen |= variable.writers
    return True
