import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.syntax import nodes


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
