"""Renaming, converting, dropping and marking variables."""

import re
from collections.abc import Iterator, Sequence

from transpile.model.ir.values import NEVER, constant
from transpile.packs.accelerators import VariableSpec
from transpile.packs.values import convert_value, value_problem
from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.accelerators.dropped_settings import Drop
from transpile.rewrite.ports.accelerators.port_context import PortContext
from transpile.rewrite.ports.accelerators.variable_occurrences import Occurrence
from transpile.rewrite.ports.port_comments import PortComment
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import children
from transpile.syntax.words import command_name, literal_text

_FORWARDING = ("-x", "-e", "--env")
_TESTS = ("[", "test", "grep", "echo")  # their -x and -e forward nothing
_FORWARDED_IN_TEXT = re.compile(r"(?<![\w-])(?:-x|-e|--env) +\Z")
_END_OF_COMMAND = re.compile(r" *(?:;|&&|\n)")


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
        shared = sum(name in (*one.known, *one.variables) for one in context.others) > 1
        return not shared and any(name in one.known or name in one.variables for one in declared)
    return any(one.reads(name) for one in context.others)


def counterpart(context: PortContext, name: str) -> VariableSpec | None:
    """The target's variable for the same concept."""
    for spec in context.rules.accelerators.specs(name):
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
        if new and new.name not in taken and not _shared_with_vendor_branch(context, name):
            found[name] = new
            if name in taken:
                taken.add(new.name)
    return found


def _is_set(context: PortContext, name: str) -> bool:
    return any(
        one.assigns and not context.is_message(one.node) for one in context.occurrences[name]
    )


def _shared_with_vendor_branch(context: PortContext, name: str) -> bool:
    """Whether a value passes between a branch that is left alone and the rest."""
    inside = context.in_vendor_branches.get(name, [])
    return bool(inside) and any(one.kind == "read" for one in (*inside, *context.occurrences[name]))


def renames(context: PortContext) -> Iterator[Fix]:
    renamed = new_names(context)
    for name, occurrences in context.occurrences.items():
        new = renamed.get(name) or context.target.variables.get(name)
        if new is None:
            continue
        edits = [Edit(one.span, new.name) for one in occurrences if name != new.name]
        told = [f"{name} is called {new.name} on {context.target.id}"] if edits else []
        old = context.rules.accelerators.specs(name)
        for value in (one.value for one in occurrences if one.value):
            text = convert_value(value.text, old, new, context.target, context.others)
            if text != value.text:
                edits.append(Edit(value, text))
                told.append(f"{new.name} takes {text or 'nothing'} for {value.text}")
        if edits:
            reason = "; ".join(dict.fromkeys(told))
            yield Fix("accelerator/rename", tuple(edits), reason, safe=False)


def drops(context: PortContext) -> Iterator[Drop]:
    for name, occurrences in _foreign_settings(context):
        if _why_it_stays(context, name, occurrences):
            continue
        reason = f"{context.target.id} does not read {name}"
        specs = context.rules.accelerators.specs(name)
        if note := next((one.note for one in specs if one.note), ""):
            reason += f"; {note}"
        yield from filter(None, (_drop(context, one, reason) for one in occurrences))


def todos(context: PortContext) -> Iterator[PortComment]:
    for name, occurrences in _foreign_settings(context):
        why = _why_it_stays(context, name, occurrences) or "take it out of this text"
        reason = f"{name} is not meant for {context.target.id}: {why}"
        yield PortComment("accelerator/variable", occurrences[0].span, reason)
    for name, occurrences in context.occurrences.items():
        for occurrence in occurrences:
            is_setting = occurrence.assigns and not context.is_message(occurrence.node)
            if is_setting and name not in context.kept:
                for concern in _concerns(context, occurrence):
                    yield PortComment("accelerator/variable", occurrence.span, f"{name} {concern}")


def _foreign_settings(context: PortContext) -> Iterator[tuple[str, list[Occurrence]]]:
    """The foreign names that pass between the script and its caller or its programs."""
    for name, every in context.occurrences.items():
        if name in context.index.functions or not is_foreign(context, name):
            continue
        occurrences = [
            one for one in every if one.kind == "read" or not context.is_message(one.node)
        ]
        occurrences = [one for one in occurrences if not _unsets(context, one)]
        writes = context.job.writes_of(name)
        private = (
            any(one.kind == "set" for one in occurrences)
            and all(one.kind != "text" and not _is_handed_on(context, one) for one in occurrences)
            and all(one.exported is NEVER for one in writes)
            and name not in context.rules.accelerators.known_names
        )
        if occurrences and not private:
            yield name, occurrences


def _unsets(context: PortContext, occurrence: Occurrence) -> bool:
    command = context.index.enclosing(occurrence.node, nodes.Simple)
    return command is not None and command_name(command) == "unset"


