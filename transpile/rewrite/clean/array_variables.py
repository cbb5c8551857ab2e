"""Which variables can change from a string to an array, and how they are then assigned."""

from collections.abc import Mapping

from transpile.model.index.word_lists import appends_whole_words
from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import lone_param
from transpile.model.job import Job
from transpile.rewrite.clean.array_text import array_literal
from transpile.syntax import nodes as n


def can_hold_array(job: Job, name: str) -> bool:
    """Is it the script's own, and does each append to it start a new word?"""
    facts, assignments = job.facts, job.index.assignments_to(name)
    if name in job.visibility.names or not job.index.expansions_of(name):
        return False
    if job.rules.is_known_variable(name) or not appends_whole_words(assignments):
        return False
    for one in assignments:
        holder = job.index.parents[one]
        if isinstance(holder, n.Declaration) and (
            holder.builtin != "local" or any(isinstance(item, n.Word) for item in holder.items)
        ):
            return False
        if one.index or job.index.is_prefix(one) or job.index.in_backticks(one):
            return False
        if is_exported(job, one) or job.visibility.is_seen_by_sourced_file(one):
            return False
        if one.append and facts.read(one).inherited:
            return False
        if not job.splits_by_default(one):
            return False
    return True


def is_exported(job: Job, assignment: n.Assignment) -> bool:
    return job.facts.exported(assignment, assignment.name) is not Truth.NO


def companion_name(job: Job, owner: str, role: str) -> str:
    """A name for a new variable that takes over a part of another's value."""
    return job.unused_name(f"{owner}_{role.upper() if owner.isupper() else role}")


def _extends_itself(job: Job, assignment: n.Assignment, first: n.Word) -> bool:
    param = lone_param(first)
    plain = isinstance(job.index.parents[assignment], n.Simple)
    return plain and param is not None and param.name == assignment.name


def array_assignment(
    job: Job, assignment: n.Assignment, tokens: list[n.Word], ready: Mapping[n.Node, str]
) -> str:
    append = assignment.append
    if not append and len(tokens) > 1 and _extends_itself(job, assignment, tokens[0]):
        tokens, append = tokens[1:], True
    literal = array_literal(tokens, ready, job.facts, assignment.span.margin)
    return f"{assignment.name}{'+=' if append else '='}{literal}"
