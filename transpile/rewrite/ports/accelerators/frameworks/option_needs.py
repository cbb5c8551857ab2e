"""Adding, changing, removing and marking a program's options."""

from collections.abc import Iterator
from os.path import commonprefix
from pathlib import PurePath

from transpile.model.files.framework_uses import FrameworkUse
from transpile.model.files.hydra_configs import hydra_commands
from transpile.model.index.places import statement_at
from transpile.model.ir import values as ir
from transpile.model.launch.layers import Program
from transpile.model.launch.options import Option, is_opaque
from transpile.packs.framework_ports import NeededSetting
from transpile.packs.settings import dashed
from transpile.project.python.tables import table_entry
from transpile.rewrite.edits import Edit
from transpile.rewrite.ports.accelerators.dropped_settings import Drop
from transpile.rewrite.ports.accelerators.frameworks.demands import Demand, branches_for_target
from transpile.rewrite.ports.accelerators.frameworks.option_places import Written, written
from transpile.rewrite.ports.accelerators.frameworks.steps import Step, change, literal_place
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.port_comments import PortComment, comment_above
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import walk


def option_steps(demand: Demand) -> Iterator[Step]:
    need = demand.need
    settings = [one for one in demand.need.settings if one.kind != "variable"]
    if need.action == "mark":
        yield from _marks(demand, settings)
        return
    if need.action in ("add", "set"):
        yield from _additions(demand, settings)
    for setting in settings:
        for option in _given(demand.uses, setting):
            if need.action == "remove":
                yield from _removal(demand, setting, option)
            elif need.action != "add" and option.value:
                yield from _new_value(demand, setting, option, option.value)


def _given(uses: list[FrameworkUse], setting: NeededSetting) -> list[Option]:
    found = (one for use in uses for one in use.named(setting.name))
    return list({(one.span, str(one)): one for one in found}.values())


def _may_touch(demand: Demand, setting: NeededSetting, option: Option) -> bool:
    """Whether no path that the need is not for has the option from the same place."""
    shared = any(one.span == option.span for one in _given(demand.others, setting))
    return demand.is_confirmed and (demand.need.harmless or not shared)


def _marks(demand: Demand, settings: list[NeededSetting]) -> Iterator[PortComment]:
    """One for each statement that holds some of the options."""
    context = demand.context
    groups: dict[object, list[Option]] = {}
    for option in (one for setting in settings for one in _given(demand.uses, setting)):
        span = option.span
        is_own = span is not None and span.source is context.script.source
        if (span and is_own and not context.may_edit(span)) or _is_known(demand, option):
            continue
        statement = statement_at(context.script, span) if span and is_own else None
        groups.setdefault(statement, []).append(option)
    for options in groups.values():
        yield demand.todo("", options[0].span, demand.why_of(*options))


def _is_known(demand: Demand, option: Option) -> bool:
    """Whether a need that marks what a table lacks has nothing to say of the option."""
    entry = table_entry(demand.need.stock)
    if entry is None:
        return False
    context = demand.context
    needs = (n for n in demand.framework.needs if n.concerns(context.source.id, context.target.id))
    named = {one.name for need in needs for one in need.settings}
    return (
        option.words[0].text is None
        and "=" not in option.words[0].known_start
        or option.name in (*named, *context.target.flags)
        or any(map(entry.interface.declares, (option.name, dashed(option.name))))
    )


def _removal(demand: Demand, setting: NeededSetting, option: Option) -> Iterator[Step]:
    place = written(demand.context, option.words[: 1 if setting.value is None else 2])
    why = demand.why_of(option)
    if place is None or not _may_touch(demand, setting, option):
        yield demand.todo(f"remove {option.name}{_elsewhere(demand, option)}", option.span, why)
        return
    if line := place.with_comment(demand.context):
        yield Drop(demand.rule, line, why, shown=place.span.text)
    else:
        yield Drop(demand.rule, place.holders or place.with_blanks(), why)
    for setting_of_value in _only_read_at(demand.context, place.span):
        reason = f"only {option.name} used {setting_of_value.name}"
        yield Drop(demand.rule, (setting_of_value,), reason)


def _only_read_at(context: PortContext, span: Span) -> Iterator[nodes.Assignment]:
    """The plain assignments of variables that nothing but this text reads."""
    for name in dict.fromkeys(one.name for one in context.params if span.contains(one.span)):
        writes = context.job.writes_of(name)
        settings = [
            one.node
            for one in writes
            if isinstance(one.node, nodes.Assignment) and context.may_edit(one.span)
            if one.kind == "assign" and one.exported is ir.NEVER
            if not any(isinstance(part, nodes.CommandSub) for part in walk(one.node))
        ]
        places = [span, *(one.span for one in settings)]
        reads = [one.span for one in context.job.reads_of(name)]
        reads += [one.span for one in context.index.expansions_of(name)]
        is_read = any(not any(place.contains(one) for place in places) for one in reads)
        if len(settings) == len(writes) and not is_read and name not in context.index.read_in_text:
            yield from settings


def _elsewhere(demand: Demand, option: Option) -> str:
    span = option.span
    if span and span.source is demand.context.script.source:
        return ""
    return f" in {PurePath(span.source.name).name}" if span else " in the program's settings file"


