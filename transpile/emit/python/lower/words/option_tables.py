"""Options as a table for `flags`, and Hydra overrides as one for `overrides`.

A key is unique on every path. A name that comes again gets a remark, `--lr (2)`, and an argument
that is no option gets a remark alone, `(extra_args)`. The helpers leave remarks out.
"""

import re
from collections import Counter
from collections.abc import Iterator, Set
from dataclasses import replace
from itertools import count
from typing import NamedTuple

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator
from transpile.emit.python.lower.words.option_groups import (
    LoweredArgument,
    OptionGroup,
    has_comments,
    variable_of,
)
from transpile.emit.python.plan.recipe_fields import is_of_recipe, tested_field
from transpile.emit.python.plan.variable_plan import Kind
from transpile.model.ir.option_words import flat_parts, lone_param, override_key, written_text
from transpile.rewrite.fold.recipes import FIELD_PREFIX
from transpile.syntax import nodes as n

_MOST_LISTED = 12  # constant values of one option; more would take a line each
_MOST_ON_A_LINE = 2
_TRUTH_WORDS = frozenset({"true", "false", "True", "False"})


def fits_table(group: OptionGroup, helper: str) -> bool:
    """Among overrides, any other argument must be a list: a string is the value of a key."""
    if group.inner:
        return all(fits_table(one, helper) for one in group.inner)
    return helper == "flags" or bool(group.override) or (group.first.many and not group.is_pair)


class _Entry(NamedTuple):
    group: OptionGroup
    test: py.Expr | None  # of a recipe, without which it is left out


def option_table(
    t: Translator,
    groups: list[OptionGroup],
    helper: str,
    below: tuple[py.OwnLineComment, ...] = (),
    taken: Set[str] = frozenset(),
    takes_recipe: bool = False,
) -> tuple[py.Display, set[str]]:
    """The table and its keys, which differ from those that are `taken`."""
    entries = [one for group in groups for one in _entries(group)]
    keys = set(taken)
    merged: dict[int, py.Expr] = {}
    for place, (group, test) in enumerate(entries):
        table, its_keys = _other_table(t, group, helper)
        if table is not None and keys.isdisjoint(its_keys):
            merged[place] = py.spread(py.choice(table, test, py.dictionary([])) if test else table)
            keys |= its_keys
    repeats = Counter(group.name for group, _ in entries)
    items, rows = [], [group.row for group, _ in entries]
    for place, (group, test) in enumerate(entries):
        if place in merged:
            items.append(merged[place])
            continue
        if helper == "overrides":
            name, value = _override(group)
        elif takes_recipe:
            name, value = _recipe_option(t, group)
        else:
            name, value = _option(t, group, repeats[group.name] > 1)
        key = _free_key(name, keys)
        keys.add(key)
        if takes_recipe:
            t.recipe_rows[group.first.word.span] = key
        if key.endswith(")") and not rows[place].comment:
            remark = "# given again" if key != name else "# the key is only a label"
            if test:  # the row is long already
                above = (*rows[place].above, py.OwnLineComment(remark))
                rows[place] = replace(rows[place], above=above)
            else:
                rows[place] = replace(rows[place], comment=remark)
        is_switch = helper == "flags" and value == py.TRUE
        items.append(py.KeyValue(py.string(key), _only_if(test, value, is_switch)))
    one_line = len(entries) < 2 and not below and not has_comments(groups)
    layout = None if one_line else py.RowLayout(tuple(rows), below)
    return py.Display("{}", tuple(items), layout, type=py.Type.OTHER), keys - taken


def without_needless_rows(table: py.Display) -> py.Display:
    """A table that does little but join others may stand on one line."""
    layout, own = table.layout, sum(isinstance(one, py.KeyValue) for one in table.items)
    if layout is None or layout.below or own > _MOST_ON_A_LINE:
        return table
    return (
        table
        if any(row.above or row.comment for row in layout.rows)
        else replace(table, layout=None)
    )


def _entries(group: OptionGroup, test: py.Expr | None = None) -> Iterator[_Entry]:
    """Each option behind a guard has a row of its own."""
    guard = group.first.value
    if not (group.inner and isinstance(guard, py.IfExp)):
        yield _Entry(group, test)
        return
    for one in group.inner:
        row = group.row if one is group.inner[0] else py.DisplayRow(group.row.origin)
        yield from _entries(
            replace(one, row=row), py.both(test, guard.test) if test else guard.test
        )


