"""Which variables can change from a string to an array, and how they are then assigned."""

from __future__ import annotations

from collections.abc import Mapping

from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import BLANKS, lone_param, written_text
from transpile.rewrite.clean.array_text import array_literal
from transpile.rewrite.clean.mentions import Mentions
from transpile.syntax import nodes as n


def can_hold_array(index: Mentions, name: str) -> bool:
    """Is it the script's own, and does each append to it start a new word?"""
    facts, assignments = index.job.facts, index.assignments[name]
    if name in index.elusive or not index.reads[name] or index.job.rules.is_known_variable(name):
        return False
    texts = [
        written_text(one.value) if isinstance(one.value, n.Word) else " " for one in assignments
    ]
    closed = all(text[-1:] in BLANKS for text in texts)
    for one, text in zip(assignments, texts, strict=True):
        holder = index.parents[one]
        if isinstance(holder, n.Declaration) and (
            holder.builtin != "local" or any(isinstance(item, n.Word) for item in holder.items)
        ):
            return False
        if one.index or index.is_prefix(one) or index.in_backticks(one):
            return False
        if is_exported(index, one) or index.is_seen_by_sourced_file(one):
            return False
        if one.append and (facts.read(one).inherited or not (closed or text[:1] in BLANKS)):
            return False
        if not index.splits_as_usual(one):
            return False
    return True


def is_exported(index: Mentions, assignment: n.Assignment) -> bool:
    return index.job.facts.exported(assignment, assignment.name) is not Truth.NO


def _extends_itself(index: Mentions, assignment: n.Assignment, first: n.Word) -> bool:
    param = lone_param(first)
    plain = isinstance(index.parents[assignment], n.Simple)
    return plain and param is not None and param.name == assignment.name


def array_assignment(
    index: Mentions, assignment: n.Assignment, tokens: list[n.Word], ready: Mapping[n.Node, str]
) -> str:
    append = assignment.append
    if not append and len(tokens) > 1 and _extends_itself(index, assignment, tokens[0]):
        tokens, append = tokens[1:], True
    literal = array_literal(tokens, ready, index.job.facts, assignment.span.margin)
    return f"{assignment.name}{'+=' if append else '='}{literal}"
