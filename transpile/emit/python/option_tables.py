"""Lay arguments out as tables and lists, one option a line."""

from __future__ import annotations

import re
from dataclasses import dataclass, field
from itertools import groupby

from transpile.emit.python.code import (
    LINE_WIDTH,
    TRUE,
    Expr,
    Type,
    as_list,
    as_str,
    call,
    comment_text,
    concat,
    listing,
    plain,
    quote,
    spread,
    width,
)
from transpile.emit.python.context import Translator
from transpile.model.ir.option_words import lone_param, written_text
from transpile.syntax import nodes as n
from transpile.syntax.source import Span

_OPTION = re.compile(r"--?[A-Za-z][\w.-]*(=|\Z)")
_PROGRAM = re.compile(r".*\.(py|sh)\Z|python[\d.]*\Z|bash\Z|torchrun\Z", re.DOTALL)
_LONGEST_OWNER = 20
_ROOM = LINE_WIDTH - 22


@dataclass(frozen=True, slots=True)
class Argument:
    word: n.Word
    value: Expr  # text, or with `many` a list
    many: bool = False
    # Text that gives the same arguments when it is split, as the values of an option table are.
    splittable: Expr | None = None

    @property
    def item(self) -> Expr:
        return spread(self.value) if self.many else self.value

    @property
    def text_item(self) -> Expr:
        return spread(self.value) if self.many else as_str(self.value)


def _table_value(values: list[Argument], split: bool) -> Expr:
    """What follows an option's name, as the value of a table."""
    if split and all(value.splittable for value in values):
        texts = [value.splittable for value in values if value.splittable]
        spaced = [piece for text in texts for piece in (" ", text)][1:]
        return plain(texts[0] if len(texts) == 1 else concat(*spaced))
    return listing([value.item for value in values])


@dataclass
class Entry:
    """An option with its values, or (with no name) any other argument."""

    name: str
    arguments: list[Argument]
    comments: list[str] = field(default_factory=list)  # on the lines above
    comment: str = ""

    @property
    def needs_splitting(self) -> bool:
        return any(one.many for one in self.arguments)

    def value(self, split: bool) -> Expr:
        if len(self.arguments) == 2 and not split:
            return plain(self.arguments[1].value)
        if not self.name.endswith("="):
            return _table_value(self.arguments[1:], split) if self.arguments[1:] else TRUE
        first, *rest = self.arguments[0].value.pieces or ()
        return plain(concat(str(first)[len(self.name) :], *rest))

    @property
    def is_pair(self) -> bool:
        return len(self.arguments) > 1


def _option_name(argument: Argument) -> str:
    first = (argument.value.pieces or ("",))[0]
    found = _OPTION.match(first) if isinstance(first, str) and not argument.many else None
    if found is None or (not found[1] and argument.value.constant is None):
        return ""
    return found[0]


def _is_value(t: Translator, entry: Entry, argument: Argument, whole_table: bool) -> bool:
    """Only looks are at stake: either answer gives the same arguments."""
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


def _entries(t: Translator, arguments: list[Argument], span: Span, whole: bool) -> list[Entry]:
    entries: list[Entry] = []
    for argument in arguments:
        if entries and _is_value(t, entries[-1], argument, whole):
            entries[-1].arguments.append(argument)
        else:
            entries.append(Entry(_option_name(argument), [argument]))
    return entries


def _add_comments(t: Translator, entries: list[Entry], span: Span) -> list[str]:
    """Give each entry its comments, and return those past the last."""
    for entry in entries:
        last = entry.arguments[-1].word.span
        above = t.take_comments(span, span.start, last.start)
        entry.comments = [comment_text(one.text) for one in above]
        if last.end < span.end:
            entry.comment = t.comment_after(last, between=" \t\"'`")
    return [comment_text(one.text) for one in t.take_comments(span, span.start, span.end)]


def _rows(brackets: str, rows: list[tuple[str, Entry | None]], tail: list[str]) -> str:
    lines: list[str] = []
    for code, entry in rows:
        lines += entry.comments if entry else []
        lines.append(f"{code},  {entry.comment if entry else ''}".rstrip())
    return "\n".join([brackets[0], *lines, *tail, brackets[1]])


