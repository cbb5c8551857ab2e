"""`# transpile: ignore[ID]` and `# transpile: ignore-file[ID]`."""

import re
from bisect import bisect_right
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from functools import cached_property

from transpile.lint.finding import Finding
from transpile.lint.rule_catalog import UNUSED_IGNORE, catalog
from transpile.lint.selection import suggestion
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import walk

_DIRECTIVE = re.compile(r"#\s*transpile:\s*ignore(?P<file>-file)?(?:\s*\[(?P<ids>[^]]*)\])?")
_SCHEDULER_LINE = re.compile(r"#(?:SBATCH|PBS|BSUB)\b")
_WHOLE_ON_ANY_LINE = (nodes.Simple, nodes.Declaration, nodes.Pipeline, nodes.Conditional)


@dataclass
class _Suppression:
    rule: str
    span: Span
    lines: range
    used: bool = False


class Suppressions:
    def __init__(self, script: nodes.Script) -> None:
        self._script = script
        self._by_rule: dict[str, list[_Suppression]] = {}
        for comment in script.comments:
            for found in _DIRECTIVE.finditer(comment.text):
                start = comment.span.start
                span = Span(script.source, start + found.start(), start + found.end())
                lines = range(1 << 62) if found["file"] else self._covered(comment)
                for rule in dict.fromkeys((found["ids"] or "").replace(",", " ").split() or [""]):
                    self._by_rule.setdefault(rule, []).append(_Suppression(rule, span, lines))

    def silences(self, rule: str, span: Span) -> bool:
        matching = [one for one in self._by_rule.get(rule, ()) if span.line in one.lines]
        for one in matching:
            one.used = True
        return bool(matching)

    def faults(self, checked: Collection[str]) -> Iterator[Finding]:
        """Only a rule that ran can show that a comment is unused."""
        for rule, suppressions in self._by_rule.items():
            for one in suppressions:
                if not rule:
                    advice = "write `# transpile: ignore[ID]`"
                    yield Finding(one.span, "this comment names no rule", advice)
                elif rule not in catalog():
                    yield Finding(one.span, f"no rule is called `{rule}`", suggestion(rule))
                elif rule in checked and rule != UNUSED_IGNORE.id and not one.used:
                    yield Finding(one.span, f"`{rule}` finds nothing here", "remove the id")

    @cached_property
    def _commands(self) -> list[nodes.Node]:
        """In order of their starts, the outer one first."""
        found: list[nodes.Node] = []
        for node in walk(self._script):
            if isinstance(node, nodes.Block):
                found += node.commands
            elif isinstance(node, (*_WHOLE_ON_ANY_LINE, nodes.CaseArm)):
                found.append(node)
        return sorted(found, key=lambda node: (node.span.start, -node.span.end))

    @cached_property
    def _extents(self) -> list[tuple[int, int, bool]]:
        """Each command's first and last line, and whether it has no body of other commands."""
        return [
            (node.span.line, _last_line(node), isinstance(node, _WHOLE_ON_ANY_LINE))
            for node in self._commands
        ]

    def _covered(self, comment: nodes.Comment) -> range:
        """The lines of the command that a comment stands behind, or else of the one below it."""
        span, line = comment.span, comment.span.line
        alone = not span.source.line_text(line)[: span.column - 1].strip()
        if not alone or _SCHEDULER_LINE.match(comment.text):
            return self._around(line)
        # The next line that is not a mere comment: a command, a scheduler line or an array's item.
        last = span.source.position(len(span.source.text))[0]
        for below in range(line + 1, last + 1):
            text = span.source.line_text(below).strip()
            if _SCHEDULER_LINE.match(text):
                return range(line, below + 1)
            if text and not text.startswith("#"):
                index = bisect_right(self._extents, below - 1, key=lambda extent: extent[0])
                starts_here = index < len(self._extents) and self._extents[index][0] == below
                end = self._extents[index][1] if starts_here else below
                return range(line, end + 1)
        return range(line, last + 1)

    def _around(self, line: int) -> range:
        """A line, and all lines of the commands without a body that reach it."""
        spread = [(a, b) for a, b, plain in self._extents if plain and a <= line <= b]
        ends = [line, *(end for pair in spread for end in pair)]
        return range(min(ends), max(ends) + 1)


def _last_line(command: nodes.Node) -> int:
    """A here-document belongs to its command, though it lies outside that one's span."""
    return max(node.span.last_line for node in walk(command))
