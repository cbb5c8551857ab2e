"""The Ray cluster of a script: its resources, its nodes, and the environment of its workers."""

import re
from collections.abc import Iterator
from itertools import pairwise

from transpile.model.files.framework_uses import FrameworkUse
from transpile.model.job import Call, Job
from transpile.model.launch.layers import Layer
from transpile.model.launch.options import Option, program_options
from transpile.packs.framework_ports import FrameworkPort, NeededSetting
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.accelerators.frameworks.demands import Demand
from transpile.rewrite.ports.accelerators.frameworks.option_places import written
from transpile.rewrite.ports.accelerators.frameworks.steps import Step, change
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.syntax.source import Span

_GPU = "GPU"  # the one resource with an option of its own
_INLINE, _FILE = "--runtime-env-json", "--runtime-env"
_ENV_VARS = re.compile(r"""(\\?")env_vars\\?"\s*:\s*\{(\s*)(\}?)""")
# The one entry of `--resources`, as the shell has it: '{"NPU": '$N'}' or "{\"NPU\": $N}".
_ONE_RESOURCE = re.compile(
    r"""['"]\{ *\\?"(\w+)\\?" *: *['"]*(\d+|\$\w+|\$\{[\w:-]+\})['"]* *\}['"]"""
)


def starts(job: Job) -> list[Call]:
    """The calls of `ray start`."""
    return [
        call
        for call in job.calls
        if call.starts_program and ("ray", "start") in pairwise(one.text for one in call.words)
    ]


def submission(use: FrameworkUse) -> Layer | None:
    """The `ray job submit` that starts the program."""
    return next((one for one in use.launch.launchers if one.spec.id == "ray"), None)


def has_unseen_nodes(demand: Demand, own_starts: list[Call]) -> bool:
    """Whether the job has nodes that this script's exports do not reach."""
    options = [one for use in demand.uses for one in use.named(demand.framework.nodes)]
    has_several = any((one.text or "").isdecimal() and one.text != "1" for one in options)
    joins = [call for call in own_starts if any(str(w).startswith("--address") for w in call.words)]
    over_ssh = any(
        one.name in ("ssh", "pdsh") for call in joins for one in (call, *call.ancestors())
    )
    return over_ssh or (has_several and not joins)


def device_counts(demand: Demand) -> list[Option]:
    """The option that says how many devices a node has, on each path. Empty if there is none."""
    for call in starts(demand.context.job):
        paths = (program_options(one.words) for one in call.variants(environment=False))
        if counts := [one for options in paths for one in options if one.name == "--num-gpus"]:
            return counts
    framework = demand.framework
    if any(use.named(name) for use in demand.uses for name in framework.more_devices):
        return []
    return [one for use in demand.uses for one in use.named(framework.devices)[-1:]]


def hands_on(use: FrameworkUse, name: str) -> bool:
    """Whether a runtime environment in the command has the variable."""
    inline = (layer := submission(use)) and layer.option(_INLINE)
    texts = [str(inline), *(one.text for one in _sources(inline))] if inline else []
    is_there = any(re.search(rf"""["']{name}\\?["']""", text) for text in texts)
    return is_there or bool(use.named(f"*.env_vars.{name}"))


def _sources(option: Option) -> list[Span]:
    """Where its value is spelled, which may be a here-document that a command prints."""
    spans = []
    for value in option.values[:1]:
        spans += [write.span for read in value.via for write in read.writes.values()]
        spans += [value.word.span] if value.word else []
    return spans


def in_runtime_environment(
    context: PortContext, submit: Layer, settings: list[NeededSetting]
) -> Edit | None:
    """None if the environment is in a file, or is not spelled out in this one.

    An edit that makes the first entry replaces text, so that a second one waits for the next pass.
    """
    entries = [f'"{one.name}": "{one.value}"' for one in settings]
    inline = submit.option(_INLINE)
    if inline is None:
        place = written(context, submit.command[-1:])
        if submit.option(_FILE) or submit.open_ended or not (place and place.holders):
            return None
        if not context.index.is_own(submit.call.node):
            return None
        more = place.followed_by([f"""{_INLINE}='{{"env_vars": {{{", ".join(entries)}}}}}'"""])
        return Edit(place.span, place.span.text + more.text)
    for span in _sources(inline):
        if context.may_edit(span):
            if found := _ENV_VARS.search(span.source.text, span.start, span.end):
                quote, gap, is_empty = found.groups()
                text = f",{gap or ' '}".join(one.replace('"', quote) for one in entries)
                place_in_text = span._replace(start=found.end(2), end=found.end())
                return Edit(place_in_text, text + (is_empty or f",{gap or ' '}"))
    return None


def resource_steps(demand: Demand) -> Iterator[Step]:
    """Declare the devices of `ray start` under the name that Ray has for them."""
    context, new = demand.context, demand.need.operand
    ports = context.rules.of_type(FrameworkPort)
    known = {need.operand for one in ports for need in one.needs if need.action == "resource"}
    use = demand.uses[0]
    counts, lists = use.named("--num-gpus"), use.named("--resources")
    old = [one for one in lists if any(f'"{name}"' in str(one) for name in known - {new})]
    if new != _GPU:
        old += [one for one in counts if one.text != "0"]
    for option in old:
        place = written(context, option.words[:2])
        count = None
        if place and place.holders and context.index.is_own(demand.call.node):
            value = place.spans[1].text if place.spans[1:] else place.span.text.partition("=")[2]
            if option in counts:
                count = value.strip('"')
            elif found := _ONE_RESOURCE.fullmatch(value):
                count = found[2]
        is_alone = len(counts) + len(lists) == 1
        if place and count and is_alone and demand.is_confirmed and not set(count) & set("\"'"):
            text = _declaration(new, count)
            yield change(demand, f"{option.name} becomes {text}", Edit(place.span, text))
        else:
            task = f"declare the devices with {_declaration(new, 'N')} in place of {option.name}"
            yield demand.todo(task, option.span)


def _declaration(resource: str, count: str) -> str:
    if resource == _GPU:
        return f"--num-gpus={count}"
    if count.isalnum():
        return f"""--resources='{{"{resource}": {count}}}'"""
    return f'--resources="{{\\"{resource}\\": {count}}}"'
