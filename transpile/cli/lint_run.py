"""One run of the lint command: settings, baselines, repairs and output."""

from collections import Counter
from collections.abc import Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

import typer

from transpile.cli import terminal
from transpile.cli.lint_text import format_concisely, format_report
from transpile.diagnostics import ScriptError
from transpile.driver.files.script_search import InputScript, find_scripts
from transpile.driver.lint_baseline import Baseline
from transpile.driver.lint_cache import lint_with_cache
from transpile.driver.lint_tasks import (
    Linted,
    LintTask,
    lint_tasks,
    save_repairs,
    unsearched_folders,
)
from transpile.lint.formats import github, json_list, sarif
from transpile.lint.reports import SEVERITIES, Repaired, Report, Safety
from transpile.lint.rule_catalog import ALWAYS_SELECTED, SAVED_WITH_LF
from transpile.lint.settings import GivenSettings, LintSettings, SettingsFinder

FindingsFormat = Literal["text", "concise", "json", "sarif", "github"]
_RENDERERS = {"json": json_list.render, "sarif": sarif.render, "github": github.render}


@dataclass
class LintRun:
    output_format: FindingsFormat = "text"
    diff: bool = False
    writes_baseline: bool = False
    prints_script: bool = False  # stdout carries the repaired script, so findings go to stderr
    stdin_filename: Path | None = None
    uses_cache: bool = True
    baselines: dict[Path, Baseline] = field(default_factory=dict)
    reports: dict[Report, None] = field(default_factory=dict)  # scripts may share a sourced file
    repairs: int = 0
    known: int = 0  # findings in a baseline
    failed: bool = False

    def run(self, paths: list[str], flags: GivenSettings, fix: Safety | None) -> int:
        """Returns the exit status."""
        try:
            tasks = self._prepare(paths, SettingsFinder(flags), fix)
        except ScriptError as error:
            terminal.show_diagnostics([error.diagnostic])
            return 2
        running = lint_with_cache(tasks) if self.uses_cache else _lint_afresh(tasks)
        with terminal.progress("Linting", len(tasks)) as bar, closing(running):
            for task, linted in zip(tasks, running, strict=True):
                bar.advance(self._take(linted, task.settings))
        self._finish(len(tasks))
        return 1 if self.failed or (self.diff and self.repairs) else 0

    def _prepare(
        self, paths: list[str], finder: SettingsFinder, fix: Safety | None
    ) -> list[LintTask]:
        """Everything that can be wrong usage comes before the first result."""
        files = (Path(path) for path in paths if path != "-")
        scripts, errors = find_scripts(files, also=finder.wants_document)
        if "-" in paths:
            scripts.append(InputScript.from_stdin(terminal.read_input(), self.stdin_filename))
        tasks = lint_tasks(scripts, finder, fix)
        if self.prints_script and not tasks:  # an editor replaces its text with what we print
            terminal.show_result(scripts[0].data)
        for path in dict.fromkeys(task.settings.baseline for task in tasks):
            if path:
                self.baselines[path] = Baseline(path, self.writes_baseline)
            elif self.writes_baseline:
                raise typer.BadParameter("--write-baseline needs --baseline FILE")
        for folder in unsearched_folders(errors, finder):
            self.failed = True
            terminal.show_result(self._add(folder.reports))
        return tasks

    def _finish(self, scripts: int) -> None:
        for baseline in self.baselines.values() if self.writes_baseline else ():
            try:
                baseline.save()
            except ScriptError as error:
                terminal.show_diagnostics([error.diagnostic])
                self.failed = True
        if self.output_format in _RENDERERS:
            terminal.show_result(_RENDERERS[self.output_format](list(self.reports)))
        if self.output_format not in _RENDERERS or self.repairs or self.writes_baseline:
            terminal.show_message(self._summary(scripts))

    def _take(self, linted: Linted, settings: LintSettings) -> str | bytes:
        """Save one script's repairs, apply its baseline, and return what standard output gets."""
        terminal.show_diagnostics(linted.notes)
        script, repaired = linted.script, linted.repaired
        if self.diff:
            unchecked = [one for one in linted.reports if one.rule in ALWAYS_SELECTED]
            self.failed |= bool(unchecked)
            self.repairs += len(repaired.rules) if repaired else 0
            return self._add(unchecked) + (_diff(script.name, repaired) if repaired else "")
        reports: Sequence[Report] = linted.reports
        if repaired:
            try:
                if script.path:
                    save_repairs(script.path, repaired)
                reports = repaired.remaining
                self.repairs += len(repaired.rules)
            except ScriptError as error:
                terminal.show_diagnostics([error.diagnostic])
                self.failed = True
        if settings.baseline:
            baseline = self.baselines[settings.baseline]
            if self.writes_baseline:
                baseline.record(script.name, reports, settings.selection.rules)
            new = baseline.new_among(script.name, reports)
            self.known += len(reports) - len(new)
            reports = new
        failing = SEVERITIES[: SEVERITIES.index(settings.fail_on) + 1]
        self.failed |= any(report.severity in failing for report in reports)
        text = self._add(reports)
        return (repaired.data if repaired else script.data) if self.prints_script else text

    def _add(self, reports: Sequence[Report]) -> str:
        new = [report for report in reports if report not in self.reports]
        self.reports.update(dict.fromkeys(new))
        if self.output_format in _RENDERERS:
            return ""
        to_stderr = self.prints_script or self.diff
        if self.output_format == "concise":
            text = "".join(map(format_concisely, new))
        else:
            text = "".join(format_report(report, to_stderr) for report in new)
        if to_stderr and text:
            terminal.show_message(text.removesuffix("\n"))
        return "" if to_stderr else text

    def _summary(self, scripts: int) -> str:
        checked = f"Checked {_counted(scripts, 'script')}"
        if self.diff:
            return f"{checked}: {_counted(self.repairs, 'repair')} to make."
        severities = Counter(report.severity for report in self.reports)
        parts = [_counted(severities[name], name) for name in SEVERITIES if severities[name]]
        parts = parts or ["no new findings" if self.known else "no findings"]
        if self.repairs:
            parts.append(f"{self.repairs} repaired")
        if self.known:
            parts.append(f"{self.known} {'recorded ' * self.writes_baseline}in the baseline")
        fixes = Counter(report.fix for report in self.reports)
        offers = {"--fix": fixes["safe"], "--unsafe-fixes": fixes["unsafe"]}
        advice = "".join(f" {flag} repairs {count}." for flag, count in offers.items() if count)
        return f"{checked}: {', '.join(parts)}.{advice}"


def _lint_afresh(tasks: Sequence[LintTask]) -> Generator[Linted, None, None]:
    from transpile.driver.lint_batch import lint_all  # here, since kept results need no analysis

    return lint_all(tasks)


def _diff(name: str, repaired: Repaired) -> str:
    changed = repaired.before != repaired.after
    text = (
        terminal.format_diff(repaired.before, repaired.after, name, repaired.secrets)
        if changed
        else ""
    )
    if SAVED_WITH_LF in repaired.rules:
        text += f"{terminal.printable(name)}: line ends change from CRLF to LF\n"
    return text


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
