"""The script's commands with their wrappers taken off, also those that are no launch."""

from collections.abc import Iterator
from typing import NamedTuple

from transpile.lint.checks import LintContext
from transpile.lint.checks.launching._launcher_runs import has_placeholder
from transpile.model.files.locations import path_targets
from transpile.model.launch.batch_jobs import Submission, submission
from transpile.model.launch.layers import Layer, Program, peel
from transpile.syntax import nodes

_MOST_VARIANTS = 4


class PeeledCall(NamedTuple):
    layers: tuple[Layer, ...]
    program: Program


def peeled_calls(context: LintContext, names: set[str]) -> Iterator[PeeledCall]:
    """Those in the linted file that have a word with one of these names."""
    for call in context.job.calls:
        if call.builtin or call.span.source is not context.source or has_placeholder(call):
            continue
        if names.isdisjoint(word.text.rpartition("/")[2] for word in call.words if word.text):
            continue
        for variant in call.variants(_MOST_VARIANTS, environment=False):
            layers, program = peel(variant.words, call, context.rules)
            if program:
                yield PeeledCall(layers, program)


def submissions(context: LintContext) -> list[Submission]:
    names = {command[0] for one in context.rules.schedulers.values() for command in one.commands}
    found = (submission(one.program, context.rules) for one in peeled_calls(context, names))
    return [one for one in found if one]


def submitted_script(context: LintContext, one: Submission) -> nodes.Script | None:
    """Its tree, if the file is found."""
    job = context.job
    targets = path_targets(job, one.script.value, one.layer.call.folder) if one.script else []
    paths = (target.path for target in targets if job.project.is_file(target.path))
    return next(map(job.project.script, paths), None)
