"""Turns strings of options into arrays."""

from collections.abc import Iterator
from enum import Enum, auto

from transpile.model.index.messages import is_echoed_message
from transpile.model.index.word_lists import site_of, tokens_of, word_list_names
from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import assigned_tokens, lone_param
from transpile.model.job import Job
from transpile.rewrite.clean.array_text import can_be_element
from transpile.rewrite.clean.array_variables import array_assignment, can_hold_array, is_exported
from transpile.rewrite.clean.built_commands import call_edits
from transpile.rewrite.edits import Edit, Fix
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk

RULE = "clean/option-array"
_TAKE_NO_LIST = frozenset({"eval", "let", "trap", "[", "test"})


class StringUse(Enum):
    ARGUMENTS = auto()  # unquoted and alone, so that it splits
    PRINTED = auto()  # the same, for `echo`
    EMBEDDED = auto()  # between blanks in another string that becomes an array
    RESPLIT = auto()  # in a string that stays one, and is only ever split again
    TEXT = auto()  # in a message or an exported string, where runs of blanks may collapse


def option_arrays(job: Job) -> Iterator[Fix]:
    """A string of options becomes an array, with one option a line.

    `ARGS="--lr $LR --out $DIR/x"` becomes `ARGS=(--lr $LR --out "$DIR/x")`, and `$ARGS` becomes
    `"${ARGS[@]}"`. A value that stands alone stays unquoted if it may be empty or hold several
    words. Strings that are built from one another change together; where the outer one must stay a
    string, and its spacing does not matter, it takes `${ARGS[*]}`.

    A string stays if it is exported, holds a wildcard, is tested, trimmed or passed on as one
    argument, goes through `eval`, or can be seen by a sourced file, and in a script for `sh`.
    Bash cannot export an array: if the caller exports a variable of the same name, programs no
    longer see it once the script has set it.
    """
    if not job.index.has_arrays or job.visibility.any_name:
        return
    uses = _choose(job)
    for group in _groups(job, uses):
        kinds = {use for name in group for use in uses[name].values()}
        if kinds & {StringUse.ARGUMENTS, StringUse.RESPLIT}:
            yield _fix(job, {name: uses[name] for name in group})


def _choose(job: Job) -> dict[str, dict[n.Param, StringUse]]:
    """The variables that can change, each with the way in which every read uses it."""
    candidates = [name for name in word_list_names(job.index) if _can_be_array(job, name)]
    chosen, doubtful = set(candidates), set(candidates)
    uses: dict[str, dict[n.Param, StringUse]] = {}
    only_split: dict[str, bool] = {}
    while doubtful:
        rejected = set()
        for name in doubtful:
            reads = job.index.expansions_of(name)
            uses[name] = {one: use for one in reads if (use := _use(job, one, chosen, only_split))}
            if len(uses[name]) < len(reads):
                rejected.add(name)
        chosen -= rejected
        doubtful = chosen & {
            node.name
            for name in rejected
            for assignment in job.index.assignments_to(name)
            for node in walk(assignment)
            if isinstance(node, n.Param)
        }
    return {name: uses[name] for name in candidates if name in chosen}


def _can_be_array(job: Job, name: str) -> bool:
    return can_hold_array(job, name) and all(
        can_be_element(token, job.facts) for token in tokens_of(job.index, name)
    )


