"""Turns `eval` of a command that the script built into a call."""

import re
from collections.abc import Iterator

from transpile.model.ir.exit_statuses import eval_hides_status
from transpile.model.ir.facts import Shape
from transpile.model.ir.option_words import flat_parts, is_whole_value, lone_param, split_tokens
from transpile.model.ir.values import Text, outer_leaves
from transpile.model.job import Job
from transpile.rewrite.clean.eval_arrays import array_edits, spread
from transpile.rewrite.clean.eval_lists import list_edits
from transpile.rewrite.clean.plain_words import SYNTAX, are_plain, holds_program, starts_program
from transpile.rewrite.edits import Edit, Fix
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import literal_text

RULE = "clean/eval-call"
_QUOTES_FOR_EVAL = re.compile(r"%q|@Q\}|@sh\b|shlex\.|\bgetopt\b")


def built_commands(job: Job) -> Iterator[Fix]:
    """`eval` of a command that the script built becomes a plain call.

    `eval $cmd` becomes `$cmd`, which clean/option-array then turns into an array. Text with quotes
    in it becomes an array at once, as do the variables that the quotes come through. Variables
    ahead of the program, redirections, a pipe and the other commands of a list move from the string
    to the call; an `echo` of the string still shows them.

    `eval` stays if the program comes from outside, if the text holds an expansion that is left for
    `eval` to make or a compound command, or if the script shows or saves text whose quotes would
    go. A value from outside, `$@` included, is no longer read as shell text: quotes, `$` or `;` in
    it reach the program as they are.
    """
    for command in job.index.named("eval"):
        if job.index.is_own(command) and (edits := call_edits(job, command)):
            yield _fix(job, command, edits)


def call_edits(job: Job, command: n.Simple) -> list[Edit] | None:
    """What makes a call of this `eval`. None if it must stay."""
    if len(command.words) < 2 or command.assignments or not job.splits_by_default(command):
        return None
    conditions = [literal_text(word) for one in job.index.named("trap") for word in one.words[2:]]
    if any(text and text.upper() in ("ERR", "DEBUG") for text in conditions):
        return None  # such a trap runs for `eval` as well
    if any(
        command.words[0].span.end <= one.span.start < command.words[1].span.start
        for one in command.redirects
    ):
        return None
    if _relies_on_inputs_as_shell(job, command):
        return None
    return _plain_call(job, command) or _rebuilt_call(job, command)


def _shapes(job: Job, command: n.Simple) -> list[Shape]:
    return [job.facts.result(one) for one in walk(command) if isinstance(one, n.Param)]


def _fix(job: Job, command: n.Simple, edits: list[Edit]) -> Fix:
    closed = not any(shape.from_outside or shape.from_output for shape in _shapes(job, command))
    reason = "The built command is called without eval"
    reason += "." if closed else ", so quotes, `$` or `;` in an input are no longer read as shell."
    holder, settings = job.index.parents[command], job.settings_at(command)
    reads_statuses = bool(job.index.expansions_of("PIPESTATUS"))
    hidden = eval_hides_status(command, holder, settings, reads_statuses)
    if hidden:
        reason += " A failure now gives the program's own status, where `set -e` made it 1."
    return Fix(RULE, tuple(edits), reason, safe=closed and not hidden, at=command.span)


def _relies_on_inputs_as_shell(job: Job, command: n.Simple) -> bool:
    """Does the script have values quoted for `eval`, or take syntax from a file that it sources?"""
    if any(shape.from_output for shape in _shapes(job, command)):
        quoted_by_bash = any(one.operator == "@Q" for one in job.index.nodes_of(n.Param))
        if quoted_by_bash or any(map(_QUOTES_FOR_EVAL.search, job.index.texts)):
            return True
    return any(
        isinstance(piece, Text)
        and piece.span is not None
        and piece.span.source is not command.span.source
        and not SYNTAX.isdisjoint(piece.text)
        for param in walk(command)
        if isinstance(param, n.Param)
        for read in job.reads_of(param.name)
        if read.node is param
        for piece in outer_leaves(read.value)
    )


def _plain_call(job: Job, command: n.Simple) -> list[Edit] | None:
    words = command.words[1:]
    tokens = [token for word in words for token in split_tokens(word)]
    if not tokens or not starts_program(job, tokens[0]) or not are_plain(job, tokens):
        return None
    keyword = command.words[0].span
    edits = [Edit(keyword._replace(end=words[0].span.start), "")]
    for word in words:
        if all(isinstance(part, n.Literal | n.Param) for part in word.parts):
            continue
        param = lone_param(word)
        if len(words) > 1 or param is None or param.operator or param.index:
            return None
        if "\n" in (job.facts.result(param).written or ""):
            return None  # in quotes, it would end the command
        edits = [Edit(keyword._replace(end=word.span.end), param.span.text)]
    return edits


def _rebuilt_call(job: Job, command: n.Simple) -> list[Edit] | None:
    """For text that holds shell syntax, which has to leave the variable."""
    keyword, word, *others = command.words
    read = lone_param(word)
    if others or read is None or not is_whole_value(read) or job.index.in_backticks(command):
        return None
    split = not flat_parts(word)[0][1]
    if edits := list_edits(job, command, read, split):
        return edits
    edits = array_edits(job, read, split) if holds_program(job, read) else None
    return edits and [*edits, Edit(keyword.span._replace(end=word.span.end), spread(read.name))]
