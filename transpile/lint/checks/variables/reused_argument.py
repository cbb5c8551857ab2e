from collections.abc import Iterator
from itertools import pairwise

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.model.ir.option_words import lone_param
from transpile.syntax import nodes

_FEWEST_ARGUMENTS = 3
_WIDEST_GAP = 2  # in lines, between two assignments of one list


@rule("reused-argument", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """In a list of assignments from `$1`, `$2` and so on, a number comes twice.

    Two settings then get the same value, and the argument that was meant is ignored. Correct the
    number.
    """
    for block in context.index.nodes_of(nodes.Block):
        stored = list(_stored_arguments(block))
        numbers = [number for number, _ in stored]
        if len(stored) < _FEWEST_ARGUMENTS or context.index.holds(block, "shift"):
            continue
        for (before, above), (number, assignment) in pairwise(stored):
            first = stored[numbers.index(number)][1]
            is_skipped = not context.index.expansions_of(str(before + 1))
            if first is assignment or first.name == assignment.name or not is_skipped:
                continue
            if assignment.span.line - above.span.line <= _WIDEST_GAP:
                yield Finding(
                    assignment.span,
                    f"{assignment.name} takes argument {number}, which is {first.name} already",
                    f"did you mean `${{{before + 1}}}`?",
                    (Label(first.span, "stored here too"),),
                )


def _stored_arguments(block: nodes.Block) -> Iterator[tuple[int, nodes.Assignment]]:
    for command in block.commands:
        items: tuple[nodes.Node, ...] = ()
        if isinstance(command, nodes.Declaration):
            items = command.items
        elif isinstance(command, nodes.Simple) and not command.words:
            items = command.assignments
        for item in items:
            if isinstance(item, nodes.Assignment) and isinstance(item.value, nodes.Word):
                param = lone_param(item.value)
                is_argument = param is not None and param.name.isdigit() and param.name != "0"
                if param and is_argument and param.operator in ("", ":-", "-", ":?"):
                    yield int(param.name), item