def _use(
    job: Job, read: n.Param, chosen: set[str], only_split: dict[str, bool]
) -> StringUse | None:
    """None if this read could tell the array from the string."""
    site = site_of(job.index, read)
    if site is None or read.operator or read.prefix or read.index:
        return None
    shape = job.facts.read(read)
    if shape.may_be_unset and job.settings_at(read).nounset is not Truth.NO:
        return None  # an unset array is no error
    if not job.splits_by_default(read):
        return None
    holder, quoted = site.holder, site.quoted
    if isinstance(holder, n.Assignment):
        local = isinstance(job.index.parents[holder], n.Declaration)
        if not site.stands_apart:
            return None
        if holder.name == read.name and (shape.inherited or local):
            return None
        if holder.name in chosen:
            return StringUse.EMBEDDED
        if shape.written is None or not shape.written.isdisjoint("'\"\\"):
            return None
        if _is_only_split(job, holder.name, only_split):
            return StringUse.RESPLIT
        exported = job.facts.exported(holder, holder.name) is Truth.YES
        return StringUse.TEXT if exported and quoted and "\n" not in shape.written else None
    if quoted:
        shown = is_echoed_message(job.index, holder) and site.stands_apart
        return StringUse.TEXT if shown else None
    if not site.is_split:
        return None
    if isinstance(holder, n.Element):
        return None if holder.index else StringUse.ARGUMENTS
    if site.command in _TAKE_NO_LIST or shape.inherited:
        return None
    return StringUse.PRINTED if site.command == "echo" else StringUse.ARGUMENTS


def _is_only_split(job: Job, name: str, known: dict[str, bool]) -> bool:
    """Is the string used, and only in ways that take no notice of how its words are spaced?

    `known` holds the answers so far.
    """
    pending, seen = [name], {name}
    while pending:
        current = pending.pop()
        if known.get(current):
            continue
        takers = None if current in known else _strings_built_from(job, current)
        if takers is None:
            known[name] = False
            return False
        pending += takers - seen
        seen |= takers
    known.update(dict.fromkeys(seen, True))
    return True


def _strings_built_from(job: Job, name: str) -> set[str] | None:
    """None if the string is unused, or if a use of its own depends on its spacing."""
    if name in job.visibility.names or not job.index.expansions_of(name):
        return None
    for one in job.index.assignments_to(name):
        if one.append or one.index or job.index.is_prefix(one) or is_exported(job, one):
            return None
        if job.visibility.is_seen_by_sourced_file(one):
            return None
    takers = set()
    for read in job.index.expansions_of(name):
        site = site_of(job.index, read)
        if site is None or read.operator or read.prefix or not site.stands_apart:
            return None
        holder = site.holder
        if isinstance(holder, n.Assignment):
            takers.add(holder.name)
        elif (
            not isinstance(holder, n.Simple)
            or not job.splits_by_default(read)
            or (site.quoted and not is_echoed_message(job.index, holder))
        ):
            return None
        elif site.command == "eval" and call_edits(job, holder):
            return None  # once it is a call, the string itself can become an array
    return takers


def _groups(job: Job, uses: dict[str, dict[n.Param, StringUse]]) -> list[list[str]]:
    """Strings that are built from one another, and so must change together."""
    groups = {name: {name} for name in uses}
    for name in uses:
        for token in tokens_of(job.index, name):
            if (param := lone_param(token)) and param.name in uses:
                small, large = sorted((groups[name], groups[param.name]), key=len)
                if small is not large:
                    large |= small
                    groups.update(dict.fromkeys(small, large))
    ordered: dict[int, list[str]] = {}
    for name in uses:
        ordered.setdefault(id(groups[name]), []).append(name)
    return list(ordered.values())


def _fix(job: Job, uses: dict[str, dict[n.Param, StringUse]]) -> Fix:
    lists: dict[n.Node, str] = {}
    edits = []
    for name, found in uses.items():
        for read, use in found.items():
            # The caller's value is a string, which must still split.
            spread = f"${{{name}[@]}}" if job.facts.read(read).inherited else f'"${{{name}[@]}}"'
            if use is StringUse.EMBEDDED:
                lists[read] = spread
            else:
                joined = use in (StringUse.TEXT, StringUse.RESPLIT)
                edits.append(Edit(read.span, f"${{{name}[*]}}" if joined else spread))
    assignments = [one for name in uses for one in job.index.assignments_to(name)]
    for one in assignments:
        edits.append(Edit(one.span, array_assignment(job, one, assigned_tokens(one), lists)))
    verb = "becomes an array" if len(uses) == 1 else "become arrays"
    return Fix(RULE, tuple(edits), f"{', '.join(uses)} {verb}.", at=assignments[0].span)
