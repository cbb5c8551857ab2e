"""Takes a built pipeline or list apart: one command stays in the variable, and the rest moves."""

import re

from transpile.model.index.messages import is_echoed_message
from transpile.model.index.word_lists import site_of
from transpile.model.ir.option_words import BLANKS, lone_param
from transpile.model.job import Job
from transpile.rewrite.clean.array_variables import can_hold_array, is_exported
from transpile.rewrite.clean.assigned_text import AssignedText, read_commands
from transpile.rewrite.clean.eval_arrays import array_edits, is_plain_word, spread
from transpile.rewrite.clean.eval_surroundings import Surroundings
from transpile.rewrite.clean.eval_words import has_quotes
from transpile.rewrite.clean.plain_words import (
    SYNTAX,
    WILDCARDS,
    holds_program,
    lacks,
    starts_program,
)
from transpile.rewrite.edits import Edit
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name

_HELPERS = frozenset({"cat", "cd", "echo", "mkdir", "printf", "pwd", "tee", "yes"})
_REST_OF_LINE = re.compile(r"\n|[ \t]+(?=#)")


def list_edits(job: Job, command: n.Simple, read: n.Param, split: bool) -> list[Edit] | None:
    """For `cmd="cd dir && A=1 program ... | tee log"`. None if the `eval` must stay."""
    if command.redirects or read.index or not isinstance(job.index.parents[command], n.Block):
        return None
    if job.index.expansions_of("PIPESTATUS") or "PIPESTATUS" in job.visibility.names:
        return None
    assignment = _last_assignment(job, read.name, command)
    text = read_commands(assignment, split) if assignment else None
    main = _main_command(job, text) if text else None
    if text is None or main is None:
        return None
    kept = main.words[0].span._replace(end=main.words[-1].span.end)
    if any(kept.contains(one.span) for one in main.redirects):
        return None
    words = main.words[text.assignment.append :]
    around = Surroundings(job, text, kept, command)
    if _can_stay_string(job, text, words):
        code = around.code(read.span.text)
        edits = _cut_string(job, around, words)
    else:
        code = around.code(spread(read.name))
        edits = array_edits(job, read, split, (text, words))
        if edits and not words and (removal := _without_statement(job, around)):
            edits = [*(one for one in edits if one.span != text.assignment.span), *removal]
    echoes = _echo_edits(job, around, read)
    if code is None or edits is None or echoes is None:
        return None
    indent = text.assignment.span.margin
    saved = [Edit.after(text.assignment.span, f"\n{indent}{one}") for one in around.saved]
    return [*edits, *saved, *echoes, Edit(command.span, code)]


def _last_assignment(job: Job, name: str, command: n.Simple) -> n.Assignment | None:
    """The assignment that always gives the command its text, and gives no other command any."""
    found = job.index.assignments_to(name)
    if not found or name in job.visibility.names or job.visibility.any_name:
        return None
    first, last = found[0], found[-1]
    block = job.index.parents[job.index.parents[last]]
    if not isinstance(last.value, n.Word) or last.span.start > command.span.start:
        return None
    if last.index or job.index.is_prefix(last) or not isinstance(block, n.Block):
        return None
    if is_exported(job, last) or job.visibility.is_seen_by_sourced_file(last):
        return None
    for holder in job.index.ancestors(command):
        if holder is block:
            break
        if not isinstance(holder, n.Block | n.Branch | n.If | n.CaseArm | n.Case):
            return None  # a loop or a function, or the assignment is in another block
    if len(found) == 1:
        return None if last.append else last
    if not can_hold_array(job, name) or not all(_runs_in(job, one, block.span) for one in found):
        return None
    # Where the block runs again, the text must start afresh.
    fresh = not first.append and job.index.parents[job.index.parents[first]] is block
    fresh &= all(one.span.start > first.span.end for one in job.index.expansions_of(name))
    return last if fresh or not job.index.may_run_after(first, last) else None


def _runs_in(job: Job, node: n.Node, span: Span) -> bool:
    """Does it lie there, and not in a function that is only defined there?"""
    functions = [one for one in job.index.ancestors(node) if isinstance(one, n.Function)]
    return span.contains(node.span) and not any(span.contains(one.span) for one in functions)


def _main_command(job: Job, text: AssignedText) -> n.Simple | None:
    """The command that the variable's earlier text is part of, or else the longest job."""
    assignment = text.assignment
    commands = [one for one in walk(text.body) if isinstance(one, n.Simple) and one.words]
    if assignment.append:
        return commands[0] if holds_program(job, assignment) else None

    pipelines = [one for one in walk(text.body) if isinstance(one, n.Pipeline)]
    readers = [command for one in pipelines for command in one.commands[1:]]

    def weight(command: n.Simple) -> tuple[bool, bool, bool, int]:
        holes = text.expansions(command.span.text)
        own = any(isinstance(one, n.Param) and one.name == assignment.name for one in holes)
        lists = sum(not lacks(job, one, frozenset(BLANKS)) for one in holes)
        is_job = command_name(command) not in _HELPERS
        return own, is_job, command not in readers, len(command.words) + 10 * lists

    main = max(commands, key=weight, default=None)
    if main is None or has_quotes(main.words[0]):
        return None
    first = text.token(main.words[0].span.text, main.words[0].span)
    if (param := lone_param(first)) and param.name == assignment.name and not param.operator:
        return main if holds_program(job, param, except_for=assignment) else None
    return main if starts_program(job, first) else None


