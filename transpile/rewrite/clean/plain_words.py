"""Which words of a script mean the same to `eval` as they do without it."""

import re
from collections.abc import Sequence

from transpile.model.ir.option_words import assigned_tokens, is_option, lone_param, written_text
from transpile.model.job import Job
from transpile.rewrite.clean.array_text import is_list
from transpile.syntax import nodes as n

SYNTAX = frozenset("$`;&|<>()'\"\\{}#~")
WILDCARDS = frozenset("*?[")
_NO_PROGRAM = frozenset(
    """-- ! [[ case coproc declare eval export for function if local readonly select time typeset
    until while source . command builtin""".split()
)


def lacks(job: Job, part: n.Part, characters: frozenset[str]) -> bool:
    """Does the script put none of these into the expansion's value?"""
    written = job.facts.result(part).written
    return isinstance(part, n.ArithSub) or (written is not None and written.isdisjoint(characters))


def are_plain(job: Job, tokens: Sequence[n.Word], seen: tuple[str, ...] = ()) -> bool:
    """Would reading these words a second time leave them as they are?"""
    return all(
        is_plain(job, token, place > 0 and is_option(tokens[place - 1]), seen)
        for place, token in enumerate(tokens)
    )


def is_plain(job: Job, token: n.Word, follows_option: bool, seen: tuple[str, ...] = ()) -> bool:
    if not SYNTAX.isdisjoint(written_text(token)):
        return False
    if not all(isinstance(part, n.Quoted) or lacks(job, part, SYNTAX) for part in token.parts):
        return False
    part = token.parts[0]
    if len(token.parts) > 1 or isinstance(part, n.Quoted | n.ArithSub):
        return True
    printed = job.facts.result(part).from_output
    return not printed or _holds_no_printed_options(job, part, follows_option, seen)


def _holds_no_printed_options(
    job: Job, part: n.Part, follows_option: bool, seen: tuple[str, ...]
) -> bool:
    """A program that prints whole options for `eval` is likely to quote them for it."""
    if not isinstance(part, n.Param) or part.operator or not job.index.assignments_to(part.name):
        return follows_option
    if part.name in seen:
        return True
    lists = [assigned_tokens(one) for one in job.index.assignments_to(part.name)]
    if follows_option and all(len(tokens) <= 1 for tokens in lists):
        return True
    return all(are_plain(job, tokens, (*seen, part.name)) for tokens in lists)


def starts_program(job: Job, token: n.Word, seen: tuple[str, ...] = ()) -> bool:
    text, param = written_text(token), lone_param(token)
    if param is None:
        return "/" in text.split("=")[0] or not (text in _NO_PROGRAM or re.search("[\0=]", text))
    if param.name in seen:
        return True
    return not (param.operator or param.prefix) and holds_program(job, param, seen)


def holds_program(
    job: Job,
    read: n.Param | n.Assignment,
    seen: tuple[str, ...] = (),
    except_for: n.Assignment | None = None,
) -> bool:
    """Does the variable start with a program's name, where it is read or appended to?"""
    shape, found = job.facts.read(read), job.index.assignments_to(read.name)
    # An empty element does not make an array empty.
    blank = shape.may_be_unset if is_list(read) else shape.may_be_empty
    if not found or shape.overridable or shape.inherited or blank:
        return False
    lists = [assigned_tokens(one) for one in found if not one.append and one is not except_for]
    return all(tokens and starts_program(job, tokens[0], (*seen, read.name)) for tokens in lists)
