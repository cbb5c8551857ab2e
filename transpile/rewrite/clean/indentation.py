"""Makes indentation regular, in the step that the script itself uses most."""

from collections import Counter
from collections.abc import Iterator
from itertools import accumulate, groupby

from transpile.model.job import Job
from transpile.rewrite.edits import Edit, Fix
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.walk import children, walk

_STEPS = ("  ", "    ", "\t")
_COMPOUND = n.If | n.For | n.ArithFor | n.While | n.Group | n.Subshell
_BRACKETED = n.CommandSub | n.ProcessSub | n.ArrayLiteral
_OPAQUE = n.Param | n.ArithSub | n.ArithCommand | n.Subscript | n.Heredoc


def indent(job: Job) -> Iterator[Fix]:
    layout = _Layout(job)
    wanted = layout.wanted()
    changed = [line for line in wanted if wanted[line] != layout.old[line]]
    for _, lines in groupby(changed, key=layout.statement_of.get):
        edits = tuple(Edit(layout.margin(line), wanted[line]) for line in lines)
        what = "The line is" if len(edits) == 1 else f"{len(edits)} lines are"
        yield Fix("clean/indent", edits, f"{what} indented to follow the structure.")


class _Layout:
    """What each line of a script begins inside. Lines count from 1."""

    def __init__(self, job: Job) -> None:
        script = job.script
        self.source = script.source
        self.lines = ["", *self.source.text.split("\n")]
        self.starts = [0, *accumulate((len(text) + 1 for text in self.lines[1:]), initial=0)]
        self.old = [text[: len(text) - len(text.lstrip(" \t"))] for text in self.lines]
        self.comments = {comment.span.line: comment.span.start for comment in script.comments}
        self.holder: dict[int, n.Node] = {}  # the innermost node that began on an earlier line
        self.items: set[int] = set()  # the offsets at which commands and words begin
        self.statement_of = {
            line: command
            for command in script.body.commands
            for line in range(command.span.line, command.span.last_line + 1)
        }
        # Schedulers read the header, where a directive counts only if it is not indented.
        first = script.body.commands[0].span.line if script.body.commands else len(self.lines)
        self.fixed = {*range(first), *(directive.span.line for directive in job.directives)}
        self._find_holders(script.body)

    def _find_holders(self, body: n.Block) -> None:
        pending: list[n.Node] = [body]
        while pending:
            node = pending.pop()
            later = range(node.span.line + 1, node.span.last_line + 1)
            if isinstance(node, n.Command | n.Word | n.Element):
                self.items.add(node.span.start)
            if isinstance(node, _OPAQUE) or (isinstance(node, n.CommandSub) and node.backticks):
                self.fixed.update(later)
                for inner in walk(node):
                    if isinstance(inner, n.Heredoc):
                        self.fixed.update(range(inner.span.line, inner.span.last_line + 1))
                continue
            if not isinstance(node, n.Block | n.Branch):
                self.holder.update(dict.fromkeys(later, node))
            pending += reversed(children(node))

    def margin(self, line: int) -> Span:
        return Span(self.source, self.starts[line], self.starts[line] + len(self.old[line]))

    def wanted(self) -> dict[int, str]:
        """The indentation of each line that may be moved."""
        free = [line for line in range(len(self.lines)) if self._is_free(line)]
        code = {line for line in free if self.comments.get(line) != self.margin(line).end}
        step = self._commonest_step(sorted(code))
        new: dict[int, str] = {}
        for line in free:
            holder = self.holder.get(line)
            above = new.get(holder.span.line, self.old[holder.span.line]) if holder else ""
            new[line] = above + step * self._depth(line, is_comment=line not in code)
            if self._is_glued(line) and not new[line]:
                new[line] = self.old[line]
        for is_code, group in groupby(free, key=code.__contains__):
            if not is_code:
                self._align_comments(list(group), code, new)
        return new

    def _is_free(self, line: int) -> bool:
        if line in self.fixed or self.lines[line] == self.old[line]:
            return False
        if isinstance(self.holder.get(line), n.Word | n.Part):
            return isinstance(self.holder[line], _BRACKETED) and not self._is_glued(line)
        return bool(self.old[line]) or not self._is_glued(line)

    def _is_glued(self, line: int) -> bool:
        """Does only its indentation part it from the last word of the line above?"""
        above = self.lines[line - 1]
        continued = above.endswith("\\") and line - 1 not in self.comments
        return continued and not above.endswith((" \\", "\t\\"))

    def _depth(self, line: int, is_comment: bool = False) -> int:
        """In steps, from the line on which its holder begins."""
        holder = self.holder.get(line)
        start = self.margin(line).end
        if holder is None or isinstance(holder, n.Function):
            return 0
        if isinstance(holder, n.Case):
            if not holder.arms or start == holder.span.end - len("esac"):
                return 0
            # Patterns stand under `case` or one step in, as the script has the first of them.
            return int(len(self.old[holder.arms[0].span.line]) > len(self.old[holder.span.line]))
        if isinstance(holder, _COMPOUND | _BRACKETED):
            return int(is_comment or start in self.items)
        if isinstance(holder, n.Simple) and holder.words and start <= holder.words[0].span.start:
            return 0  # variables ahead of a program line up with it
        return 1

    def _commonest_step(self, code: list[int]) -> str:
        in_blocks: Counter[str] = Counter()
        in_commands: Counter[str] = Counter()
        for line in code:
            holder = self.holder.get(line)
            if holder and self._depth(line):
                step = self.old[line].removeprefix(self.old[holder.span.line])
                if len(step) > 2:
                    step = "\t" if "\t" in step else "    "
                if step in _STEPS:
                    votes = in_blocks if isinstance(holder, _COMPOUND | n.CaseArm) else in_commands
                    votes[step] += 1
        return max(_STEPS, key=(in_blocks or in_commands).__getitem__)

    def _align_comments(self, comments: list[int], code: set[int], new: dict[int, str]) -> None:
        """A comment that lined up with a neighbour, as a disabled option does, moves with it."""
        before = comments[0] - 1
        after = next((line for line in range(comments[-1], len(self.lines)) if line in code), 0)
        closes = after in self.holder and not self._depth(after)
        for line in comments:
            for neighbour in (before, after) if closes else (after, before):
                if neighbour in code and self.old[neighbour] == self.old[line]:
                    new[line] = new[neighbour]
                    break
