"""Setting the variables that a framework needs, so that they reach its workers."""

import re
from collections.abc import Iterator

from transpile.model.files.framework_uses import FrameworkUse
from transpile.model.index.places import statement_at
from transpile.model.ir import values as ir
from transpile.model.job import Call
from transpile.model.launch.layers import Layer
from transpile.model.launch.options import Option
from transpile.model.launch.passed_environment import passed_variables
from transpile.packs.framework_ports import DEVICE_LIST, NeededSetting
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.accelerators.dropped_settings import Drop
from transpile.rewrite.ports.accelerators.frameworks import ray_cluster
from transpile.rewrite.ports.accelerators.frameworks.demands import Demand
from transpile.rewrite.ports.accelerators.frameworks.option_places import written
from transpile.rewrite.ports.accelerators.frameworks.steps import Step, change, literal_place
from transpile.rewrite.ports.port_comments import comment_above
from transpile.syntax import nodes
from transpile.syntax.source import Span

_SMALL_NUMBER = re.compile(r"[1-9][0-9]?")
_ONE_VARIABLE = re.compile(r'"?\$\{?([A-Za-z_]\w*)\}?"?')


def variable_steps(demand: Demand, every: list[FrameworkUse]) -> Iterator[Step]:
    action = demand.need.action
    settings = [one for one in demand.need.settings if one.kind == "variable"]
    for setting in settings:
        if action == "remove":
            yield from _removal(demand, setting)
        elif action == "mark":
            for write in demand.context.job.writes_of(setting.name)[:1]:
                yield demand.todo("", write.span)
        elif action in ("set", "change"):
            yield from _new_value(demand, setting)
    if action in ("add", "set") and (missing := [one for one in settings if _lacks(demand, one)]):
        yield from _additions(demand, missing, every)


def _removal(demand: Demand, setting: NeededSetting) -> Iterator[Step]:
    context = demand.context
    occurrences = context.occurrences.get(setting.name, [])
    assigned = [one.node for one in occurrences if isinstance(one.node, nodes.Assignment)]
    outside = [o for o in occurrences if not any(one.span.contains(o.span) for one in assigned)]
    if outside:  # the script has a use of its own for it
        return
    if demand.is_confirmed:
        yield from (Drop(demand.rule, (one,), demand.why) for one in assigned)
    elif assigned:
        yield demand.todo(f"take out {setting.name}", assigned[0].span)


def _new_value(demand: Demand, setting: NeededSetting) -> Iterator[Step]:
    context, new = demand.context, setting.value or ""
    for use in demand.uses:
        value = use.launch.environment.get(setting.name)
        if value is None or ir.constant(value) in (None, new):
            continue
        span = literal_place(context, value)
        reads = context.job.reads_of(setting.name)
        writes = context.job.writes_of(setting.name)
        is_switch = any(not any(one.span.contains(r.span) for one in writes) for r in reads)
        if span and demand.is_confirmed and not demand.others and not is_switch:
            yield change(demand, f"{setting.name} becomes {new}", Edit(span, new))
        elif not (is_switch and use.is_default(value)):  # the caller's choice
            yield demand.todo(f"set {setting.name} to {new}", writes[-1].span if writes else None)


def _lacks(demand: Demand, setting: NeededSetting) -> bool:
    name, context = setting.name, demand.context
    if any(one.assigns for one in context.in_vendor_branches.get(name, ())):
        return False
    without = [
        use
        for use in demand.uses
        if name not in use.launch.environment and not ray_cluster.hands_on(use, name)
    ]
    # The uses are only some of the paths, and may leave out the one that exports it.
    is_never_given = without == demand.uses and name not in demand.call.environment
    return is_never_given or any(use.holds(demand.need.when) for use in without)


