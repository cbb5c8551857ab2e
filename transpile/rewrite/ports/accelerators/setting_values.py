"""The values that a setting can have, also through other variables, and how to convert them."""

from collections.abc import Callable

from transpile.model.ir import values as ir
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.accelerators.value_choices import without_choices
from transpile.rewrite.ports.accelerators.variable_occurrences import Occurrence
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import literal_text


def alternatives(context: PortContext, setting: Occurrence) -> list[ir.Value]:
    """Its value on each path. The caller's own value of that very variable is left out."""
    if setting.value:
        return [(ir.Text(setting.value.text, setting.value),)]
    if setting.kind == "set":
        writes = context.job.writes_of(setting.name)
        values = [one.value for one in writes if one.node is setting.node]
    elif param := _param_given(context, setting):
        values = [one.value for one in context.job.reads_of(param.name) if one.node is param]
        if param.operand and (text := literal_text(param.operand)):
            values.append((ir.Text(text, param.operand.span),))
    else:
        values = []
    found = [one for value in values for one in without_choices(value)]
    return [one for one in found if not _is_callers(one, setting.name)]


def _is_callers(value: ir.Value, name: str) -> bool:
    piece = ir.only_piece(value)
    return isinstance(piece, ir.Symbol) and piece.name == name


def _param_given(context: PortContext, setting: Occurrence) -> nodes.Param | None:
    """The `$T` of `NAME=$T`, if it is the whole value."""
    if (start := setting.value_start) is None:
        return None
    param = next((one for one in context.params if one.span.start == start), None)
    if param is None or param.prefix or param.operator not in ("", ":-", "-", ":=", "="):
        return None
    follows = param.span.source.text[param.span.end : param.span.end + 1]
    return param if follows in " \t\n\\\"';&|)" else None


def conversions(
    context: PortContext, setting: Occurrence, convert: Callable[[str], str]
) -> list[tuple[str, Edit]]:
    """Each old value that has to change, with the edit. No other use of a variable is affected."""
    values = alternatives(context, setting)
    texts = [ir.constant(one) for one in values]
    place = _value_place(context, setting)
    found = []
    for value, text in zip(values, texts, strict=True):
        if text is None or (new := convert(text)) == text:
            continue
        piece = ir.only_piece(value)
        if isinstance(piece, ir.Text) and piece.span and _is_only_for(context, piece, setting):
            found.append((text, Edit(piece.span, new)))
        elif place and set(texts) == {text}:
            found.append((text, Edit(place, new)))
    return found


def _value_place(context: PortContext, setting: Occurrence) -> Span | None:
    """What stands for the value, if a literal can take its place."""
    if param := _param_given(context, setting):
        return None if param.operator else param.span
    node = setting.node
    if not isinstance(node, nodes.Assignment) or node.append:
        return None
    has_default = any(node.span.contains(one.span) and one.operator for one in context.params)
    return None if has_default else node.value.span


def _is_only_for(context: PortContext, text: ir.Text, setting: Occurrence) -> bool:
    """Whether the literal can be edited, and reaches nothing but this setting."""
    if not (text.span and text.verbatim and context.may_edit(text.span)):
        return False
    param = _param_given(context, setting)
    way = {one.node for one in text.via} | {param}
    names = {one.name for one in text.via}
    if param and not (param.span.contains(text.span) and "=" not in param.operator):
        names.add(param.name)
    for name in names - {setting.name}:
        writes = context.job.writes_of(name)
        if name in context.index.read_in_text or any(w.exported is not ir.NEVER for w in writes):
            return False
        for read in context.job.reads_of(name):
            if read.node not in way and not any(one.span.contains(read.span) for one in writes):
                return False
    return True
