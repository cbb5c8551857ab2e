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
from transpile.emit.python.plan.variable_plan import Kind
from transpile.model.ir.option_words import are_overrides
from transpile.syntax.source import Span

_LONGEST_OWNER = 20
_ROOM = py.LINE_WIDTH - 22
_FEWEST_OPTIONS = 3
_SHELLS = ("bash", "sh")
_SHORT_RUN = 50  # columns
_MOST_IN_ROWS = 6  # options
_WIDEST_IN_ROWS = 170  # columns

Run = tuple[list[OptionGroup], str]  # with the helper that reads it as a table, or ""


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
    is_tool = t.rules.is_tool(arguments[0].value.constant or "" if arguments else "")
    is_tool = is_tool and not any(_is_file(one) for one in groups)
    runs = [(groups, "")] if is_tool else _worth_tables(t, list(_runs(t, groups)), bool(name))
    rows: list[tuple[list[py.Expr], py.DisplayRow]] = []
    owners = [re.sub(r"_?(args|opts|options|flags|cmd|command)\Z", "", name) or "program"]
    # A table moves ahead of the list, which must not reorder their command substitutions.
    movable = not t.frame.lazy and py.program_count(flat) < 2
    for run, helper in runs:
        if not helper:
            for line in _lines(run, is_tool):
                rows.append(([item(one) for group in line for one in group.arguments], line[0].row))
            owners += [owner] if (owner := _owner(t, run)) else []
            continue
        table: py.Expr = option_table(t, run, helper, below if len(runs) == 1 else ())[0]
        if movable:
            table = t.hold(_table_name(owners[-1], helper, name), table)
        if len(runs) == 1:
            return py.call(helper, table, gives=py.Type.LIST)
        rows.append(([py.spread(py.call(helper, table, gives=py.Type.LIST))], py.DisplayRow()))
    whole = py.listing(one for items, _ in rows for one in items)
    has_notes = below or any(row.above or row.comment for _, row in rows)
    if not (has_notes or py.is_multiline(whole)) and py.width(whole) <= _ROOM + 4:
        return whole
    # In a tuple, an option and its value stay on one line.
    lines = tuple(py.spread(py.tuple_of(items)) if items[1:] else items[0] for items, _ in rows)
    layout = py.RowLayout(tuple(row for _, row in rows), below)
    return py.Display("[]", lines, layout, type=py.Type.LIST)


def _lines(groups: list[OptionGroup], is_tool: bool) -> list[list[OptionGroup]]:
    """Options that share a line of the script share a row, and so do any words of a tool."""
    lines: list[list[OptionGroup]] = []
    for group in groups:
        line = [*lines[-1], group] if lines else []
        is_one_line = len({one.first.word.span.line for one in line}) == 1
        may_join = is_one_line and (is_tool or _reads_as_one(line))
        if may_join and not has_comments(line) and _width(line) <= _ROOM:
            lines[-1] = line
        else:
            lines.append([group])
    return lines


def _reads_as_one(line: list[OptionGroup]) -> bool:
    """Is it some options, perhaps with their program, or a shell with its script?"""
    first, *rest = line
    word = first.first.value.constant or ""
    if word in _SHELLS:
        return len(rest) == 1 and (rest[0].name == "-c" or _is_file(rest[0]))
    is_head = first.name or re.fullmatch(r"(?!python)[a-z][\w-]*", word)
    return bool(is_head) and all(one.name for one in rest) and all(one.name != "-m" for one in line)


def _width(groups: list[OptionGroup]) -> int:
    return py.width(py.listing(one.item for group in groups for one in group.arguments))


def _worth_tables(t: Translator, runs: list[Run], is_variable: bool) -> list[Run]:
    """A command's few short options are a table only beside others; `-x A -x B` never is."""
    sizes = [len(run) for run, helper in runs if helper == "flags"]
    has_tables = max(sizes, default=0) > _MOST_IN_ROWS or any(
        one.kind is Kind.TABLE and one.table_helper == "flags"
        for one in t.variables.by_symbol.values()
    )
    kept: list[Run] = []
    for run, helper in runs:
        is_short = len(run) <= _MOST_IN_ROWS and _width(run) <= _WIDEST_IN_ROWS
        matches_others = is_variable or (has_tables and len(_lines(run, False)) > 2)
        has_one_name = len({one.name for one in run}) == 1
        if helper == "flags" and (has_one_name or (is_short and not matches_others)):
            helper = ""
        if kept and not helper and not kept[-1][1]:
            run = kept.pop()[0] + run
        kept.append((run, helper))
    return kept


def _runs(t: Translator, groups: list[OptionGroup]) -> Iterator[Run]:
    """The groups in stretches, each with the helper that reads it as a table, if one should."""
    start = 0
    plain: list[OptionGroup] = []
    while start < len(groups):
        run, helper = _table_at(t, groups, start)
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


def _table_at(t: Translator, groups: list[OptionGroup], start: int) -> Run:
    """The groups from `start` up to the program's last option or override."""
    helper = "overrides" if groups[start].override else "flags"
    own: list[OptionGroup] = []
    end = start + 1
    for place in range(start, len(groups)):
        group = groups[place]
        if may_name_program(t, group) or not fits_table(group, helper):
            break
        if group.override if helper == "overrides" else group.name:
            own.append(group)
            end = place + 1
        elif not own or group.override:
            break
    run = groups[start:end]
    if helper == "overrides":
        return run, helper if are_overrides([one.override for one in own]) else ""
    has_values = any(one.is_pair or one.name.endswith("=") for one in own)
    is_long = (
        _width(run) > _SHORT_RUN if len(own) == _FEWEST_OPTIONS else len(own) > _FEWEST_OPTIONS
    )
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
