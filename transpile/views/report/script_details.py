"""What the report shows of one script, worked out while the worker still has its job model."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property, partial

from transpile.emit.source_map import CodeMap, SourceMap
from transpile.model.ir.values import render
from transpile.model.job import Job
from transpile.model.launch.accelerator import detect
from transpile.model.launch.launches import launches
from transpile.model.launch.used_scripts import used_scripts
from transpile.model.secret_spans import secrets_of
from transpile.rewrite.edits import Rewritten
from transpile.secrets import NO_SECRETS, Secrets, secrets_in
from transpile.syntax.source import Source
from transpile.views.report.links import blocks_of, generated_links, shell_links, with_line_links
from transpile.views.report.page_data import Listing, Picture, ScriptDetails, UsedScript
from transpile.views.report.page_masking import shown, shown_lines
from transpile.views.report.rank_pictures import pictures


@dataclass
class ConversionStages:
    """How far one script's conversion got."""

    source: Source | None = None
    job: Job | None = None
    edited: Rewritten | None = None  # the script after its ports or clean-ups
    translated: Rewritten | None = None  # the script that a generated file was made from
    source_map: SourceMap | None = None  # of that file

    @cached_property
    def secrets(self) -> Secrets:
        """Ask when the conversion has ended."""
        if self.job is None:
            return secrets_in(self.source.text) if self.source else NO_SECRETS
        secrets = secrets_of(self.job)
        if self.edited and secrets.ranges:  # the edits have moved them
            secrets |= secrets_of(self.edited.job)
        return secrets


def script_details(stages: ConversionStages, code: str | None) -> ScriptDetails:
    """`code` is the finished output, if there is one. A fault here never fails the conversion."""
    try:
        return _details(stages, code)
    except Exception as error:
        return ScriptDetails(fault=f"not shown, for a fault in transpile ({type(error).__name__})")


def _details(stages: ConversionStages, code: str | None) -> ScriptDetails:
    source, job = stages.source, stages.job
    if source is None:
        return ScriptDetails()
    secrets = stages.secrets
    show, lines_of = partial(shown, secrets=secrets), partial(shown_lines, secrets=secrets)
    if job is None:
        return ScriptDetails(lines_of(source.text), secrets=secrets)
    found = launches(job, job.rules)
    before = pictures(job, found, show, lambda span: span.line)
    after, edited, generated = before, None, None
    if state := stages.edited:
        edited = _shell_listing(state, lines_of)
        if not all(change.fix.rule.startswith("clean/") for change in state.changes):
            ported = launches(state.job, job.rules)
            after = pictures(state.job, ported, show, lambda span: state.original_span(span).line)
    if code is not None and stages.translated:
        mapped = stages.source_map(code) if stages.source_map else CodeMap([])
        lines = code.removesuffix("\n").split("\n")
        own = lines[: mapped.own_length]
        generated = Listing(
            lines_of("\n".join(own) + "\n"),
            generated_links(stages.translated, mapped.lines),
            removed=edited.removed if edited else [],
            left_out=len(lines) - len(own),
        )
    detection = detect(job, job.rules)
    names = (layer.spec.id for launch in found for layer in launch.launchers)
    original, blocks = lines_of(source.text), blocks_of(job.script)
    return ScriptDetails(
        original,
        generated and with_line_links(generated, original, blocks),
        edited and with_line_links(edited, original, blocks),
        blocks,
        accelerator=" or ".join(one.id for one in detection.candidates if detection.evidence),
        launchers=tuple(dict.fromkeys(names)),
        pictures=before,
        ported_pictures=() if _without_lines(after) == _without_lines(before) else after,
        used_scripts=tuple(dict.fromkeys(_used_scripts(job, show))),
        secrets=secrets,
    )


def _without_lines(some: tuple[Picture, ...]) -> list[Picture]:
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


def _used_scripts(job: Job, show: Callable[[str], str]) -> Iterator[UsedScript]:
    """Those that the script names itself. What they use is on their own pages."""
    for use in used_scripts(job):
        one = use.reference
        if one.call.span.source is job.script.source:
            name = one.path.name if one.path else render(use.name)
            yield UsedScript(use.verb, show(name), one.path, use.absence)
