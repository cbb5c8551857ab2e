"""Turns a job into its steps, its scheduler lines, and what is left open about it."""

import os
import posixpath
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import fields
from pathlib import Path

from transpile.diagnostics import Diagnostic
from transpile.model.interpret.inputs import gather_directives
from transpile.model.ir import values as ir
from transpile.model.ir.facts import Step
from transpile.model.job import Directive, Job, Reference
from transpile.model.launch.launches import launches
from transpile.model.launch.layers import read_options
from transpile.model.launch.options import program_options
from transpile.model.secret_spans import secrets_of
from transpile.secrets import secrets_among
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import children, walk
from transpile.views.diff.command_lookup import followed_scripts
from transpile.views.diff.command_parts import CommandParts
from transpile.views.diff.command_steps import StepReader
from transpile.views.diff.loose_variables import loose_variables
from transpile.views.diff.steps import PRESENT, Aspect, JobStep, Outline, Values
from transpile.views.diff.wording import OWN_FOLDER, Wording, digest

_OTHER_DIRECTIVE = re.compile(r"(#(?:BSUB|COBALT|DSUB|MSUB|OAR|PJM|flux:|\$))\s+(-[\w-]+)=?(.*)")
_MOST_BYTES = 1 << 22  # of a file that is compared as it is


def outline_of(
    job: Job, shared_folder: Path | None, args: Sequence[str], env: Mapping[str, str]
) -> Outline:
    """`shared_folder` holds all the scripts that are compared."""
    found = launches(job, job.rules, environment=False, every_path=False)
    wording = Wording(job, shared_folder, {*args, *env.values()})
    reader = StepReader(job, found, wording)
    steps = [*reader.steps(), *_emptied_files(job, wording)]
    values = _scheduler_lines(job, wording) | _shell(job) | _loops(job, wording)
    unread = [one for one in job.references if one.script is None]
    values |= _contents(job, unread, wording)
    values |= loose_variables(job, wording, is_settings=not found and not reader.starts_work)

    scripts = followed_scripts(job)
    code = [_code_digest(one) for one in scripts]
    notes, doubts = [], list(_doubts(job, wording))
    for reference in unread:
        if reference.call.step is Step.ENVIRONMENT and not _is_own(reference, wording):
            continue
        message = f"{wording.value(reference.target.value)} is not read"
        note = _diagnostic(job, message, reference.call.span)
        if _is_own(reference, wording) and not (reference.path or reference.candidates):
            doubts.append(note)
            code.append(str(job.script.source.path and job.script.source.path.absolute().parent))
        else:
            notes.append(note)
    secrets = secrets_of(job) | secrets_among(args, env)
    return Outline(job.script.source.name, values, steps, secrets, notes, doubts, " ".join(code))


def _diagnostic(job: Job, message: str, span: Span | None) -> Diagnostic:
    if span is None:
        return Diagnostic("note", message, job.script.source.name)
    return Diagnostic("note", message, span.source.name, span.line, span.column)


def _doubts(job: Job, wording: Wording) -> Iterator[Diagnostic]:
    if not job.complete:
        yield _diagnostic(job, "the script is too involved to follow to its end", None)
    for name, span in wording.unknown.items():
        subject = f"${name}" if name.isidentifier() else name if " " in name else "a value"
        yield _diagnostic(job, f"{subject} is known only in part", span)


def _is_own(reference: Reference, wording: Wording) -> bool:
    """Does its name mean another file for a script in another folder?"""
    target = wording.value(reference.target.value)
    if "$0" in target:
        return True
    return not target.startswith(("/", "$HOME")) and OWN_FOLDER in wording.value(
        reference.call.folder
    )