def _additions(
    demand: Demand, missing: list[NeededSetting], every: list[FrameworkUse]
) -> Iterator[Step]:
    context, use = demand.context, demand.uses[0]
    shown = " ".join(_for_a_person(one) for one in missing)
    if not (demand.is_confirmed and demand.is_own):
        if demand.is_likely:
            yield demand.todo(f"export {shown}")
        return
    submit = ray_cluster.submission(use)
    starts = ray_cluster.starts(context.job) if submit or demand.framework.on_ray else []
    has_other_nodes = ray_cluster.has_unseen_nodes(demand, starts)
    if submit and (has_other_nodes or not starts):
        # A node's device list has to be set before Ray counts its devices.
        masks = [one for one in missing if one.value == DEVICE_LIST]
        plain = [one for one in missing if one not in masks]
        edit = ray_cluster.in_runtime_environment(context, submit, plain) if plain else None
        if edit:
            yield change(
                demand, f"hands {' '.join(one.text for one in plain)} to Ray's workers", edit
            )
        elif plain and demand.is_likely:
            texts = " ".join(one.text for one in plain)
            yield demand.todo(f"put {texts} in env_vars of Ray's runtime environment")
        if masks and demand.is_likely and not starts:
            yield demand.todo(f"export {_for_a_person(masks[0])} on each node ahead of `ray start`")
        if not (starts and masks):
            return
        missing = masks
    place = _export_place(demand, [*starts, demand.call], every)
    if place is None or _is_on_another_host(use):
        if demand.is_likely:
            yield demand.todo(f"export {shown} where {use.program.short_name} runs")
        return
    values = {one.name: _value(demand, one, place) for one in missing}
    for one in missing:
        if values[one.name] is None and demand.is_likely:
            yield demand.todo(f"export {_for_a_person(one)}", place)
    assignments = {name: f"{name}={value}" for name, value in values.items() if value}
    lists = [one.name for one in missing if one.value == DEVICE_LIST and values[one.name]]
    is_shared = _others_follow(demand, place, every)
    alone = {name: assignments.pop(name) for name in lists if is_shared}
    if not assignments:  # in a later pass, or the others would line up beside these
        yield from (_for_commands_alone(demand, *one, starts) for one in alone.items())
    else:
        guard = _guard(demand, place)
        own = _assigned(demand, list(assignments.values()), place, is_for_command=not starts)
        what = f"sets {' '.join(assignments.values())}" + (f" if {guard}" if guard else "")
        yield change(demand, what, own, *_forwarding(demand, list(assignments)))


def _others_follow(demand: Demand, place: Span, every: list[FrameworkUse]) -> bool:
    """Whether an export at `place` would reach another program, which may want more devices."""
    return any(
        use.launch.call.span != demand.call.span
        and use.program.short_name != "ray"
        and not use.is_utility
        and (use.launch.call.context.functions or use.launch.call.outermost.span.end > place.start)
        for use in every
    )


def _for_commands_alone(demand: Demand, name: str, assignment: str, starts: list[Call]) -> Step:
    """Ahead of the command, and of each `ray start` whose workers run it."""
    context, edits = demand.context, []
    for call in (*starts, demand.call):
        own = (one.node for one in (call, *call.ancestors()) if context.index.is_own(one.node))
        node = next(own, None)
        if node is None or not context.may_edit(node.span):
            return demand.todo(f"give this command and its `ray start` {assignment}")
        # As a replacement, so that the exports which are inserted here stay ahead of it.
        first = node.words[0].span
        gap = f" \\\n{first.margin}" if first.column == len(first.margin) + 1 else " "
        edits.append(Edit(first, assignment + gap + first.text))
    what = f"sets {assignment} for this job alone"
    return change(demand, what, *dict.fromkeys(edits), *_forwarding(demand, [name]))


def reach_todos(demand: Demand) -> Iterator[Step]:
    """Tasks for the variables that the script sets, but that some of the workers do not get."""
    context, use = demand.context, demand.uses[0]
    is_needed = demand.need.action in ("add", "set") and not demand.need.usual
    if not (is_needed and demand.is_own and demand.is_likely):
        return
    names = [
        one.name
        for one in demand.need.settings
        if one.kind == "variable" and one.name in use.launch.environment
        if not ray_cluster.hands_on(use, one.name) and one.name in context.occurrences
    ]
    if not names:
        return
    starts = ray_cluster.starts(context.job)
    if demand.framework.on_ray and ray_cluster.has_unseen_nodes(demand, starts):
        yield demand.todo(f"export {', '.join(names)} on the other nodes too, ahead of `ray start`")
    for layer in use.launch.layers:
        if lost := [name for name in names if _is_stopped(layer, name)]:
            yield demand.todo(f"have {layer.spec.id} hand on {', '.join(lost)}")


def _for_a_person(setting: NeededSetting) -> str:
    return setting.text.replace(DEVICE_LIST, "0,1,... (the job's devices)")


def _is_on_another_host(use: FrameworkUse) -> bool:
    return any(one.spec.id in ("ssh", "pdsh") for one in use.launch.layers)


def _export_place(demand: Demand, calls: list[Call], every: list[FrameworkUse]) -> Span | None:
    """The statement to export ahead of: one for the whole script, unless some command differs."""
    context, need = demand.context, demand.need
    rivals = [use for use in every if demand.framework in use.frameworks]
    wanting = [use for use in rivals if need.harmless or use.holds(need.when)]
    if len(calls) == 1 and len(wanting) < len(rivals):
        statement = statement_at(context.script, demand.place)
        return statement.span if statement and not demand.others else None
    # By the order of the text, so that a function that is defined above the export is no use.
    spans = [one.outermost.span for one in (*calls, *(use.launch.call for use in wanting))]
    commands = context.script.body.commands
    first = next(
        (
            index
            for index, one in enumerate(commands)
            if any(one.span.contains(span) for span in spans)
            and statement_at(context.script, one.span)
        ),
        None,
    )
    return None if first is None else commands[first].span


