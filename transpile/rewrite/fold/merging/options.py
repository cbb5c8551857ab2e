"""Decides for each argument of a family: shared, a field, or in the options of a few recipes."""

import re
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import replace

from transpile.rewrite.fold.field_uses import first_field
from transpile.rewrite.fold.merging.alignment import variants
from transpile.rewrite.fold.merging.phrases import (
    can_share_field,
    merge_phrases,
    optional_phrase,
)
from transpile.rewrite.fold.merging.table import ON_OR_OFF, FamilyTable
from transpile.rewrite.fold.outline import (
    PLAIN_WORD,
    Argument,
    ColumnRead,
    Constant,
    Guarded,
    ListForm,
)
from transpile.rewrite.fold.recipes import OptionValue

Rows = Mapping[int, Argument]
_SCRIPTS_FOR_ONE_EXCEPTION = 8


def forms_of(rows: Rows) -> list[dict[int, Argument]]:
    """The rows in sets that can each be merged into one argument."""
    found = []
    for alike in variants(rows, lambda one: tuple(value.frame for value in one.values)):
        places = zip(*(one.values for one in alike.values()), strict=True)
        clash = any(
            any(one.needs_quotes for one in values) and any(one.needs_splitting for one in values)
            for values in places
        )
        found += variants(alike, lambda one: one.shape) if clash else [alike]
    if not all(one.name and len(one.values) == 1 for one in rows.values()):
        return found
    values = [[one.values[0] for one in form.values()] for form in found]
    return [dict(rows)] if can_share_field(values) else found


def merge_argument(rows: Rows, among: Collection[int], table: FamilyTable) -> Argument | Guarded:
    """The rows are of one form. `among` are all the scripts that come to this list."""
    first = next(iter(rows.values()))
    name = first.spelling.strip("+-=") or first.variable or first.values[0].role
    name += "_again" * (first.name != first.spelling)
    guard = None
    values = {number: one.values[0] for number, one in rows.items() if len(one.values) == 1}
    is_partial = len(rows) < len(among) and first.variable not in table.empty_lists
    if is_partial and values and (optional := optional_phrase(values, among, name, table)):
        guard, merged = optional[0], [optional[1]]
    else:
        if is_partial:
            names = [f"with_{name}"] if first.values else [name, f"with_{name}"]
            if first.values or not first.name:
                table.note_branch(rows, among, ON_OR_OFF)
            guard = table.switch(rows, among, *[f"pass_{name}"] * bool(first.variable), *names)
        places = zip(*(one.values for one in rows.values()), strict=True)
        merged = [merge_phrases(dict(zip(rows, one, strict=True)), table) for one in places]
        pieces = [piece for one in merged for piece in one.pieces]
        if guard and len(pieces) == 1 and isinstance(pieces[0], ColumnRead):
            table.guarded_values[guard] = pieces[0].column
    if guard and first.name != first.spelling:
        guard.comments = (f"# A second {first.spelling}, which wins over the first.",)
    if guard and first.variable and _is_from_outside(first.variable, rows, table):
        guard.comments = (f"# Adds the options in ${first.variable}, if the environment has it.",)
    subject = guard or first_field(merged) or first.name
    remarks = table.sort_comments({at: one.remarks for at, one in rows.items()}, subject)
    argument = replace(first, values=tuple(merged), remarks=remarks)
    return Guarded(guard, argument) if guard else argument


def with_field(merged: Argument, rows: Rows, table: FamilyTable) -> Argument:
    """With a field for a value that all share, so that a recipe can change each use of it."""
    value = merged.values[0]
    if merged.values[1:] or not PLAIN_WORD.fullmatch(value.text or ""):
        return merged
    read = table.read(dict.fromkeys(rows, value.text or ""), (), value.role, quoted=False)
    read.column.is_knob = True
    return replace(merged, values=(replace(value, pieces=(read,)),))


def _is_from_outside(variable: str, rows: Rows, table: FamilyTable) -> bool:
    bodies = (table.members[number].body for number in rows)
    return not any(variable in one.footprint.writes for body in bodies for one in body.statements)


