"""Folds branches that differ only in constants into one branch and a table."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from transpile.model.index.branch_tables import BranchTable, Column, Template, template
from transpile.model.index.places import statement_at
from transpile.model.ir.facts import Truth
from transpile.model.job import Job
from transpile.rewrite.edits import Edit, Fix
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name

_INDEX = re.compile(r"0|[1-9][0-9]{0,8}")
_KEY = re.compile(r"\w[\w.+-]*", re.ASCII)
_BINDINGS = frozenset({"device", "numa_node", "cpus"})
_LAST_COMMAND = frozenset({"?", "_", "PIPESTATUS"})  # filling a table would change these
_HARMLESS = frozenset({"echo", "cd", "ulimit", "umask", "true", ":"})
_WIDTH = 100


def fold_branches(job: Job) -> Iterator[Fix]:
    for node, chosen in job.index.tables.items():
        found = template(chosen.rows)
        if found and _is_repetitive(chosen, found) and _can_fold(job, node, chosen):
            text = _Folding(job, node, chosen, found).text()
            if text and (len(chosen.rows) > 2 or len(text) < 0.8 * len(node.span.text)):
                reason = f"A table replaces {len(chosen.rows)} branches that differ in constants."
                yield Fix("clean/binding-table", (Edit(node.span, text),), reason)
                return  # the next table needs to see the names that this one takes


def _is_repetitive(chosen: BranchTable, found: Template) -> bool:
    """Branches that only assign settings are a readable table as they stand."""
    names = {command_name(one) for one in walk(chosen.rows[0].body) if isinstance(one, n.Simple)}
    return bool(names - {None, "echo"}) or any(one.name in _BINDINGS for one in found.columns)


def _subject(chosen: BranchTable) -> n.Param:
    return next(node for node in walk(chosen.subject) if isinstance(node, n.Param))


def _can_fold(job: Job, node: n.If | n.Case, chosen: BranchTable) -> bool:
    if not job.index.has_arrays or statement_at(job.script, node.span) is not node:
        return False
    if not all(_KEY.fullmatch(key) for row in chosen.rows for key in row.keys):
        return False
    if any(node.span.contains(directive.span) for directive in job.directives):
        return False
    if any(word.text == "nocasematch" for call in job.calls for word in call.words):
        return False
    for inner in walk(node):
        if isinstance(inner, n.Heredoc):
            return False
        if isinstance(inner, n.Param) and inner.name in _LAST_COMMAND:
            return False
    if _subject(chosen).name in ("RANDOM", "SRANDOM", "SECONDS", "LINENO"):
        return False
    return isinstance(node, n.Case) or all(_compares_whole(job, one) for one in node.branches)


def _compares_whole(job: Job, branch: n.Branch) -> bool:
    """`case` never splits its subject, and `[` does unless it is quoted."""
    (test,) = branch.condition.commands
    if not isinstance(test, n.Simple) or isinstance(test.words[1].parts[0], n.DoubleQuoted):
        return True
    constants = job.facts.result(test.words[1].parts[0]).constants
    plain = constants is not None and all(map(_KEY.fullmatch, constants))
    return plain and job.facts.before(test).default_ifs


class _Folding:
    """The text that replaces one `if` or `case`. The indentation rule lays it out afterwards."""

    def __init__(self, job: Job, node: n.If | n.Case, chosen: BranchTable, found: Template) -> None:
        self.job, self.node, self.chosen, self.found = job, node, chosen, found
        self.subject = _subject(chosen).name
        self.keys = [key for row in chosen.rows for key in row.keys]
        self.indexed = all(map(_INDEX.fullmatch, self.keys))
        self.body = chosen.rows[0].body
        self.margin = node.span.margin
        self.inner = self.body.commands[0].span.margin
        if len(self.inner) <= len(self.margin):
            self.inner = self.margin + "  "
        self.taken: set[str] = set()
        self.tables = {column: self._table_name(column) for column in found.columns}

    def _table_name(self, column: Column) -> str:
        """Not a plain plural such as DEVICES: an array would hide the caller's export of that."""
        subject = self.subject if self.subject.isidentifier() else f"arg{self.subject}"
        return self._fresh(f"{column.name}_by_{subject}".upper())

    def _fresh(self, wanted: str) -> str:
        name = self.job.unused_name(wanted, self.taken)
        self.taken.add(name)
        return name

    def text(self) -> str | None:
        body = self._body()
        if body is None:
            return None
        otherwise = self.chosen.otherwise
        kept = [self._extent(block) for block in (self.body, otherwise) if block and block.commands]
        arm_margin = self.chosen.rows[0].node.span.margin.removeprefix(self.margin)
        step = self.inner.removeprefix(self.margin)
        lines = [*self._displaced_comments(kept), f"# By {self._title()}."]
        lines += [line for column in self.found.columns for line in self._table(column, step)]
        lines += ["", f"case {self.chosen.subject.span.text} in"]
        lines += [f"{arm_margin}{self._pattern()})", step + body, step + ";;"]
        if len(kept) > 1:
            lines += [f"{arm_margin}*)", step + kept[1].text, step + ";;"]
        first, *rest = [*lines, "esac"]
        above = self.node.span.source.line_text(max(1, self.node.span.line - 1))
        gap = "\n" if above.strip() and not self.margin and not above.startswith("#") else ""
        return "\n".join([gap + first, *(line and self.margin + line for line in rest)])

    def _title(self) -> str:
        return self.subject if self.subject.isidentifier() else f"argument {self.subject}"

    def _pattern(self) -> str:
        ordered = "".join(sorted(self.keys))
        if len(ordered) == len(self.keys) > 1 and ordered in "0123456789":
            return f"[{ordered[0]}-{ordered[-1]}]"
        return " | ".join(self.keys)

    def _table(self, column: Column, step: str) -> list[str]:
        cells = [
            f'"{cell}"' if "," in cell else cell
            for row, cell in zip(self.chosen.rows, column.cells, strict=True)
            for _ in row.keys
        ]
        if self.keys != [str(index) for index in range(len(cells))]:
            cells = [f"[{key}]={cell}" for key, cell in zip(self.keys, cells, strict=True)]
        opening = f"{'' if self.indexed else 'declare -A '}{self.tables[column]}=("
        line = f"{opening}{' '.join(cells)})"
        return [line] if len(line) <= _WIDTH else [opening, *(step + one for one in cells), ")"]

    def _extent(self, block: n.Block) -> Span:
        """Its commands, with a comment that follows the last."""
        span = block.commands[0].span._replace(end=block.commands[-1].span.end)
        for comment in self.job.script.comments:
            gap = span.source.text[span.end : comment.span.start]
            if gap and not gap.strip(" \t"):
                return span._replace(end=comment.span.end)
        return span

    def _displaced_comments(self, kept: Sequence[Span]) -> list[str]:
        """Those of the branches that go, to stand above the table."""
        comments = [one for one in self.job.script.comments if self.node.span.contains(one.span)]
        seen = {one.text for one in comments if any(span.contains(one.span) for span in kept)}
        lines = []
        for comment in comments:
            if comment.text not in seen:
                seen.add(comment.text)
                lines.append(comment.text + self._origin(comment, comments))
        return lines

    def _origin(self, comment: n.Comment, comments: Sequence[n.Comment]) -> str:
        """Names the branch, for a comment that only one of them has."""
        if sum(one.text == comment.text for one in comments) == 1:
            for row in self.chosen.rows:
                if row.node.span.line <= comment.span.line <= row.node.span.last_line:
                    return f" ({self._title()} {', '.join(row.keys)})"
        return ""

    def _body(self) -> str | None:
        """The first branch's commands, with a look-up wherever the branches differ."""
        holes = self.found.holes
        uses = Counter(column for _, column, _ in holes.values())
        commands = self.body.commands
        users = [one for one in commands if any(one.span.contains(hole.span) for hole in holes)]
        # If a command may change the subject, each look-up has to come first.
        same_key = all(map(self._keeps_subject, commands[: commands.index(users[-1])]))
        same_key = same_key and not self._assigns_subject(users[-1])
        exports_all = any(call.option("allexport") is not Truth.NO for call in self.job.calls)
        if exports_all and not same_key:
            return None
        key = f"${{{self.subject}}}" if len(self.subject) > 1 else f"${self.subject}"
        if self.subject.isidentifier():
            key = self.subject if self.indexed else f"${self.subject}"
        values: dict[Column, str] = {}
        edits: list[Edit] = []
        for hole, (start, column, end) in holes.items():
            user = next(one for one in users if one.span.contains(hole.span))
            if column not in values:
                values[column] = f"${{{self.tables[column]}[{key}]}}"
                if not same_key or (uses[column] > 1 and not exports_all):
                    name = self._fresh(column.name)
                    place = (user if same_key else commands[0]).span
                    edits.append(Edit.before(place, f"{name}={values[column]}\n{self.inner}"))
                    values[column] = f"${{{name}}}"
            if not (edit := _filled(hole, user, start, values[column], end)):
                return None
            edits.append(edit)
        extent = self._extent(self.body)
        text = extent.text
        for edit in reversed(sorted(edits, key=lambda edit: edit.span.start)):
            left, right = edit.span.start - extent.start, edit.span.end - extent.start
            text = text[:left] + edit.text + text[right:]
        return text

    def _assigns_subject(self, command: n.Node) -> bool:
        return any(command.span.contains(one.span) for one in self.job.writes_of(self.subject))

    def _keeps_subject(self, command: n.Node) -> bool:
        if self._assigns_subject(command):
            return False
        if isinstance(command, n.Simple) and command.words:
            calls = [call for call in self.job.calls if call.node is command]
            return bool(calls) and all(
                call.name in _HARMLESS or not (call.builtin or call.step) for call in calls
            )
        return isinstance(command, n.Simple | n.Declaration)


def _filled(hole: n.Node, command: n.Node, start: str, value: str, end: str) -> Edit | None:
    """Puts a value between the start and the end that a text has in all branches."""
    span = hole.span
    if isinstance(hole, n.Quoted):
        plain = hole.style == "'" and not set(hole.text) & set('"$`\\!')
        return Edit(span, f'"{start}{value}{end}"') if plain else None
    if not isinstance(hole, n.Literal):
        return None
    # Escapes and continued lines make the source longer than the text, on one side at most.
    width = len(hole.text) - len(start) - len(end)
    if span.text.startswith(hole.text[: len(start) + width]):
        span = span._replace(start=span.start + len(start), end=span.start + len(start) + width)
    elif span.text.endswith(hole.text[len(start) :]):
        span = span._replace(start=span.end - len(end) - width, end=span.end - len(end))
    else:
        return None
    unsplit = (one for one in walk(command) if isinstance(one, n.Assignment | n.DoubleQuoted))
    return Edit(span, value if any(one.span.contains(span) for one in unsplit) else f'"{value}"')
