"""Turns the variables that carry quotes for `eval` into arrays of the words that it finds."""

from collections.abc import Sequence

from transpile.model.index.messages import is_echoed_message
from transpile.model.index.word_lists import site_of
from transpile.model.ir.option_words import is_option, is_whole_value, lone_param
from transpile.model.job import Job
from transpile.rewrite.clean.array_text import can_be_element, is_list
from transpile.rewrite.clean.array_variables import array_assignment, can_hold_array, companion_name
from transpile.rewrite.clean.assigned_text import AssignedText, read_words
from transpile.rewrite.clean.eval_words import has_quotes, joined_word, quoted_word
from transpile.rewrite.clean.plain_words import SYNTAX, is_plain, lacks
from transpile.rewrite.edits import Edit
from transpile.syntax import nodes as n


def spread(name: str) -> str:
    return f'"${{{name}[@]}}"'


def is_plain_word(job: Job, text: AssignedText, token: n.Word, previous: n.Word | None) -> bool:
    """Is an unquoted word of the text just what splitting makes of it?"""
    holes = [part for part in token.parts if not isinstance(part, n.Quoted)]
    if not text.split and not all(lacks(job, hole, frozenset("\n")) for hole in holes):
        return False  # it would end the command
    return is_plain(job, token, previous is not None and is_option(previous))


def array_edits(
    job: Job, read: n.Param, split: bool, known: tuple[AssignedText, Sequence[n.Word]] | None = None
) -> list[Edit] | None:
    """Edits for every assignment that `read` takes quotes from. None if one must stay.

    `known` gives the words of an assignment that holds more than the one command.
    """
    if job.visibility.any_name or not job.index.has_arrays:
        return None
    arrays = _Arrays(job, split, read)
    for name in arrays.names:  # grows as others turn out to carry quotes
        if not can_hold_array(job, name):
            return None
        for one in job.index.assignments_to(name):
            found = known if known and known[0].assignment is one else read_words(one, split)
            if found is None or not arrays.add(*found):
                return None
    return arrays.edits if all(map(arrays.is_unnoticed, arrays.names)) else None


class _Arrays:
    def __init__(self, job: Job, split: bool, read: n.Param) -> None:
        self.job, self.split = job, split
        self.names = [read.name]
        self.followed = {read}  # the reads that lead to the call
        self.edits: list[Edit] = []
        self.unquoted = False  # some quotes are gone
        self.joined = False  # there is an array for a quoted word

    def add(self, text: AssignedText, words: Sequence[n.Word]) -> bool:
        job, assignment = self.job, text.assignment
        if any(assignment.span.contains(one.span) for one in job.script.comments):
            return False  # the comment would be lost
        tokens: list[n.Word] = []
        ready: dict[n.Node, str] = {}
        ahead = ""
        for word in words:
            token = text.token(word.span.text, word.span)
            param = lone_param(token)
            if has_quotes(word):
                self.unquoted = True
                if spelled := quoted_word(job, text, word):
                    ready[token] = spelled
                elif joined := self._joined(text, word):
                    ahead, ready[token] = f"{joined[0]}\n{assignment.span.margin}", joined[1]
                else:
                    return False
            elif param and (param.name == assignment.name or not lacks(job, param, SYNTAX)):
                self.followed.add(param)
                ready[param] = spread(param.name)
                if param.name not in self.names:
                    self.names.append(param.name)
            elif not can_be_element(token, job.facts) or not is_plain_word(
                job, text, token, tokens[-1] if tokens else None
            ):
                return False
            tokens.append(token)
        new = ahead + array_assignment(job, assignment, tokens, ready)
        self.edits.append(Edit(assignment.span, new))
        return True

    def _joined(self, text: AssignedText, word: n.Word) -> tuple[str, str] | None:
        job, assignment = self.job, text.assignment
        if self.joined or not job.index.is_statement(assignment):
            return None
        if any(isinstance(part, n.CommandSub) for part in text.expansions(word.span.text)):
            return None  # it would run ahead of the others, and its status would count
        self.joined = True
        return joined_word(job, text, word, companion_name(job, assignment.name, "inner"))

    def is_unnoticed(self, name: str) -> bool:
        """Does every read of the variable take the change as it should?"""
        job = self.job
        assignments = job.index.assignments_to(name)
        kinds = {isinstance(one.value, n.ArrayLiteral) for one in assignments}
        if len(kinds) != 1 or any(write.node not in assignments for write in job.writes_of(name)):
            return False
        (is_array,) = kinds
        for read in job.index.expansions_of(name):
            shape = job.facts.read(read)
            if not is_whole_value(read) or is_list(read) != is_array:
                return False
            if shape.inherited or shape.overridable or shape.may_be_unset:
                return False
            if read in self.followed:
                if self._reads_outer_value(read):
                    return False
                continue
            site = site_of(job.index, read)
            shown = site is not None and is_echoed_message(job.index, site.holder)
            if self.unquoted or not (is_array and shown):
                return False  # an `echo` would lose the quotes
        return True

    def _reads_outer_value(self, read: n.Param) -> bool:
        """`local x="$x"` reads the caller's x, but `local x=("${x[@]}")` does not everywhere."""
        return any(
            isinstance(self.job.index.parents[one], n.Declaration) and one.span.contains(read.span)
            for one in self.job.index.assignments_to(read.name)
        )