def _contents(job: Job, unread: Sequence[Reference], wording: Wording) -> Values:
    """Files that are there but were not followed are compared whole."""
    values: Values = {}
    for reference in unread:
        texts = list(map(_code_digest, reference.trees))
        if reference.path and not texts:
            texts = [os.fsdecode(job.project.read_bytes(reference.path, _MOST_BYTES) or b"")]
        if texts:
            name = posixpath.basename(wording.value(reference.target.value))
            aspect = Aspect("files", f"contents of {name}", "detail")
            values[aspect] = digest(" ".join([values.get(aspect, ""), *texts]))
    return values


def _code_digest(script: nodes.Script) -> str:
    """Comments and layout are left out."""
    described = []
    for node in walk(script.body):
        own = [getattr(node, field.name) for field in fields(node)]
        plain = [one for one in own if isinstance(one, str | int)]
        operators = getattr(node, "operators", ())
        described.append((type(node).__name__, plain, operators, len(children(node))))
    return digest(ascii(described))


def _scheduler_lines(job: Job, wording: Wording) -> Values:
    values = _directives(job, job.directives, wording, "")
    # The model knows Slurm and PBS. The lines of other schedulers are compared as options too.
    for comment in job.script.comments:
        if (found := _OTHER_DIRECTIVE.match(comment.text)) and comment.span.column == 1:
            aspect = Aspect("scheduler", f"{found[1]} {found[2]}")
            text = " ".join(found[3].split()) or PRESENT
            values[aspect] = f"{values[aspect]}, then {text}" if aspect in values else text
    submitted = [
        one.script
        for one in job.references
        if one.script and any(word.text in ("sbatch", "qsub") for word in one.call.words)
    ]
    for number, script in enumerate(dict.fromkeys(submitted), 1):
        values |= _directives(job, gather_directives(script), wording, f"submitted job {number}: ")
    return values


def _directives(job: Job, lines: Sequence[Directive], wording: Wording, label: str) -> Values:
    components: dict[tuple[str, int], list[ir.Field]] = {}
    number = 0
    for line in lines:
        if line.effective and line.words in (("hetjob",), ("packjob",)):
            number += 1
        elif line.effective:
            marker = "#SBATCH" if line.scheduler == "slurm" else "#PBS"
            words = components.setdefault((marker, number), [])
            words += [ir.Field((ir.Text(word),)) for word in line.words]
    parts = CommandParts(wording, ir.ALWAYS)
    for (marker, number), words in components.items():
        spec = next((one for one in job.rules.launchers.values() if one.directive == marker), None)
        options = read_options(spec, words, job.rules) if spec else ()
        used = {word for option in options for word in option.words}
        options += program_options([word for word in words if word not in used])
        start = f"{label}{marker} " + (f"(component {number + 1}) " if number else "")
        parts.add_options(options, "scheduler", start)
    return parts.values


def _shell(job: Job) -> Values:
    shebang = job.index.shebang
    name = shebang.shell if shebang and shebang.shell else "bash"
    login = " -l" if shebang and shebang.options.get("l") else ""
    values = {Aspect("shell", "shell"): name + login}
    for read in job.inputs:
        if read.required:
            values[Aspect("shell", f"stops without ${read.name}")] = PRESENT
    return values


def _loops(job: Job, wording: Wording) -> Values:
    values: Values = {}
    for number, loop in enumerate(job.open_loops, 1):
        wording.unknown.setdefault("a loop", loop.span)
        head = Span(loop.span.source, loop.span.start, children(loop)[-1].span.start)
        text = re.sub(r";? do\b.*", "", wording.code(head)).replace('"', "")
        values[Aspect("shell", f"loop #{number}")] = text
    return values


def _emptied_files(job: Job, wording: Wording) -> Iterator[JobStep]:
    """`> FILE` alone is no call, so the model does not list it."""
    for script in followed_scripts(job):
        for node in walk(script):
            if not isinstance(node, nodes.Simple) or node.words:
                continue
            if any(">" in one.operator for one in node.redirects):
                wording.unknown.setdefault("a redirection without a command", node.span)
                yield JobStep(">", ">", wording.code(node.span), section="files")
