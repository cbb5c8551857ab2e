"""A script's commands as the statements of an outline."""

import re
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace

from typing_extensions import assert_never

from transpile.model.ir.option_words import is_option, lone_param, written_text
from transpile.model.job import Job
from transpile.rewrite.fold.outline import (
    LAUNCH,
    NEW_LINE,
    ArgumentList,
    Body,
    Constant,
    HereText,
    Part,
    Phrase,
    Placing,
    Remarks,
    Statement,
    shape_of,
)
from transpile.rewrite.fold.reading.arguments import ArgumentReader
from transpile.rewrite.fold.reading.comments import CommentSupply
from transpile.rewrite.fold.reading.exit_status import reads_status
from transpile.rewrite.fold.reading.footprints import footprint_of, succeeds
from transpile.rewrite.fold.reading.groups import OpenedGroups
from transpile.rewrite.fold.reading.labels import operand_label, statement_label
from transpile.rewrite.fold.reading.phrases import PhraseReader
from transpile.rewrite.fold.reading.programs import Programs
from transpile.rewrite.fold.reading.variables import ScriptVariables, lone_assignment
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, literal_text, plain_text

_ANY_PATH = Phrase((Constant("/"),))
_TAKE_NO_FIELDS = frozenset({"set", "shopt", "unset", "trap", "read", "shift", "let", "getopts"})


