"""One version of an open script, linted as `transpile lint` would."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from transpile.diagnostics import ScriptError
from transpile.driver.files.script_search import InputScript
from transpile.driver.lint_batch import LintTask, context_of, lint
from transpile.lint.context import LintContext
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
        self.buffer = buffer
        self.project = Project(unsaved)
        settings, self._baseline, self.fault = configuration_of(self.project, buffer.path)
        place = shown_path(buffer.path) if buffer.path else None
        self.task = LintTask(InputScript.from_stdin(buffer.text.encode(), place))
        self.patched: Patched | None = None
        self.reports: Sequence[Report] = ()
        if settings and buffer.text.strip():  # a new file is no fault
            self.project.python = settings.python
            self.task = replace(self.task, settings=settings)
            self.reports = self._lint()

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

    def _lint(self) -> Sequence[Report]:
        reports = list(lint(self.task, self.project).reports)
        if reports and reports[0].rule == SYNTAX_ERROR.id and not self._is_document:
            reports[:0] = self._above(reports[0].place.line)
        return self._baseline.new_among(self.name, reports) if self._baseline else reports

    def _above(self, line: int) -> list[Report]:
        self.patched = patched = patch(self.task.script.read(self.project), line)
        if patched is None:
            return []
        script = replace(self.task.script, data=patched.source.encode(patched.source.text))
        found = lint(replace(self.task, script=script), self.project).reports
        return list(filter(patched.vouches_for, found))