def _only_if(test: py.Expr | None, value: py.Expr, is_switch: bool) -> py.Expr:
    if test is None:
        return value
    if is_switch:
        is_joined = isinstance(test, py.BinOp) and test.operator == "and"
        return py.call("bool", test) if is_joined or test.type is not py.Type.BOOL else test
    if value == tested_field(test):  # it is None where the test fails
        return value
    return py.IfExp(value, test, py.NONE, type=py.Type.OTHER)


def _other_table(t: Translator, group: OptionGroup, helper: str) -> tuple[py.Expr | None, set[str]]:
    """The table that the argument spells out, if all keys that it can have by now are known."""
    variable, given = variable_of(t, group.first), py.call_arguments(group.first.value, helper)
    if not (variable and given and variable.kind is Kind.TABLE):
        return None, set()
    read = group.first.word
    for writer in variable.writers - variable.keys.keys():
        is_ahead = writer.span.end <= read.span.start
        if is_ahead or t.index.repeats(writer) or t.frame.function or t.frame.in_trap:
            return None, set()
    return given[0], set().union(*variable.keys.values())


def _free_key(name: str, taken: Set[str]) -> str:
    candidates = (f"{name} ({number})" for number in count(2))
    return next(key for key in candidates if key not in taken) if name in taken else name


def _remark(argument: LoweredArgument) -> str:
    """A name for an argument that is no plain option: its own text, or else its variable."""
    names = [part.name for part, _ in flat_parts(argument.word) if isinstance(part, n.Param)]
    own = re.sub(r"[^\w.-]", "", written_text(argument.word).partition("=")[0]).strip("-")
    names = [name.removeprefix(FIELD_PREFIX) for name in names]
    labels = [own, *("argv" if name in ("@", "*") else name.lower() for name in names)]
    return f"({next((one for one in labels if one[:1].isalpha()), 'more')})"


def _override(group: OptionGroup) -> tuple[str, py.Expr]:
    first, key = group.first, group.override or group.name.removesuffix("=")
    if not key:
        return _remark(first), first.value if first.many else py.listing([first.text_item])
    return key, override_value(py.without_prefix(first.value, len(key) + len("=")))


def override_value(text: py.Expr) -> py.Expr:
    if text.constant in ("True", "False"):
        return py.boolean(text.constant == "True")
    return py.as_number(text)


def _recipe_option(t: Translator, group: OptionGroup) -> tuple[str, py.Expr]:
    """With the key that recipes know it by."""
    name = f"{group.override}=" if group.override else group.name
    return _option(t, replace(group, name=name), repeats=False)


def _option(t: Translator, group: OptionGroup, repeats: bool) -> tuple[str, py.Expr]:
    name, values = group.name, group.arguments[1:]
    if not name:
        return _remark(group.first), group.first.value
    if name.endswith("="):
        value = py.without_prefix(group.first.value, len(name))
        return name, _value(t, group.first.word.parts[-1], value)
    if repeats and values and not values[0].many:
        # Its first word tells it from the others: `-x PATH`, `-x PORT=1`, `--mca btl self`.
        text = values[0].value
        subject, key = text.constant or "", override_key(text.prefix)
        if key and len(values) == 1:
            return f"{name} {key}=", py.as_number(py.without_prefix(text, len(key) + len("=")))
        is_listed = len(name) == len("-x") or subject.isupper()
        names_setting = len(values) > 1 and subject[:1].isalpha()
        if re.fullmatch(r"[\w:./,-]+", subject) and (is_listed or names_setting):
            name, values = f"{name} {subject}", values[1:]
    if len(values) == 1:
        return name, _value(t, lone_param(values[0].word), values[0].value)
    texts = [one.value.constant or "" for one in values if not one.many]
    if len(texts) == len(values) > _MOST_LISTED and all(re.fullmatch(r"\S+", one) for one in texts):
        return name, py.method(py.string(" ".join(texts)), "split", gives=py.Type.LIST)
    return name, py.listing([py.as_number(one.item) for one in values]) if values else py.TRUE


def _value(t: Translator, part: n.Part | None, value: py.Expr) -> py.Expr:
    """An owner may well change "True" to False, which must stay a value and not end the option."""
    constants = t.facts.result(part).constants if part else None
    if is_of_recipe(value) and (value.type is py.Type.BOOL or _TRUTH_WORDS & (constants or set())):
        return py.Str((value,))
    if isinstance(value, py.Name) and value.type is py.Type.STR and constants:
        return py.Str((value,)) if constants <= _TRUTH_WORDS else value
    return py.as_number(value)
