"""How a job first uses each variable, and what it tests them for.

This reads the syntax tree and not the job model, on purpose: an input that the model overlooks is
lost in the conversion too, and verifying has to find that.
"""

import os
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from transpile.model.ir.operations import decimal
from transpile.syntax import nodes
from transpile.syntax.walk import children, walk
from transpile.syntax.words import command_name, literal_text
from transpile.verify.branch_inputs import pattern_example, regex_example

Place = tuple[str, int]  # a file's base name, and a line
_Test = tuple[nodes.Node | str, Sequence[str | None]]  # what is tested, and values to try
_COMPARISONS = frozenset("= == != =~ < > -eq -ne -lt -le -gt -ge".split())
_TEXT_TESTS = ("-n", "-z", "-v")
_READS_INTO = ("read", "mapfile", "readarray", "getopts")


@dataclass
class VariableUse:
    name: str
    assigned_first: bool
    exported: bool = False
    defaulted: bool = False  # read somewhere with a default
    # Values that would decide a test, each with the place of that test. None leaves it unset.
    values: dict[str | None, Place] = field(default_factory=dict)

    @property
    def is_input(self) -> bool:
        """A lower-case variable that is assigned first may start empty in a conversion."""
        return not (self.assigned_first and self.name.islower()) or self.defaulted


def place_of(node: nodes.Node) -> Place:
    return os.path.basename(node.span.source.name), node.span.line


def variables_of(
    script: nodes.Script, sourced: Mapping[Place, Sequence[nodes.Script]]
) -> dict[str, VariableUse]:
    """`sourced` holds the files that each `source` command read."""
    found: dict[str, VariableUse] = {}
    visited = list(_in_order_of_use(script, sourced))
    for node in visited:
        for name, assigns in _mentions(node):
            variable = found.setdefault(name, VariableUse(name, assigns))
            if isinstance(node, nodes.Param) and node.operator.lstrip(":") in ("-", "=", "+"):
                variable.defaulted = True
    for node in visited:
        if isinstance(node, nodes.Declaration) and node.builtin == "export":
            for item in node.items:
                if isinstance(item, nodes.Assignment):
                    found[item.name].exported = True
        for subject, values in _tests(node):
            for name in _names_in(subject):
                variable = found.setdefault(name, VariableUse(name, False))
                for value in values:
                    variable.values.setdefault(value, place_of(node))
    return found


def _in_order_of_use(
    script: nodes.Script, sourced: Mapping[Place, Sequence[nodes.Script]]
) -> Iterator[nodes.Node]:
    """Each node once, with a function's body at its first call and a file where it is sourced."""
    uncalled: dict[str, nodes.Node] = {}
    unread = dict(sourced)

    def visit(node: nodes.Node) -> Iterator[nodes.Node]:
        if isinstance(node, nodes.Function):
            uncalled[node.name] = node.body
            return
        assigns = isinstance(node, nodes.Assignment | nodes.ArithAssign)
        if not assigns:
            yield node
        target = node.target if isinstance(node, nodes.ArithAssign) else None
        for child in children(node):
            yield from visit(child) if child is not target else ()
        if assigns:  # its value is read first
            yield node
        elif isinstance(node, nodes.Simple):
            name = command_name(node) or ""
            if name in uncalled:
                yield from visit(uncalled.pop(name))
            for file in unread.pop(place_of(node), ()) if name in ("source", ".") else ():
                yield from visit(file)

    yield from visit(script)
    while uncalled:
        yield from visit(uncalled.popitem()[1])


def _mentions(node: nodes.Node) -> Iterator[tuple[str, bool]]:
    """Names, each with whether the node assigns it."""
    if isinstance(node, nodes.Param | nodes.ArithName) and node.name.isidentifier():
        yield node.name, False
    elif isinstance(node, nodes.Assignment):
        yield node.name, not node.append
    elif isinstance(node, nodes.ArithAssign):
        yield node.target.name, node.operator == "="
    elif isinstance(node, nodes.For):
        yield node.name, True
    elif isinstance(node, nodes.Simple) and command_name(node) in _READS_INTO:
        yield from ((name, True) for name in _literal_names(node.words[1:]))
    elif isinstance(node, nodes.Declaration) and node.builtin == "local":
        yield from ((name, True) for name in _literal_names(node.items))


def _literal_names(items: Sequence[nodes.Node]) -> list[str]:
    texts = [literal_text(item) for item in items if isinstance(item, nodes.Word)]
    return [text for text in texts if text and text.isidentifier()]


def _names_in(subject: nodes.Node | str) -> list[str]:
    if isinstance(subject, str):
        return [subject]
    reads = [node for node in walk(subject) if isinstance(node, nodes.Param | nodes.ArithName)]
    return [node.name for node in reads if node.name.isidentifier()]


def _tests(node: nodes.Node) -> Iterator[_Test]:
    """What is tested, and values for it on either side of the test."""
    if isinstance(node, nodes.Case):
        patterns = [literal_text(word) for arm in node.arms for word in arm.patterns]
        yield node.subject, [pattern_example(text) or "other" for text in patterns if text]
    elif isinstance(node, nodes.BinaryTest):
        yield from _compared(node.left, node.operator, node.right)
    elif isinstance(node, nodes.UnaryTest):
        yield from _tested_alone(node.operator, node.operand)
    elif isinstance(node, nodes.ArithCommand):
        numbers = [one.value for one in walk(node) if isinstance(one, nodes.Number)]
        yield node, [text for number in numbers or [1] for text in _around(number)]
    elif isinstance(node, nodes.Simple) and command_name(node) in ("[", "test"):
        words = [word for word in node.words[1:] if literal_text(word) not in ("!", "]")]
        operators = [literal_text(word) or "" for word in words]
        for index, operator in enumerate(operators[:-1]):
            if operator in _COMPARISONS and index:
                yield from _compared(words[index - 1], operator, words[index + 1])
            else:
                yield from _tested_alone(operator, words[index + 1])
        if len(words) == 1:
            yield from _tested_alone("-n", words[0])
    elif isinstance(node, nodes.Branch | nodes.AndOr):  # as in `if $debug`
        first = (node.condition if isinstance(node, nodes.Branch) else node).commands[:1]
        for command in first:
            if isinstance(command, nodes.Simple) and len(command.words) == 1:
                yield command.words[0], ("true", "false")


def _tested_alone(operator: str, operand: nodes.Word) -> Iterator[_Test]:
    if operator in _TEXT_TESTS:
        for subject in _literal_names([operand]) if operator == "-v" else [operand]:
            yield subject, ("4", None)


def _compared(left: nodes.Word, operator: str, right: nodes.Word) -> Iterator[_Test]:
    for subject, other in ((left, right), (right, left)):
        text = literal_text(other)
        if text is None:
            yield subject, ("4",)
        elif operator.startswith("-") and (number := decimal(text)) is not None:
            yield subject, _around(number)
        else:
            yield subject, (regex_example(text) if operator == "=~" else pattern_example(text), "4")


def _around(number: int) -> list[str]:
    return [str(number), str(number + 1), str(number - 1)]
