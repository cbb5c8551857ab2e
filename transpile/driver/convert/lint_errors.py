"""The lint errors of a script, which a faithful conversion copies."""

from collections.abc import Sequence
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.lint_baseline import Baseline
from transpile.lint.context import LintContext
from transpile.lint.engine import check, reports_of
from transpile.lint.formats.message_text import brief_message
from transpile.lint.registry import all_rules
from transpile.lint.reports import Report
from transpile.lint.rule_catalog import SAVED_WITH_LF, catalog
from transpile.lint.settings import GivenSettings, LintSettings, SettingsFinder
from transpile.model.interpret.analysis import analyze
from transpile.model.job import Job
from transpile.packs import load_rules

_PREFIX = "lint error: "
# They are about how a shell reads the file, so a file in another language is rid of them.
_OF_SHELL_FILES = frozenset({SAVED_WITH_LF, "byte-order-mark", "bashism-under-sh"})


def lint_errors(
    job: Job, edited: Job, packs: tuple[Path, ...], stays_shell: bool
) -> list[Diagnostic]:
    """A warning for each error that `transpile lint` would report, unless the edits mended it."""
    source = job.script.source
    try:
        settings = SettingsFinder(GivenSettings(packs=packs)).settings_for(source.path)
        if settings is None:
            return []
        errors = _errors(job, settings)
        if errors and edited is not job:
            left = {one.rule for one in _errors(edited, settings)}
            errors = [one for one in errors if one.rule in left]
        if errors and settings.baseline:
            errors = Baseline(settings.baseline).new_among(source.name, errors)
    except ScriptError as error:
        fault = error.diagnostic
        return [Diagnostic("note", f"nothing is linted: {fault.message}", fault.path, fault.line)]
    return [_warning(one) for one in errors if stays_shell or one.rule not in _OF_SHELL_FILES]


def count_lint_errors(diagnostics: Sequence[Diagnostic]) -> int:
    return sum(one.message.startswith(_PREFIX) for one in diagnostics)


def _errors(job: Job, settings: LintSettings) -> list[Report]:
    rules = load_rules(settings.packs)
    if rules is not job.rules:
        job = analyze(job.script, rules=rules, project=job.project)
    context = LintContext(job, rules)
    grave = {one.id for one in all_rules().values() if one.severity == "error" or one.escalates}
    selection = settings.selection.without(catalog().keys() - grave)
    found = [one for one in check(context, selection) if one.severity == "error"]
    return list(reports_of(context, found)) if found else []


def _warning(report: Report) -> Diagnostic:
    message = f"{_PREFIX}{brief_message(report)}"
    return Diagnostic("warning", message, report.place.path, report.place.line, report.place.column)
