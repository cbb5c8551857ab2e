"""What is still for the default accelerator, in a script that seems to be on the target."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from transpile.model.launch.accelerator import Token
from transpile.rewrite.ports.accelerators.port_context import PortContext


def selections(context: PortContext) -> Iterator[Token]:
    """Settings that select the source's devices or back end. The job is not on the target yet."""
    source, target = context.source, context.target
    own = target.variable_for("visible-devices")
    has_mask = own is not None and any(one.assigns for one in context.occurrences.get(own.name, ()))
    for name, old in source.variables.items():
        new = target.variables.get(name)
        for one in context.occurrences.get(name, ()):
            if not one.assigns or context.is_message(one.node):
                continue
            value = one.value.text if one.value else ""
            if new and new.meanings and value not in new.meanings:
                if "own" in old.meanings.get(value, ()):
                    yield Token(f"{name}={value}", one.span)
            elif old.concept == "visible-devices" and not (has_mask or target.reads(name)):
                yield Token(name, one.span)
    switches = {
        f"{key}={value}"
        for key, value in source.settings.items()
        if target.settings.get(key, value) != value
    }
    yield from (one for one in context.tokens if one.text.lstrip("+") in switches)


def traces(context: PortContext) -> Iterator[Token]:
    """The source's tools, toolkit and device strings, which a finished port may have left too."""
    source = context.source
    devices = [one for one in context.target.arriving if source.id in one]
    for token in context.tokens:
        is_tool = context.foreign_tools.get(token.text) is source
        is_device = any(fnmatchcase(token.text, one) for one in devices)
        if is_tool or is_device or any(root in token.text for root in source.roots):
            yield token
