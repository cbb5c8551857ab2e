import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.model.ir.values import Text, outer_leaves
from transpile.syntax import nodes
from transpile.syntax.source import Span

_JOINED_COMMENT = re.compile(r'\n[ \t]*(#).*\\\n(?:[ \t]*#.*\\\n)*[ \t]*[^\s#"]')


@rule("comment-in-option-string", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A comment stands inside an option string.

    Between quotes `#` is text. The program gets it as an argument, along with any option that it
    was to disable; under `eval` it hides the rest of the command. Move it out of the string, or
    use an array, where comments are allowed.
    """
    commands = [one.variant.words for one in context.launches]
    evaluated = [call.words for call in context.job.calls if call.name == "eval"]
    seen = set()
    for words in commands + evaluated:
        for word in words:
            if not word.known_start.startswith("#") or not word.via or not word.word:
                continue
            if not isinstance(word.word.parts[0], nodes.Param) or word.via[0].name in seen:
                continue
            if (words in evaluated and word is words[-1]) or re.match(r"#\w{6}\Z", str(word)):
                continue  # nothing is hidden, or it is a colour
            if span := context.word_span(word):
                seen.add(word.via[0].name)
                effect = "hides the rest of the command from `eval`"
                if words not in evaluated:
                    effect = "reaches the program as an argument, and so do the words after it"
                yield Finding(
                    span,
                    f"this `#` is inside the string `{word.via[0].name}`, so it {effect}",
                    "move the comment out of the string, or use an array",
                )
    yield from _in_quoted_commands(context, seen)


def _in_quoted_commands(context: LintContext, seen: set[str]) -> Iterator[Finding]:
    """In double quotes a backslash joins the lines before `eval` or `bash -c` reads the comment."""
    runners = {call.parent: None for call in context.job.calls if call.parent}
    words = (word for call in runners if call for word in call.words)
    for leaf in (leaf for word in words for leaf in outer_leaves(word.value)):
        if not isinstance(leaf, Text) or "#" not in leaf.text or "\\\n" in leaf.text:
            continue
        span = context.own_span(leaf.span)
        if span is None or not seen.isdisjoint(read.name for read in leaf.via):
            continue
        found = _JOINED_COMMENT.search(context.source.text, span.start - 1)
        if found and found.start(1) < span.end:
            yield Finding(
                Span(context.source, *found.span(1)),
                "the lines of this string are joined, so the `#` hides the rest of the command",
                "move the comment out of the string, or use an array",
            )
