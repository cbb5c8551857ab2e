"""Lint scripts, on all cores. Nothing here prints or writes."""

from __future__ import annotations

from collections.abc import Generator, Sequence
from dataclasses import dataclass, field, replace

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.files.finding import Input
from transpile.driver.workers import map_in_chunks
from transpile.lint.catalog import INTERNAL_ERROR, SYNTAX_ERROR, UNREADABLE_FILE, Entry
from transpile.lint.checking import check, crash_message, reports_of
from transpile.lint.repairing import repair
from transpile.lint.reporting import Reporter
from transpile.lint.results import Linted, Place, Report, Safety
from transpile.lint.settings import Settings
from transpile.lint.subject import Subject
from transpile.model.interpret.analysis import analyze
from transpile.packs import load_rules
from transpile.secrets import mask
from transpile.syntax.parser import parse
from transpile.syntax.reading import decode, read_source
from transpile.syntax.source import Source, Span

_LARGEST_CHUNK = 6  # so that no core waits long for the last one


@dataclass(frozen=True)
class Task:
    script: Input
    settings: Settings = field(default_factory=Settings)
    fix: Safety | None = None  # the boldest repairs to make


def lint_all(tasks: Sequence[Task]) -> Generator[Linted, None, None]:
    """One result for each task, in order. Closing the generator ends the workers."""
    return map_in_chunks(_lint_chunk, tasks, _worker_died, _LARGEST_CHUNK)


def lint(task: Task) -> Linted:
    """Whatever goes wrong with the script becomes a finding."""
    script, source = task.script, None
    try:
        source = read_source(script.path) if script.path else decode(script.data, script.name)
        return _lint_source(task, source)
    except ScriptError as error:
        if source is None:
            return _unchecked(task, unreadable(error.diagnostic))
        return _unchecked(task, _syntax_error(source, error.diagnostic))
    except Exception as error:
        message = crash_message("the analysis", error)
        return _unchecked(task, _of_file(INTERNAL_ERROR, script.name, message))


def unreadable(diagnostic: Diagnostic) -> Report:
    return _of_file(UNREADABLE_FILE, diagnostic.path, diagnostic.message)


def _lint_source(task: Task, source: Source) -> Linted:
    rules, selection = load_rules(task.settings.packs), task.settings.selection
    subject = Subject(analyze(parse(source), rules=rules), rules)
    found = check(subject, selection)
    linted = Linted(task.script, reports_of(subject, found))
    if task.fix is None:
        return linted
    try:
        repaired, notes = repair(subject, found, selection, task.fix)
    except Exception as error:
        repaired, notes = (
            None,
            (Diagnostic("error", crash_message("a repair", error), source.name),),
        )
    return replace(linted, repaired=repaired, notes=notes)


def _lint_chunk(tasks: Sequence[Task]) -> list[Linted]:
    return [lint(task) for task in tasks]


def _worker_died(task: Task) -> Linted:
    message = "the process that checked this script was killed"
    return _unchecked(task, _of_file(INTERNAL_ERROR, task.script.name, message))


def _unchecked(task: Task, report: Report) -> Linted:
    return Linted(task.script, (report,) if report.rule in task.settings.selection.rules else ())


def _of_file(entry: Entry, path: str, message: str) -> Report:
    return Report(entry.id, entry.severity, mask(message), Place(path))


def _syntax_error(source: Source, diagnostic: Diagnostic) -> Report:
    report = _of_file(SYNTAX_ERROR, diagnostic.path, diagnostic.message)
    if not diagnostic.line or diagnostic.path != source.name:
        return report
    above = source.text.split("\n")[: diagnostic.line - 1]
    offset = sum(len(line) + 1 for line in above) + diagnostic.column - 1
    return replace(report, place=Reporter([]).place(Span(source, offset, offset)))
