"""Lay arguments out as tables and lists, one option a line."""

import re
from dataclasses import dataclass
from itertools import groupby

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator
from transpile.model.ir.option_words import lone_param, written_text
from transpile.syntax import nodes as n
from transpile.syntax.source import Span

_OPTION = re.compile(r"--?[A-Za-z][\w.-]*(=|\Z)")
_PROGRAM = re.compile(r".*\.(py|sh)\Z|python[\d.]*\Z|bash\Z|torchrun\Z", re.DOTALL)
_LONGEST_OWNER = 20
_ROOM = py.LINE_WIDTH - 22


@dataclass(frozen=True, slots=True)
class LoweredArgument:
    word: n.Word
    value: py.Expr  # text, or with `many` a list
    many: bool = False
    # The text before it is split, where that gives the same arguments.
    splittable: py.Expr | None = None

    @property
    def item(self) -> py.Expr:
        return py.spread(self.value) if self.many else self.value

    @property
    def text_item(self) -> py.Expr:
        return py.spread(self.value) if self.many else py.as_str(self.value)


@dataclass
class OptionGroup:
    """An option with its values, or (with no name) any other argument."""

    name: str
    arguments: list[LoweredArgument]
    row: py.DisplayRow = py.DisplayRow()

    @property
    def value(self) -> py.Expr:
        """What follows the option's name, as the value of a table."""
        first, *values = self.arguments
        if self.name.endswith("="):
            return py.as_number(py.without_prefix(first.value, len(self.name)))
        if len(values) == 1:
            return py.as_number(values[0].value)
        return py.listing([py.as_number(one.item) for one in values]) if values else py.TRUE

    @property
    def is_pair(self) -> bool:
        return len(self.arguments) > 1


def _option_name(argument: LoweredArgument) -> str:
    found = None if argument.many else _OPTION.match(argument.value.prefix)
    if found is None or (not found[1] and argument.value.constant is None):
        return ""
    return found[0]


def _is_value(entry: OptionGroup, argument: LoweredArgument, whole_table: bool) -> bool:
    """Is the argument a value of the option before it? That affects the layout alone."""
    text = written_text(argument.word)
    if (
        entry.name == "-c"
        or not entry.name
        or entry.name.endswith("=")
        or _option_name(argument)
        or text == "--"
    ):
        return False
    param = lone_param(argument.word)
    if argument.many and argument.splittable is None and param:
        return False
    last = entry.arguments[-1].word.span
    same_line = "\n" not in last.source.text[last.end : argument.word.span.start]
    if whole_table:
        return same_line or not (param or entry.is_pair)
    if _PROGRAM.match(text) or not same_line:
        return False
    first = entry.arguments[0].word.span
    starts_line = not first.source.line_text(first.line)[: first.column - 1].strip()
    return not entry.is_pair or starts_line or entry.name in ("--mca", "-mca")


def _entries(arguments: list[LoweredArgument], whole: bool) -> list[OptionGroup]:
    entries: list[OptionGroup] = []
    for argument in arguments:
        if entries and _is_value(entries[-1], argument, whole):
            entries[-1].arguments.append(argument)
        else:
            entries.append(OptionGroup(_option_name(argument), [argument]))
    return entries


def _add_comments(
    t: Translator, entries: list[OptionGroup], span: Span
) -> tuple[py.OwnLineComment, ...]:
    """Give each entry its comments and its origin, and return the comments past the last."""
    for entry in entries:
        first, last = entry.arguments[0].word.span, entry.arguments[-1].word.span
        above = t.comments.take(span, span.start, last.start)
        after = t.comments.take_after(last, between=" \t\"'`") if last.end < span.end else ""
        is_written_here = first.source is last.source is t.script.source
        origin = Span(first.source, first.start, last.end) if is_written_here else None
        entry.row = py.DisplayRow(origin, above, after)
    return t.comments.take_inside(span)


