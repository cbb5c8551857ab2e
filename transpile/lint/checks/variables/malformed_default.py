from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, LintContext, Repair, rule
from transpile.model.ir.option_words import lone_param, written_text
from transpile.model.ir.values import NEVER
from transpile.syntax import nodes


@rule("malformed-default", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A default lacks the `-` of `:-`, or has the two signs the wrong way round.

    `GPUS=${GPUS:8}` is the text from the ninth character on, which is mostly empty, and
    `${GPUS-:8}` defaults to `:8`. Write `${GPUS:-8}`.
    """
    for assignment in context.index.nodes_of(nodes.Assignment):
        param = lone_param(assignment.value) if isinstance(assignment.value, nodes.Word) else None
        if param is None or param.index or param.prefix:
            continue
        start = param.span.start + len("${" + param.name)
        if _is_slice_for_default(context, assignment, param):
            message, width = f"this cuts characters off {param.name}, and gives it no default", 1
        elif (
            param.operator == "-"
            and param.operand
            and written_text(param.operand)[:1] == ":"
            and param.name != "DISPLAY"
        ):
            message, width = f"the default of {param.name} begins with a colon", 2
        else:
            continue
        signs = param.span._replace(start=start, end=start + width)
        yield Finding(param.span, message, "write `:-`", repair=Repair.of(Edit(signs, ":-")))


def _is_slice_for_default(
    context: LintContext, assignment: nodes.Assignment, param: nodes.Param
) -> bool:
    if (
        param.offset is None
        or param.length
        or param.offset.span.text.strip().startswith(("-", "$"))
    ):
        return False
    reads = [read for read in context.job.reads_of(param.name) if read.node is param]
    if not (param.name.isdigit() or (reads and reads[0].assigned is NEVER)):
        return False
    if isinstance(param.offset, nodes.ArithName) and context.job.writes_of(param.offset.name):
        return False
    if not isinstance(param.offset, nodes.Number) or param.name == assignment.name:
        return not isinstance(param.offset, nodes.Binary | nodes.Unary) or "/" in param.span.text
    # An option loop may cut `--name=` off an argument.
    is_in_loop = context.index.repeats(param) or context.index.enclosing(param, nodes.If)
    return param.name.isdigit() and not is_in_loop