class StatementReader:
    def __init__(self, job: Job, programs: Programs) -> None:
        self._job, self._programs = job, programs
        self.variables, self.comments = ScriptVariables(job), CommentSupply(job)
        self.groups, self.phrases = OpenedGroups(self.variables), PhraseReader(self.variables)
        self.arguments = ArgumentReader(
            self.variables, self.groups, programs, self.phrases, self.comments
        )
        self._exported_prefixes: set[n.Assignment] = set()
        self.group_comments: dict[str, tuple[str, ...]] = {}

    def script(self) -> Body:
        # The last statement gives the script's status, so it stays whatever it assigns.
        *statements, last = self._body(self._job.script.body, 0).statements
        return Body((*map(self._with_need, statements), last))

    def renamable(self) -> set[str]:
        """The variables that only the script itself sees, and only in ways that an outline has."""
        variables, index = self.variables, self._job.index
        reads = self.phrases.taken_in | self.phrases.plain_reads
        return {
            name
            for name, mentions in index.mentions.items()
            if all(one.node in reads or _is_plain_write(one.node) for one in mentions)
            and variables.is_private(name)
            and name.isidentifier()
            and name not in self.arguments.sorter.operands
            and not any(map(index.is_prefix, index.assignments_to(name)))
            and all(map(index.is_own, (one.node for one in mentions)))
        }

    def _with_need(self, statement: Statement) -> Statement:
        name, footprint = statement.variable, statement.footprint
        if not name or statement.is_export or not self.variables.is_private(name):
            return statement
        reads = [one.node for one in self._job.index.of(name) if not one.writes]
        is_read = name == self.groups.pool_name or not self.phrases.taken_in.issuperset(reads)
        return replace(statement, is_needed=is_read or footprint.acts or footprint.may_fail)

    def _body(self, block: n.Block, start: int) -> Body:
        text = block.span.source.text
        statements: list[Statement] = []
        for command in block.commands:
            has_gap = bool(re.search(r"\n[ \t]*\n", text[start : command.span.start]))
            assignment = lone_assignment(command)
            name = assignment.name if assignment else ""
            # Those above an addition to a group go with its options.
            is_addition = name in self.group_comments
            above = () if is_addition else self.comments.take(start, command.span.start)
            start = _end_of(command)
            if assignment and name in self.groups:
                earlier = self.group_comments.get(name, above)
                self.group_comments[name] = (*earlier, *self._closing_comments(assignment))
                continue
            if command is self.groups.pool_place:
                statements.append(self._pool())
            if exports := self._prefix_as_exports(command):
                statements += [replace(exports[0], remarks=Remarks(above)), *exports[1:]]
                above = ()
            statement = self._statement(command, assignment)
            rest = self.comments.around(command.span, command.span.start)
            remarks = Remarks((*above, *rest.above), rest.after)
            statement = replace(statement, remarks=remarks, starts_paragraph=has_gap)
            if statements and reads_status(command, self._job):
                statement = _joined(statements.pop(), statement)
            statements.append(statement)
        return Body(tuple(statements))

    def _prefix_as_exports(self, command: n.Command) -> list[Statement]:
        """`A=1 train` as a script's last command is `export A=1; train`, which recipes can vary."""
        index = self._job.index
        if command is not self._job.script.body.commands[-1] or not isinstance(command, n.Simple):
            return []
        inside = list(walk(command))
        names = [one.name for one in command.assignments if not (one.append or one.index)]
        is_plain = len(set(names)) == len(command.assignments) and bool(command.words)
        if not is_plain or any(map(index.of, names)) or reads_status(command, self._job):
            return []
        if index.named("trap") or any(
            isinstance(one, n.CommandSub | n.ProcessSub) for one in inside
        ):
            return []
        self._exported_prefixes.update(command.assignments)
        return [self._export(one) for one in command.assignments]

    def _export(self, assignment: n.Assignment) -> Statement:
        name, parts = assignment.name, self._assignment(assignment)
        footprint = footprint_of([assignment.value], self.variables, self.groups)
        return Statement(
            ("export", " ", *parts),
            name,
            f"set_{name}",
            name,
            is_export=True,
            succeeds=True,
            footprint=replace(footprint, writes=frozenset([name]), is_seen=True),
            line=assignment.span.line,
        )

    def _closing_comments(self, group: n.Assignment) -> tuple[str, ...]:
        """Those below its last option. The others go with the options."""
        words = self.variables.list_words(group)
        end = words[-1].span.end if words else group.span.start
        line_end = group.span.source.text.find("\n", end, group.span.end)
        return self.comments.take(line_end, group.span.end) if line_end >= 0 else ()

    def _pool(self) -> Statement:
        name = self.groups.pool_name
        assignments = [one for group in self.groups.pool for one in self.groups.assignments(group)]
        nodes = [*assignments, *self.groups.pool_tail.values()]
        footprint = footprint_of(nodes, self.variables, self.groups)
        footprint = replace(footprint, writes=frozenset([name]))
        parts = (f"{name}=", self.arguments.of_pool())
        return Statement(parts, LAUNCH, name, name, footprint=footprint)

    def _statement(self, command: n.Command, assignment: n.Assignment | None) -> Statement:
        parts = tuple(self._parts(command))
        name = assignment.name if assignment else ""
        return Statement(
            parts,
            _role(parts, name),
            f"set_{name}" if name else statement_label(command),
            name,
            is_setting=name in self.variables.settings,
            is_export=bool(name) and isinstance(command, n.Declaration),
            is_control_flow=isinstance(command, n.If | n.Case | n.For | n.ArithFor | n.While),
            succeeds=succeeds(command, self._job),
            footprint=footprint_of([command], self.variables, self.groups),
            line=command.span.line,
        )

    def _parts(self, command: n.Command) -> list[Part]:
        match command:
            case n.Simple():
                own = [one for one in command.assignments if one not in self._exported_prefixes]
                words = [self._assignment(one) for one in own]
                words += self._words(command) + [self._redirect(one) for one in command.redirects]
                return _separated(words, " ")
            case n.Declaration():
                words = [self._assignment(one) for one in command.assignments]
                words.append([command.builtin])
                for item in command.items:
                    words.append(
                        self._assignment(item)
                        if isinstance(item, n.Assignment)
                        else [item.span.text]
                    )
                return _separated(words + [self._redirect(one) for one in command.redirects], " ")
            case n.Pipeline() | n.AndOr():
                parts: list[Part] = []
                if isinstance(command, n.Pipeline):
                    parts += ["time "] * command.timed + ["! "] * command.negated
                for inner, operator in zip(
                    command.commands, ("", *command.operators), strict=False
                ):
                    parts += [f" {operator} "] * bool(operator) + self._parts(inner)
                return parts
            case n.Background():
                return [*self._parts(command.command), " &"]
            case n.Group():
                return ["{", *self._block(command.body, command.span.start), "}"]
            case n.Subshell():
                return ["(", *self._block(command.body, command.span.start), ")"]
            case n.If():
                return self._if(command)
            case n.Case():
                return self._case(command)
            case n.For():
                head: list[Part] = [f"{'select' if command.select else 'for'} {command.name}"]
                head += [" in"] * (command.words is not None)
                for word in command.words or ():
                    head += [" ", self.phrases.word(word, command.name)]
                return [*head, "; do", *self._block(command.body, command.span.start), "done"]
            case n.ArithFor():
                head = [f"for (({_loop_bounds(command)})); do"]
                return [*head, *self._block(command.body, command.span.start), "done"]
            case n.While():
                head = ["until " if command.until else "while ", *self._inline(command.condition)]
                return [*head, "; do", *self._block(command.body, command.span.start), "done"]
            case n.ArithCommand() | n.Conditional() | n.Coproc():
                return [command.span.text]
            case n.Function():
                return [f"{command.name}() ", *self._parts(command.body)]
            case n.Redirected():
                redirects = [self._redirect(one) for one in command.redirects]
                return _separated([self._parts(command.command), *redirects], " ")
            case _:
                assert_never(command)

    def _if(self, command: n.If) -> list[Part]:
        parts: list[Part] = []
        start = command.span.start
        for branch in command.branches:
            parts += ["elif " if parts else "if ", *self._inline(branch.condition), "; then"]
            parts += self._block(branch.body, start)
            start = branch.body.span.end
        if command.otherwise:
            parts += ["else", *self._block(command.otherwise, start)]
        return [*parts, "fi"]

    def _case(self, command: n.Case) -> list[Part]:
        parts: list[Part] = ["case ", self.phrases.value(command.subject), " in", NEW_LINE]
        start = command.span.start
        for arm in command.arms:
            parts.append("|".join(one.span.text for one in arm.patterns) + ")")
            parts += [*self._block(arm.body, start), f"    {arm.terminator or ';;'}", NEW_LINE]
            start = arm.span.end
        return [*parts, "esac"]

    def _inline(self, block: n.Block) -> list[Part]:
        return _separated([self._parts(one) for one in block.commands], "; ")

    def _block(self, block: n.Block, start: int) -> list[Part]:
        if reads_status(block, self._job):  # nothing may come ahead of that
            return [" ", *self._inline(block), NEW_LINE]
        return [self._body(block, start)]

    def _assignment(self, node: n.Assignment) -> list[Part]:
        index = f"[{node.index.key.span.text}]" if node.index else ""
        head = f"{node.name}{index}{'+=' if node.append else '='}"
        tokens = self.variables.list_words(node)
        if isinstance(node.value, n.ArrayLiteral):
            is_list = len(tokens) == len(node.value.elements)
            return [head, self.arguments.of(node) if is_list else node.value.span.text]
        if tokens and not self._job.index.is_prefix(node):
            return [head, self.arguments.of(node)]
        return [head, self.phrases.value(node.value, node.name)]

    def _words(self, command: n.Simple) -> list[list[Part]]:
        name = command_name(command) or ""
        if name in _TAKE_NO_FIELDS and not any(map(self._is_group, command.words)):
            return [[word.span.text] for word in command.words]
        if any(map(self._needs_list, command.words)):
            return [[self.arguments.of(command)]]
        words: list[list[Part]] = []
        for word in command.words:
            text = plain_text(word)
            is_syntax = text is not None and (not words or text[:1] in "-=!]")
            words.append(
                [word.span.text if is_syntax else self.phrases.word(word, operand_label(name))]
            )
        return words

    def _is_group(self, word: n.Word) -> bool:
        param = lone_param(word)
        return param is not None and param.name in self.groups

    def _needs_list(self, word: n.Word) -> bool:
        is_long_option = is_option(word) and written_text(word).startswith("--")
        names_program = self._programs.frees_options(word) is not None
        return is_long_option or names_program or self._is_group(word)

    def _redirect(self, node: n.Redirect) -> list[Part]:
        if node.heredoc:
            closing = literal_text(node.target) or node.target.span.text
            text = HereText(self.phrases.here_text(node.heredoc), closing)
            return [f"{node.descriptor}<<", text]
        if node.operator.endswith("&") or node.operator == "<<<":
            return [node.span.text]
        role = "input" if node.operator.startswith("<") else "output"
        return [f"{node.descriptor}{node.operator} ", self.phrases.word(node.target, role)]


