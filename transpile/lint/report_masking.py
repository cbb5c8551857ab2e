"""From a finding to a report. All text that lint shows is masked here."""

from functools import cached_property
from itertools import chain

from transpile.diagnostics import cut_excerpt, same_ends
from transpile.lint.finding import Finding, Severity
from transpile.lint.reports import Place, Report, Safety
from transpile.secrets import MASK, is_secret_name, mask, secrets_in
from transpile.syntax.source import Source, Span

_SHORTEST_SECRET = 6  # shorter values also occur as ordinary words
_LINES_OF_CONTEXT = 3  # a secret's name may stand above its value


class Reporter:
    def __init__(self, assignments: list[tuple[str, Span]]) -> None:
        self._assignments = assignments
        self._in_files: dict[str, tuple[str, ...]] = {}

    def report(self, rule: str, severity: Severity, finding: Finding, fix: Safety | None) -> Report:
        place = self.place(finding.span)  # first, to learn the secrets of its file
        labels = [self.place(label.span, label.text) for label in finding.labels]
        return Report(
            rule,
            severity,
            self.masked(finding.message),
            place,
            self.masked(finding.advice),
            tuple(dict.fromkeys(labels)),
            tuple(map(self.masked, finding.when)),
            fix,
        )

    def masked(self, text: str) -> str:
        """Also hides a secret variable's value where it turns up without its name."""
        text = mask(text, chain(*self._in_files.values())) if text else ""
        for secret in self._secrets:
            text = text.replace(secret, MASK)
        return text

    def place(self, span: Span, label: str = "") -> Place:
        source = span.source
        if source.name not in self._in_files:
            self._in_files[source.name] = secrets_in(source.text)
        line, column = source.position(span.start)
        end_line, end_column = source.position(max(span.start, span.end))
        written, shown = source.line_text(line), self._masked_line(source, line)
        end = end_column - 1 if end_line == line else len(written)
        excerpt = cut_excerpt(written, shown, column - 1, end)
        return Place(source.name, line, column, end_line, end_column, excerpt, self.masked(label))

    def _masked_line(self, source: Source, line: int) -> str:
        first = max(1, line - _LINES_OF_CONTEXT)
        context = "\n".join(source.line_text(number) for number in range(first, line + 1))
        return self.masked(context).rpartition("\n")[2]

    @cached_property
    def _secrets(self) -> list[str]:
        found = set()
        for name, span in dict.fromkeys(self._assignments):
            if is_secret_name(name):
                written, shown = span.text, mask(span.text)
                start, tail = same_ends(written, shown)
                found.add(written[start : len(written) - tail])
        return sorted((one for one in found if len(one) >= _SHORTEST_SECRET), key=len, reverse=True)
