import re
from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, LintContext, Repair, rule
from transpile.model.ir.option_words import written_text
from transpile.model.ir.values import NEVER
from transpile.syntax import nodes

_NUMERIC = re.compile(r"(?i)(\A|_)(num|nproc|nnodes|port|rank|size|steps|epochs)(_|\Z)")


@rule("malformed-default", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A default lacks the `-` of `:-`, or has the two signs the wrong way round.

    `GPUS=${GPUS:8}` is the text from the ninth character on, which is mostly empty, and
    `${GPUS-:8}` defaults to `:8`. Write `${GPUS:-8}`.
    """
    for param in context.index.nodes_of(nodes.Param):
        is_special = not param.name.replace("_", "").isalnum()
        if is_special or not param.operator or param.index or param.prefix:
            continue
        if _is_no_slice(context, param):
            message, width = f"this cuts characters off {param.name}, and gives it no default", 1
        elif _begins_with_colon(param):
            message, width = f"the default of {param.name} begins with a colon", 2
        else:
            continue
        start = param.span.start + len("${" + param.name)
        signs = param.span._replace(start=start, end=start + width)
        yield Finding(param.span, message, "write `:-`", repair=Repair.of(Edit(signs, ":-")))


def _begins_with_colon(param: nodes.Param) -> bool:
    text = written_text(param.operand) if param.operand else ""
    return param.operator == "-" and text.startswith(":") and param.name != "DISPLAY"


def _is_no_slice(context: LintContext, param: nodes.Param) -> bool:
    offset, index = param.offset, context.index
    if offset is None or param.length:
        return False
    if re.match(r"""\s*["'][^$]|\.*/|\d*\.\d|\d+e-\d""", offset.span.text):
        return True
    is_input = param.name.isdigit() or any(
        read.node is param and read.assigned is NEVER for read in context.job.reads_of(param.name)
    )
    assignment = index.enclosing(param, nodes.Assignment)
    if is_input and isinstance(offset, nodes.Number) and _NUMERIC.search(param.name):
        return True
    if not is_input or assignment is None:
        return False
    if isinstance(offset, nodes.ArithName):
        return not context.job.writes_of(offset.name)
    # An option loop may cut `--name=` off an argument.
    cuts_option = index.repeats(param) or index.enclosing(param, nodes.If) is not None
    is_stored = param.name == assignment.name or (param.name.isdigit() and not cuts_option)
    return isinstance(offset, nodes.Number) and is_stored
