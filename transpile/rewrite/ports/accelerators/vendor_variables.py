"""Renaming, converting, dropping and marking variables."""

import re
from collections.abc import Iterator, Sequence
from functools import partial

from transpile.model.ir import values as ir
from transpile.packs.accelerators import VariableSpec
from transpile.packs.values import convert_value
from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.accelerators import site_settings, text_settings, value_uses
from transpile.rewrite.ports.accelerators.dropped_settings import Drop
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.accelerators.setting_values import alternatives, conversions
from transpile.rewrite.ports.accelerators.stale_comments import names_in_comments
from transpile.rewrite.ports.accelerators.variable_occurrences import Occurrence
from transpile.rewrite.ports.accelerators.wording import series
from transpile.rewrite.ports.port_comments import PortComment, comment_above
from transpile.syntax import nodes
from transpile.syntax.walk import children
from transpile.syntax.words import command_name, literal_text

_RULE = "accelerator/variable"
_FORWARDING = ("-x", "-e", "--env")
_TESTS = ("[", "test", "grep", "echo")  # their -x and -e forward nothing
_ONLY_ASSIGNMENTS = re.compile(r"""(["'])(?:\s*[A-Z_]\w*=[^\s"']*)+\s*\1""")


def is_foreign(context: PortContext, name: str) -> bool:
    """Whether it is for other accelerators only. A name that is spelled out beats a pattern."""
    target = context.target
    if name in context.kept:
        return False
    if spec := target.variables.get(name):
        return bool(spec.only_under) and not context.launchers.intersection(spec.only_under)
    if name in target.known or name in target.keeps:
        return False
    if target.reads(name):
        # Such a name is one vendor's addition to a shared prefix, unless a shared stack lists it.
        declared = context.rules.accelerators.declared.values()
        shared = sum(one.spells(name) for one in context.others) > 1
        return not shared and any(one.spells(name) for one in declared)
    return any(one.reads(name) for one in context.others)


def _specs(context: PortContext, name: str) -> tuple[VariableSpec, ...]:
    """What a name means to each vendor, and first to the one that the script is for."""
    own = context.source.variables.get(name)
    return (*filter(None, [own]), *context.rules.accelerators.specs(name))


def counterpart(context: PortContext, name: str) -> VariableSpec | None:
    """The target's variable for the same concept."""
    for spec in _specs(context, name):
        if found := context.target.variable_for(spec.concept, context.launchers):
            return found
    return None


def new_names(context: PortContext) -> dict[str, VariableSpec]:
    """The variables to rename. Two that are both set never merge into one."""
    taken = {name for name in context.occurrences if _is_set(context, name)}
    found = {}
    # The old accelerator's own name for a concept is the one that took effect.
    order = list(context.source.variables)
    names = sorted(context.occurrences, key=lambda n: order.index(n) if n in order else len(order))
    for name in names:
        new = counterpart(context, name) if is_foreign(context, name) else None
        if new and _is_only_cleared(context, name):
            continue
        if new and new.name not in taken and not _shared_with_vendor_branch(context, name):
            found[name] = new
            if name in taken:
                taken.add(new.name)
    return found


def _is_only_cleared(context: PortContext, name: str) -> bool:
    """Whether it is unset and never set, as to get rid of another vendor's mask.

    Under a new name that would discard the mask in use, unless it is that very mask.
    """
    if _is_set(context, name) or not any(one.unsets for one in context.occurrences[name]):
        return False
    own = context.source.variable_for("visible-devices", context.launchers)
    masks = (one for one in context.occurrences if _is_mask(context, one))
    return own is None or name != own.name or any(_is_set(context, one) for one in masks)


def _is_mask(context: PortContext, name: str) -> bool:
    return any(spec.concept == "visible-devices" for spec in _specs(context, name))


def _is_set(context: PortContext, name: str) -> bool:
    return any(
        one.assigns and not context.is_message(one.node) for one in context.occurrences[name]
    )


def _shared_with_vendor_branch(context: PortContext, name: str) -> bool:
    """Whether a value passes between a branch that is left alone and the rest."""
    inside = context.in_vendor_branches.get(name, [])
    return bool(inside) and any(one.kind == "read" for one in (*inside, *context.occurrences[name]))


