"""Turns `eval` of a command that the script built into a call."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence

from transpile.model.facts import Truth
from transpile.model.job import Job
from transpile.model.tokens import BLANKS, assigned_tokens, lone_param, split_tokens, written_text
from transpile.rewrite.clean.array_text import double_quoted, is_option
from transpile.rewrite.clean.mentions import Mentions, mentions_of
from transpile.rewrite.edits import Edit, Fix
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk

RULE = "clean/eval-call"
_SYNTAX = frozenset("$`;&|<>()'\"\\{}#~")
_WILDCARDS = frozenset("*?[")
_PREFIX = re.compile(r"[A-Za-z_]\w*=")
_OPERATOR = re.compile(r"\d?>>?|&>>?|<|\||&|\d?>&\d")
_NO_PROGRAM = frozenset(
    """-- ! [[ case coproc declare eval export for function if local readonly select time typeset
    until while source . command builtin""".split()
)


def built_commands(job: Job) -> Iterator[Fix]:
    """`eval` of a command that the script built becomes a plain call.

    `eval $cmd` becomes `$cmd`, which clean/option-array then turns into an array. Variables ahead
    of the program, and redirections or a pipe behind it, move from the string to the call; an
    `echo` of the string still shows them.

    `eval` stays if the script puts quotes, `$`, a list of commands or other shell syntax into the
    text, or if the program or whole options come from outside, as with `$@`. The value of an option
    that comes from outside is no longer read as shell text: quotes, `$` or `;` in it reach the
    program as they are.
    """
    index = mentions_of(job)
    for command in index.commands["eval"]:
        if edits := call_edits(index, command):
            yield _fix(index, command, edits)


def call_edits(index: Mentions, command: n.Simple) -> list[Edit] | None:
    """What makes a call of this `eval`. None if it must stay."""
    if len(command.words) < 2 or command.assignments or not index.splits_as_usual(command):
        return None
    return _plain_call(index, command) or _call_with_operators(index, command)


def _fix(index: Mentions, command: n.Simple, edits: list[Edit]) -> Fix:
    shapes = [index.job.facts.result(one) for one in walk(command) if isinstance(one, n.Param)]
    closed = not any(shape.from_outside or shape.from_output for shape in shapes)
    reason = "The built command is called without eval"
    reason += "." if closed else ", so quotes, `$` or `;` in an input are no longer read as shell."
    return Fix(RULE, tuple(edits), reason, safe=closed, at=command.span)


def _plain_call(index: Mentions, command: n.Simple) -> list[Edit] | None:
    words = command.words[1:]
    tokens = [token for word in words for token in split_tokens(word)]
    if not tokens or not _starts_program(index, tokens[0]) or not _are_plain(index, tokens):
        return None
    keyword = command.words[0].span
    edits = [Edit(keyword._replace(end=words[0].span.start), "")]
    if any(edits[0].span.contains(one.span) for one in command.redirects):
        return None
    for word in words:
        if all(isinstance(part, n.Literal | n.Param) for part in word.parts):
            continue
        param = lone_param(word)
        if len(words) > 1 or param is None or param.operator or param.index:
            return None
        if "\n" in (index.job.facts.result(param).written or ""):
            return None  # in quotes, it would end the command
        edits = [Edit(keyword._replace(end=word.span.end), param.span.text)]
    return edits


def _are_plain(index: Mentions, tokens: Sequence[n.Word], seen: tuple[str, ...] = ()) -> bool:
    """Would reading these words a second time leave them as they are?"""
    for place, token in enumerate(tokens):
        if not _SYNTAX.isdisjoint(written_text(token)):
            return False
        follows_option = place > 0 and is_option(tokens[place - 1])
        for part in token.parts:
            if isinstance(part, n.Quoted | n.ArithSub):
                continue
            shape = index.job.facts.result(part)
            if shape.written is None or not _SYNTAX.isdisjoint(shape.written):
                return False
            if isinstance(part, n.Param) and part.name in "@*":
                return False
            if len(token.parts) == 1 and (shape.from_outside or shape.from_output):
                if not _holds_no_outside_options(index, part, follows_option, seen):
                    return False
    return True


def _holds_no_outside_options(
    index: Mentions, part: n.Part, follows_option: bool, seen: tuple[str, ...]
) -> bool:
    """Whoever passes whole options to `eval` has had to quote for it, and relies on it."""
    if not isinstance(part, n.Param) or part.operator:
        return follows_option
    if not index.assignments.get(part.name):
        # A lower-case name that nothing sets is a leftover, not an input.
        unused = part.name.islower() and not index.settings_at(part).after_source
        return follows_option or (unused and part.name not in index.elusive)
    if part.name in seen:
        return True
    lists = [assigned_tokens(one) for one in index.assignments[part.name]]
    if follows_option and all(len(tokens) <= 1 for tokens in lists):
        return True
    return all(_are_plain(index, tokens, (*seen, part.name)) for tokens in lists)


def _starts_program(index: Mentions, token: n.Word, seen: tuple[str, ...] = ()) -> bool:
    text, param = written_text(token), lone_param(token)
    if param is None:
        return "/" in text.split("=")[0] or not (text in _NO_PROGRAM or re.search("[\0=]", text))
    if param.name in seen:
        return True
    shape = index.job.facts.read(param)
    if param.operator or param.prefix or shape.overridable or not index.assignments.get(param.name):
        return False
    lists = [assigned_tokens(one) for one in index.assignments[param.name] if not one.append]
    return not (shape.inherited or shape.may_be_empty) and all(
        tokens and _starts_program(index, tokens[0], (*seen, param.name)) for tokens in lists
    )


def _call_with_operators(index: Mentions, command: n.Simple) -> list[Edit] | None:
    """For `cmd="A=1 program ... > log"`: the string keeps the program and its arguments."""
    word = command.words[1]
    param = word.parts[0] if len(command.words) == 2 and len(word.parts) == 1 else None
    if not isinstance(param, n.Param) or param.operator or param.prefix or param.index:
        return None
    assignment = _last_assignment(index, param.name, command)
    if assignment is None or command.redirects or index.reads.get("PIPESTATUS"):
        return None
    tokens = assigned_tokens(assignment)
    texts = [written_text(token) for token in tokens]
    start = next((at for at, text in enumerate(texts) if not _PREFIX.match(text)), len(texts))
    end = next((at for at, text in enumerate(texts) if _OPERATOR.match(text)), len(texts))
    head, body, tail = tokens[:start], tokens[start:end], tokens[end:]
    if not body or not (head or tail):
        return None
    first = lone_param(body[0])
    if first and first.name == param.name:
        return None
    if not _starts_program(index, body[0]) or not _are_plain(index, body):
        return None
    code = _as_code(index, head, tail)
    if code is None or not all(_can_move(index, one, assignment, command) for one in head + tail):
        return None
    inner = assignment.value.span
    if not (inner.text.startswith('"') and _is_one_quoted_text(assignment)):
        return None
    if not (body[0].parts[0].span.text and body[-1].parts[-1].span.text):
        return None  # a continued line cuts the word, so its place is not known
    edits = [Edit(command.span, " ".join(filter(None, (code[0], param.span.text, code[1]))))]
    if head:
        edits.append(Edit(inner._replace(start=inner.start + 1, end=body[0].span.start), ""))
    if tail:
        edits.append(Edit(inner._replace(start=body[-1].span.end, end=inner.end - 1), ""))
    for read in index.reads[param.name]:
        if read is param:
            continue
        shown, quoted = index.word_of(read)
        if shown is None or read.operator or read.prefix or not (quoted or len(shown.parts) == 1):
            return None
        echo = index.parents[shown]
        between = assignment.span.end <= echo.span.start < command.span.start
        if not between or not index.is_only_shown(echo):
            return None
        before, after = (" ".join(map(_as_text, part)) for part in (head, tail))
        if not quoted:
            before, after = before and f'"{before}"', after and f'"{after}"'
        edits.append(Edit(read.span, " ".join(filter(None, (before, read.span.text, after)))))
    return edits


def _is_one_quoted_text(assignment: n.Assignment) -> bool:
    value = assignment.value
    return isinstance(value, n.Word) and len(value.parts) == 1


def _last_assignment(index: Mentions, name: str, command: n.Simple) -> n.Assignment | None:
    """The variable's only assignment, if it is an earlier statement of the command's block."""
    found, block = index.assignments.get(name, []), index.parents[command]
    if len(found) != 1 or name in index.elusive or not isinstance(block, n.Block):
        return None
    (one,) = found
    if one.append or one.index or index.is_prefix(one) or index.in_backticks(one):
        return None
    if index.parents[index.parents[one]] is not block or one.span.start > command.span.start:
        return None
    hidden = index.job.facts.exported(one, name) is Truth.NO
    return one if hidden and not index.indirect and not index.is_seen_by_sourced_file(one) else None


def _can_move(index: Mentions, token: n.Word, assignment: n.Assignment, command: n.Simple) -> bool:
    """Is it one word, and the same at the call as it was at the assignment?"""
    between = command.span._replace(start=assignment.span.end, end=command.span.start)
    for part in token.parts:
        if isinstance(part, n.Quoted):
            continue
        if not isinstance(part, n.Param) or part.operator or part.prefix or part.index:
            return False
        shape = index.job.facts.result(part)
        if shape.written is None or not shape.written.isdisjoint({*_SYNTAX, *_WILDCARDS, *BLANKS}):
            return False
        if not part.name.isidentifier() or part.name in ("RANDOM", "SECONDS", "PWD", "OLDPWD", "_"):
            return False
        if any(between.contains(one.span) for one in index.job.facts.steps):
            return False
        for write in index.job.writes_of(part.name):
            called = any(isinstance(one, n.Function) for one in index.ancestors(write.node))
            if called or between.contains(write.span):
                return False
    return True


def _as_code(index: Mentions, head: list[n.Word], tail: list[n.Word]) -> tuple[str, str] | None:
    """The text ahead of the call and behind it. None if it is more than operators and words."""
    names = [written_text(token).partition("=")[0] for token in head]
    if any(isinstance(part, n.Param) and part.name in names for one in head for part in one.parts):
        return None
    spelled = []
    for token in head + tail:
        text = _as_text(token)
        if _OPERATOR.fullmatch(text):
            if text == "&" and token is not tail[-1]:
                return None
            spelled.append(text)
            continue
        lead = _PREFIX.match(text) or re.match(r"\d?>>?|&>>?|", text)
        cut = lead.end() if lead else 0
        if not (_SYNTAX | _WILDCARDS).isdisjoint(written_text(token)[cut:]):
            return None
        spelled.append(f'{text[:cut]}"{text[cut:]}"' if "$" in text else text)
    return " ".join(spelled[: len(head)]), " ".join(spelled[len(head) :])


def _as_text(token: n.Word) -> str:
    """As it is written between double quotes."""
    return "".join(
        double_quoted(part.text) if isinstance(part, n.Quoted) else part.span.text
        for part in token.parts
    )
