"""The option list that a recipe changes, and the lists in it: all are tables with unique keys."""

import re
from collections.abc import Iterable, Iterator

from transpile.emit.python.plan.fold_plan import refusal
from transpile.emit.python.plan.option_strings import (
    assignments_of,
    grows_once,
    opened,
    reads_whole_array,
    written_words,
)
from transpile.emit.python.plan.revisions import Revision
from transpile.emit.python.plan.variable_plan import Kind, Storage, VariablePlan
from transpile.emit.python.plan.variable_scopes import Variables
from transpile.model.index.word_lists import appends_whole_words, holds_file_text, site_of
from transpile.model.ir.option_words import (
    BLANKS,
    assigned_tokens,
    is_option,
    is_whole_value,
    lone_param,
    override_key,
    written_text,
)
from transpile.rewrite.fold.recipes import APPLY_OPTIONS
from transpile.syntax import nodes as n

_WILDCARD = re.compile(r"[*?]")


def marked_list(variables: Variables) -> VariablePlan | None:
    read = variables.fold.options_read if variables.fold else None
    writer = variables.index.enclosing(read, n.Assignment) if read else None
    return variables.at(writer, writer.name) if writer else None


def choose_recipe_lists(variables: Variables) -> None:
    marked = marked_list(variables)
    if marked is None or variables.fold is None:
        return
    lists = [marked]
    for outer in lists:  # it grows
        inner = dict.fromkeys(_lists_in(variables, _own_words(variables, outer)))
        lists += [one for one in inner if one not in lists and _can_join(variables, one, lists)]
    texts = [written_text(word) for one in lists for word in _own_words(variables, one)]
    texts += variables.fold.option_words
    # A wildcard in a string is expanded where the string is used, so there it stays a string.
    if not marked.is_array and any(map(_WILDCARD.search, texts)):
        marked.kind, marked.split = Kind.STR, False
    if marked.kind is Kind.STR and _needs_its_lines(variables, marked):
        raise refusal(variables.fold.fold, "line ends among its options matter to a shell")
    helper = "overrides" if _are_overrides(variables, lists) else "flags"
    for one in lists:
        if one is not marked or (one.kind is not Kind.STR and _can_be_table(variables, one)):
            one.kind, one.storage = Kind.TABLE, Storage.PYTHON
            one.split = one.split or not one.is_array
        one.takes_recipe, one.table_helper = True, helper
    variables.named(APPLY_OPTIONS).table_helper = helper


def list_words(variable: VariablePlan, node: n.Assignment) -> list[n.Word]:
    is_whole = variable.is_array and not variable.split
    return written_words(node) if is_whole else assigned_tokens(node)


def _own_words(variables: Variables, variable: VariablePlan) -> list[n.Word]:
    words = (word for one in assignments_of(variable) for word in list_words(variable, one))
    return opened(variables, words)


def _lists_in(variables: Variables, words: Iterable[n.Word]) -> Iterator[VariablePlan]:
    """The variables among the words that hold options, and are not the value of one."""
    previous: n.Word | None = None
    for word in words:
        param = lone_param(word)
        is_value = previous and is_option(previous) and previous.span.line == word.span.line
        if param and is_whole_value(param) and (param.index or not is_value):
            yield variables.at(param, param.name)
        previous = word


def _can_be_table(variables: Variables, variable: VariablePlan) -> bool:
    rules_out = (Revision.NO_OPTION_TABLE, Revision.PLAIN_TYPE)
    if any(variables.revisions.has(one, variable.symbol) for one in rules_out):
        return False
    assignments = assignments_of(variable)
    if not 0 < len(assignments) == len(variable.writers) or not grows_once(variables, variable):
        return False
    if variable.optional or variable.shadowed_in or variable.kind in (Kind.INT, Kind.MAPPING):
        return False
    if not variable.is_array or variable.split:
        return True
    is_literal = all(isinstance(one.value, n.ArrayLiteral) and not one.index for one in assignments)
    return is_literal and all(reads_whole_array(one.node) for one in variable.reads)


def _can_join(variables: Variables, variable: VariablePlan, lists: list[VariablePlan]) -> bool:
    """Can it be a table that those lists take over?"""
    if not _can_be_table(variables, variable):
        return False
    words = _own_words(variables, variable)
    texts = [written_text(word) for word in words]
    is_options = any(map(is_option, words)) or any(map(override_key, texts))
    if variable.is_array or variable.split:
        return is_options or all(map(lone_param, words))
    if not is_options or variable.exported or variable.reexported:
        return False
    if lists[0].is_array and any(map(_WILDCARD.search, texts)):
        return False
    names = {one.name for one in (*lists, variable)}
    holders = (variables.index.enclosing(one.node, n.Assignment) for one in variable.reads)
    sites = [site_of(variables.index, one.node) for one in variable.reads]
    is_apart = all(
        one and one.stands_apart and not _is_element(one.holder, one.quoted) for one in sites
    )
    is_only_there = all(one and one.name in names for one in holders)
    return is_only_there and is_apart and appends_whole_words(assignments_of(variable))


def _is_element(holder: n.Node, quoted: bool) -> bool:
    return quoted and isinstance(holder, n.Element)


def _needs_its_lines(variables: Variables, variable: VariablePlan) -> bool:
    """Can a shell read the string, with line ends in it, as several commands?"""
    words = (word for one in assignments_of(variable) for word in written_words(one))
    has_lines = any("\n" in written_text(word) for word in words)
    if not has_lines and not holds_file_text(variables.index, variable.name):
        return False
    pending, seen = [variable], {variable}
    while pending:
        for read in pending.pop().reads:
            site = site_of(variables.index, read.node)
            if site and isinstance(site.holder, n.Assignment):
                later = {variables.at(site.holder, site.holder.name)} - seen
                pending += later
                seen |= later
            elif site is None or (site.quoted and site.command != "echo"):
                return True
    return False


def _are_overrides(variables: Variables, lists: list[VariablePlan]) -> bool:
    """Is every option one word with a `=`, and at least one of them for Hydra?"""
    assert variables.fold
    words = [word for one in lists for word in _own_words(variables, one) if not lone_param(word)]
    texts = [written_text(word) for word in words]
    texts += [name for recipe in variables.fold.fold.recipes for name in recipe.options]
    is_joined = all(override_key(text.lstrip("-")) for text in texts)
    return is_joined and any("." in override_key(text) for text in texts)


def taken_keys(variables: Variables, variable: VariablePlan, words: list[n.Word]) -> set[str]:
    """The keys of the other lists, but for those that these words bring along."""
    inner = set(_lists_in(variables, opened(variables, words)))
    others = {one for one in variables.by_symbol.values() if one.takes_recipe} - {variable}
    return _keys(others) - _keys(inner)


def _keys(lists: Iterable[VariablePlan]) -> set[str]:
    return {key for one in lists for keys in one.keys.values() for key in keys}


def needed_margins(variables: Variables, variable: VariablePlan, node: n.Assignment) -> list[str]:
    """The blanks ahead of a string's words and after them, where it touches other text."""
    sites = (site_of(variables.index, one.node) for one in variable.reads)
    is_apart = not any(one.append for one in assignments_of(variable)) and all(
        one and one.stands_apart for one in sites
    )
    text = "".join(map(written_text, written_words(node))).removesuffix(" \0")
    return ["" if is_apart or edge not in BLANKS else " " for edge in (text[:1], text[-1:])]
