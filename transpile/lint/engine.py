"""Run the selected rules on one job."""

import re
import traceback
from dataclasses import dataclass, replace

from transpile.diagnostics import ScriptError
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding, Label
from transpile.lint.registry import all_rules
from transpile.lint.report_masking import masked_report
from transpile.lint.reports import Report, Safety, Severity
from transpile.lint.rule_catalog import INTERNAL_ERROR, SAVED_WITH_LF, UNUSED_IGNORE
from transpile.lint.selection import Selection
from transpile.lint.suppression import Suppressions
from transpile.model.secret_spans import secrets_of
from transpile.syntax import nodes
from transpile.syntax.drafts import parse_draft
from transpile.syntax.source import Source, Span


@dataclass(frozen=True)
class RuleFinding:
    rule: str
    severity: Severity
    finding: Finding

    @property
    def fix(self) -> Safety | None:
        repair = self.finding.repair
        if self.rule == SAVED_WITH_LF:
            return "unsafe"
        if repair is None or not repair.edits:
            return None
        return "safe" if repair.safe else "unsafe"


def check(context: LintContext, selection: Selection) -> list[RuleFinding]:
    """What the rules find, less what comments silence. A rule that crashes becomes a finding."""
    own = Suppressions(context.script)
    by_source: dict[Source, Suppressions | None] = {context.source: own}
    found: list[RuleFinding] = []
    checked = set()

    def keep(rule: str, severity: Severity, finding: Finding) -> None:
        finding = _placed(finding, context.script)
        source = finding.span.source
        if source not in by_source:
            by_source[source] = _suppressions_in(source)
        comments = by_source[source]
        if comments and comments.silences(rule, finding.span):
            return
        if rule in selection.rules and (severity != "hint" or rule in selection.with_hints):
            found.append(RuleFinding(rule, severity, finding))

    for rule in all_rules().values():
        if rule.id not in selection.rules:
            continue
        try:
            for finding in rule.check(context):
                keep(rule.id, finding.severity or rule.severity, finding)
            checked.add(rule.id)
        except Exception as error:
            crash = Finding(Span(context.source, 0, 0), crash_message(f"rule `{rule.id}`", error))
            keep(INTERNAL_ERROR.id, INTERNAL_ERROR.severity, crash)
    for finding in own.faults(checked):
        keep(UNUSED_IGNORE.id, UNUSED_IGNORE.severity, finding)
    context.forget_results()
    return found


def reports_of(context: LintContext, found: list[RuleFinding]) -> tuple[Report, ...]:
    """In order of place. Findings that say the same of the same place are merged."""
    merged: dict[tuple[bool, str, int, str, str], RuleFinding] = {}
    for one in found:
        span = one.finding.span
        elsewhere = span.source is not context.source
        key = elsewhere, span.source.name, span.start, one.rule, one.finding.message
        if key not in merged or (one.severity == "error" != merged[key].severity):
            merged[key] = one
    ordered = (merged[key] for key in sorted(merged))
    return tuple(
        masked_report(one.rule, one.severity, one.finding, one.fix, secrets_of(context.job))
        for one in ordered
    )


def crash_message(what: str, error: Exception) -> str:
    """Says where, and not the exception's text, which may quote any value of the script."""
    *_, (frame, line) = traceback.walk_tb(error.__traceback__)
    where = f"{frame.f_globals.get('__name__')}, line {line}"
    return f"{what} failed on this script ({type(error).__name__} in {where})"


def _placed(finding: Finding, script: nodes.Script) -> Finding:
    """Move spans in text that was built for `eval` to where the file's code spells that text."""
    source = script.source

    def in_a_file(span: Span) -> Span | None:
        if span.source is source or span.source.path is not None:
            return span
        found = re.finditer(re.escape(span.text), source.text)
        places = (Span(source, *one.span()) for one in found)
        comments = [one.span for one in script.comments]
        return next((one for one in places if not any(c.contains(one) for c in comments)), None)

    labels = (Label(span, one.text) for one in finding.labels if (span := in_a_file(one.span)))
    place = in_a_file(finding.span) or Span(source, 0, 0)
    return replace(finding, span=place, labels=tuple(labels))


def _suppressions_in(source: Source) -> Suppressions | None:
    try:
        return Suppressions(parse_draft(source))
    except ScriptError:
        return None
