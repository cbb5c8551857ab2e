import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.model.ir.option_words import written_text
from transpile.model.ir.values import Read, constant
from transpile.syntax import nodes

_FRACTION = re.compile(r"(?<![\w.#])(?:\d*\.\d+|\d+(?:\.\d*)?[eE][-+]?\d+)")
_ADVICE = "scale to whole numbers, or compute it with awk or python"


@rule("fraction-in-arithmetic", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """Shell arithmetic is given a number such as 0.1 or 1e9.

    Bash knows only whole numbers. It prints an error and skips the command, so the variable keeps
    no value. Write `STEPS / 10` for `STEPS * 0.1`, or use awk.
    """
    if context.index.is_for_zsh:
        return
    for node in context.index.nodes_of(nodes.ArithText):
        is_subscript = isinstance(context.index.parents[node], nodes.Subscript | nodes.Param)
        if not is_subscript and (found := _FRACTION.search(written_text(node.word))):
            yield Finding(node.span, f"bash cannot compute with {found[0]}", _ADVICE)
    for read in context.job.reads:
        if not read.dead and _is_operand(context, read):
            if _FRACTION.fullmatch(text := constant(read.value) or ""):
                message = f"{read.name} is {text}, and bash computes only with whole numbers"
                yield Finding(read.span, message, _ADVICE)


def _is_operand(context: LintContext, read: Read) -> bool:
    index, node = context.index, read.node
    if not index.is_own(node) or index.enclosing(node, nodes.Subscript):
        return False
    if isinstance(node, nodes.Param) and not (node.operator or node.prefix):
        word, _ = index.word_of(node)
        return word is not None and isinstance(index.parents[word], nodes.ArithWord)
    return isinstance(node, nodes.ArithName)
