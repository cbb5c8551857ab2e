import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.text._cut_commands import cut_commands
from transpile.model.index.mentions import NAME
from transpile.model.ir.option_words import written_text
from transpile.syntax import nodes
from transpile.syntax.words import command_name, literal_text

_HYPHENATED = re.compile(r"[A-Za-z_]\w*(-\w+)+=")
_NO_COMMAND = re.compile(r"--?[A-Za-z]|[.,]*\d[\d.,]*\Z|[-+*/]\Z")


@rule("invalid-assignment", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """What looks like an assignment does not set the variable.

    `$LR=1` and `batch-size=8` run as commands, and `set LR=1` replaces the script's arguments.
    `OPTS=--lr 1` stores only its first word, and runs the second. Write a plain name on the left,
    and quote a value that has blanks.
    """
    index = context.index
    for command in index.nodes_of(nodes.Simple):
        if command.words and (found := _in_command(context, command)):
            yield found
    for declaration in index.nodes_of(nodes.Declaration):
        if found := _in_declaration(context, declaration):
            yield found


def _in_command(context: LintContext, command: nodes.Simple) -> Finding | None:
    first = command.words[0]
    text = written_text(first)
    if isinstance(param := first.parts[0], nodes.Param) and text.startswith("\0="):
        message = f"with a `$` ahead of it, {param.name} is not set: this runs as a command"
        return Finding(first.span, message, "remove the `$`")
    is_override = any(one.after is command for one in context.once(cut_commands))
    if _HYPHENATED.match(text) and not is_override:
        return _hyphenated(first)
    last = command.assignments[-1] if command.assignments else None
    if last and last.span.last_line == first.span.line and _NO_COMMAND.match(text):
        if not last.span.text.endswith("=") and not is_override:
            return _cut_at_blank(last, first)
    if command_name(command) == "set" and len(command.words) == 2:
        name, equals, _ = written_text(command.words[1]).partition("=")
        if equals and NAME.fullmatch(name):
            message = f"`set` replaces the script's arguments, and does not set {name}"
            return Finding(command.span, message, f"write `export {name}=...`")
    return None


def _in_declaration(context: LintContext, declaration: nodes.Declaration) -> Finding | None:
    last = None
    for item in declaration.items:
        if isinstance(item, nodes.Assignment):
            last = item
            continue
        text, param = written_text(item), item.parts[0]
        if _HYPHENATED.match(text):
            return _hyphenated(item)
        if isinstance(param, nodes.Param) and text.startswith("\0=") and param.name.isupper():
            if context.rules.is_known_variable(param.name):
                message = f"with a `$` ahead of it, {param.name} is not set"
                return Finding(item.span, message, "remove the `$`")
        is_name = literal_text(item) is None or NAME.fullmatch(text.partition("=")[0])
        if last and not is_name and text.strip(" #") and not last.span.text.endswith("="):
            if last.span.last_line == item.span.line:
                return _cut_at_blank(last, item)
    return None


def _hyphenated(word: nodes.Word) -> Finding:
    return Finding(word.span, "a variable's name cannot hold a `-`", "write `_` in its place")


def _cut_at_blank(assignment: nodes.Assignment, rest: nodes.Word) -> Finding:
    return Finding(
        rest.span,
        f"the value of {assignment.name} ends at the blank ahead of this word",
        "put the whole value in quotes, or in `$(( ))` if it is arithmetic",
    )
