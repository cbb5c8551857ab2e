"""Find the variables that only ever hold integers, and what else arithmetic may be given."""

import re
from collections import defaultdict

from transpile.emit.python import tree as py
from transpile.emit.python.plan.revisions import Revision
from transpile.emit.python.plan.variable_plan import Kind, Storage, VariablePlan
from transpile.emit.python.plan.variable_scopes import DEFAULTING, Variables
from transpile.model.index.mentions import Mention
from transpile.model.ir.facts import Shape
from transpile.model.ir.option_words import flat_parts
from transpile.syntax import nodes as n
from transpile.syntax.braces import brace_range
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, literal_text

_KEPT_BY_BASH = frozenset({"#", "?", "SECONDS", "EPOCHSECONDS", "RANDOM"})


def choose_integers(variables: Variables) -> None:
    chosen = {
        variable
        for variable in variables.by_symbol.values()
        if variable.kind is Kind.STR
        and variable.storage is Storage.PYTHON
        and variable.alias is None
        and not (variable.optional or variable.shadowed_in)
        and not variables.revisions.has(Revision.PLAIN_TYPE, variable.symbol)
        and variable.name not in variables.sourced.all.assigned
        and not any(_may_be_text(variables, mention) for mention in variable.reads)
    }
    users: dict[VariablePlan | None, set[VariablePlan]] = defaultdict(set)
    for variable in chosen:
        for writer in variable.writers:
            for mention in variables.index.inside(writer):
                users[variables.find(mention.node, mention.name)].add(variable)
    doubtful = set(chosen)
    while doubtful:
        variable = doubtful.pop()
        if not all(_gives_integer(variables, variable, one, chosen) for one in variable.writers):
            chosen.remove(variable)
            doubtful |= users[variable] & chosen
    for variable in chosen:
        variable.kind = Kind.INT


def _may_be_text(variables: Variables, read: Mention) -> bool:
    if isinstance(read.node, n.Param) and read.node.operator in DEFAULTING:
        return True  # 0 is false in Python
    shape = variables.facts.reads.get(read.node)
    return shape is not None and (shape.may_be_unset or shape.inherited and not shape.overridable)


def _gives_integer(
    variables: Variables, variable: VariablePlan, writer: n.Node, chosen: set[VariablePlan]
) -> bool:
    if isinstance(writer, n.Assignment):
        word = None if writer.append or not isinstance(writer.value, n.Word) else writer.value
        return variable.arithmetic or (word is not None and _is_integer(variables, word, chosen))
    if isinstance(writer, n.For) and (words := writer.words):
        if len(words) == 1 and (counted := brace_range(words[0])) is not None:
            return counted[1] <= 1  # no leading zeros
        return all(_is_integer(variables, one, chosen) for one in seq_bounds(words) or words)
    return isinstance(writer, n.ArithAssign | n.Increment)


def _is_integer(variables: Variables, word: n.Word, chosen: set[VariablePlan]) -> bool:
    if (text := literal_text(word)) is not None:
        return py.is_decimal(text)
    parts = [part for part, _ in flat_parts(word)]
    part = parts[0] if len(parts) == 1 else None
    if isinstance(part, n.Param):
        is_bare = not (part.operator or part.index or part.prefix)
        is_count = part.prefix == "#" or is_bare and part.name in _KEPT_BY_BASH
        other = variables.at(part, part.name)
        return is_count or (is_bare and (other in chosen or other.kind is Kind.INT))
    command = only_command(part)
    last = command.commands[-1] if isinstance(command, n.Pipeline) and command.commands else command
    counts = isinstance(last, n.Simple) and command_name(last) in ("wc", "shuf")
    return counts or _is_clock(command) or isinstance(part, n.ArithSub)


def _is_clock(command: n.Command | None) -> bool:
    return isinstance(command, n.Simple) and [*map(literal_text, command.words)] == ["date", "+%s"]


def holds_expression(shape: Shape) -> bool:
    """Can the script's own text put an operator or a base into the value?"""
    if any(re.search(r"\w\s*-|-\s*[^\d]", text) for text in shape.constants or ()):
        return True
    return not (shape.written or frozenset()).isdisjoint("+*/%(#")


def may_be_skipped(variables: Variables, operand: n.Node) -> bool:
    """Can the value be a dry run's `<output of ...>`, or a number worked out from one?"""
    index, pending, seen = variables.index, [operand], {operand}
    captures = {one for one in index.nodes_of(n.CommandSub) if not _needs_no_program(one)}
    sets_arguments = any(not captures.isdisjoint(walk(one)) for one in index.named("set"))
    while captures and pending:
        source = pending.pop()
        if isinstance(source, n.Simple) or not captures.isdisjoint(walk(source)):
            return True
        for node in walk(source):
            if not isinstance(node, n.Param | n.ArithName):
                continue
            if node.name.isdigit() or node.name in ("@", "*"):
                if sets_arguments or index.enclosing(node, n.Function):
                    return True
            elif variable := variables.find(node, node.name):
                pending += set(variable.writers) - seen
                seen.update(variable.writers)
    return False


def _needs_no_program(node: n.CommandSub) -> bool:
    """Is it sure to give a path, or the time?"""
    names = [command_name(one) for one in walk(node) if isinstance(one, n.Simple)]
    command = only_command(node)
    if isinstance(command, n.Simple) and names == ["date"]:
        return all((literal_text(word) or "").startswith("+") for word in command.words[1:])
    return set(names) <= {"cd", "pwd", "dirname", "realpath"}


def only_command(part: n.Part | None) -> n.Command | None:
    """The command, if the part is a substitution of just one."""
    commands = part.body.commands if isinstance(part, n.CommandSub) else ()
    return commands[0] if len(commands) == 1 else None


def seq_bounds(words: tuple[n.Word, ...]) -> tuple[n.Word, ...]:
    """The operands, if a loop's list is `$(seq FIRST LAST)` or `$(seq LAST)`."""
    command = only_command(words[0].parts[0]) if [len(one.parts) for one in words] == [1] else None
    if not isinstance(command, n.Simple) or command.assignments or command.redirects:
        return ()
    return command.words[1:] if command_name(command) == "seq" and len(command.words) <= 3 else ()
