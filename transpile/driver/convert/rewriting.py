"""Apply the ports and clean-ups that were asked for, and record what they changed."""

from collections.abc import Sequence
from dataclasses import replace

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.convert.options import Options
from transpile.driver.convert.results import ListedChange, PortRecord
from transpile.model.job import Job
from transpile.rewrite.edits import Change, Rewritten, Rule, rewrite
from transpile.rewrite.ports.port import Port
from transpile.rewrite.relink.batch import Relink
from transpile.rewrite.relink.planning import plan_relinking


class Rewriting:
    """Rounds of rules, each on the result of the last. Messages name the lines the user wrote."""

    def __init__(self, job: Job) -> None:
        self.state = Rewritten(job.script.source, job)
        self.record = PortRecord()

    def port(self, options: Options) -> None:
        """Raises ScriptError if a port is refused."""
        try:
            if options.ports:
                self.state.job.require_followed()
            if options.accelerator:
                self._port_accelerator(options.accelerator, options)
            if options.launcher:
                self._port_launcher(options.launcher, options)
        except ScriptError as error:
            raise ScriptError(self.state.relocated(error.diagnostic)) from None

    def clean(self) -> tuple[ListedChange, ...]:
        from transpile.rewrite.clean.cleanups import CLEAN_RULES
        from transpile.rewrite.clean.self_reading import moved_lines_warning, own_text_note

        before = self.state
        try:
            before.job.require_followed()
        except ScriptError as error:
            message = f"not cleaned up: {error.diagnostic.message}"
            warning = replace(error.diagnostic, level="warning", message=message)
            self._add_notes([before.relocated(warning)])
            return ()
        changes = self.apply(CLEAN_RULES)
        notes = own_text_note(before.job), moved_lines_warning(before.job, self.state.source.text)
        self._add_notes([before.relocated(one) for one in notes if one])
        unsafe = [one for one in changes if not one.fix.safe]
        self._add_notes([Diagnostic.at("warning", one.span, one.fix.reason) for one in unsafe])
        return tuple(
            ListedChange(one.span.line, one.fix.rule, "changed", one.fix.reason) for one in changes
        )

    def relink(self, batch: Relink) -> None:
        job = self.state.job
        fix, notes = plan_relinking(job, batch)
        self._add_notes([self.state.relocated(one) for one in notes])
        if fix:
            self.apply([lambda current: [fix] if current is job else []])

    def apply(self, rules: Sequence[Rule]) -> list[Change]:
        before = self.state
        done = rewrite(before.job, rules)
        diagnostics = [before.relocated(one) for one in done.diagnostics]
        if failure := next((one for one in diagnostics if one.level == "error"), None):
            raise ScriptError(failure)
        changes = [Change(one.fix, before.original_span(one.span)) for one in done.changes]
        self.state = Rewritten(
            before.original,
            done.job,
            (*before.changes, *changes),
            (*before.diagnostics, *diagnostics),
            (*before.maps, *done.maps),
        )
        return changes

    def _port_accelerator(self, target: str, options: Options) -> None:
        from transpile.rewrite.ports.accelerators.port_accelerator import plan_accelerator_port

        job = self.state.job
        plan = plan_accelerator_port(
            job,
            target,
            options.origin,
            job.rules,
            tune=options.tune,
            launcher=options.launcher,
            given=options.given,
        )
        self._port(plan)
        offers = [
            ListedChange(
                self.state.original_span(fix.span).line, fix.rule, "offered", f"--tune {reason}"
            )
            for rule in plan.offers
            for fix in rule(self.state.job)
            for reason in fix.reason.split("\n")
        ]
        self.record = replace(self.record, offers=tuple(offers))

    def _port_launcher(self, target: str, options: Options) -> None:
        from transpile.rewrite.ports.launchers.launcher_plan import LauncherGoal
        from transpile.rewrite.ports.launchers.port_launcher import plan_launcher_port, steps_to

        goal = LauncherGoal(target, frozenset(options.given), options.keep_starter)
        for step in steps_to(goal, self.state.job):
            self._port(plan_launcher_port(self.state.job, step))

    def _port(self, plan: Port) -> None:
        notes = [self.state.relocated(one) for one in plan.notes]
        known = {one.name for one in self.state.job.inputs}
        changes = self.apply(plan.rules)
        self._add_notes(notes)
        self.record = PortRecord(
            (*self.record.entries, *(entry for one in changes for entry in _listed(one))),
            plan.start or self.record.start,
            {**self.record.renamed_inputs, **plan.renamed_inputs},
            self.record.new_inputs | ({one.name for one in self.state.job.inputs} - known),
            self.record.offers,
        )

    def _add_notes(self, notes: Sequence[Diagnostic]) -> None:
        self.state = replace(self.state, diagnostics=(*self.state.diagnostics, *notes))


def _listed(change: Change) -> list[ListedChange]:
    """An entry for each line of its reason."""
    fix = change.fix
    edited = [edit for edit in fix.edits if fix.effect != "needs a person" or edit.span.text]
    lines = [
        edit.span.source.line_text(line)
        for edit in edited
        for line in range(edit.span.line, edit.span.last_line + 1)
        if edit.span.text
    ]
    texts = [*lines, fix.span.text * bool(edited), *(edit.text for edit in edited)]
    return [
        ListedChange(change.span.line, fix.rule, fix.effect, reason, "\n".join(texts))
        for reason in fix.reason.split("\n")
    ]