def _has_comments(entries: list[OptionGroup]) -> bool:
    return any(one.row.above or one.row.comment for one in entries)


def _table(entries: list[OptionGroup], below: tuple[py.OwnLineComment, ...]) -> py.Expr:
    items = tuple(py.KeyValue(py.string(entry.name), entry.value) for entry in entries)
    one_line = len(entries) < 2 and not below and not _has_comments(entries)
    layout = None if one_line else py.RowLayout(tuple(entry.row for entry in entries), below)
    return py.Display("{}", items, layout, type=py.Type.OTHER)


def _unique(entries: list[OptionGroup]) -> bool:
    names = [entry.name.rstrip("=") for entry in entries]
    return all(names) and len(set(names)) == len(names)


def option_table(t: Translator, arguments: list[LoweredArgument], span: Span) -> py.Expr | None:
    """The arguments as one table, if no name comes twice."""
    entries = _entries(arguments, whole=True)
    return _table(entries, _add_comments(t, entries, span)) if _unique(entries) else None


def argument_list(
    t: Translator,
    arguments: list[LoweredArgument],
    span: Span,
    name: str = "",
    numbers: bool = False,
) -> py.Expr:
    """A list; long runs of options become tables. With `numbers`, items need not be text."""

    def item(argument: LoweredArgument) -> py.Expr:
        return argument.item if numbers else argument.text_item

    entries = _entries(arguments, whole=False)
    below = _add_comments(t, entries, span)
    flat = py.as_list([item(one) for one in arguments])
    commented = below or _has_comments(entries)
    if not commented and (py.width(flat) <= _ROOM or len(arguments) == 1):
        return flat
    runs = [list(run) for _, run in groupby(entries, lambda entry: entry.name not in ("", "-m"))]
    rows: list[tuple[py.Expr, py.DisplayRow]] = []
    owner = re.sub(r"_(args|opts|options|flags)\Z", "", name)  # what the next table is named after
    # A table moves ahead of the list, which must not reorder their command substitutions.
    movable = not t.frame.lazy and py.program_count(flat) < 2
    has_pairs = False
    for run in runs:
        is_options = len(run) > 1 and run[0].name != "-m" and any(one.is_pair for one in run)
        if is_options and _unique(run):
            table = _table(run, below if len(runs) == 1 else ())
            held = t.hold(f"{owner}_options".lstrip("_"), table) if movable else table
            if len(runs) == 1:
                return py.call("flags", held, gives=py.Type.LIST)
            rows.append((py.spread(py.call("flags", held, gives=py.Type.LIST)), py.DisplayRow()))
            continue
        for entry in run:
            items = tuple(map(item, entry.arguments))
            # In a tuple, an option and its value stay on one line.
            rows.append((py.spread(py.tuple_of(items)) if entry.is_pair else items[0], entry.row))
            has_pairs |= entry.is_pair
            owner = _owner_named(entry, entry is entries[0], name or "program") or owner
    items, notes = tuple(one for one, _ in rows), tuple(row for _, row in rows)
    line = py.listing(items)
    if not (commented or has_pairs or py.is_multiline(line)) and py.width(line) <= _ROOM + 4:
        return line
    return py.Display("[]", items, py.RowLayout(notes, below), type=py.Type.LIST)


def _owner_named(entry: OptionGroup, is_first: bool, fallback: str) -> str | None:
    """The module or program that the entry names, to which the options after it belong."""
    if entry.name == "-m" and entry.is_pair:
        return written_text(entry.arguments[1].word).rsplit(".", 1)[-1]
    text = written_text(entry.arguments[0].word)
    if entry.name or not (is_first or _PROGRAM.match(text)):
        return None
    stem = re.sub(r"\.\w+\Z", "", text.rsplit("/", 1)[-1])
    stem = stem if len(stem) <= _LONGEST_OWNER else re.split("[_-]", stem)[0]
    return stem if re.fullmatch(r"[A-Za-z][\w-]*", stem) else fallback
