from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, Label, LintContext, Repair, rule
from transpile.lint.checks.variables._unused_variables import is_shown
from transpile.model.index.comparisons import comparisons
from transpile.model.ir.values import Write
from transpile.syntax import nodes


@rule("array-as-scalar", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """An array is read without `[@]`, which gives only its first element.

    `for x in $LIST` makes one turn, and `$OPTS` passes one word. Write `"${LIST[@]}"`, or
    `${LIST[0]}` if the first element is meant.
    """
    if context.index.is_for_zsh:
        return
    index, seen = context.index, set()
    for read in context.job.reads if index.nodes_of(nodes.ArrayLiteral) else ():
        param = read.node
        if not isinstance(param, nodes.Param) or param.index or param.prefix or param in seen:
            continue
        if not index.is_own(param) or read.dead or is_shown(context, param):
            continue
        writes = list(read.writes.values())
        word, quoted = index.word_of(param)
        is_compared = word is not None and comparisons(index.parents[word])
        if not writes or not all(map(_is_list, writes)) or is_compared:
            continue
        is_looped = word is not None and isinstance(index.parents[word], nodes.For)
        if not is_looped and not any(map(_has_several, writes)):
            continue
        seen.add(param)
        whole = f"${{{param.name}[@]}}"
        is_plain = word is not None and not param.operator and not quoted and len(word.parts) == 1
        yield Finding(
            param.span,
            f"{param.name} is an array, so this gives only its first element",
            f'write `"{whole}"`',
            (Label(writes[0].span.head(len(param.name)), "made an array here"),),
            repair=Repair.of(Edit(param.span, f'"{whole}"')) if is_plain else None,
        )


def _is_list(write: Write) -> bool:
    """One element that is text stays whole."""
    node = write.node
    if not isinstance(node, nodes.Assignment) or not isinstance(node.value, nodes.ArrayLiteral):
        return False
    elements = node.value.elements
    if len(elements) != 1 or node.append:
        return True
    return any(isinstance(part, nodes.Param | nodes.CommandSub) for part in elements[0].value.parts)


def _has_several(write: Write) -> bool:
    node = write.node
    assert isinstance(node, nodes.Assignment) and isinstance(node.value, nodes.ArrayLiteral)
    return len(node.value.elements) + node.append > 1