def renames(context: PortContext) -> Iterator[Fix]:
    renamed, target = new_names(context), context.target
    remarks: dict[str, list[Occurrence]] = {}
    for one in names_in_comments(context):
        remarks.setdefault(one.name, []).append(one)
    for name, occurrences in context.occurrences.items():
        if new := renamed.get(name) or target.variables.get(name):
            edits = [Edit(one.span, new.name) for one in occurrences if name != new.name]
            told = [f"{name} is called {new.name} on {target.id}"] if edits else []
            for occurrence in occurrences:
                for reason, more in _new_values(context, occurrence, new):
                    told += [reason]
                    edits += more
            if edits:
                edits += _in_comments(context, remarks.get(name, []), new)
                reason = "; ".join(dict.fromkeys(told))
                yield Fix("accelerator/rename", tuple(dict.fromkeys(edits)), reason, safe=False)
    # A usage line, or a setting that is switched off, is only of use with the new name.
    for name in sorted(remarks.keys() - context.occurrences.keys()):
        new = counterpart(context, name) if is_foreign(context, name) else None
        if new and name not in context.in_vendor_branches:
            lines = {one.node for one in remarks[name] if one.assigns}
            if edits := _in_comments(context, [r for r in remarks[name] if r.node in lines], new):
                reason = f"{name}, in a comment, is called {new.name} on {target.id}"
                yield Fix("accelerator/rename", tuple(edits), reason, safe=False)


def _converted(context: PortContext, name: str, new: VariableSpec, value: str) -> str:
    return convert_value(value, _specs(context, name), new, context.target, context.others)


def _new_values(
    context: PortContext, occurrence: Occurrence, new: VariableSpec
) -> Iterator[tuple[str, list[Edit]]]:
    """A changed value gets a comment, as the owner's own may still speak of the old one."""
    name, target = occurrence.name, context.target
    convert = partial(_converted, context, name, new)
    done = conversions(context, occurrence, convert)
    for old, edit in done:
        reason = f"in {new.name}, {old} becomes {edit.text or 'empty'}"
        text = f"was {name}={old}, which on {target.id} becomes {edit.text or 'empty'}"
        remark = comment_above(context.script, edit.span, text)
        yield (
            reason,
            [edit] if context.is_message(occurrence.node) else [*filter(None, [remark]), edit],
        )
    # A literal with other uses has to stay, and may look valid on a scale that runs the other way.
    for text in {ir.constant(one) or "" for one in alternatives(context, occurrence)}:
        if new.meanings and text != convert(text) and text not in dict(done):
            todo = f"TODO where {new.name} gets {text}, give it {convert(text)} on {target.id}"
            yield (
                todo[5:],
                list(filter(None, [comment_above(context.script, occurrence.span, todo)])),
            )


def _in_comments(context: PortContext, remarks: list[Occurrence], new: VariableSpec) -> list[Edit]:
    edits = []
    for one in remarks:
        if new.name not in one.node.span.text:  # or else it compares the two
            edits.append(Edit(one.span, new.name))
            if one.value:
                edits.append(Edit(one.value, _converted(context, one.name, new, one.value.text)))
    return edits


def drops(context: PortContext) -> Iterator[Drop]:
    members = {}
    for name, occurrences in _foreign_settings(context):
        if _why_it_stays(context, name, occurrences):
            continue
        reason, unread = f"{context.target.id} does not read {name}", name
        if twin := counterpart(context, name):
            reason, unread = f"{twin.name} is set to the same", ""
        elif note := next((one.note for one in _specs(context, name) if one.note), ""):
            reason, unread = f"{reason}; {note}", ""
        for one in occurrences:
            drop = Drop("accelerator/drop", one.span, reason, unread=unread)
            if member := text_settings.json_member(one):
                members[member] = drop
            elif cut := _cut(context, one, drop):
                yield cut
        for carrier in value_uses.carriers(context, name):
            for one in context.occurrences[carrier]:
                if one.kind == "set":
                    yield Drop("accelerator/drop", (one.node,), reason, unread=unread)
    for run in text_settings.member_cuts(list(members)):
        # The cut is shared out, so that each member keeps its own reason.
        inside = sorted(filter(run.contains, members), key=lambda one: one.start)
        bounds = [run.start, *(one.start for one in inside[1:]), run.end]
        for member, start, end in zip(inside, bounds, bounds[1:], strict=False):
            part = run._replace(start=start, end=end)
            yield members[member]._replace(parts=part, shown=member.text)


