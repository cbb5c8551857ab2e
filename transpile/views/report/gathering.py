"""Fill in a script's sheet, while the worker still has its model."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from transpile.model.ir.facts import Step
from transpile.model.ir.values import render
from transpile.model.job import Job
from transpile.model.launch.accelerator import detect
from transpile.model.launch.launches import launches
from transpile.packs import Rules
from transpile.rewrite.edits import Rewritten
from transpile.secrets import mask
from transpile.views.inspect.masking import Masker
from transpile.views.report.hiding import masked_pieces, shown, shown_lines
from transpile.views.report.links import python_links, shell_links, without_helpers
from transpile.views.report.pictures import pictures
from transpile.views.report.sheet import Listing, Picture, Sheet, Tie, Trace


def gather(trace: Trace, code: str | None, rules: Rules) -> Sheet:
    """`code` is the finished Python, if there is any. A fault here never fails the conversion."""
    try:
        return _gather(trace, code, rules)
    except Exception as error:
        return Sheet(fault=f"not shown, for a fault in transpile ({type(error).__name__})")


def _gather(trace: Trace, code: str | None, rules: Rules) -> Sheet:
    source, job = trace.source, trace.job
    if source is None:
        return Sheet()
    if job is None:
        secrets = masked_pieces([source.text], mask)
        return Sheet(shown_lines(source.text, secrets, mask), secrets=secrets)
    found = launches(job, rules)
    masking = Masker(job, found, {}).text
    followed = {one.script.source.text for one in job.references if one.script}
    secrets = masked_pieces([source.text, *followed], masking)
    lines_of = partial(shown_lines, secrets=secrets, masking=masking)

    def show(text: str) -> str:
        return shown(masking(text), secrets)

    before = pictures(found, show, lambda span: span.line)
    after, shell, python = before, None, None
    if state := trace.shell:
        shell = _shell_listing(state, lines_of)
        if not all(change.fix.rule.startswith("clean/") for change in state.changes):
            ported = launches(state.job, rules)
            after = pictures(ported, show, lambda span: state.original_span(span).line)
    if code is not None and trace.translated:
        own = without_helpers(code)
        python = Listing(
            lines_of(own),
            python_links(trace.translated, trace.draft, trace.origins, own),
            removed=shell.removed if shell else [],
            left_out=code.count("\n") - own.count("\n"),
        )
    detection = detect(job, rules)
    names = (layer.spec.id for launch in found for layer in launch.launchers)
    return Sheet(
        lines_of(source.text),
        python,
        shell,
        accelerator=" or ".join(one.id for one in detection.candidates if detection.evidence),
        launchers=tuple(dict.fromkeys(names)),
        pictures=before,
        ported_pictures=() if _placeless(after) == _placeless(before) else after,
        ties=tuple(dict.fromkeys(_ties(job, show))),
        secrets=secrets,
    )


def _placeless(some: tuple[Picture, ...]) -> list[Picture]:
    return [replace(one, line=0) for one in some]


def _shell_listing(state: Rewritten, lines_of: Callable[[str], list[str]]) -> Listing:
    """Lines are compared before masking, and without their indentation."""
    old, new = (
        [line.strip() for line in one.text.split("\n")] for one in (state.original, state.source)
    )
    links = shell_links(state)
    same = [link for link in links if old[link.first - 1] == new[link.output_first - 1]]
    kept, copied = {link.first for link in same}, {link.output_first for link in same}
    return Listing(
        lines_of(state.source.text),
        links,
        removed=[number for number, line in enumerate(old, 1) if line and number not in kept],
        added=[number for number, line in enumerate(new, 1) if line and number not in copied],
    )


def _ties(job: Job, show: Callable[[str], str]) -> Iterator[Tie]:
    """Its own only: what those scripts refer to is on their sheets."""
    for one in job.references:
        if one.call.span.source is job.script.source and one.call.step is not Step.ENVIRONMENT:
            name = one.path.name if one.path else render(one.target.value)
            yield Tie("sources" if one.sourced else "starts", show(name), one.path)
