import re
from collections.abc import Iterator
from itertools import pairwise

from transpile.lint.checks import Edit, Finding, LintContext, Repair, rule
from transpile.model.index.mentions import NAME
from transpile.model.index.messages import takes_prose
from transpile.syntax import nodes
from transpile.syntax.source import Span

_VALUE = re.compile(r"""[\d.,:e-]+\Z|(?i:true|false)\Z|["']|\$\(|/(?!.*(bin/|\.sh|\.py))""")


@rule("blanks-around-equals", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """An assignment has a blank next to its `=`.

    `NAME = value` runs a command called NAME, and `NAME= value` runs the value. The variable is
    not set either way. Remove the blanks.
    """
    for command in context.index.nodes_of(nodes.Simple):
        words = command.words
        if len(words) > 1 and _is_spaced(words[0], words[1]) and not takes_prose(command):
            name = words[0].span.text
            if name not in ("test", "expr", "paste", "column", *context.index.functions):
                yield _finding(name, words[0].span, f"bash runs `{name}` as a command")
        elif len(words) == 1 and command.assignments and _is_empty(command.assignments[-1]):
            last = command.assignments[-1]
            if _VALUE.match(words[0].span.text) and not words[0].span.text.startswith('"$'):
                yield _finding(last.name, last.span, "bash runs the value as a command")
    for declaration in context.index.nodes_of(nodes.Declaration):
        for first, second in pairwise(declaration.items):
            if not isinstance(second, nodes.Word):
                continue
            effect = f"`{declaration.builtin}` takes the value for another name"
            if isinstance(first, nodes.Word):
                if _is_spaced(first, second):
                    yield _finding(first.span.text, first.span, effect)
            elif _is_empty(first) and (
                declaration.builtin == "export" or not NAME.fullmatch(second.span.text)
            ):
                yield _finding(first.name, first.span, effect)


def _is_spaced(name: nodes.Word, following: nodes.Word) -> bool:
    return bool(re.match(r"\+?=(?!=)", following.span.text) and NAME.fullmatch(name.span.text))


def _is_empty(assignment: nodes.Assignment) -> bool:
    return assignment.name != "IFS" and assignment.span.text == f"{assignment.name}="


def _finding(name: str, span: Span, effect: str) -> Finding:
    gap = re.compile(r"\w+([ \t]*(\+?=)[ \t]*)").match(span.source.text, span.start)
    return Finding(
        span,
        f"`{name}` does not get its value: with a blank next to `=`, {effect}",
        "remove the blanks around `=`",
        repair=Repair.of(Edit(Span(span.source, *gap.span(1)), gap[2])) if gap else None,
    )
