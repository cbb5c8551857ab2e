"""Lay arguments out as a list, with one table for each program's options."""

import re
from collections.abc import Iterator

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator
from transpile.emit.python.lower.words.option_groups import (
    LoweredArgument,
    OptionGroup,
    add_comments,
    group_options,
    has_comments,
    may_name_program,
    program_name,
)
from transpile.emit.python.lower.words.option_tables import fits_table, option_table
from transpile.model.ir.option_words import are_overrides
from transpile.syntax.source import Span

_LONGEST_OWNER = 20
_ROOM = py.LINE_WIDTH - 22
_FEWEST_OPTIONS = 3
_SHORT_RUN = 50  # columns


def argument_list(
    t: Translator,
    arguments: list[LoweredArgument],
    span: Span,
    name: str = "",
    numbers: bool = False,
) -> py.Expr:
    """`name` is that of the list's variable. With `numbers`, items need not be text."""

    def item(argument: LoweredArgument) -> py.Expr:
        return argument.item if numbers else argument.text_item

    groups = group_options(t, arguments, whole=False)
    below = add_comments(t, groups, span)
    flat = py.as_list([item(one) for one in arguments])
    commented = below or has_comments(groups)
    if not commented and (py.width(flat) <= _ROOM or len(groups) == 1):
        return flat
    runs = list(_runs(t, groups))
    rows: list[tuple[list[py.Expr], py.DisplayRow]] = []
    owners = [re.sub(r"_?(args|opts|options|flags|cmd|command)\Z", "", name) or "program"]
    # A table moves ahead of the list, which must not reorder their command substitutions.
    movable = not t.frame.lazy and py.program_count(flat) < 2
    for run, helper in runs:
        if not helper:
            rows += [([item(one) for one in group.arguments], group.row) for group in run]
            owners += [owner] if (owner := _owner(t, run)) else []
            continue
        table: py.Expr = option_table(t, run, helper, below if len(runs) == 1 else ())[0]
        if len(runs) == 1:
            return py.call(helper, table, gives=py.Type.LIST)
        if movable:
            table = t.hold(_table_name(owners[-1], helper, name), table)
        rows.append(([py.spread(py.call(helper, table, gives=py.Type.LIST))], py.DisplayRow()))
    line = py.listing(one for items, _ in rows for one in items)
    has_notes = below or any(row.above or row.comment for _, row in rows)
    if not (has_notes or py.is_multiline(line)) and py.width(line) <= _ROOM + 4:
        return line
    # In a tuple, an option and its value stay on one line.
    lines = tuple(py.spread(py.tuple_of(items)) if items[1:] else items[0] for items, _ in rows)
    layout = py.RowLayout(tuple(row for _, row in rows), below)
    return py.Display("[]", lines, layout, type=py.Type.LIST)


def _runs(t: Translator, groups: list[OptionGroup]) -> Iterator[tuple[list[OptionGroup], str]]:
    """The groups in stretches, each with the helper that reads it as a table, if one should."""
    start = 0
    plain: list[OptionGroup] = []
    while start < len(groups):
        run, helper = _table_at(t, groups[start:])
        start += len(run)
        if not helper:
            plain += run
            continue
        if plain:
            yield plain, ""
            plain = []
        yield run, helper
    if plain:
        yield plain, ""


def _table_at(t: Translator, groups: list[OptionGroup]) -> tuple[list[OptionGroup], str]:
    """The first groups, up to the program's last option or override."""
    helper = "overrides" if groups[0].override else "flags"
    own: list[OptionGroup] = []
    end = 1
    for place, group in enumerate(groups):
        if may_name_program(t, group) or not fits_table(group, helper):
            break
        if group.override if helper == "overrides" else group.name:
            own.append(group)
            end = place + 1
        elif not own or group.override:
            break
    run = groups[:end]
    if helper == "overrides":
        return run, helper if are_overrides([one.override for one in own]) else ""
    has_values = any(one.is_pair or one.name.endswith("=") for one in own)
    room = py.width(py.listing(one.item for group in run for one in group.arguments))
    is_long = len(own) > _FEWEST_OPTIONS or (len(own) == _FEWEST_OPTIONS and room > _SHORT_RUN)
    return run, helper if has_values and is_long else ""


def _owner(t: Translator, groups: list[OptionGroup]) -> str | None:
    """The program that the options after these arguments belong to."""
    programs = [one for one in groups if may_name_program(t, one)]
    names = [program_name(one) for one in programs]
    files = [name for one, name in zip(programs, names, strict=True) if name and _is_file(one)]
    stem = files[-1] if files else "_".join(name for name in names[-2:] if name)
    if len(stem) > _LONGEST_OWNER:
        pieces = re.split("[_-]", stem)
        stem = pieces[-1] if pieces[0] == "run" else pieces[0]
    if re.fullmatch(r"[A-Za-z][\w-]*", stem):
        return stem
    return "program" if programs else None


def _is_file(group: OptionGroup) -> bool:
    return group.name == "-m" or group.first.word.span.text.rstrip("\"'").endswith((".py", ".sh"))


def _table_name(owner: str, helper: str, variable: str) -> str:
    wanted = f"{owner}_{'options' if helper == 'flags' else 'overrides'}"
    return f"{owner}_table" if wanted == variable else wanted
