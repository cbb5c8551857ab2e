"""Make the repairs that rules offer, through the edit engine."""

from dataclasses import replace

from transpile.diagnostics import Diagnostic
from transpile.lint.context import LintContext
from transpile.lint.engine import RuleFinding, check, reports_of
from transpile.lint.reports import Repaired, Safety
from transpile.lint.rule_catalog import SAVED_WITH_LF
from transpile.lint.selection import Selection
from transpile.model.interpret.analysis import analyze_filled_in
from transpile.model.job import Job
from transpile.model.secret_spans import secrets_of
from transpile.rewrite.edits import Fix, rewrite
from transpile.syntax.drafts import parse_draft
from transpile.syntax.reading import decode


def repair(
    context: LintContext, found: list[RuleFinding], selection: Selection, level: Safety
) -> tuple[Repaired | None, tuple[Diagnostic, ...]]:
    """The repaired script, if anything changed, and why any repair was refused."""
    source, rules = context.source, context.rules
    allowed = {"safe", level}

    def fixes(job: Job) -> list[Fix]:
        current = found if job is context.job else check(LintContext(job, rules), selection)
        return [
            Fix(one.rule, offer.edits, one.finding.message, offer.safe, one.finding.span)
            for one in sorted(current, key=lambda one: one.fix != "safe")
            if one.fix in allowed and (offer := one.finding.repair)
        ]

    rewritten = rewrite(context.job, [fixes])
    made = [change.fix.rule for change in rewritten.changes]
    saving = source
    if source.crlf_lines and any(one.rule == SAVED_WITH_LF and one.fix in allowed for one in found):
        saving = replace(source, crlf_lines=frozenset())
        made.append(SAVED_WITH_LF)
    secrets = secrets_of(context.job)
    notes = tuple(one.masked(secrets) for one in rewritten.diagnostics)
    if not made:
        return None, notes
    text = rewritten.source.text
    data = saving.encode(text)
    # Read back from the bytes, so that rules see the file as it will be saved.
    saved = parse_draft(decode(data, source.name, source.path))
    after = LintContext(analyze_filled_in(saved, rules, context.job.project), rules)
    remaining = reports_of(after, check(after, selection))
    old_data, secrets = source.encode(source.text), secrets | secrets_of(after.job)
    return Repaired(source.text, text, old_data, data, tuple(made), remaining, secrets), notes
