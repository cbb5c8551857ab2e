"""Turns strings of options into arrays."""

from __future__ import annotations

from collections.abc import Iterator
from enum import Enum, auto

from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import (
    BLANKS,
    assigned_tokens,
    flat_parts,
    is_option,
    lone_param,
)
from transpile.model.job import Job
from transpile.rewrite.clean.array_text import can_be_element
from transpile.rewrite.clean.array_variables import (
    array_assignment,
    can_hold_array,
    is_exported,
)
from transpile.rewrite.clean.built_commands import call_edits
from transpile.rewrite.clean.mentions import Mentions, mentions_of
from transpile.rewrite.clean.shebang import has_arrays
from transpile.rewrite.edits import Edit, Fix
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name

RULE = "clean/option-array"
_TAKE_NO_LIST = frozenset({"eval", "let", "trap", "[", "test"})


class Use(Enum):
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
    if not has_arrays(job.script):
        return
    index = mentions_of(job)
    if index.indirect:
        return
    uses = _choose(index)
    for group in _groups(index, uses):
        if {use for name in group for use in uses[name].values()} & {Use.ARGUMENTS, Use.RESPLIT}:
            yield _fix(index, {name: uses[name] for name in group})


def _tokens(index: Mentions, name: str) -> list[n.Word]:
    return [token for one in index.assignments[name] for token in assigned_tokens(one)]


def _choose(index: Mentions) -> dict[str, dict[n.Param, Use]]:
    """The variables that can change, each with the way in which every read uses it."""
    candidates = [name for name in _meant_as_words(index) if _can_be_array(index, name)]
    chosen, doubtful = set(candidates), set(candidates)
    uses: dict[str, dict[n.Param, Use]] = {}
    while doubtful:
        for name in doubtful:
            uses[name] = {
                one: use for one in index.reads[name] if (use := _use(index, one, chosen))
            }
        rejected = {name for name in doubtful if len(uses[name]) < len(index.reads[name])}
        chosen -= rejected
        doubtful = chosen & {
            node.name
            for name in rejected
            for assignment in index.assignments[name]
            for node in walk(assignment)
            if isinstance(node, n.Param)
        }
    return {name: uses[name] for name in candidates if name in chosen}


def _meant_as_words(index: Mentions) -> list[str]:
    """Strings that hold options or a command, and those built from them. A path is neither."""
    tokens = {
        name: _tokens(index, name)
        for name, found in index.assignments.items()
        if all(isinstance(one.value, n.Word) for one in found)
    }
    names = {
        name
        for name, found in tokens.items()
        if any(map(is_option, found))
        or (
            len(found) > len(index.assignments[name])
            and any(_is_command(index, read) for read in index.reads[name])
        )
    }
    built_from: dict[str, set[str]] = {}
    for name, found in tokens.items():
        for param in filter(None, map(lone_param, found)):
            built_from.setdefault(param.name, set()).add(name)
    pending = list(names)
    while pending:
        more = built_from.get(pending.pop(), set()) - names
        names |= more
        pending += more
    return [name for name in tokens if name in names]


def _is_command(index: Mentions, read: n.Param) -> bool:
    word, _ = index.word_of(read)
    holder = index.parents[word] if word else None
    return isinstance(holder, n.Simple) and holder.words[0] is word


def _can_be_array(index: Mentions, name: str) -> bool:
    return can_hold_array(index, name) and all(
        can_be_element(token, index.job.facts) for token in _tokens(index, name)
    )


def _use(index: Mentions, read: n.Param, chosen: set[str]) -> Use | None:
    """None if this read could tell the array from the string."""
    word, quoted = index.word_of(read)
    if word is None or read.operator or read.prefix or read.index:
        return None
    shape = index.job.facts.read(read)
    if shape.may_be_unset and index.settings_at(read).nounset is not Truth.NO:
        return None  # an unset array is no error
    if not index.splits_as_usual(read):
        return None
    holder = index.parents[word]
    if isinstance(holder, n.Assignment):
        local = isinstance(index.parents[holder], n.Declaration)
        if not _stands_apart(word, read):
            return None
        if holder.name == read.name and (shape.inherited or local):
            return None
        if holder.name in chosen:
            return Use.EMBEDDED
        if shape.written is None or not shape.written.isdisjoint("'\"\\"):
            return None
        if _is_only_split(index, holder.name):
            return Use.RESPLIT
        exported = index.job.facts.exported(holder, holder.name) is Truth.YES
        return Use.TEXT if exported and quoted and "\n" not in shape.written else None
    if quoted:
        return Use.TEXT if index.is_only_shown(holder) and _stands_apart(word, read) else None
    if len(word.parts) > 1 or not isinstance(holder, n.Simple | n.For | n.Element):
        return None
    if isinstance(holder, n.Element):
        return None if holder.index else Use.ARGUMENTS
    name = command_name(holder) if isinstance(holder, n.Simple) else None
    if name in _TAKE_NO_LIST or shape.inherited:
        return None
    return Use.PRINTED if name == "echo" else Use.ARGUMENTS


