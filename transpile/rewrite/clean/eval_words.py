"""Spells the words that `eval` finds, so that the shell finds the same in one reading."""

import re

from transpile.model.index.eval_text import HOLE
from transpile.model.ir.option_words import BLANKS
from transpile.model.job import Job
from transpile.rewrite.clean.array_text import array_literal, can_be_element, is_list, is_one_word
from transpile.rewrite.clean.assigned_text import AssignedText
from transpile.rewrite.clean.plain_words import WILDCARDS, lacks
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.words import literal_text

_LIVE_IN_DOUBLE_QUOTES = frozenset('"$`\\')


def has_quotes(word: n.Word) -> bool:
    return not all(isinstance(part, n.Literal) for part in word.parts)


def quoted_word(job: Job, text: AssignedText, word: n.Word) -> str | None:
    """A word with quotes in it, as one quoted string. None if that could be another text."""
    if not _keeps_its_quotes(job, text, word):
        return None
    value = literal_text(word) or ""
    if text.split:
        value = re.sub(" +", " ", value)
        if not all(_survives_splitting(job, text, word, run) for run in _runs(word.span)):
            return None
    elif any(is_list(part) for part in text.expansions(value)):
        return None
    label = re.match(r"--?[\w.-]+=|", value)
    cut = label.end() if label else 0
    return f'{value[:cut]}"{text.spelled(value[cut:])}"'


def joined_word(job: Job, text: AssignedText, word: n.Word, name: str) -> tuple[str, str] | None:
    """For `bash -c '... $x ...'`: an array of the quoted words, and the string that joins them.

    `eval $cmd` leaves one blank between words, whatever the values hold. So does `${name[*]}`.
    """
    if not text.split or len(word.parts) > 1 or not _keeps_its_quotes(job, text, word):
        return None
    runs, value = _runs(word.span), literal_text(word) or ""
    ends_survive = (_survives_splitting(job, text, word, runs[i]) for i in (0, -1))
    if "\\" in word.span.text or not all(ends_survive):
        return None
    inside = word.span._replace(start=word.span.start + 1, end=word.span.end - 1)
    if any(run.text.count(quote) % 2 for run in _runs(inside) for quote in "'\""):
        return None  # nobody could read a quoted phrase that is spread over elements
    tokens = [text.token(run.text, run) for run in _runs(inside)]
    facts = job.facts
    if not HOLE.sub("", value).strip() or not all(can_be_element(one, facts) for one in tokens):
        return None
    literal = array_literal(tokens, {}, facts, text.assignment.span.margin)
    before, after = (" " * (edge == " ") for edge in (value[0], value[-1]))
    return f"{name}={literal}", f'"{before}${{{name}[*]}}{after}"'


def _keeps_its_quotes(job: Job, text: AssignedText, word: n.Word) -> bool:
    """Can nothing that the script puts into the word end a quote, or match files?"""
    wildcards = WILDCARDS if text.split else frozenset()  # splitting pays no heed to quotes
    for part in word.parts:
        holes = text.expansions(part.span.text)
        if isinstance(part, n.Literal):
            if holes or not WILDCARDS.isdisjoint(part.text):
                return False
            continue
        live = _LIVE_IN_DOUBLE_QUOTES if isinstance(part, n.DoubleQuoted) else frozenset("'")
        if not all(lacks(job, hole, live | wildcards) for hole in holes):
            return False
    return wildcards.isdisjoint(word.span.text)


def _runs(span: Span) -> list[Span]:
    start = span.start
    return [
        span._replace(start=start + run.start(), end=start + run.end())
        for run in re.finditer("[^ ]+", span.text)
    ]


def _survives_splitting(job: Job, text: AssignedText, word: n.Word, run: Span) -> bool:
    """Is a stretch between blanks the same once `eval $cmd` has split and joined it?"""
    holes, facts = text.expansions(run.text), job.facts
    if any(map(is_list, holes)):
        return False
    # An input among other words may be a list. One that has its quotes to itself is one value.
    own = run.text if run == word.span else re.sub("['\"]", "", run.text)
    if not holes or is_one_word(text.token(own, run), facts, is_value=True):
        return True
    choices = [facts.result(hole).constants for hole in holes]
    tidy = re.compile(f"[^{BLANKS}]+( [^{BLANKS}]+)*")
    return all(texts is not None and all(map(tidy.fullmatch, texts)) for texts in choices)
