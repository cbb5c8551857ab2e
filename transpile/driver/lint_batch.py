"""Lint many scripts on all cores, each under its own settings."""

from collections.abc import Generator, Iterable, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.lint_tasks import Linted, LintTask, file_report
from transpile.driver.workers import map_each
from transpile.lint.context import LintContext
from transpile.lint.documents import block_reports, in_document
from transpile.lint.engine import check, crash_message, reports_of
from transpile.lint.registry import all_rules
from transpile.lint.repairs import repair
from transpile.lint.report_masking import masked_place
from transpile.lint.reports import Report
from transpile.lint.rule_catalog import (
    INTERNAL_ERROR,
    SYNTAX_ERROR,
    UNREADABLE_FILE,
)
from transpile.model.interpret.analysis import analyze_filled_in
from transpile.model.job import Job
from transpile.model.secret_spans import secrets_of
from transpile.packs import load_rules
from transpile.packs.loading import builtin_folder, pack_files
from transpile.project import Project
from transpile.secrets import NO_SECRETS
from transpile.syntax.drafts import parse_draft
from transpile.syntax.markdown import is_document, shell_blocks
from transpile.syntax.reading import MAX_BYTES, decode
from transpile.syntax.source import Source, Span

_LARGEST_CHUNK = 48  # neighbours often start the same program, which each worker has to read
_Observed = tuple[Linted, frozenset[str] | None]


def lint_all(tasks: Sequence[LintTask]) -> Generator[Linted, None, None]:
    """One result for each task, in order. Closing the generator ends the workers."""
    _load_before_forking()
    return map_each(lint, tasks, _killed, _LARGEST_CHUNK)


def lint_observed(tasks: Sequence[LintTask]) -> Generator[_Observed, None, None]:
    """The same, each with the records of what it rests on, or None if it must not be kept."""
    _load_before_forking()
    of_packs = {packs: _pack_records(packs) for packs in {task.settings.packs for task in tasks}}
    running = map_each(_observe, tasks, lambda task: (_killed(task), None), _LARGEST_CHUNK)
    with closing(running):
        for task, (linted, records) in zip(tasks, running, strict=True):
            yield linted, records and records | of_packs[task.settings.packs]


def _load_before_forking() -> None:
    load_rules()
    all_rules()


def _pack_records(packs: tuple[Path, ...]) -> frozenset[str]:
    project = Project()
    depend_on_packs(project, (builtin_folder(), *packs))
    return project.observations.records()


def depend_on_packs(project: Project, places: Iterable[Path]) -> None:
    """Packs load their own files, so a project has to be shown them. Raises ScriptError."""
    for place in places:
        project.tree_of(place)
        for file in pack_files(place):
            project.read_bytes(file, MAX_BYTES)


def _observe(task: LintTask) -> _Observed:
    project = Project(python=task.settings.python)
    jobs: list[Job] = []
    linted = _lint(task, project, jobs)
    # A crash may come from a lack of memory, and not from the files.
    if any(report.rule == INTERNAL_ERROR.id for report in linted.reports):
        return linted, None
    # The records name each path that was looked for, and `source $TOKEN.sh` spells a secret.
    for secrets in map(secrets_of, jobs):
        if (secrets.ranges or secrets.values) and secrets.ranges_in(_paths_asked(project)):
            return linted, None
    return linted, project.observations.records()


def _paths_asked(project: Project) -> str:
    return "\n".join(map(str, project.consulted | project.listed))


def lint(task: LintTask, project: Project | None = None) -> Linted:
    """Whatever goes wrong with the script becomes a finding."""
    return _lint(task, project or Project(python=task.settings.python), [])


def _lint(task: LintTask, project: Project, jobs: list[Job]) -> Linted:
    """Adds what it analyses to `jobs`."""
    script = task.script
    try:
        data = script.read_data(project)
        if script.searched and not data.strip():
            # No fault: repositories keep empty scripts for others to fill.
            return Linted(script, (), notes=(Diagnostic("note", "the file is empty", script.name),))
        if is_document(script.name, data):
            return _lint_document(task, data, project, jobs)
        return _lint_source(task, decode(data, script.name, script.place), project, jobs)
    except ScriptError as error:
        return _unchecked(task, file_report(UNREADABLE_FILE, error.diagnostic))
    except Exception as error:
        return _crashed(task, crash_message("the analysis", error))


def _lint_document(task: LintTask, data: bytes, project: Project, jobs: list[Job]) -> Linted:
    reports: list[Report] = []
    for block in shell_blocks(data, task.script.name, task.script.place):
        try:
            context = context_of(task, block.source, project)
        except ScriptError as error:
            if block.is_whole:
                fault = in_document(block, _syntax_error(block.source, error.diagnostic))
                reports += _unchecked(task, fault).reports
        else:
            jobs.append(context.job)
            reports += block_reports(block, context, task.settings.selection)
    return Linted(task.script, tuple(reports))


def _lint_source(task: LintTask, source: Source, project: Project, jobs: list[Job]) -> Linted:
    selection = task.settings.selection
    try:
        context = context_of(task, source, project)
    except ScriptError as error:
        return _unchecked(task, _syntax_error(source, error.diagnostic))
    jobs.append(context.job)
    found = check(context, selection)
    linted = Linted(task.script, reports_of(context, found), notes=_unfollowed(context.job))
    if task.fix is None:
        return linted
    try:
        repaired, notes = repair(context, found, selection, task.fix)
    except Exception as error:
        crash = Diagnostic("error", crash_message("a repair", error), source.name)
        return replace(linted, notes=(*linted.notes, crash))
    return replace(linted, repaired=repaired, notes=(*linted.notes, *notes))


def _unfollowed(job: Job) -> tuple[Diagnostic, ...]:
    if (span := job.stopped_at) is None:
        return ()
    message = "too involved to follow past this statement, so most rules do not see the rest"
    return (Diagnostic("note", message, span.source.name, *span.source.position(span.start)),)


def context_of(task: LintTask, source: Source, project: Project) -> LintContext:
    """Raises ScriptError for a syntax error."""
    rules = load_rules(task.settings.packs)
    return LintContext(analyze_filled_in(parse_draft(source), rules, project), rules)


def _killed(task: LintTask) -> Linted:
    return _crashed(task, "the process that checked this script was killed")


def _crashed(task: LintTask, message: str) -> Linted:
    crash = Diagnostic("error", message, task.script.name)
    return _unchecked(task, file_report(INTERNAL_ERROR, crash))


def _unchecked(task: LintTask, report: Report) -> Linted:
    return Linted(task.script, (report,) if report.rule in task.settings.selection.rules else ())


def _syntax_error(source: Source, error: Diagnostic) -> Report:
    report = file_report(SYNTAX_ERROR, error)
    if not error.line or error.path != source.name:
        return report
    offset = source.line_start(error.line) + error.column - 1
    return replace(report, place=masked_place(Span(source, offset, offset), NO_SECRETS))