def _is_only_split(index: Mentions, name: str) -> bool:
    """Is the string used, and only in ways that take no notice of how its words are spaced?"""
    known = index.only_split
    pending, seen = [name], {name}
    while pending:
        current = pending.pop()
        if known.get(current):
            continue
        takers = None if current in known else _strings_built_from(index, current)
        if takers is None:
            known[name] = False
            return False
        pending += takers - seen
        seen |= takers
    known.update(dict.fromkeys(seen, True))
    return True


def _strings_built_from(index: Mentions, name: str) -> set[str] | None:
    """None if the string is unused, or if a use of its own depends on its spacing."""
    if name in index.elusive or not index.reads.get(name):
        return None
    for one in index.assignments[name]:
        if one.append or one.index or index.is_prefix(one) or is_exported(index, one):
            return None
        if index.is_seen_by_sourced_file(one):
            return None
    takers = set()
    for read in index.reads[name]:
        word, quoted = index.word_of(read)
        if word is None or read.operator or read.prefix or not _stands_apart(word, read):
            return None
        holder = index.parents[word]
        if isinstance(holder, n.Assignment):
            takers.add(holder.name)
        elif (
            not isinstance(holder, n.Simple)
            or not index.splits_as_usual(read)
            or quoted
            and not index.is_only_shown(holder)
        ):
            return None
        elif command_name(holder) == "eval" and call_edits(index, holder):
            return None  # once it is a call, the string itself can become an array
    return takers


def _stands_apart(word: n.Word, read: n.Param) -> bool:
    """Is there a blank, or the end of the text, on each side?"""
    parts = [part for part, _ in flat_parts(word) if getattr(part, "text", True)]
    texts = [
        " ",
        *(one.text if isinstance(one, n.Literal | n.Quoted) else "\0" for one in parts),
        " ",
    ]
    place = parts.index(read) + 1
    return texts[place - 1][-1] in BLANKS and texts[place + 1][0] in BLANKS


def _groups(index: Mentions, uses: dict[str, dict[n.Param, Use]]) -> list[list[str]]:
    groups = {name: {name} for name in uses}
    for name in uses:
        for token in _tokens(index, name):
            if (param := lone_param(token)) and param.name in uses:
                small, large = sorted((groups[name], groups[param.name]), key=len)
                if small is not large:
                    large |= small
                    groups.update(dict.fromkeys(small, large))
    ordered: dict[int, list[str]] = {}
    for name in uses:
        ordered.setdefault(id(groups[name]), []).append(name)
    return list(ordered.values())


def _fix(index: Mentions, uses: dict[str, dict[n.Param, Use]]) -> Fix:
    facts = index.job.facts
    lists: dict[n.Node, str] = {}
    edits = []
    for name, found in uses.items():
        for read, use in found.items():
            # The caller's value is a string, which must still split.
            spread = f"${{{name}[@]}}" if facts.read(read).inherited else f'"${{{name}[@]}}"'
            if use is Use.EMBEDDED:
                lists[read] = spread
            else:
                joined = use in (Use.TEXT, Use.RESPLIT)
                edits.append(Edit(read.span, f"${{{name}[*]}}" if joined else spread))
    assignments = [one for name in uses for one in index.assignments[name]]
    for one in assignments:
        edits.append(Edit(one.span, array_assignment(index, one, assigned_tokens(one), lists)))
    verb = "becomes an array" if len(uses) == 1 else "become arrays"
    return Fix(RULE, tuple(edits), f"{', '.join(uses)} {verb}.", at=assignments[0].span)
