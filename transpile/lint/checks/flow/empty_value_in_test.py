import re
from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, LintContext, Repair, rule
from transpile.lint.checks.flow._unset_variables import outside_symbol
from transpile.model.index.comparisons import comparisons
from transpile.model.index.mentions import NUMERIC_TESTS
from transpile.model.ir.values import Read, constant, render, tests_in
from transpile.syntax import nodes
from transpile.syntax.words import literal_text


@rule("empty-value-in-test", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A `[ ]` test gives the wrong answer when its unquoted variable is empty.

    The empty value vanishes. `[ -n $X ]` is then true, and `[ $X != none ]` prints an error and is
    false, so the wrong branch runs. Quote the variable, and give a number a default. Tests whose
    error leads to the right branch anyway, such as `[ $X = yes ]`, are not reported.
    """
    for command in context.index.nodes_of(nodes.Simple):
        tests = comparisons(command)
        if len(tests) != 1 or tests[0].negated:
            continue
        operator, word, right, _ = tests[0]
        if operator == "-n" and command.words[1] is not word:  # `[ $X ]` is false, as it should be
            effect = "is true all the same"
        elif operator in ("!=", *NUMERIC_TESTS) and right and literal_text(right):
            effect = "prints an error and is false"
        else:
            continue
        param = word.parts[0] if len(word.parts) == 1 else None
        if not isinstance(param, nodes.Param) or param.operator or param.prefix or param.index:
            continue
        reads = [r for r in context.job.reads_of(param.name) if r.node is param and not r.dead]
        if not any(_may_be_empty(read, operator) for read in reads):
            continue
        numeric = operator in NUMERIC_TESTS
        mended = f'"${{{param.name}:-0}}"' if numeric else f'"{word.span.text}"'
        yield Finding(
            word.span,
            f"when ${param.name} is empty it vanishes, and the test {effect}",
            f"write {mended}",
            repair=None if numeric else Repair.of(Edit(word.span, mended)),
        )


def _may_be_empty(read: Read, operator: str | None) -> bool:
    if constant(read.value) == "":
        return True
    if operator == "-n":  # the test itself says that it may be
        return constant(read.value) is None
    optional = not read.nounset and outside_symbol(read.value) is not None
    if operator != "!=" or any(test.operands for test in tests_in(read.guard)):
        return False
    return optional or re.fullmatch(r"\$\{\w+:-\}", render(read.value)) is not None
