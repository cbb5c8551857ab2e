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
    variable = _own_text(variables, part)
    if variable and is_value not in variable.joins_inputs:
        variable.joins_inputs[is_value] = _joins_inputs(variables, variable, is_value)
    return variable is not None and variable.joins_inputs[is_value]


def _own_text(variables: Variables, read: n.Part) -> VariablePlan | None:
    """The variable of a plain read, if only the script's own assignments give it its text."""
    if not isinstance(read, n.Param) or read.operator or read.prefix or read.index:
        return None
    variable, shape = variables.find(read, read.name), variables.facts.read(read)
    if variable is None or variable.kind is not Kind.STR or not variable.writes:
        return None
    is_given = shape.inherited or shape.overridable
    return None if is_given or variable.name in variables.sourced.all.assigned else variable


def _joins_inputs(variables: Variables, first: VariablePlan, is_value: bool) -> bool:
    pending: list[VariablePlan | None] = [first]
    seen: set[n.Node] = set()
    while pending:
        if (variable := pending.pop()) is None:
            return False
        for writer in variable.writers - seen:
            if not isinstance(writer, n.Assignment) or writer.append:
                return False
            loose = (
                one for token in assigned_tokens(writer) for one in splitting_parts(token, is_value)
            )
            inputs = (one for one in loose if variables.facts.result(one).from_outside)
            pending += [_own_text(variables, one) for one in inputs]
        seen |= variable.writers
    return True