def _is_handed_on(context: PortContext, occurrence: Occurrence) -> bool:
    holder = context.index.parents[occurrence.node]
    if isinstance(holder, nodes.Declaration):
        return holder.builtin == "export"
    return isinstance(holder, nodes.Simple) and bool(holder.words)


def _why_it_stays(context: PortContext, name: str, occurrences: Sequence[Occurrence]) -> str | None:
    if _shared_with_vendor_branch(context, name):
        return "it stays, as a branch for one vendor shares it"
    if new := counterpart(context, name):
        return f"merge it with {new.name}, which the script sets too"
    settings = [one.node.span for one in occurrences if one.kind == "set"]
    reads = [one.span for one in occurrences if one.kind == "read"]
    reads += [one.span for one in context.job.reads_of(name) if not context.may_edit(one.span)]
    if any(not any(setting.contains(read) for setting in settings) for read in reads):
        return "it stays, as the script reads it"
    if not any(one.is_owner(name) for one in context.others):
        return "remove it, unless your own code reads it"
    return None


def _drop(context: PortContext, occurrence: Occurrence, reason: str) -> Drop | None:
    rule, node, (source, start, end) = "accelerator/drop", occurrence.node, occurrence.span
    if isinstance(node, nodes.Assignment):
        return Drop(rule, (node,), reason)
    if occurrence.kind != "text":
        return None
    word = context.index.enclosing(node, nodes.Word)
    # The name begins a word, perhaps behind a quote: `-x NAME`, `export NAME` or `env NAME=1`.
    if word and start - word.span.start == word.span.text.startswith(("'", '"')):
        parent = context.index.parents[word]
        item = parent if isinstance(parent, nodes.Element) else word
        holder = context.index.parents[item]
        before = [one for one in children(holder) if one.span.start < item.span.start]
        is_test = isinstance(holder, nodes.Simple) and command_name(holder) in _TESTS
        if before and before[-1].span.text in _FORWARDING and not is_test:
            return Drop(rule, (before[-1], item), reason)
        follows_env = any(isinstance(w, nodes.Word) and literal_text(w) == "env" for w in before)
        set_by_env = follows_env and occurrence.assigns and start == word.span.start
        if isinstance(holder, nodes.Declaration) or set_by_env:
            return Drop(rule, (item,), reason)
    # It stands inside a string: an option string, or text for another shell.
    if occurrence.assigns:
        if occurrence.value is None or occurrence.value.start != end + 1:
            return None
        end = occurrence.value.end
    ahead = source.text[node.span.start : start]
    if end > node.span.end:
        return None
    if option := _FORWARDED_IN_TEXT.search(ahead):
        return Drop(rule, Span(source, start - len(option[0]), end), reason)
    if ahead.endswith("export ") and _END_OF_COMMAND.match(source.text, end):
        return Drop(rule, Span(source, start - len("export "), end), reason, ":")
    writes = context.job.writes_of(occurrence.name)
    run_as_prefix = any(
        one.kind == "prefix" and not context.index.is_own(one.node) for one in writes
    )
    if run_as_prefix and occurrence.assigns and end < node.span.end and source.text[end] == " ":
        return Drop(rule, Span(source, start, end + 1), reason)
    return None


def _concerns(context: PortContext, occurrence: Occurrence) -> Iterator[str]:
    """What a person should check about a setting. Each text follows the variable's name."""
    target = context.target
    if target.is_unverified(occurrence.name) and not is_foreign(context, occurrence.name):
        yield f"is not confirmed to work on {target.id}"
    spec = target.variables.get(occurrence.name)
    if spec is None:
        return
    if spec.site:
        yield f"{spec.site}: check it"
    values: list[str | None] = [occurrence.value.text if occurrence.value else None]
    if occurrence.value is None:
        writes = context.job.writes_of(occurrence.name)
        values = [constant(one.value) for one in writes if one.node is occurrence.node] or values
        inner = occurrence.node.span
        values += [
            one.value.text
            for one in context.occurrences[occurrence.name]
            if one.value and inner.contains(one.span)
        ]
        if spec.meanings and spec.concept:
            scale = ", ".join(f"{key} ({means[0]})" for key, means in spec.meanings.items())
            yield f"gets a computed value; on {target.id} it takes {scale}"
    for value in values:
        if value is not None:
            if problem := value_problem(value, spec, target):
                yield f"{problem} (on {target.id})"
        elif spec.grammar == "ascending-devices":
            yield f"is known only at run time; {target.id} needs ascending device numbers"
        elif spec.grammar == "allocator":
            yield f"is known only at run time; a key that {target.id} lacks is a fatal error"
        elif spec.range and not spec.meanings:
            low, high = spec.range
            yield f"is known only at run time; {target.id} takes {low} to {high}"
