"""From a finding to a report. All text that lint shows is masked here."""

from transpile.diagnostics import cut_excerpt
from transpile.lint.finding import Finding
from transpile.lint.reports import Place, Report, Safety, Severity
from transpile.secrets import Secrets, secrets_in
from transpile.secrets.masking import masked_line
from transpile.syntax.source import Span


def masked_report(
    rule: str, severity: Severity, finding: Finding, fix: Safety | None, secrets: Secrets
) -> Report:
    labels = [masked_place(label.span, secrets, label.text) for label in finding.labels]
    return Report(
        rule,
        severity,
        secrets.mask(finding.message),
        masked_place(finding.span, secrets),
        secrets.mask(finding.advice),
        tuple(dict.fromkeys(labels)),
        tuple(map(secrets.mask, finding.when)),
        fix,
    )


def masked_place(span: Span, secrets: Secrets, label: str = "") -> Place:
    source = span.source
    if source.text not in secrets.ranges:  # it may be a file that is none of the job's scripts
        secrets |= secrets_in(source.text)
    start, end = source.position(span.start), source.position(max(span.start, span.end))
    excerpt = cut_excerpt(*masked_line(span, secrets))
    return Place(source.name, *start, *end, excerpt, secrets.mask(label))
