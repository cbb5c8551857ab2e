"""Writes the argument that torchrun fills in with each rank's local rank."""

import re
from collections.abc import Iterator
from dataclasses import replace

from transpile.model.interpret.analysis import analyze
from transpile.model.ir.values import ALWAYS, Text
from transpile.model.job import Call, Job
from transpile.model.launch.layers import peel
from transpile.rewrite.edits import Edit, Fix, apply_fixes
from transpile.rewrite.ports.launchers.command_editor import CommandEditor
from transpile.rewrite.ports.launchers.launcher_commands import find_commands
from transpile.rewrite.ports.launchers.launcher_plan import launcher_fix
from transpile.rewrite.ports.launchers.source_words import words_at
from transpile.syntax import nodes
from transpile.syntax.source import Span

PLACEHOLDER = "${local_rank}"
# What a rank runs under mpirun or srun, which fill in nothing.
FILL_IN = r'set -- "${@//\$\{local_rank\}/$LOCAL_RANK}"'
# By the number of shells that read the text, the fewest first.
_AS_WORD = ("'{}'", "\\''{}'\\'")
_IN_DOUBLE_QUOTES = ("{escaped}", "'{escaped}'", "{twice}")
_IN_SINGLE_QUOTES = ("{}", "{escaped}", "{twice}")


def is_passed(editor: CommandEditor) -> bool:
    """Whether the command has such an argument already."""
    pieces = (piece for word in editor.command.started for piece in word.value)
    return any(isinstance(one, Text) and PLACEHOLDER in one.text for one in pieces)


def passing(editor: CommandEditor, spelling: str, reason: str, at: int = 0) -> Fix | None:
    """Makes it the program's first argument. None if no way to write it was confirmed.

    The program is word `at` of those that the launcher starts.
    """
    argument = f"{spelling}={PLACEHOLDER}"
    for edit in _insertions(editor, argument, at):
        fix = launcher_fix("program", editor.span, reason, [edit])
        done, job = apply_fixes(editor.plan.script, [fix]), editor.plan.job
        if done.applied and _arrives(
            editor, analyze(done.script, rules=job.rules, project=job.project), argument, at
        ):
            return fix
    return None


def _insertions(editor: CommandEditor, argument: str, at: int) -> Iterator[Edit]:
    """The program's name may pass through several variables, and each may hold more than it."""
    plan, program = editor.plan, editor.command.started[at]
    last = program.value[-1]
    spans = [program.word.span] if program.word else []
    spans += [read.span for read in reversed(last.via)]
    if isinstance(last, Text) and last.span:
        spans += [last.span, last.span._replace(start=last.span.end - 1)]
    own = filter(plan.is_own, spans)
    places = [words_at(plan.script, span.start, whole=True) for span in own]
    escaped, twice = argument.replace("$", "\\$"), argument.replace("$", "\\\\\\$")
    for place in dict.fromkeys(filter(None, places)):
        forms: tuple[str, ...] = _AS_WORD
        if isinstance(place.holder, nodes.DoubleQuoted | nodes.Quoted):
            is_single = isinstance(place.holder, nodes.Quoted)
            forms = _IN_SINGLE_QUOTES if is_single else _IN_DOUBLE_QUOTES
        end = Span(place.span.source, place.span.end, place.span.end)
        for form in forms if not isinstance(place.holder, nodes.Assignment) else ():
            yield Edit(end, " " + form.format(argument, escaped=escaped, twice=twice))
    if isinstance(last, Text) and last.span and plan.is_own(last.span):  # in a here-document
        name = re.search(rf"{re.escape(last.text)}(?=\s|\Z)", last.span.text)
        end_at = last.span.start + name.end() if name else last.span.end
        for text in (escaped, argument):
            yield Edit(Span(last.span.source, end_at, end_at), f" {text}")


def _arrives(editor: CommandEditor, changed: Job, argument: str, at: int) -> bool:
    """Whether it follows the program's name, and no command but this launcher's gets it."""
    old, new = editor.plan.commands, find_commands(changed)
    if len(old) != len(new):
        return False
    for was, now in zip(old, new, strict=True):
        before, after = list(map(str, was.started)), list(map(str, now.started))
        has_it = after == [*before[: at + 1], argument, *before[at + 1 :]]
        if was is editor.command and not (has_it and now.started[at + 1].text == argument):
            return False
        if was.name != editor.command.name and has_it and not editor.command.holds(was):
            return False
    launchers = {one.call for one in new}
    holders = {call.span for one in launchers for call in one.ancestors()}
    return not any(
        _gets_it_unfilled(changed, call, argument)
        for call in (*changed.calls, *changed.dead_calls)
        if not call.builtin and call.span not in holders and launchers.isdisjoint(call.ancestors())
    )


def _gets_it_unfilled(job: Job, call: Call, argument: str) -> bool:
    """As on a branch that runs the same program without a launcher."""
    if not any(word.text == argument for word in call.words):
        return False
    return any(
        any(word.text == argument for word in variant.words)
        and not any(one.spec.role == "launcher" for one in peel(variant.words, call, job.rules)[0])
        for variant in replace(call, guard=ALWAYS).variants(environment=False)
    )
