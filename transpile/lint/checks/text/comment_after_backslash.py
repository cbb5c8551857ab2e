from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.text._cut_commands import cut_commands, escaped_blanks, is_stray_argument
from transpile.lint.checks.text._source_lookup import command_of
from transpile.model.index.messages import takes_prose
from transpile.syntax import nodes


@rule("comment-after-backslash", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A comment follows a continuation backslash.

    A backslash continues a command only as the last character of its line. Here the comment
    becomes arguments, and the lines below run as a command of their own. Move the comment above
    the command, or keep the options in an array, which needs no backslashes. It is a warning if
    nothing is cut off, since some programs ignore stray arguments.
    """
    seen: set[nodes.Node | None] = set()
    for node, rest in escaped_blanks(context):
        command = command_of(context, node)
        if not rest.lstrip().startswith("#") or takes_prose(command):
            continue
        is_cut = any(one.before.span.contains(node.span) for one in context.once(cut_commands))
        if node.text == "#" and not is_cut:
            continue
        array = context.index.enclosing(node, nodes.ArrayLiteral)
        holder = array or command
        if holder in seen or (seen and command and is_stray_argument(command.span.text)):
            continue  # more of the command that was reported
        seen.add(holder)
        effect = "" if array else " and the command ends on this line"
        yield Finding(
            node.span.head(1 + len(rest)),
            f"a comment follows this backslash, so its words become arguments{effect}",
            "delete the array's backslashes" if array else "move the comment above the command",
            severity=None if is_cut else "warning",
        )
