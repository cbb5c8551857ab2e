"""Frameworks' device switches, and what a shell port cannot supply."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.port_comments import PortComment
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import literal_text

_RULE = "accelerator/framework"


def switches(context: PortContext) -> Iterator[Fix]:
    for span, key, _ in _foreign_settings(context):
        if new := context.target.settings.get(key):
            edit = Edit(span, new)
            yield Fix(_RULE, (edit,), f"{key} is {new} on {context.target.id}", safe=False)


def _foreign_settings(context: PortContext) -> Iterator[tuple[Span, str, str]]:
    """Each `key=value` that is for another accelerator: the value's span, the key and the value."""
    known = {pair for one in context.others for pair in one.settings.items()}
    known -= set(context.target.settings.items())
    words = [(one.span, literal_text(one)) for one in context.nodes if isinstance(one, nodes.Word)]
    seen = set()
    for span, text in (*words, *((token.span, token.text) for token in context.tokens)):
        key, _, value = (text or "").lstrip("+").partition("=")
        if (key, value) in known and (at := span.text.rfind(value)) >= 0:
            place = span._replace(start=span.start + at, end=span.start + at + len(value))
            if place not in seen:
                seen.add(place)
                yield place, key, value


def todos(context: PortContext) -> Iterator[PortComment]:
    source, target = context.source, context.target
    for span, key, value in _foreign_settings(context):
        yield PortComment(_RULE, span, f"{key}={value} is for another accelerator")
    for token in context.tokens:
        flag = token.text.partition("=")[0]
        if flag in source.flags and flag not in target.flags:
            reason = f"{flag} comes from the {source.id} fork; stock Megatron lacks it"
            yield PortComment(_RULE, token.span, reason)
    for pattern, reason in (*source.leaving.items(), *target.arriving.items()):
        for token in context.tokens:
            if fnmatchcase(token.text, pattern):
                yield PortComment(_RULE, token.span, reason)
    if target.arrival:
        for launch in context.launches:
            calls = (launch.call, *launch.call.ancestors())
            if call := next((one for one in calls if context.may_edit(one.span)), None):
                yield PortComment(_RULE, call.span, target.arrival)