def _can_stay_string(job: Job, text: AssignedText, words: tuple[n.Word, ...]) -> bool:
    """Does splitting the string give these words?"""
    tokens = [text.token(word.span.text, word.span) for word in words]
    append = text.assignment.append
    earlier = job.facts.read(text.assignment).written if append else frozenset()
    if earlier is None or not SYNTAX.isdisjoint(earlier) or ("\n" in earlier and not text.split):
        return False
    if sum(isinstance(one, n.Simple | n.Declaration) for one in walk(text.body)) > 1:
        # A wildcard would meet the files as the other commands leave them.
        raw = " ".join(word.span.text for word in words)
        if not WILDCARDS.isdisjoint({*raw, *earlier}):
            return False
        if not all(lacks(job, hole, WILDCARDS) for hole in text.expansions(raw)):
            return False
    return all(
        is_plain_word(job, text, token, tokens[place - 1] if place else None)
        for place, token in enumerate(tokens)
    )


def _cut_string(job: Job, around: Surroundings, words: tuple[n.Word, ...]) -> list[Edit] | None:
    text, value = around.text, around.text.assignment.value
    if not (isinstance(value, n.Word) and len(value.parts) == 1 and value.span.text[0] in "\"'"):
        return None
    only = text.token(words[0].span.text, words[0].span) if len(words) == 1 else None
    param = lone_param(only) if only else None
    if not words or (param and param.name == text.assignment.name and not param.operator):
        return _without_statement(job, around)
    start = 0 if text.assignment.append else words[0].span.start
    inner = value.span._replace(start=value.span.start + 1, end=value.span.end - 1)
    kept = text.place(words[0].span.start, words[-1].span.end)
    edits = [Edit(inner._replace(end=kept.start), "")] if start else []
    return [*edits, Edit(inner._replace(start=kept.end), "")]


def _without_statement(job: Job, around: Surroundings) -> list[Edit] | None:
    """Nothing is left of `cmd="$cmd | tee log"`."""
    span = around.text.assignment.span
    source = span.source.text
    rest = _REST_OF_LINE.match(source, span.end)
    if rest is None or not source.endswith(f"\n{span.margin}", 0, span.start):
        return None
    # A comment behind it keeps the line.
    start = span.start - len(span.margin) if rest[0] == "\n" else span.start
    line = span._replace(start=start, end=rest.end())
    if any(around.between.contains(one.span) for one in job.index.expansions_of("?")):
        return None
    return [Edit(span, around.saved.pop())] if around.saved else [Edit(line, "")]


def _echo_edits(job: Job, around: Surroundings, called: n.Param) -> list[Edit] | None:
    """Make each `echo` of the string show what has left it. None if anything else reads it."""
    text, kept, edits = around.text, around.kept, []
    assignment = text.assignment
    before = _shown(around, kept._replace(start=0, end=kept.start))
    after = _shown(around, kept._replace(start=kept.end, end=len(text.text)))
    first = job.index.assignments_to(called.name)[0]
    earlier = assignment.span._replace(start=first.span.end)  # where the text is still being built
    for read in job.index.expansions_of(called.name):
        if read is called or _runs_in(job, read, earlier):
            continue
        site = site_of(job.index, read)
        if site is None or read.operator or read.prefix or read.index:
            return None
        echo = site.holder
        if not _runs_in(job, echo, around.between) or not is_echoed_message(job.index, echo):
            return None
        if site.quoted:
            edits.append(Edit(read.span, f"{before}{read.span.text}{after}"))
        elif site.is_split and before[-1:] in BLANKS and after[:1] in BLANKS:
            ends = [" ".join(one.split()) for one in (before, after)]
            words = (ends[0] and f'"{ends[0]}"', read.span.text, ends[1] and f'"{ends[1]}"')
            edits.append(Edit(read.span, " ".join(filter(None, words))))
        else:
            return None
    return edits


def _shown(around: Surroundings, span: Span) -> str:
    """A stretch of the text, as it is written between double quotes."""
    text, chunks, reached = around.text, [], span.start
    for word, name in around.shown.items():
        if span.contains(word):
            chunks += [text.spelled(text.text[reached : word.start]), name]
            reached = word.end
    return re.sub(r"[ \t]+", " ", "".join(chunks) + text.spelled(text.text[reached : span.end]))
