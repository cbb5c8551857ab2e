"""Spells the shell code around a built command, to stand where the `eval` stood."""

import re
from collections.abc import Iterator

from transpile.model.index.eval_text import HOLE
from transpile.model.index.mentions import names_in
from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import BLANKS, assigned_tokens
from transpile.model.job import Job
from transpile.rewrite.clean.array_text import is_list
from transpile.rewrite.clean.array_variables import companion_name
from transpile.rewrite.clean.assigned_text import AssignedText
from transpile.rewrite.clean.eval_words import has_quotes, quoted_word
from transpile.rewrite.clean.plain_words import SYNTAX, WILDCARDS, lacks, starts_program
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, literal_text

_WIDTH = 100
_VOLATILE = re.compile(r"S?RANDOM|SECONDS|EPOCH\w+|(OLD)?PWD|LINENO|BASH\w+|FUNCNAME")
# They change variables or options, or steer the shell, in ways that would have to be followed.
_CHANGE_THE_SHELL = frozenset(
    """alias break continue exit getopts let mapfile popd pushd read readarray return set shift
    shopt trap unset""".split()
)


class Surroundings:
    """All of a built text but the words of one command, which stay in the variable."""

    def __init__(self, job: Job, text: AssignedText, kept: Span, command: n.Simple) -> None:
        self.job, self.text, self.kept, self.command = job, text, kept, command
        self.between = command.span._replace(start=text.assignment.span.end, end=command.span.start)
        self.saved: list[str] = []  # assignments that take values at the time the string did
        self.shown: dict[Span, str] = {}  # how an `echo` gets at each saved word
        self._new: dict[Span, str] = {}

    def code(self, call: str) -> str | None:
        """What replaces the `eval`. None if it could behave in another way."""
        body = self.text.body
        ending = self._ending()
        if ending is None or not all(map(self._can_run_inline, walk(body))):
            return None
        self._new[self.kept] = call
        for word, holder in self._words():
            if (spelled := self._word(word, holder)) is None:
                return None
            self._new[word.span] = spelled
        lines = [self._statement(one) for one in body.commands]
        return f"\n{self.command.span.margin}".join(lines) + ending

    def _statement(self, command: n.Command) -> str:
        line, indent = self._respelled(command.span), self.command.span.margin
        if not isinstance(command, n.AndOr) or len(indent + line) <= _WIDTH:
            return line
        links = [self._respelled(one.span) for one in command.commands]
        return f" {command.operators[0]}\n{indent}  ".join(links)

    def _respelled(self, span: Span) -> str:
        chunks, reached = [], span.start
        for old in sorted(filter(span.contains, self._new), key=lambda one: one.start):
            chunks += [re.sub(r"\s+", " ", self.text.text[reached : old.start]), self._new[old]]
            reached = old.end
        return "".join(chunks) + re.sub(r"\s+", " ", self.text.text[reached : span.end])

    def _ending(self) -> str | None:
        """What must follow the code, or None if nothing will do.

        Under `set -e` a failed `eval` ends the script, and a failed `a && b` does not.
        """
        job, command, last = self.job, self.command, self.text.body.commands[-1]
        if isinstance(last, n.Background):
            rest = command.span.source.text[command.span.end :].partition("\n")[0]
            return "" if rest.strip()[:1] in ("", "#") else None  # `& ;` would not parse
        top, settings = job.script.body, job.settings_at(command)
        if not isinstance(last, n.AndOr) or "&&" not in last.operators:
            return ""
        if command is top.commands[-1]:
            return ""
        if settings.after_source or settings.errexit is Truth.MAYBE:
            return None
        if settings.errexit is Truth.NO:
            return ""
        # Ahead of `||`, a function would run without `set -e`.
        return " || exit" if job.index.parents[command] is top and not job.index.functions else None

    def _can_run_inline(self, node: n.Node) -> bool:
        if isinstance(node, n.AndOr):
            return len(set(node.operators)) == 1  # ShellCheck objects to `a && b || c`
        if isinstance(node, n.Assignment):
            return not node.index and node.name not in ("IFS", self.text.assignment.name)
        if isinstance(node, n.Declaration):
            plain = all(isinstance(item, n.Assignment) for item in node.items)
            return node.builtin == "export" and plain
        if isinstance(node, n.Simple) and node.words:
            return self._is_ordinary(node)
        return True

    def _is_ordinary(self, command: n.Simple) -> bool:
        name, first = command_name(command), command.words[0]
        words = [HOLE.sub("*", literal_text(word) or "") for word in command.words]
        if name in _CHANGE_THE_SHELL or self.job.rules.is_environment_step(words):
            return False
        if name == "printf" and "-v" in words:
            return False
        if name == "cd" and not self._is_checked(command):
            return False  # ShellCheck objects to a `cd` whose failure goes unnoticed
        if self.kept.contains(first.span):
            return True
        token = self.text.token(name or "", first.span)
        known = name not in self.job.index.functions and not HOLE.search(name or "")
        return known and starts_program(self.job, token)

    def _is_checked(self, command: n.Simple) -> bool:
        return self.job.settings_at(self.command).errexit is Truth.YES or any(
            isinstance(one, n.AndOr) and command in one.commands[:-1]
            for one in self.text.body.commands
        )

    def _words(self) -> Iterator[tuple[n.Word, n.Node]]:
        for node in walk(self.text.body):
            if isinstance(node, n.Simple):
                yield from ((one, node) for one in node.words if not self.kept.contains(one.span))
            elif isinstance(node, n.Redirect):
                yield node.target, node
            elif isinstance(node, n.Assignment) and isinstance(node.value, n.Word):
                yield node.value, node

    def _word(self, word: n.Word, holder: n.Node) -> str | None:
        job, text, raw = self.job, self.text, word.span.text
        holes = text.expansions(raw)
        if not WILDCARDS.isdisjoint(raw):
            return None
        if has_quotes(word):
            spelled = quoted_word(job, text, word)
        elif not holes:
            return raw or '""'  # ShellCheck takes a bare `A=` for a slip
        else:
            joined = isinstance(holder, n.Assignment) or bool(HOLE.sub("", raw))
            whole = all(self._is_one_value(hole, joined) for hole in holes)
            spelled = f'"{text.spelled(raw)}"' if whole else None
        if spelled is None or not all(map(_is_variable, holes)):
            return spelled and self._save(word, spelled, holder)
        return spelled if all(self._is_unchanged(hole, word) for hole in holes) else None

    def _is_one_value(self, part: n.Part, joined: bool) -> bool:
        """Does `eval` make one word of it? An input that is joined to other text counts as one."""
        shape = self.job.facts.result(part)
        if is_list(part) or not lacks(self.job, part, SYNTAX | WILDCARDS | frozenset(BLANKS)):
            return False
        if isinstance(part, n.ArithSub):
            return True
        if shape.from_output:
            return False
        return joined or not (shape.may_be_empty or shape.from_outside and not self._is_path(part))

    def _is_path(self, part: n.Part, seen: tuple[str, ...] = ()) -> bool:
        """Is it a folder's name, or was it joined to other text where it was assigned?"""
        if not isinstance(part, n.Param):
            return True  # as `$(pwd)` is; other output has been ruled out
        found = self.job.index.assignments_to(part.name)
        if part.operator or part.name in seen or self.job.facts.read(part).inherited:
            return part.name == "PWD"
        for token in (token for one in found for token in assigned_tokens(one)):
            if not any(isinstance(one, n.Quoted) for one in token.parts):
                if not all(self._is_path(one, (*seen, part.name)) for one in token.parts):
                    return False
        return bool(found)

    def _save(self, word: n.Word, spelled: str, holder: n.Node) -> str | None:
        """`$(date)` and its like are expanded when the string is built, and still must be."""
        job, text = self.job, self.text
        elsewhere = text.text[: word.span.start] + text.text[word.span.end :]
        if self.saved or has_quotes(word) or not job.index.is_statement(text.assignment):
            return None
        for part in text.holes.values():
            for node in walk(part):
                if isinstance(node, n.Param) and node.name == text.assignment.name:
                    if part in text.expansions(word.span.text):
                        return None
                if isinstance(node, n.CommandSub) and part in text.expansions(elsewhere):
                    return None  # their order, and which one's status counts, would change
        log = isinstance(holder, n.Redirect) or (
            isinstance(holder, n.Simple) and command_name(holder) == "tee"
        )
        name = companion_name(job, text.assignment.name, "log" if log else "value")
        self.saved.append(f"{name}={spelled}")
        self.shown[word.span] = f"${{{name}}}"
        return f'"${name}"'

    def _is_unchanged(self, part: n.Part, word: n.Word) -> bool:
        """Is the variable the same at the call as it was when the string was built?"""
        job, facts = self.job, self.job.facts
        if not isinstance(part, n.Param) or part.name == self.text.assignment.name:
            return False
        if facts.read(part).may_be_unset and job.settings_at(part).nounset is not Truth.NO:
            return False  # the script would stop at another place
        for node in walk(self.text.body):
            if isinstance(node, n.Assignment) and node.name == part.name:
                if node.span.end <= word.span.start:
                    return False
        setters = [
            *job.index.named("eval", None),
            *facts.steps,
            *(one for one in job.index.named("unset") if part.name in names_in(walk(one))),
            *(one.node for one in job.writes_of(part.name)),
        ]
        if any(part.name in names_in(walk(one)) for one in job.index.named("trap")):
            return False
        return not any(map(self._may_intervene, setters))

    def _may_intervene(self, node: n.Node) -> bool:
        if node is self.command:
            return False
        return bool(self.job.index.enclosing(node, n.Function)) or self.between.contains(node.span)


def _is_variable(part: n.Part) -> bool:
    if not isinstance(part, n.Param) or part.operator or part.prefix or part.index:
        return False
    return part.name.isidentifier() and not _VOLATILE.fullmatch(part.name)
