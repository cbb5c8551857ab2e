from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.text._cut_commands import cut_commands, escaped_blanks
from transpile.lint.checks.text._source_lookup import command_of
from transpile.model.index.messages import takes_prose
from transpile.syntax import nodes


@rule("comment-after-backslash", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A comment follows a continuation backslash.

    A backslash continues a command only as the last character of its line. Here it makes a stray
    argument, and the lines below run as a command of their own. Move the comment above the
    command, or keep the options in an array, where comments are allowed.
    """
    for node, rest in escaped_blanks(context):
        if not rest.lstrip().startswith("#") or takes_prose(command_of(context, node)):
            continue
        if node.text == "#" and not any(
            one.before.span.contains(node.span) for one in context.once(cut_commands)
        ):
            continue
        in_array = isinstance(context.index.parents[context.index.parents[node]], nodes.Element)
        effect = "" if in_array else " and the command ends on this line"
        yield Finding(
            node.span.head(1 + len(rest)),
            f"a comment follows this backslash, so it makes a stray argument{effect}",
            "delete the backslash" if in_array else "move the comment above the command",
        )
