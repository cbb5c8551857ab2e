"""One version of an open script, linted as `transpile lint` would."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.files.script_search import InputScript
from transpile.driver.lint_batch import context_of, lint
from transpile.driver.lint_tasks import LintTask
from transpile.lint.context import LintContext
from transpile.lint.engine import crash_message
from transpile.lint.reports import Repaired, Report
from transpile.lint.rule_catalog import SYNTAX_ERROR
from transpile.project.files import Project, shown_path
from transpile.server.buffers import Buffer
from transpile.server.configuration import configuration_of
from transpile.server.unfinished import Patched, patch
from transpile.syntax.markdown import is_document


class CheckedScript:
    """`unsaved` has the texts of all open files. Its project knows what the findings rest on."""

    def __init__(self, buffer: Buffer, unsaved: Mapping[Path, str]) -> None:
        self.buffer, self.unsaved, self.project = buffer, unsaved, Project(unsaved)
        self.task = LintTask(InputScript.from_stdin(buffer.text.encode()))
        self.reports: Sequence[Report] = ()
        self.patched: Patched | None = None  # what was linted in place of a text that is broken
        self.fault: Diagnostic | None = None  # why it was not linted
        try:
            self._lint()
        except Exception as error:
            self.fault = Diagnostic("error", crash_message("the server", error), self.name)

    @property
    def name(self) -> str:
        """As its reports call it."""
        return self.task.script.name

    @cached_property
    def context(self) -> LintContext | None:
        """Its model, if it has one. Most versions of a text are never asked for it."""
        if self._is_document:
            return None
        try:
            source = self.patched.source if self.patched else self.task.script.read(self.project)
            return context_of(self.task, source, self.project)
        except ScriptError:
            return None

    @cached_property
    def safely_repaired(self) -> Repaired | None:
        """What `transpile lint --fix` makes of it."""
        return lint(replace(self.task, fix="safe"), self.project).repaired

    @property
    def _is_document(self) -> bool:
        return is_document(self.name, self.task.script.data)

    def _lint(self) -> None:
        path = self.buffer.path
        settings, baseline, self.fault = configuration_of(self.project, path)
        script = replace(self.task.script, stands_for=shown_path(path) if path else None)
        self.task = LintTask(script, settings or self.task.settings)
        self.project.python = self.task.settings.python
        if settings is None or not self.buffer.text.strip():  # a new file is no fault
            return
        reports = list(lint(self.task, self.project).reports)
        if reports and reports[0].rule == SYNTAX_ERROR.id and not self._is_document:
            reports[:0] = self._above(reports[0].place.line)
        self.reports = baseline.new_among(self.name, reports) if baseline else reports

    def _above(self, line: int) -> list[Report]:
        self.patched = patched = patch(self.task.script.read(self.project), line)
        if patched is None:
            return []
        script = replace(self.task.script, data=patched.source.encode(patched.source.text))
        found = lint(replace(self.task, script=script), self.project).reports
        return list(filter(patched.vouches_for, found))