def _keeps_values(entries: list[Entry]) -> bool:
    """Are there quoted values, and none to split? Then the table is read with `split=False`."""
    quoted = any(not one.splittable for entry in entries for one in entry.arguments[1:])
    return quoted and not any(entry.needs_splitting for entry in entries)


def flags_of(table: Expr, split: bool) -> Expr:
    return call("flags", table, *[Expr("split=False")] * (not split), gives=Type.LIST)


def _table(entries: list[Entry], tail: list[str], split: bool) -> Expr:
    rows: list[tuple[str, Entry | None]]
    rows = [(f"{quote(entry.name)}: {entry.value(split).code}", entry) for entry in entries]
    if len(entries) < 2 and not tail and not any(one.comments or one.comment for one in entries):
        return Expr("{" + "".join(code for code, _ in rows) + "}", Type.OTHER)
    return Expr(_rows("{}", rows, tail), Type.OTHER)


def _unique(entries: list[Entry]) -> bool:
    names = [entry.name.rstrip("=") for entry in entries]
    return all(names) and len(set(names)) == len(names)


def option_table(
    t: Translator, arguments: list[Argument], span: Span, may_keep_values: bool
) -> tuple[Expr, bool] | None:
    """The arguments as one table, if no name comes twice; and whether its values are split."""
    entries = _entries(t, arguments, span, whole=True)
    if not _unique(entries):
        return None
    split = not (may_keep_values and _keeps_values(entries))
    return _table(entries, _add_comments(t, entries, span), split), split


def argument_list(
    t: Translator, arguments: list[Argument], span: Span, name: str = "", numbers: bool = False
) -> Expr:
    """A list; long runs of options become tables. With `numbers`, items need not be text."""

    def items(entry: Entry) -> str:
        found = [(one.item if numbers else one.text_item).code for one in entry.arguments]
        return found[0] if len(found) == 1 else f"*({', '.join(found)})"

    entries = _entries(t, arguments, span, whole=False)
    tail = _add_comments(t, entries, span)
    flat = as_list([one.item if numbers else one.text_item for one in arguments])
    commented = tail or any(entry.comments or entry.comment for entry in entries)
    if not commented and (width(flat.code) <= _ROOM or len(arguments) == 1):
        return flat
    runs = [list(run) for _, run in groupby(entries, lambda entry: entry.name not in ("", "-m"))]
    rows: list[tuple[str, Entry | None]] = []
    owner = re.sub(r"_(args|opts|options|flags)\Z", "", name)
    # A table is built ahead of the list, which would reorder the programs that they run.
    movable = not t.frame.lazy and flat.code.count("capture") < 2
    for run in runs:
        if (
            len(run) > 1
            and run[0].name != "-m"
            and _unique(run)
            and any(entry.is_pair for entry in run)
        ):
            split = not _keeps_values(run)
            table = _table(run, tail if len(runs) == 1 else [], split)
            held = t.hold(f"{owner}_options".lstrip("_"), table) if movable else table
            if len(runs) == 1:
                return flags_of(held, split)
            rows.append((spread(flags_of(held, split)).code, None))
            continue
        for entry in run:
            if entry.name == "-m" and entry.is_pair:
                owner = written_text(entry.arguments[1].word).rsplit(".", 1)[-1]
            rows.append((items(entry), entry))
            text = written_text(entry.arguments[0].word)
            if not entry.name and (entry is entries[0] or _PROGRAM.match(text)):
                stem = re.sub(r"\.\w+\Z", "", text.rsplit("/", 1)[-1])
                stem = stem if len(stem) <= _LONGEST_OWNER else re.split("[_-]", stem)[0]
                owner = stem if re.fullmatch(r"[A-Za-z][\w-]*", stem) else name or "program"
    line = f"[{', '.join(code for code, _ in rows)}]"
    if not commented and width(line) <= _ROOM + 4 and "*(" not in line and "\n" not in line:
        return Expr(line, Type.LIST)
    return Expr(_rows("[]", rows, tail), Type.LIST)
