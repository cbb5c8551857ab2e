import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.model.ir.option_words import written_text
from transpile.syntax import nodes

_RANGE = re.compile(r"\{(?:\0\.\.[\0\d]+|\d+\.\.\0)(?:\.\.[\0\d]+)?\}")


@rule("malformed-list", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """The words of a loop or an array are written as in another language.

    `{1..$N}` is one word, since braces are expanded before variables: write `$(seq 1 "$N")`. In
    `(1e-4, 3e-4)` the comma stays in the first element (a warning): blanks alone separate them.
    """
    if context.index.is_for_zsh:
        return
    index = context.index
    lists = [loop.words for loop in index.nodes_of(nodes.For) if loop.words]
    for array in index.nodes_of(nodes.ArrayLiteral):
        lists.append(tuple(element.value for element in array.elements))
    for words in lists:
        for word in words:
            if _RANGE.fullmatch(written_text(word)):
                message = "a range in braces cannot hold a variable, so this is one word"
                yield Finding(word.span, message, "use `$(seq FIRST LAST)`")
        if len(words) > 1 and all(word.span.text.endswith(",") for word in words[:-1]):
            message = "the commas become a part of these words"
            yield Finding(words[0].span, message, "delete the commas", severity="warning")
