"""Lint many scripts on all cores, each under its own settings, and save their repairs."""

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.files.atomic_writes import edit_in_place, write_file
from transpile.driver.files.script_search import InputScript
from transpile.driver.workers import map_each
from transpile.lint.context import LintContext
from transpile.lint.documents import block_reports, in_document
from transpile.lint.engine import check, crash_message, reports_of
from transpile.lint.repairs import repair
from transpile.lint.report_masking import masked_place
from transpile.lint.reports import Place, Repaired, Report, Safety
from transpile.lint.rule_catalog import (
    INTERNAL_ERROR,
    SYNTAX_ERROR,
    UNREADABLE_FILE,
    RuleDescription,
)
from transpile.lint.settings import LintSettings, SettingsFinder
from transpile.model.interpret.analysis import analyze_filled_in
from transpile.packs import load_rules
from transpile.project import Project
from transpile.secrets import NO_SECRETS, mask
from transpile.syntax.drafts import parse_draft
from transpile.syntax.markdown import is_document, shell_blocks
from transpile.syntax.reading import decode
from transpile.syntax.source import Source, Span

_LARGEST_CHUNK = 6  # so that no core waits long for the last one


@dataclass(frozen=True)
class LintTask:
    script: InputScript
    settings: LintSettings = field(default_factory=LintSettings)
    fix: Safety | None = None  # "unsafe" includes the safe repairs


@dataclass(frozen=True)
class Linted:
    script: InputScript
    reports: tuple[Report, ...]
    repaired: Repaired | None = None
    notes: tuple[Diagnostic, ...] = ()  # such as why a repair was not made


def lint_tasks(
    scripts: Sequence[InputScript], finder: SettingsFinder, fix: Safety | None
) -> list[LintTask]:
    """For the scripts that are not excluded. Raises ScriptError for faulty settings or packs."""
    tasks = []
    for script in scripts:
        if settings := finder.settings_for(script.place):
            load_rules(settings.packs)
            tasks.append(LintTask(script, settings, fix))
    return tasks


def unsearched_folders(errors: Sequence[Diagnostic], finder: SettingsFinder) -> list[Linted]:
    """A finding for each error of `find_scripts`, unless the folder's settings leave it out."""
    return [
        Linted(InputScript.for_folder(error), (_of_file(UNREADABLE_FILE, error),))
        for error in errors
        if (settings := finder.settings_for(Path(error.path, "*")))
        and UNREADABLE_FILE.id in settings.selection.rules
    ]


def lint_all(tasks: Sequence[LintTask]) -> Generator[Linted, None, None]:
    """One result for each task, in order. Closing the generator ends the workers."""
    died = "the process that checked this script was killed"
    return map_each(lint, tasks, lambda task: _crashed(task, died), _LARGEST_CHUNK)


def lint(task: LintTask, project: Project | None = None) -> Linted:
    """Whatever goes wrong with the script becomes a finding."""
    script, project = task.script, project or Project(python=task.settings.python)
    try:
        data = script.read_data(project)
        if script.searched and not data.strip():
            # No fault: repositories keep empty scripts for others to fill.
            return Linted(script, (), notes=(Diagnostic("note", "the file is empty", script.name),))
        if is_document(script.name, data):
            return _lint_document(task, data, project)
        return _lint_source(task, decode(data, script.name, script.place), project)
    except ScriptError as error:
        return _unchecked(task, _of_file(UNREADABLE_FILE, error.diagnostic))
    except Exception as error:
        return _crashed(task, crash_message("the analysis", error))


def save_repairs(path: Path, repaired: Repaired) -> None:
    """Replace the file, or the one behind a symbolic link. Raises ScriptError if it cannot."""
    try:
        write_file(edit_in_place(path, repaired.old_data, repaired.data))
    except OSError as error:
        message = f"not repaired: {error.strerror}"
        raise ScriptError(Diagnostic("error", message, str(path))) from None


def _lint_document(task: LintTask, data: bytes, project: Project) -> Linted:
    reports: list[Report] = []
    for block in shell_blocks(data, task.script.name, task.script.place):
        try:
            context = context_of(task, block.source, project)
        except ScriptError as error:
            if block.is_whole:
                fault = in_document(block, _syntax_error(block.source, error.diagnostic))
                reports += _unchecked(task, fault).reports
        else:
            reports += block_reports(block, context, task.settings.selection)
    return Linted(task.script, tuple(reports))


def _lint_source(task: LintTask, source: Source, project: Project) -> Linted:
    selection = task.settings.selection
    try:
        context = context_of(task, source, project)
    except ScriptError as error:
        return _unchecked(task, _syntax_error(source, error.diagnostic))
    found = check(context, selection)
    linted = Linted(task.script, reports_of(context, found))
    if task.fix is None:
        return linted
    try:
        repaired, notes = repair(context, found, selection, task.fix)
    except Exception as error:
        crash = Diagnostic("error", crash_message("a repair", error), source.name)
        return replace(linted, notes=(crash,))
    return replace(linted, repaired=repaired, notes=notes)


def context_of(task: LintTask, source: Source, project: Project) -> LintContext:
    """Raises ScriptError for a syntax error."""
    rules = load_rules(task.settings.packs)
    return LintContext(analyze_filled_in(parse_draft(source), rules, project), rules)


def _crashed(task: LintTask, message: str) -> Linted:
    crash = Diagnostic("error", message, task.script.name)
    return _unchecked(task, _of_file(INTERNAL_ERROR, crash))


def _unchecked(task: LintTask, report: Report) -> Linted:
    return Linted(task.script, (report,) if report.rule in task.settings.selection.rules else ())


def _of_file(rule: RuleDescription, error: Diagnostic) -> Report:
    return Report(rule.id, rule.severity, mask(error.message), Place(error.path))


def _syntax_error(source: Source, error: Diagnostic) -> Report:
    report = _of_file(SYNTAX_ERROR, error)
    if not error.line or error.path != source.name:
        return report
    offset = source.line_start(error.line) + error.column - 1
    return replace(report, place=masked_place(Span(source, offset, offset), NO_SECRETS))
