"""What a port reports about a launcher command, whichever way it goes."""

from __future__ import annotations

from collections.abc import Sequence
from pathlib import Path

from transpile.model.job import Call, Reference
from transpile.model.options import Option, known_start
from transpile.model.values import render
from transpile.rewrite.launchers.draft import Draft, Editor
from transpile.rewrite.launchers.written import refusal

_SHARED_EFFECTS = ("rm", "mv", "cp", "ssh", "scp", "rsync", "pdsh", "sbatch", "shuf", "tee")
_NODE_CHORES = ("pkill", "killall", "ulimit", "hostname", "ifconfig", "ip", "sysctl")


def report_dropped(editor: Editor, spent: Sequence[str], harmless: Sequence[str]) -> None:
    """Keep in a comment the options that the new command does not express."""
    spec, target = editor.layer.spec, editor.draft.target
    carried = {*spent, *spec.environment_options, *(n for v in spec.topology.values() for n in v)}
    lost = [one for one in editor.options if one.name not in carried and one not in editor.kept]
    mapping = editor.stated("mapping")
    if mapping and not (mapping.text in ("slot", "core") or _is_per_node(mapping)):
        lost.append(mapping)
    quiet = [one for one in lost if one.name in harmless or _changes_nothing(one)]
    for options, matters in ((quiet, False), ([one for one in lost if one not in quiet], True)):
        if not options:
            continue
        words = (word.text for one in options for word in editor.written(one).words)
        advice = f"find what {target} needs instead" if matters else f"of no use to {target}"
        text = f"Dropped {' '.join(words)}: {advice}."
        editor.draft.mark(editor.span, "dropped-option", text, for_a_person=matters)


def _is_per_node(mapping: Option) -> bool:
    text = str(mapping.value)
    return text.startswith("ppr:") and text.endswith(":node")


def _changes_nothing(option: Option) -> bool:
    name = option.name.lstrip("-")
    return (name, option.text) in (("max-restarts", "0"), ("bind-to", "none"), ("cpu-bind", "none"))


def settings_of(editor: Editor) -> list[Option]:
    """The options that give a variable a value, as `-x A=1` does."""
    options = [one for one in editor.options if one.name in editor.layer.spec.environment_options]
    for option in options:
        if option.value is None or not known_start(option.value):
            raise refusal(editor.span, f"{option.spelling} names a variable that is not known")
    return [one for one in options if len(one.values) == 2 or "=" in str(one.value)]


def moved_settings(editor: Editor) -> list[str]:
    """`env` and the settings, to stand ahead of the new launcher."""
    words = []
    for option in settings_of(editor):
        text = editor.value(option, editor.command)
        if len(option.values) == 2:
            text = f"{option.text}={text}"
        separator = editor.layer.spec.environment_separator
        parts = text.split(separator) if separator else [text]
        for name, equals, value in (part.partition("=") for part in parts):
            if equals:
                words.append(f"{name}={editor.command.quote(value)}")
            elif "$" in name:
                raise refusal(editor.span, f"{option.spelling} holds settings that are not shown")
    return ["env", *words] if words else []


def unread_setup(editor: Editor) -> str:
    """The first command ahead of the launcher whose exports are not known."""
    job = editor.draft.job
    for call in job.calls:
        if call is editor.site.call:
            break
        if call.step:
            return f"line {call.span.line}" if editor.draft.is_own(call.span) else "a sourced file"
    return ""


def calls_inside(draft: Draft, outer: Call) -> list[Call]:
    return [call for call in draft.job.calls if outer in call.ancestors()]


def is_given(draft: Draft, reference: Reference) -> bool:
    return reference.path is not None and Path(reference.path).resolve() in draft.given


def _own_calls(draft: Draft) -> list[Call]:
    launchers = {site.call for site in draft.sites}
    calls = [call for call in draft.job.calls if draft.is_own(call.span)]
    return [call for call in calls if launchers.isdisjoint(call.ancestors())]


def now_runs_once(editor: Editor) -> None:
    draft = editor.draft
    concerns = [
        f"{c.name} (line {c.span.line})" for c in _own_calls(draft) if c.name in _NODE_CHORES
    ]
    if option := editor.stated("node_rank"):
        for name in {read.name for read in draft.reads_in(editor.written(option).span)}:
            others = [read for read in draft.job.reads_of(name) if draft.is_own(read.span)]
            lines = {editor.written(option).span.line}
            lines |= {s.line for w in draft.job.writes_of(name) for s in (w.span,)}
            lines |= {c.span.line for c in draft.job.calls if c.name in ("echo", "printf")}
            lines |= {
                one.span.line
                for site in draft.sites
                if (one := site.topology.node_rank) and one.span
            }
            options = [o for s in draft.sites for o in s.layer.options if o.name == option.name]
            lines |= {one.span.line for one in options if one.span}
            concerns += [
                f"${name} (line {r.span.line})" for r in others if r.span.line not in lines
            ]
    if concerns:
        names = ", ".join(dict.fromkeys(one.partition(" (")[0] for one in concerns))
        text = f"The script now runs once, on the first node only: check its use of {names}."
        draft.mark(editor.span, "cadence", text)


def now_runs_on_each_node(editor: Editor) -> None:
    draft = editor.draft
    concerns = [call.name for call in _own_calls(draft) if call.name in _SHARED_EFFECTS]
    if any(draft.is_own(read.span) for read in draft.job.reads_of("RANDOM")):
        concerns.append("$RANDOM")
    for redirection in editor.site.call.context.redirections:
        to_file = redirection.node.operator in (">", ">>", "&>", "&>>", ">|")
        if to_file and render(redirection.target) != "/dev/null":
            concerns.append("the log file")
    if concerns:
        names = ", ".join(dict.fromkeys(filter(None, concerns)))
        text = f"The script now runs on every node: check {names}, above all on a shared disk."
        draft.mark(editor.span, "cadence", text)
