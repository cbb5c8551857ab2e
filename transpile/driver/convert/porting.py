"""Apply the ports and clean-ups that were asked for, and keep their account."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import partial

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.convert.results import Account, Entry, Options
from transpile.model.interpret.analysis import analyze
from transpile.model.job import Job
from transpile.packs import Rules, load_rules
from transpile.rewrite.edits import Change, Rewritten, Rule, rewrite
from transpile.rewrite.ports.port import Port


@dataclass
class Rewriting:
    """Rounds of rules, each on the result of the last. Messages name the lines the user wrote."""

    state: Rewritten
    rules: Rules
    account: Account = field(default_factory=Account)

    def apply(self, rules: Sequence[Rule]) -> list[Change]:
        before = self.state
        done = rewrite(before.job, rules, analyse=partial(analyze, rules=self.rules))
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

    def port(self, plan: Port) -> None:
        notes = [self.state.relocated(one) for one in plan.notes]
        known = {one.name for one in self.state.job.inputs}
        changes = self.apply(plan.rules)
        self.state = replace(self.state, diagnostics=(*self.state.diagnostics, *notes))
        self.account = Account(
            (*self.account.entries, *map(_entry, changes)),
            plan.start or self.account.start,
            {**self.account.renamed_inputs, **plan.renamed_inputs},
            self.account.new_inputs | ({one.name for one in self.state.job.inputs} - known),
        )


def _entry(change: Change) -> Entry:
    fix = change.fix
    edited = [edit for edit in fix.edits if fix.effect != "needs a person" or edit.span.text]
    lines = [
        edit.span.source.line_text(line)
        for edit in edited
        for line in range(edit.span.line, edit.span.last_line + 1)
        if edit.span.text
    ]
    texts = [*lines, fix.span.text * bool(edited), *(edit.text for edit in edited)]
    return Entry(change.span.line, fix.rule, fix.effect, fix.reason, "\n".join(texts))


def ported(job: Job, options: Options) -> Rewriting:
    """Raises ScriptError if a port is refused."""
    rules = load_rules(options.packs)
    work = Rewriting(Rewritten(job.script.source, job), rules)
    try:
        if options.accelerator:
            from transpile.rewrite.ports.accelerators.plan import plan_accelerator_port

            work.port(plan_accelerator_port(job, options.accelerator, options.origin, rules))
        if options.launcher:
            from transpile.rewrite.ports.launchers.plan import plan_launcher_port

            work.port(plan_launcher_port(work.state.job, options.launcher, options.given, rules))
    except ScriptError as error:
        raise ScriptError(work.state.relocated(error.diagnostic)) from None
    return work


def clean(work: Rewriting) -> tuple[Entry, ...]:
    from transpile.rewrite.clean.own_text import moved_lines_warning, own_text_note
    from transpile.rewrite.clean.rules import CLEAN_RULES

    before = work.state
    untouched = own_text_note(before.job)
    notes = [work.state.relocated(untouched)] if untouched else []
    changes = work.apply(CLEAN_RULES)
    if moved := moved_lines_warning(before.job, work.state.source.text):
        notes.append(before.relocated(moved))
    notes += [
        Diagnostic.at("warning", one.span, one.fix.reason) for one in changes if not one.fix.safe
    ]
    work.state = replace(work.state, diagnostics=(*work.state.diagnostics, *notes))
    return tuple(Entry(one.span.line, one.fix.rule, "changed", one.fix.reason) for one in changes)


def unported_warning(name: str) -> Diagnostic:
    message = "stays shell and was not ported; port it with --to shell, or give -o"
    return Diagnostic("warning", message, name)