def move_to_recipes(rows: Rows, form: ListForm, table: FamilyTable) -> bool:
    """Give an option to the `options` of its scripts' recipes, if it is plain words."""
    words = {number: words_of(one, form) for number, one in rows.items()}
    if None in words.values():
        return False
    for number, one in rows.items():
        table.options[number][one.name] = words[number]
        table.note_sources(one.name, {number: one.values[0].pieces} if one.values else {})
        table.give_comments({number: one.remarks}, one.name)
    return True


def would_freeze(rows: Rows, table: FamilyTable) -> bool:
    """Does it share a setting with other places, in a value that could not name that field?"""
    for number, one in rows.items():
        pieces = (piece for value in one.values for piece in value.pieces)
        settings = [piece.setting for piece in pieces if isinstance(piece, Constant)]
        is_one_word = len(one.values) == 1 and PLAIN_WORD.fullmatch(one.values[0].text or "")
        if not is_one_word and any(table.has_other_uses({number: name}) for name in settings):
            return True
    return False


def without_exceptions(
    rows: Rows, among: Collection[int], form: ListForm, table: FamilyTable
) -> Rows | None:
    """The rows that agree, if nearly all do. The few other recipes then override the option."""
    words = {number: words_of(one, form) for number, one in rows.items()}
    usual, count = Counter(words.values()).most_common(1)[0]
    exceptions = len(among) - count
    is_setting = 2 * sum(bool(setting_of(one)) for one in rows.values()) > len(rows)
    if None in words.values() or not 0 < exceptions * _SCRIPTS_FOR_ONE_EXCEPTION <= len(among):
        return None
    if is_setting and len(set(words.values())) > 1:  # its owners made it a knob
        return None
    agreed = forms_of({number: one for number, one in rows.items() if words[number] == usual})[-1]
    _override(rows, agreed, among, form, table)
    return agreed


def following_setting(
    rows: Rows, among: Collection[int], form: ListForm, table: FamilyTable
) -> Rows | None:
    """The rows that can read the setting which most take the option from. The others override it.

    So `--max-position-embeddings` goes on following `seq_length`, though a few scripts fix it.
    """
    name, count = Counter(map(setting_of, rows.values())).most_common(1)[0]
    words = {number: words_of(one, form) for number, one in rows.items()}
    is_shared = name and table.has_other_uses(dict.fromkeys(rows, name))
    if not is_shared or 2 * count < len(among) or None in words.values():
        return None
    agreed = forms_of(
        {
            number: one
            for number, one in rows.items()
            if setting_of(one) == name
            or (len(one.values) == 1 and table.follows(name, number, one.values[0].text))
        }
    )[-1]
    _override(rows, agreed, among, form, table)
    return agreed


def _override(
    rows: Rows, agreed: Rows, among: Collection[int], form: ListForm, table: FamilyTable
) -> None:
    name = next(iter(rows.values())).name
    move_to_recipes({at: one for at, one in rows.items() if at not in agreed}, form, table)
    for number in among:
        if number not in rows:
            table.options[number][name] = None


def words_of(argument: Argument, form: ListForm) -> OptionValue:
    """The values as the program gets them, or None if that is not known."""
    is_joined = argument.spelling.endswith("=")
    words: list[str] = []
    for phrase in argument.values:
        if phrase.text is None or phrase.needs_quotes and phrase.needs_splitting:
            return None
        if phrase.needs_splitting and re.search(r"[*?]" if is_joined else r"[*?[]", phrase.text):
            return None
        words += phrase.text.split() if phrase.needs_splitting else [phrase.text]
    if is_joined and [phrase.text for phrase in argument.values] != (words := words or [""]):
        return None
    is_read_again = form is ListForm.STRING and not all(map(PLAIN_WORD.fullmatch, words))
    has_option = not is_joined and any(re.match(r"-\D|\S*=", word) for word in words)
    return None if is_read_again or has_option else tuple(words)


def setting_of(argument: Argument) -> str:
    """The setting that is its whole value."""
    pieces = [piece for value in argument.values for piece in value.pieces]
    return pieces[0].setting if len(pieces) == 1 and isinstance(pieces[0], Constant) else ""
