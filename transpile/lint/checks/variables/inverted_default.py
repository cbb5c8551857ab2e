import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.variables._unused_variables import is_shown
from transpile.model.index.comparisons import Comparison, comparisons
from transpile.model.ir.option_words import lone_param
from transpile.syntax import nodes
from transpile.syntax.words import literal_text

_FLAG_AT_END = re.compile(r'--[\w.-]+[ =]"?\Z')
_SWITCH_VALUES = ("", "1", "true", "yes", "on")  # to these, any value that is given is reduced


@rule("inverted-default", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A test for an empty variable is the wrong way round.

    `if [ -n "$BATCH" ]; then BATCH=4; fi` replaces the caller's value, and leaves an empty one
    empty. `if [ -z "$CKPT" ]; then OPTS="--load $CKPT"; fi` uses the variable only when it is
    empty. Swap `-n` and `-z`, or write `BATCH=${BATCH:-4}`.
    """
    for test, condition, body in _guarded_commands(context):
        param = lone_param(test.left)
        tests_emptiness = test.operator in ("-n", "-z")
        if param is None or not tests_emptiness or param.operator not in ("", "-", ":-", "+"):
            continue
        name, asks_if_set = param.name, (test.operator == "-n") != test.negated
        holder = context.index.enclosing(body, nodes.If)
        has_else = holder and holder.otherwise and holder.branches[0].body is body
        if asks_if_set and not has_else and _sets_a_default(context, name, body):
            message = f"{name} gets its default only when it has a value, and stays empty otherwise"
        elif not asks_if_set and _passes_on(context, name, body):
            message = f"{name} is passed on only when it is empty"
        else:
            continue
        yield Finding(condition.span, message, f"test with `{'-z' if asks_if_set else '-n'}`")


def _guarded_commands(context: LintContext) -> Iterator[tuple[Comparison, nodes.Node, nodes.Node]]:
    """Each lone test, with its node and what runs if it holds."""
    pairs: list[tuple[nodes.Node, nodes.Node, bool]] = []
    for node in context.index.nodes_of(nodes.If):
        first = node.branches[0]
        if len(node.branches) == 1 and len(first.condition.commands) == 1:
            pairs.append((first.condition.commands[0], first.body, False))
    for chain in context.index.nodes_of(nodes.AndOr):
        if len(chain.commands) == 2:
            pairs.append((chain.commands[0], chain.commands[1], chain.operators[0] == "||"))
    for condition, body, negated in pairs:
        inner = condition.test if isinstance(condition, nodes.Conditional) else condition
        if isinstance(inner, nodes.NotTest):
            inner, negated = inner.operand, not negated
        if len(tests := comparisons(inner)) == 1:
            yield tests[0]._replace(negated=tests[0].negated != negated), condition, body


def _sets_a_default(context: LintContext, name: str, body: nodes.Node) -> bool:
    mentions = [one for one in context.index.inside(body) if one.name == name]
    if len(mentions) != 1 or not isinstance(assignment := mentions[0].node, nodes.Assignment):
        return False
    if not isinstance(assignment.value, nodes.Word):
        return False
    text = literal_text(assignment.value)
    if text is None:
        return lone_param(assignment.value) is not None
    return text.lower() not in _SWITCH_VALUES and not text.lstrip().startswith("-")


def _passes_on(context: LintContext, name: str, body: nodes.Node) -> bool:
    mentions = [one for one in context.index.inside(body) if one.name == name]
    if any(one.writes for one in mentions) or any(
        context.index.holds(body, one) for one in ("exit", "return", "source", ".", "eval")
    ):
        return False
    plain = (
        one.node for one in mentions if isinstance(one.node, nodes.Param) and not one.node.operator
    )
    return any(_follows_a_flag(one) for one in plain if not is_shown(context, one))


def _follows_a_flag(param: nodes.Param) -> bool:
    ahead = param.span.source.line_text(param.span.line)[: param.span.column - 1]
    return _FLAG_AT_END.search(ahead) is not None