def _new_value(
    demand: Demand, setting: NeededSetting, option: Option, value: ir.Field
) -> Iterator[Step]:
    new = setting.value or ""
    if (value.text or "").strip("'\"").lower() == new.lower():
        return
    context, remark = demand.context, None
    span = literal_place(context, value.value, beside=option.words[0].value[0].via)
    if span is None and (place := written(context, option.words[:2])):
        span = _value_in(place, option)
        if span and span.text.strip("'\"") != value.text:  # a variable no longer decides
            remark = comment_above(context.script, span, f"was `{option.name} {span.text}`")
    if _varies(demand, setting, option):
        task = f"{option.name} takes several values here; keep only the run with {new}"
        yield demand.todo(task, option.span)
    elif span and _may_touch(demand, setting, option):
        edits = filter(None, (remark, Edit(span, new)))
        yield change(demand, f"{option.name} becomes {new}", *edits)
    else:
        yield demand.todo(f"set {option.name} to {new}{_elsewhere(demand, option)}", option.span)


def _varies(demand: Demand, setting: NeededSetting, option: Option) -> bool:
    """Whether a loop or a function repeats the command with other values, to compare them."""
    values = {
        (use.launch.call, str(one))
        for use in demand.uses
        for one in use.named(setting.name)
        if one.span == option.span
    }
    if any(a is not b and x != y for a, x in values for b, y in values):
        return True
    loop = demand.call.context.loop
    reads = (read for word in option.values[:1] for read in word.via)
    return bool(loop) and any(
        one.kind in ("loop", "input") for read in reads for one in read.writes.values()
    )


def _value_in(place: Written, option: Option) -> Span | None:
    """The text of the value, whatever gives it."""
    if len(place.spans) > 1:
        return place.spans[1]
    span = place.span
    head, equals, _ = span.text.partition("=")
    quoted = head.startswith(("'", '"'))
    if not equals or option.name not in head or (quoted and span.text[-1] != head[0]):
        return None
    return span._replace(start=span.start + len(head) + 1, end=span.end - quoted)


def _additions(demand: Demand, settings: list[NeededSetting]) -> Iterator[Step]:
    # An option that some paths have is the owner's choice for each of them.
    missing = [one for one in settings if not _given(demand.uses, one)]
    provided = branches_for_target(demand.context)
    missing = [one for one in missing if not any(one.name in span.text for span in provided)]
    missing = [one for one in missing if not _is_foreign(demand, one)]
    if not missing:
        return
    texts = [_spelled(demand, one) for one in missing]
    place = _neighbour(demand, missing[0]) if demand.is_confirmed else None
    if place:
        yield change(demand, f"adds {' '.join(texts)}", place.followed_by(texts))
    elif demand.is_likely:
        where = "" if demand.is_own else f" in {PurePath(demand.call.span.source.name).name}"
        yield demand.todo(f"give {demand.uses[0].program.short_name}{where} {' '.join(texts)}")


def _is_foreign(demand: Demand, setting: NeededSetting) -> bool:
    """Whether the program's source shows that it has no such option."""
    if setting.kind == "flag":
        return all(use.rejects(setting.name) for use in demand.uses)
    # Tuning is no reason to add a key that the pack expected to find in the config.
    return demand.need.usual and setting.text[0] != "+" == _spelled(demand, setting)[0]


def _spelled(demand: Demand, setting: NeededSetting) -> str:
    """Hydra wants `+` for a key that its config lacks, and refuses it for any other."""
    if setting.kind == "override":
        for command in hydra_commands(demand.context.job, [demand.uses[0].launch]):
            if command.keys.at(setting.name.split(".")):
                return setting.text.lstrip("+")
            if command.is_complete:
                return "+" + setting.text.lstrip("+")
    return setting.text


def _neighbour(demand: Demand, setting: NeededSetting) -> Written | None:
    """What the new option goes behind: the one that is most like it, or else the last."""
    usable = _own_words(demand)
    program = demand.uses[0].program
    last = program.word  # of the program's name, its subcommand and its model
    candidates: list[Option] = []
    for option in program.options:
        if any(word.many for word in option.words):
            if candidates:
                break  # what the caller adds comes last, and so it wins
        elif option.kind == "positional" and not candidates:
            last = option.words[0]
        elif option.name and option.span in usable and not any(map(is_opaque, option.words[2:])):
            candidates.append(option)
    candidates.sort(key=lambda one: _likeness(demand, one.name, setting))
    places = (written(demand.context, one.words) for one in reversed(candidates))
    if place := next(filter(None, places), None):
        return place
    if demand.others and not demand.need.harmless:
        return None
    word, later = last.word, program.arguments[_position(program, last) :]
    if word and demand.context.index.is_own(word) and all(one.word is not word for one in later):
        return Written((word.span,), (word,)) if demand.context.may_edit(word.span) else None
    place = written(demand.context, (last,))
    return place if place and not last.via else None


def _position(program: Program, word: ir.Field) -> int:
    """How many arguments there are up to and with this word."""
    return next((at + 1 for at, one in enumerate(program.arguments) if one is word), 0)


def _own_words(demand: Demand) -> set[Span | None]:
    """Where the arguments are written that each path with the need has, and no other command."""
    each = ({word.span for word in use.program.arguments} for use in demand.uses)
    unwanted = [] if demand.need.harmless else [use.program.arguments for use in demand.others]
    unwanted += [
        call.words
        for call in demand.context.job.calls
        if call.starts_program and call.span != demand.call.span
        if call not in demand.call.ancestors() and not _is_same_program(demand, call.words)
    ]
    return set.intersection(*each) - {word.span for words in unwanted for word in words}


def _is_same_program(demand: Demand, words: tuple[ir.Field, ...]) -> bool:
    """Whether another command starts the program too, and so may share its options."""
    program = demand.uses[0].program
    return program.is_python and any(str(word) == program.name for word in words)


def _likeness(demand: Demand, name: str, setting: NeededSetting) -> int:
    if setting.kind == "override":
        return len(commonprefix([name.split("."), setting.name.split(".")]))
    beside = demand.framework.beside
    return len(beside) - beside.index(name) if name in beside else 0