def todos(context: PortContext) -> Iterator[PortComment]:
    by_cause: dict[str, list[Occurrence]] = {}
    for name, occurrences in _foreign_settings(context):
        if _has_twin(context, name) and not context.unread([name]):
            continue  # it only hands its value on
        why = _why_it_stays(context, name, occurrences) or "remove each setting from this text"
        by_cause.setdefault(why, []).append(min(occurrences, key=lambda one: one.span.start))
    for why, group in by_cause.items():
        names = series((one.name for one in group), "or")
        yield PortComment(_RULE, group[0].span, f"{context.target.id} does not read {names}: {why}")
    settings = [
        one
        for name, occurrences in context.occurrences.items()
        if name not in context.kept and not is_foreign(context, name)
        if not _is_private(context, name, occurrences)
        for one in occurrences
        if one.assigns and not context.is_message(one.node)
    ]
    yield from site_settings.todos(context, sorted(settings, key=lambda one: one.span.start))
    yield from _missing_branches(context)


def _missing_branches(context: PortContext) -> Iterator[PortComment]:
    """A choice between vendors that selects devices, but never by a name that the target reads."""
    own = context.target.variable_for("visible-devices", context.launchers)
    for choice in context.vendor_branches:
        masks = [
            name
            for name, occurrences in context.in_vendor_branches.items()
            if _is_mask(context, name)
            if any(one.assigns and choice.contains(one.span) for one in occurrences)
        ]
        if own and masks and not any(map(context.target.reads, masks)):
            reason = f"add a branch for {context.target.id} that sets {own.name}"
            yield PortComment(_RULE, choice, reason)


def _foreign_settings(context: PortContext) -> Iterator[tuple[str, list[Occurrence]]]:
    """The foreign names that pass between the script and its caller or its programs."""
    for name, every in context.occurrences.items():
        if name in context.index.functions or not is_foreign(context, name):
            continue
        occurrences = [
            one for one in every if one.kind == "read" or not context.is_message(one.node)
        ]
        occurrences = [one for one in occurrences if not one.unsets]
        if occurrences and not _is_private(context, name, occurrences):
            yield name, occurrences


def _is_private(context: PortContext, name: str, occurrences: Sequence[Occurrence]) -> bool:
    """Whether it is the script's own variable, which only looks like a vendor's."""
    return (
        all(one.kind != "text" and not _is_handed_on(context, one) for one in occurrences)
        and all(one.exported is ir.NEVER for one in context.job.writes_of(name))
        and name not in context.rules.accelerators.known_names
    )


def _is_handed_on(context: PortContext, occurrence: Occurrence) -> bool:
    holder = context.index.parents[occurrence.node]
    if isinstance(holder, nodes.Declaration):
        return holder.builtin == "export"
    return isinstance(holder, nodes.Simple) and bool(holder.words)


def _why_it_stays(context: PortContext, name: str, occurrences: Sequence[Occurrence]) -> str | None:
    """What a person has to do about it, if it cannot just be dropped."""
    if _shared_with_vendor_branch(context, name):
        return "a branch for one vendor shares the value, so give the new one a branch too"
    new = counterpart(context, name)
    if new and not _has_twin(context, name):
        if new.name in context.occurrences and _is_set(context, new.name):
            return f"merge it with {new.name}, which the script sets too"
        return f"use {new.name} where the value is needed"
    if not context.unread([name]) and not value_uses.carriers(context, name):
        users = value_uses.users(context, name)
        if _is_set(context, name):
            return f"it now matters only to {users}, so remove it unless it is needed there"
        return f"nothing may set it any more, so check what {users} does without it"
    if not any(one.is_owner(name) or name in one.homes for one in context.others):
        return "remove each setting, unless your own code reads it"
    return None


