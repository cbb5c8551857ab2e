"""Takes a built pipeline or list apart: one command stays in the variable, and the rest moves."""

from __future__ import annotations

import re

from transpile.model.ir.option_words import BLANKS, lone_param
from transpile.rewrite.clean.array_variables import can_hold_array, is_exported
from transpile.rewrite.clean.eval_arrays import array_edits, is_plain_word, spread
from transpile.rewrite.clean.eval_code import Surroundings
from transpile.rewrite.clean.eval_text import EvalText, read_commands
from transpile.rewrite.clean.eval_words import has_quotes
from transpile.rewrite.clean.mentions import Mentions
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


def list_edits(index: Mentions, command: n.Simple, read: n.Param, split: bool) -> list[Edit] | None:
    """For `cmd="cd dir && A=1 program ... | tee log"`. None if the `eval` must stay."""
    if command.redirects or read.index or not isinstance(index.parents[command], n.Block):
        return None
    if index.reads.get("PIPESTATUS") or "PIPESTATUS" in index.elusive:
        return None
    assignment = _last_assignment(index, read.name, command)
    text = read_commands(assignment, split) if assignment else None
    main = _main_command(index, text) if text else None
    if text is None or main is None:
        return None
    kept = main.words[0].span._replace(end=main.words[-1].span.end)
    if any(kept.contains(one.span) for one in main.redirects):
        return None
    words = main.words[text.assignment.append :]
    around = Surroundings(index, text, kept, command)
    if _can_stay_string(index, text, words):
        code = around.code(read.span.text)
        edits = _cut_string(index, around, words)
    else:
        code = around.code(spread(read.name))
        edits = array_edits(index, read, split, (text, words))
        if edits and not words and (removal := _without_statement(index, around)):
            edits = [*(one for one in edits if one.span != text.assignment.span), *removal]
    echoes = _echo_edits(index, around, read)
    if code is None or edits is None or echoes is None:
        return None
    indent = text.assignment.span.margin
    saved = [Edit.after(text.assignment.span, f"\n{indent}{one}") for one in around.saved]
    return [*edits, *saved, *echoes, Edit(command.span, code)]


def _last_assignment(index: Mentions, name: str, command: n.Simple) -> n.Assignment | None:
    """The assignment that always gives the command its text, and gives no other command any."""
    found = index.assignments.get(name)
    if not found or name in index.elusive or index.indirect:
        return None
    first, last = found[0], found[-1]
    block = index.parents[index.parents[last]]
    if not isinstance(last.value, n.Word) or last.span.start > command.span.start:
        return None
    if last.index or index.is_prefix(last) or not isinstance(block, n.Block):
        return None
    if is_exported(index, last) or index.is_seen_by_sourced_file(last):
        return None
    for holder in index.ancestors(command):
        if holder is block:
            break
        if not isinstance(holder, n.Block | n.Branch | n.If | n.CaseArm | n.Case):
            return None  # at the latest, for the script itself
    if len(found) == 1:
        return None if last.append else last
    if not can_hold_array(index, name) or not all(
        _runs_in(index, one, block.span) for one in found
    ):
        return None
    # Where the block runs again, the text must start afresh.
    fresh = not first.append and index.parents[index.parents[first]] is block
    fresh &= all(one.span.start > first.span.end for one in index.reads[name])
    return last if fresh or not index.may_run_after(first, last) else None


def _runs_in(index: Mentions, node: n.Node, span: Span) -> bool:
    """Does it lie there, and not in a function that is only defined there?"""
    functions = [one for one in index.ancestors(node) if isinstance(one, n.Function)]
    return span.contains(node.span) and not any(span.contains(one.span) for one in functions)