def _value(demand: Demand, setting: NeededSetting, place: Span) -> str | None:
    """Shell text. A value that the script or its caller may have chosen wins."""
    value = _device_list(demand, place) if setting.value == DEVICE_LIST else setting.value
    if value and (setting.value == DEVICE_LIST or demand.context.job.writes_of(setting.name)):
        return f"${{{setting.name}:-{value}}}"
    return value


def _device_list(demand: Demand, place: Span) -> str | None:
    counts = ray_cluster.device_counts(demand)
    names = {_variable_of(demand, one, place) for one in counts}
    if len(names) == 1 and (name := names.pop()):
        return f"$(seq -s, 0 $(({name} - 1)))"
    texts = {one.text or "" for one in counts}
    if len(texts) == 1 and _SMALL_NUMBER.fullmatch(text := texts.pop()):
        is_open = any(demand.uses[0].is_default(one.values[0].value) for one in counts)
        return None if is_open else ",".join(map(str, range(int(text))))
    return None


def _variable_of(demand: Demand, option: Option, place: Span) -> str | None:
    """The variable that is all of an option's value, if it has that value at `place` too."""
    spelled = written(demand.context, option.words[:2])
    if spelled is None:
        return None
    text = spelled.spans[-1].text
    found = _ONE_VARIABLE.fullmatch(text if spelled.spans[1:] else text.partition("=")[2])
    if found is None:
        return None
    writes = demand.context.job.writes_of(found[1])
    is_set = all(
        one.span.source is place.source and one.span.end <= place.start and one.kind != "local"
        for one in writes
    )
    return found[1] if is_set and writes else None


def _guard(demand: Demand, place: Span) -> str | None:
    """A test for the one input on which the need depends, such as `[ "$ENGINE" = sglang ]`."""
    tests = set()
    for use in demand.uses:
        if use.may_hold(demand.need.when) or len(use.open_questions) != 1:
            return None
        option, wanted = use.open_questions[0]
        name = _variable_of(demand, option, place)
        is_plain = name and wanted.isalnum() and not (option.text or "").startswith(("'", '"'))
        tests.add(f'[ "${name}" = {wanted} ]' if is_plain else None)
    return tests.pop() if len(tests) == 1 and not demand.is_likely else None


def _assigned(demand: Demand, assignments: list[str], place: Span, is_for_command: bool) -> Edit:
    """Beside the command's own assignments if it has some, and else as exports."""
    context, node = demand.context, demand.call.node
    guard = _guard(demand, place)
    if is_for_command and not guard and context.index.is_own(node) and node.assignments:
        last = node.assignments[-1].span
        gap = last.source.text[last.end : node.words[0].span.start]
        return Edit.after(last, "".join(gap + one for one in assignments))
    lines = [f"export {one}" for one in assignments]
    if guard:
        lines = [f"if {guard}; then", *(f"    {line}" for line in lines), "fi"]
    start = _above_comments(place)
    remark = comment_above(context.script, place, demand.why)
    text = (remark.text if remark else "") + "".join(f"{one}\n{place.margin}" for one in lines)
    return Edit(start, text)


def _above_comments(statement: Span) -> Span:
    """Its start, or that of the comment on it. A comment that heads the file is not on it."""
    source, line = statement.source, statement.line
    while line > 1 and source.line_text(line - 1).startswith(statement.margin + "#"):
        line -= 1
    if line == 1 or "#SBATCH" in source.text[source.line_start(line) : statement.start]:
        line = statement.line
    start = source.line_start(line) + len(statement.margin)
    return Span(source, start, start)


def _is_stopped(layer: Layer, name: str) -> bool:
    """Whether a launcher or a container starts its program without this exported variable."""
    passed = list(passed_variables(layer))
    if any(one.name in (name, "") for one in passed):
        return False
    if inherits := layer.spec.environment_inherits:
        listed = layer.option(*layer.spec.environment_options)
        return bool(listed) and inherits not in str(listed)
    if layer.spec.id == "mpirun":
        return bool(passed or layer.option("--host", "--hostfile"))
    return layer.spec.id == "docker"


def _forwarding(demand: Demand, names: list[str]) -> Iterator[Edit]:
    for layer in demand.uses[0].launch.layers:
        lost = [name for name in names if _is_stopped(layer, name)]
        if not lost or layer.spec.environment_separator:
            continue
        flag = layer.spec.environment_options[0]
        alike = [one for one in layer.options if one.name == flag]
        words = alike[-1].words if alike else layer.command[-1:]
        if place := written(demand.context, words):
            spelling = alike[-1].spelling if alike else flag
            yield place.followed_by([f"{spelling} {name}" for name in lost])
