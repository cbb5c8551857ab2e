import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.model.ir.option_words import written_text
from transpile.model.ir.values import constant, leaves, render
from transpile.syntax import nodes

_OPERAND = r"(?:\0|\d+|[A-Za-z_]\w*)"
_FORMULA = re.compile(rf"{_OPERAND}(?: ?[-+*/%] ?{_OPERAND})+")
_UNCOMPUTED = re.compile(r"\d+(?:[*+]\d+)+")
_SPACED = re.compile(r"\d+(?: [*+/] \d+)+")
_TAKES_DIMENSIONS = re.compile(r"\A-*size|resolution|image|video|shape|pixel|freq|layout|pattern")


@rule("arithmetic-as-command", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """Arithmetic lacks the double parentheses of `$(( ))`.

    `$( $STEPS - $WARMUP )` runs a number as a command, and the result is empty. `N=($A * $B)` makes
    an array, and `N=$A*$B` keeps the text, which a program then rejects as a number (a warning).
    """
    for node in context.index.nodes_of(nodes.CommandSub):
        command = node.body.commands[0] if len(node.body.commands) == 1 else None
        if isinstance(command, nodes.Simple) and _is_formula(context, command.words):
            message = "this runs its first operand as a command, so the result is empty"
            yield Finding(node.span, message, "write `$(( ... ))`")
    for array in context.index.nodes_of(nodes.ArrayLiteral):
        words = tuple(element.value for element in array.elements)
        if len(words) > 1 and _is_formula(context, words):
            yield Finding(
                array.span, "this makes an array, and computes nothing", "write `$(( ... ))`"
            )
    for option in context.options:
        value = option.value
        if option.kind == "flag" and _SPACED.fullmatch(" ".join(map(str, option.values))):
            if span := context.word_span(option.values[1]):
                message = f"`{option.spelling}` gets each of these words, and nothing computes them"
                yield Finding(span, message, "write `$(( ... ))`")
        if value is None or len(value.value) < 2 or not _UNCOMPUTED.fullmatch(value.text or ""):
            continue
        signs = (one.span for one in leaves(value.value) if not render((one,)).isdigit())
        if not _TAKES_DIMENSIONS.search(option.name) and (span := context.own_span(*signs)):
            message = f"`{option.spelling}` gets the text `{value.text}`, which nothing computes"
            yield Finding(span, message, "write `$(( ... ))`", severity="warning")


def _is_formula(context: LintContext, words: tuple[nodes.Word, ...]) -> bool:
    text = " ".join(map(written_text, words))
    if not _FORMULA.fullmatch(text):
        return False
    first = words[0].parts[0]
    name = first.name if isinstance(first, nodes.Param) else re.split(r"\W", text)[0]
    values = [constant(write.value) for write in context.job.writes_of(name)]
    if text[0].isdigit() or (values and all((one or "").isdigit() for one in values)):
        return True
    # `$TOOL - file` and `$DIR/$TOOL` are commands.
    is_variable = isinstance(first, nodes.Param) or (bool(values) and name.isupper())
    return (
        is_variable
        and re.search(r" [-+*/%] [\0\d]|[\0\w][*+][\0\d]", text) is not None
        and not any(one and not one.isdigit() for one in values)
    )
