"""Frameworks' device switches, and what a shell port cannot supply."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from transpile.model.files.framework_uses import FrameworkUse
from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.accelerators.frameworks.device_names import foreign_name
from transpile.rewrite.ports.accelerators.frameworks.framework_needs import FrameworkNeeds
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


def todos(needs: FrameworkNeeds) -> Iterator[PortComment]:
    """Those of the frameworks' entries, and the accelerators' general advice where none applies."""
    context, specific = needs.context, needs.todos(usual=False)
    source, target = context.source, context.target
    yield from specific
    for span, key, value in _foreign_settings(context):
        yield PortComment(_RULE, span, f"{key}={value} is for another accelerator")
    named = {word.strip(",:") for one in specific for word in one.reason.split()}
    for token in context.tokens:
        flag = token.text.partition("=")[0]
        if flag in source.flags and flag not in target.flags and flag not in named:
            reason = f"{flag} comes from the {source.id} fork; stock Megatron lacks it"
            yield PortComment(_RULE, token.span, reason)
    covered = [use for use in needs.uses if any(f.is_covering(target.id) for f in use.frameworks)]
    # Advice that goes by one of their flags only guesses at the framework.
    named |= {one.name for use in covered for one in use.options if one.kind == "flag"}
    advice = (*source.leaving.items(), *target.arriving.items())
    for token in context.tokens:
        if token.text.partition("=")[0] in named:
            continue
        renamed = foreign_name(context, token.text)
        reasons = (reason for pattern, reason in advice if fnmatchcase(token.text, pattern))
        for reason in [renamed] if renamed else reasons:
            yield PortComment(_RULE, token.span, reason)
    for use in _unknown_programs(needs.uses, covered) if target.arrival else ():
        calls = (use.launch.call, *use.launch.call.ancestors())
        if call := next((one for one in calls if context.may_edit(one.span)), None):
            yield PortComment(_RULE, call.span, target.arrival)


def _unknown_programs(uses: list[FrameworkUse], covered: list[FrameworkUse]) -> list[FrameworkUse]:
    """The programs that may use the devices, and of which no framework's entry says enough."""
    has_job = any(use.program.short_name != "ray" for use in covered)
    return [
        use
        for use in uses
        if use not in covered and not (has_job and _is_chore(use))
        # A shell script is marked if it is not ported too.
        if use.program.kind != "shell" and not use.is_utility
    ]


def _is_chore(use: FrameworkUse) -> bool:
    """Whether, beside the job itself, it looks like a step that prepares data."""
    if use.imports:
        return not any(name.startswith("torch") for name in use.imports)
    return not use.launch.launchers