def _has_twin(context: PortContext, name: str) -> bool:
    """Whether the target's variable is set to the same, and stays so."""
    new = counterpart(context, name)
    if new is None or any(one.unsets for one in context.occurrences.get(new.name, ())):
        return False
    return _values(context, name) == _values(context, new.name) != set()


def _values(context: PortContext, name: str) -> set[tuple[nodes.Node, str]]:
    """What the variable is set to, each with the block in which that happens."""
    return {
        (context.index.enclosing(one.node, nodes.Block) or context.script, ir.render(value))
        for one in context.occurrences.get(name, ())
        if one.kind == "set" and _is_handed_on(context, one)
        for value in alternatives(context, one)
    }


def _cut(context: PortContext, occurrence: Occurrence, drop: Drop) -> Drop | None:
    """The drop with all that has to go; None if no cut is known to be sound."""
    if isinstance(occurrence.node, nodes.Assignment):
        return drop._replace(parts=(occurrence.node,))
    if occurrence.kind != "text":
        return None
    if words := _own_words(context, occurrence):
        return drop._replace(parts=words)
    # It stands inside a string: an option string, or text for another shell.
    if (setting := text_settings.assignment(occurrence)) is None:
        return None
    source, start, end = setting
    word = context.index.enclosing(occurrence.node, nodes.Word)
    if word is None or not word.span.contains(setting):
        return None
    command = context.index.parents[word]
    if word.span.text.strip("'\"").removeprefix("export ") == setting.text and _appends(command):
        return drop._replace(parts=(command,))
    if option := text_settings.with_option(setting):
        return drop._replace(parts=option) if word.span.contains(option) else None
    if source.text.endswith("export ", 0, start):
        export = setting._replace(start=start - len("export "))
        cut = text_settings.command_cut(export)
        return cut and drop._replace(parts=cut[0], filler=cut[1], shown=export.text)
    writes = context.job.writes_of(occurrence.name)
    is_prefix = any(one.kind == "prefix" and not context.index.is_own(one.node) for one in writes)
    is_listed = isinstance(context.index.parents[word], nodes.Assignment) and bool(
        _ONLY_ASSIGNMENTS.fullmatch(word.span.text)
    )
    has_blank = source.text.startswith(" ", end)
    if occurrence.assigns and (is_listed or (is_prefix and has_blank)):
        return drop._replace(parts=setting._replace(end=end + has_blank))
    return None


def _appends(command: nodes.Node) -> bool:
    """Whether it adds one line to a file, as in `echo "NAME=1" >> .deepspeed_env`."""
    if not isinstance(command, nodes.Simple) or command_name(command) != "echo":
        return False
    return len(command.words) == 2 and [one.operator for one in command.redirects] == [">>"]


def _own_words(context: PortContext, occurrence: Occurrence) -> tuple[nodes.Node, ...]:
    """The words of `-x NAME`, `export NAME`, `env NAME=1` or `+ray.env_vars.NAME=1`."""
    word = context.index.enclosing(occurrence.node, nodes.Word)
    if word is None:
        return ()
    parent = context.index.parents[word]
    item = parent if isinstance(parent, nodes.Element) else word
    holder = context.index.parents[item]
    ahead = word.span.text[: occurrence.span.start - word.span.start].lstrip("'\"")
    if isinstance(holder, nodes.Assignment):
        return ()
    if ahead:
        is_override = ahead.endswith("env_vars.") and len(word.span.text.split()) == 1
        return (item,) if is_override or ahead == "--env=" and "," not in word.span.text else ()
    before = [one for one in children(holder) if one.span.start < item.span.start]
    is_test = isinstance(holder, nodes.Simple) and command_name(holder) in _TESTS
    if before and before[-1].span.text in _FORWARDING and not is_test:
        return before[-1], item
    follows_env = any(isinstance(one, nodes.Word) and literal_text(one) == "env" for one in before)
    is_listed = follows_env or isinstance(item, nodes.Element)
    is_setting = is_listed and occurrence.assigns and len(word.span.text.split()) == 1
    return (item,) if isinstance(holder, nodes.Declaration) or is_setting else ()
