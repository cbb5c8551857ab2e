import re
from collections.abc import Iterator
from itertools import pairwise

from transpile.lint.checks import Finding, LintContext, rule
from transpile.syntax import nodes
from transpile.syntax.words import plain_text

_COMMAND = re.compile(
    r"python[\d.]*|torchrun|deepspeed|accelerate|bash|sh|echo|cd|export|source|mkdir|rm|cp|mv"
    r"|sleep|wait|exit|set|done|fi"
)
_VARIABLE = re.compile(r"[A-Z][A-Z\d]*_[A-Z\d_]+=")


@rule("stray-backslash", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A backslash at the end of a command joins the next command to it.

    The second command does not run: its words become arguments of the first. Delete the backslash.
    """
    programs = (one.program for one in context.launches if one.program)
    arguments = {word.word for one in programs if one.is_python for word in one.arguments}
    for command in context.index.nodes_of(nodes.Simple):
        for above, word in pairwise(command.words):
            if word in arguments and _begins_a_command(command, above, word):
                yield _finding(above, word)
                break
    for declaration in context.index.nodes_of(nodes.Declaration):
        for item, following in pairwise(declaration.items):
            name = plain_text(following) if isinstance(following, nodes.Word) else None
            is_command = name is not None and name != "export" and _COMMAND.fullmatch(name)
            if is_command and following.span.line > item.span.last_line:
                yield _finding(item, following)


def _begins_a_command(command: nodes.Simple, above: nodes.Word, word: nodes.Word) -> bool:
    """It has a command's name, and the indentation of the command and not of its options."""
    if word.span.line == above.span.last_line or len(word.span.margin) > len(command.span.margin):
        return False
    name = plain_text(word) or ""
    if len(above.span.margin) > len(word.span.margin):
        return bool(_COMMAND.fullmatch(name) or _VARIABLE.match(word.span.text))
    first = plain_text(command.words[0])
    return name in (first, "echo") and above.span.text != "--"


def _finding(above: nodes.Node, word: nodes.Node) -> Finding:
    at = above.span.source.text.index("\\\n", above.span.end)
    return Finding(
        above.span._replace(start=at, end=at + 1),
        f"this backslash makes arguments of the command on line {word.span.line}",
        "delete the backslash",
    )
