"""Renaming, converting, dropping and marking variables."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from transpile.model.ir.values import NEVER, constant
from transpile.packs.accelerators import VariableSpec
from transpile.packs.values import convert_value, value_problem
from transpile.rewrite.edits import Edit, Fix
from transpile.rewrite.ports.accelerators.removal import Drop
from transpile.rewrite.ports.accelerators.scene import Mark, Mention, Scene
from transpile.syntax import nodes
from transpile.syntax.walk import children
from transpile.syntax.words import command_name, literal_text

_FORWARDING = ("-x", "-e", "--env")
_FORWARDED_IN_TEXT = re.compile(r"(?<![\w-])(?:-x|-e|--env) +\Z")
_END_OF_COMMAND = re.compile(r" *(?:;|&&|\n)")


def is_foreign(scene: Scene, name: str) -> bool:
    """Whether it is for other accelerators only. A name that is spelled out beats a pattern."""
    target = scene.target
    if spec := target.variables.get(name):
        return bool(spec.only_under) and not scene.launchers.intersection(spec.only_under)
    if name in target.known or name in target.keeps:
        return False
    if target.reads(name):
        # Such a name is one vendor's addition to a shared prefix, unless a shared stack lists it.
        declared = scene.rules.accelerators.declared
        return any(
            (name in one.known or name in one.variables) and not _shared(scene, name)
            for one in declared.values()
        )
    return any(one.reads(name) for one in scene.others)


def _shared(scene: Scene, name: str) -> bool:
    return sum(name in (*one.known, *one.variables) for one in scene.others) > 1


def counterpart(scene: Scene, name: str) -> VariableSpec | None:
    for spec in scene.rules.accelerators.specs(name):
        if found := scene.target.variable_for(spec.concept, scene.launchers):
            return found
    return None


def new_names(scene: Scene) -> dict[str, VariableSpec]:
    """The variables to rename. Two that are both set never merge into one."""
    taken = {name for name in scene.mentions if _is_set(scene, name)}
    found = {}
    # The old accelerator's own name for a concept is the one that took effect.
    order = list(scene.source.variables)
    for name in sorted(scene.mentions, key=lambda n: order.index(n) if n in order else len(order)):
        new = counterpart(scene, name) if is_foreign(scene, name) else None
        if new and new.name not in taken and not _tied_to_choice(scene, name):
            found[name] = new
            if name in taken:
                taken.add(new.name)
    return found


def _is_set(scene: Scene, name: str) -> bool:
    return any(one.assigns and not scene.is_message(one.node) for one in scene.mentions[name])


def _tied_to_choice(scene: Scene, name: str) -> bool:
    """Whether a value passes between a branch that is left alone and the rest."""
    inside = scene.in_choices.get(name, [])
    return bool(inside) and any(one.kind == "read" for one in (*inside, *scene.mentions[name]))


def renames(scene: Scene) -> Iterator[Fix]:
    renamed = new_names(scene)
    for name, mentions in scene.mentions.items():
        new = renamed.get(name) or scene.target.variables.get(name)
        if new is None:
            continue
        edits = [Edit(one.span, new.name) for one in mentions if name != new.name]
        told = [f"{name} is called {new.name} on {scene.target.id}"] if edits else []
        old = scene.rules.accelerators.specs(name)
        for value in (one.value for one in mentions if one.value):
            text = convert_value(value.text, old, new, scene.target, scene.others)
            if text != value.text:
                edits.append(Edit(value, text))
                told.append(f"{new.name} takes {text or 'nothing'} for {value.text}")
        if edits:
            reason = "; ".join(dict.fromkeys(told))
            yield Fix("accelerator/rename", tuple(edits), reason, safe=False)


def drops(scene: Scene) -> Iterator[Drop]:
    for name, mentions in _foreign_settings(scene):
        if _why_it_stays(scene, name, mentions):
            continue
        reason = f"{scene.target.id} does not read {name}"
        if note := next((one.note for one in scene.rules.accelerators.specs(name) if one.note), ""):
            reason += f"; {note}"
        for mention in mentions:
            if drop := _drop(scene, mention, reason):
                yield drop


def marks(scene: Scene) -> Iterator[Mark]:
    for name, mentions in _foreign_settings(scene):
        why = _why_it_stays(scene, name, mentions) or "take it out of this text"
        reason = f"{name} is not meant for {scene.target.id}: {why}"
        yield Mark("accelerator/variable", mentions[0].span, reason)
    for name, mentions in scene.mentions.items():
        for mention in mentions:
            if mention.assigns and not scene.is_message(mention.node):
                for doubt in _doubts(scene, mention):
                    yield Mark("accelerator/variable", mention.span, f"{name} {doubt}")


def _foreign_settings(scene: Scene) -> Iterator[tuple[str, list[Mention]]]:
    """The foreign names that pass between the script and its caller or its programs."""
    functions = {node.name for node in scene.parents if isinstance(node, nodes.Function)}
    for name, every in scene.mentions.items():
        if name in functions or not is_foreign(scene, name):
            continue
        mentions = [one for one in every if one.kind == "read" or not scene.is_message(one.node)]
        mentions = [one for one in mentions if not _unsets(scene, one)]
        writes = scene.job.writes_of(name)
        private = (
            any(one.kind == "set" for one in mentions)
            and all(one.kind != "text" and not _is_handed_on(scene, one) for one in mentions)
            and all(one.exported is NEVER for one in writes)
            and name not in scene.rules.accelerators.known_names
        )
        if mentions and not private:
            yield name, mentions


def _unsets(scene: Scene, mention: Mention) -> bool:
    command = next((c for c in scene.enclosing(mention.node) if isinstance(c, nodes.Simple)), None)
    return command is not None and command_name(command) == "unset"


def _is_handed_on(scene: Scene, mention: Mention) -> bool:
    holder = scene.parents[mention.node]
    if isinstance(holder, nodes.Declaration):
        return holder.builtin == "export"
    return isinstance(holder, nodes.Simple) and bool(holder.words)


def _why_it_stays(scene: Scene, name: str, mentions: Sequence[Mention]) -> str | None:
    if _tied_to_choice(scene, name):
        return "it stays, as a branch for one vendor shares it"
    if new := counterpart(scene, name):
        return f"merge it with {new.name}, which the script sets too"
    settings = [one.node.span for one in mentions if one.kind == "set"]
    reads = [one.span for one in mentions if one.kind == "read"]
    reads += [one.span for one in scene.job.reads_of(name) if not scene.is_open(one.span)]
    if any(not any(setting.contains(read) for setting in settings) for read in reads):
        return "it stays, as the script reads it"
    if not any(one.is_owner(name) for one in scene.others):
        return "remove it, unless your own code reads it"
    return None


def _drop(scene: Scene, mention: Mention, reason: str) -> Drop | None:
    rule, node, (source, start, end) = "accelerator/drop", mention.node, mention.span
    if isinstance(node, nodes.Assignment):
        return Drop(rule, (node,), reason)
    if mention.kind != "text":
        return None
    word = next((one for one in scene.enclosing(node) if isinstance(one, nodes.Word)), None)
    if word and start - word.span.start == word.span.text.startswith(("'", '"')):
        item = scene.parents[word] if isinstance(scene.parents[word], nodes.Element) else word
        holder = scene.parents[item]
        before = [one for one in children(holder) if one.span.start < item.span.start]
        if before and before[-1].span.text in _FORWARDING and not _is_test(holder):
            return Drop(rule, (before[-1], item), reason)
        follows_env = any(isinstance(w, nodes.Word) and literal_text(w) == "env" for w in before)
        unquoted = start == word.span.start
        if isinstance(holder, nodes.Declaration) or (follows_env and mention.assigns and unquoted):
            return Drop(rule, (item,), reason)
    if mention.assigns:
        if mention.value is None or mention.value.start != end + 1:
            return None
        end = mention.value.end
    ahead = source.text[node.span.start : start]
    if end > node.span.end:
        return None
    if option := _FORWARDED_IN_TEXT.search(ahead):
        return Drop(rule, mention.span._replace(start=start - len(option[0]), end=end), reason)
    if ahead.endswith("export ") and _END_OF_COMMAND.match(source.text, end):
        return Drop(rule, mention.span._replace(start=start - len("export "), end=end), reason, ":")
    writes = scene.job.writes_of(mention.name)
    run_as_prefix = any(one.kind == "prefix" and one.node not in scene.parents for one in writes)
    if run_as_prefix and mention.assigns and end < node.span.end and source.text[end] == " ":
        return Drop(rule, mention.span._replace(end=end + 1), reason)
    return None


def _is_test(node: nodes.Node) -> bool:
    return isinstance(node, nodes.Simple) and command_name(node) in ("[", "test", "grep", "echo")


def _doubts(scene: Scene, mention: Mention) -> Iterator[str]:
    target = scene.target
    if target.is_unverified(mention.name) and not is_foreign(scene, mention.name):
        yield f"is not confirmed to work on {target.id}"
    spec = target.variables.get(mention.name)
    if spec is None:
        return
    if spec.site:
        yield f"{spec.site}: check it"
    values: list[str | None] = [mention.value.text if mention.value else None]
    if mention.value is None:
        writes = scene.job.writes_of(mention.name)
        values = [constant(one.value) for one in writes if one.node is mention.node] or values
        inner = mention.node.span
        values += [
            one.value.text
            for one in scene.mentions[mention.name]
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