def _main_command(index: Mentions, text: EvalText) -> n.Simple | None:
    """The command that the variable's earlier text is part of, or else the longest job."""
    assignment = text.assignment
    commands = [one for one in walk(text.body) if isinstance(one, n.Simple) and one.words]
    if assignment.append:
        return commands[0] if holds_program(index, assignment) else None

    pipelines = [one for one in walk(text.body) if isinstance(one, n.Pipeline)]
    readers = [command for one in pipelines for command in one.commands[1:]]

    def weight(command: n.Simple) -> tuple[bool, bool, bool, int]:
        holes = text.expansions(command.span.text)
        own = any(isinstance(one, n.Param) and one.name == assignment.name for one in holes)
        lists = sum(not lacks(index, one, frozenset(BLANKS)) for one in holes)
        is_job = command_name(command) not in _HELPERS
        return own, is_job, command not in readers, len(command.words) + 10 * lists

    main = max(commands, key=weight, default=None)
    if main is None or has_quotes(main.words[0]):
        return None
    first = text.token(main.words[0].span.text, main.words[0].span)
    if (param := lone_param(first)) and param.name == assignment.name and not param.operator:
        return main if holds_program(index, param, but=assignment) else None
    return main if starts_program(index, first) else None


def _can_stay_string(index: Mentions, text: EvalText, words: tuple[n.Word, ...]) -> bool:
    """Does splitting the string give these words?"""
    tokens = [text.token(word.span.text, word.span) for word in words]
    append = text.assignment.append
    earlier = index.job.facts.read(text.assignment).written if append else frozenset()
    if earlier is None or not SYNTAX.isdisjoint(earlier) or ("\n" in earlier and not text.split):
        return False
    if sum(isinstance(one, n.Simple | n.Declaration) for one in walk(text.body)) > 1:
        # A wildcard would meet the files as the other commands leave them.
        raw = " ".join(word.span.text for word in words)
        if not WILDCARDS.isdisjoint({*raw, *earlier}):
            return False
        if not all(lacks(index, hole, WILDCARDS) for hole in text.expansions(raw)):
            return False
    return all(
        is_plain_word(index, text, token, tokens[place - 1] if place else None)
        for place, token in enumerate(tokens)
    )


def _cut_string(
    index: Mentions, around: Surroundings, words: tuple[n.Word, ...]
) -> list[Edit] | None:
    text, value = around.text, around.text.assignment.value
    if not (isinstance(value, n.Word) and len(value.parts) == 1 and value.span.text[0] in "\"'"):
        return None
    only = text.token(words[0].span.text, words[0].span) if len(words) == 1 else None
    param = lone_param(only) if only else None
    if not words or (param and param.name == text.assignment.name and not param.operator):
        return _without_statement(index, around)
    start = 0 if text.assignment.append else words[0].span.start
    inner = value.span._replace(start=value.span.start + 1, end=value.span.end - 1)
    kept = text.place(words[0].span.start, words[-1].span.end)
    edits = [Edit(inner._replace(end=kept.start), "")] if start else []
    return [*edits, Edit(inner._replace(start=kept.end), "")]


def _without_statement(index: Mentions, around: Surroundings) -> list[Edit] | None:
    """Nothing is left of `cmd="$cmd | tee log"`."""
    assignment = around.text.assignment
    span, source = assignment.span, assignment.span.source.text
    line = span._replace(start=span.start - len(span.margin), end=span.end + 1)
    if source[line.start - 1 : line.end] != f"\n{span.margin}{span.text}\n":
        return None
    if any(around.between.contains(one.span) for one in index.reads.get("?", ())):
        return None
    return [Edit(span, around.saved.pop())] if around.saved else [Edit(line, "")]


def _echo_edits(index: Mentions, around: Surroundings, called: n.Param) -> list[Edit] | None:
    """Make each `echo` of the string show what has left it. None if anything else reads it."""
    text, kept, edits = around.text, around.kept, []
    assignment = text.assignment
    before = _shown(around, kept._replace(start=0, end=kept.start))
    after = _shown(around, kept._replace(start=kept.end, end=len(text.text)))
    first = index.assignments[called.name][0]
    earlier = assignment.span._replace(start=first.span.end)  # where the text is still being built
    for read in index.reads[called.name]:
        if read is called or _runs_in(index, read, earlier):
            continue
        word, quoted = index.word_of(read)
        if word is None or read.operator or read.prefix or read.index:
            return None
        echo = index.parents[word]
        if not _runs_in(index, echo, around.between) or not index.is_only_shown(echo):
            return None
        if quoted:
            edits.append(Edit(read.span, f"{before}{read.span.text}{after}"))
        elif len(word.parts) == 1 and before[-1:] in BLANKS and after[:1] in BLANKS:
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
