"""One run of the lint command: settings, baselines, repairs and output."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import Enum
from importlib import import_module
from pathlib import Path

from transpile import api
from transpile.cli import terminal
from transpile.cli.lint_text import format_report
from transpile.diagnostics import ScriptError
from transpile.driver.files.finding import Input, find_scripts
from transpile.lint.baseline import Baseline
from transpile.lint.catalog import ALWAYS_SELECTED, UNREADABLE_FILE
from transpile.lint.checking import SAVED_WITH_LF
from transpile.lint.engine import unreadable
from transpile.lint.repairing import save
from transpile.lint.results import Linted, Repaired, Report, Safety
from transpile.lint.settings import Choices, Configuration, Settings
from transpile.packs import load_rules


class Format(str, Enum):
    TEXT = "text"
    JSON = "json"
    SARIF = "sarif"
    GITHUB = "github"


_RENDERERS = {Format.JSON: "data", Format.SARIF: "sarif", Format.GITHUB: "github"}


class NoBaseline(Exception):
    """A baseline is to be written, but neither a flag nor a setting names the file."""


@dataclass
class LintRun:
    output_format: Format = Format.TEXT
    diff: bool = False
    writes_baseline: bool = False
    prints_script: bool = False  # stdout carries the repaired script, so findings go to stderr
    scripts: dict[Input, Settings] = field(default_factory=dict)
    baselines: dict[Path, Baseline] = field(default_factory=dict)
    reports: dict[Report, None] = field(default_factory=dict)  # scripts may share a sourced file
    repairs: int = 0
    known: int = 0  # findings in a baseline
    failed: bool = False

    def carry_out(self, paths: list[str], flags: Choices, fix: Safety | None = None) -> int:
        """Returns the exit status."""
        try:
            self._prepare(paths, Configuration(flags))
        except ScriptError as error:
            terminal.show_diagnostics([error.diagnostic])
            return 2
        self._check(flags, fix)
        self._finish()
        return 1 if self.failed or (self.repairs if self.diff else self.reports) else 0

    def _prepare(self, paths: list[str], configuration: Configuration) -> None:
        """Everything that can be wrong usage comes before the first result."""
        scripts, errors = find_scripts(Path(path) for path in paths if path != "-")
        if "-" in paths:
            scripts.append(Input.from_stdin(terminal.read_input()))
        for script in scripts:
            if (settings := configuration.settings_for(script.path)) is None:
                continue
            load_rules(settings.packs)
            if settings.baseline is None and self.writes_baseline:
                raise NoBaseline
            if settings.baseline and settings.baseline not in self.baselines:
                self.baselines[settings.baseline] = Baseline(
                    settings.baseline, self.writes_baseline
                )
            self.scripts[script] = settings
        for error in errors:
            settings = configuration.settings_for(Path(error.path, "*"))
            if settings and UNREADABLE_FILE.id in settings.selection.rules:
                terminal.Bar().advance(self._add([unreadable(error)]))

    def _check(self, flags: Choices, fix: Safety | None) -> None:
        with terminal.progress("Linting", len(self.scripts)) as bar:
            api.lint(
                self.scripts,
                select=flags.select,
                ignore=flags.ignore,
                packs=flags.packs or (),
                fix=fix,
                on_result=lambda linted: bar.advance(self._take(linted)),
            )

    def _finish(self) -> None:
        for baseline in self.baselines.values() if self.writes_baseline else ():
            try:
                baseline.save()
            except ScriptError as error:
                terminal.show_diagnostics([error.diagnostic])
                self.failed = True
        if self.output_format in _RENDERERS:
            module = import_module(f"transpile.lint.formats.{_RENDERERS[self.output_format]}")
            terminal.Bar().advance(module.render(list(self.reports)))
        if self.output_format is Format.TEXT or self.repairs or self.writes_baseline:
            terminal.show_message(self._summary())

    def _take(self, linted: Linted) -> str | bytes:
        """Deliver one script's repairs, and give what standard output gets."""
        terminal.show_diagnostics(linted.notes)
        script, repaired = linted.script, linted.repaired
        settings = self.scripts[script]
        if self.diff:
            unchecked = [one for one in linted.reports if one.rule in ALWAYS_SELECTED]
            self.failed |= bool(unchecked)
            self.repairs += len(repaired.rules) if repaired else 0
            return self._add(unchecked) + (_diff(script.name, repaired) if repaired else "")
        reports: Sequence[Report] = linted.reports
        if repaired:
            try:
                if script.path:
                    save(script.path, repaired)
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
        text = self._add(reports)
        return (repaired.data if repaired else script.data) if self.prints_script else text

    def _add(self, reports: Sequence[Report]) -> str:
        new = [report for report in reports if report not in self.reports]
        self.reports.update(dict.fromkeys(new))
        if self.output_format is not Format.TEXT:
            return ""
        aside = self.prints_script or self.diff
        text = "".join(format_report(report, aside) for report in new)
        if aside and text:
            terminal.show_message(text.removesuffix("\n"))
        return "" if aside else text

    def _summary(self) -> str:
        checked = f"Checked {_counted(len(self.scripts), 'script')}"
        if self.diff:
            return f"{checked}: {_counted(self.repairs, 'repair')} to make."
        severities = Counter(report.severity for report in self.reports)
        parts = [_counted(n, name) for name, n in sorted(severities.items(), key=_rank)]
        parts = parts or ["no new findings" if self.known else "no findings"]
        if self.repairs:
            parts.append(f"{self.repairs} repaired")
        if self.known:
            parts.append(f"{self.known} {'recorded ' * self.writes_baseline}in the baseline")
        fixes = Counter(report.fix for report in self.reports)
        offers = {"--fix": fixes["safe"], "--unsafe-fixes": fixes["unsafe"]}
        advice = "".join(f" {flag} repairs {count}." for flag, count in offers.items() if count)
        return f"{checked}: {', '.join(parts)}.{advice}"


def _diff(name: str, repaired: Repaired) -> str:
    changed = repaired.before != repaired.after
    text = terminal.format_diff(repaired.before, repaired.after, name) if changed else ""
    if SAVED_WITH_LF in repaired.rules:
        text += f"{terminal.printable(name)}: line ends change from CRLF to LF\n"
    return text


def _rank(counted: tuple[str, int]) -> int:
    return ("error", "warning", "hint").index(counted[0])


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"