def _separated(groups: Iterable[Sequence[Part]], separator: str) -> list[Part]:
    return [part for group in groups for part in (separator, *group)][1:]


def _loop_bounds(loop: n.ArithFor) -> str:
    """The text between its double parentheses."""
    text, start = loop.span.source.text, loop.span.start
    ends = [one.span.end for one in (loop.start, loop.condition, loop.step) if one]
    return text[text.index("((", start) + len("((") : text.index("))", max([start, *ends]))]


def _end_of(command: n.Command) -> int:
    heredocs = [one.span.end for one in walk(command) if isinstance(one, n.Heredoc)]
    return max([command.span.end, *heredocs])


def _role(parts: Sequence[Part], variable: str) -> Hashable:
    if any(isinstance(part, Body) for part in parts):  # a branch is told by what it tests
        return tuple(
            _tested(part) if isinstance(part, Phrase) else shape_of([part]) for part in parts
        )
    lists = [part.plain for part in parts if isinstance(part, ArgumentList)]
    if any(one.placing is Placing.PROGRAM for arguments in lists for one in arguments):
        return LAUNCH
    commands = tuple(one.text for arguments in lists if arguments for one in arguments[0].values)
    # `source $BASE/env.sh` takes the place of `source /opt/env.sh`.
    kept = (_ANY_PATH if _is_path(one) else one for one in parts if not isinstance(one, HereText))
    return variable or (shape_of(kept), commands)


def _is_path(part: Part) -> bool:
    pieces = part.pieces if isinstance(part, Phrase) else ()
    return any(isinstance(one, Constant) and "/" in one.text for one in pieces)


def _tested(phrase: Phrase) -> Hashable:
    return tuple(getattr(one, "setting", "") or getattr(one, "text", one) for one in phrase.pieces)


def _is_plain_write(node: n.Node) -> bool:
    return isinstance(node, n.Assignment) and not (node.append or node.index)


def _joined(first: Statement, second: Statement) -> Statement:
    """As one statement, since nothing may come between a command and a read of its status."""
    one, other = first.footprint, second.footprint
    return Statement(
        (*first.parts, NEW_LINE, *second.parts),
        first.role,
        first.label,
        succeeds=second.succeeds,
        footprint=replace(
            one, reads=one.reads | other.reads, writes=one.writes | other.writes, is_barrier=True
        ),
        remarks=Remarks((*first.remarks.lines, *second.remarks.lines)),
        starts_paragraph=first.starts_paragraph,
        line=first.line,
    )
