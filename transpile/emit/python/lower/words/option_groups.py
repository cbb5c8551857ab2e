"""Group arguments into options with their values. That affects the layout alone."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass, field

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator
from transpile.emit.python.plan.variable_plan import VariablePlan
from transpile.model.ir.option_words import (
    is_option,
    lone_param,
    names_options,
    override_key,
    written_text,
)
from transpile.syntax import nodes as n
from transpile.syntax.source import Span

_OPTION = re.compile(r"--?[A-Za-z][\w.-]*(=|\Z)")
_PROGRAM = re.compile(
    r".*\.(py|sh|jl|lua|js|rb|pl|R)\Z|python[\d.]*\Z|bash\Z|torchrun\Z", re.DOTALL
)
_TAKES_FILE = re.compile(r"(?i)^-m$|conf|cfg|file|path|script|recipe|model|data|plugin|func|url")
_NAMES_PROGRAM = re.compile(r"(?i)(script|program|cmd|command|launcher|exe|python|entry|image)")


@dataclass(frozen=True, slots=True)
class LoweredArgument:
    word: n.Word
    value: py.Expr  # text, or with `many` a list
    many: bool = False
    # The text before it is split, where that gives the same arguments.
    splittable: py.Expr | None = None
    guarded: tuple[LoweredArgument, ...] = ()  # what it stands for, if a recipe turns it on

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
    inner: list[OptionGroup] = field(default_factory=list)  # of a guard, which has the first's name

    @property
    def first(self) -> LoweredArgument:
        return self.arguments[0]

    @property
    def is_pair(self) -> bool:
        return self.inner[0].is_pair if self.inner else len(self.arguments) > 1

    @property
    def override(self) -> str:
        """The key, if it is sure to be one argument of the form `key=value`."""
        if self.inner:
            return self.inner[0].override
        return "" if self.first.many else override_key(self.first.value.prefix)


def group_options(
    t: Translator, arguments: Sequence[LoweredArgument], whole: bool
) -> list[OptionGroup]:
    """With `whole`, they are all of an option variable, so no program is expected among them."""
    groups: list[OptionGroup] = []
    has_script = False
    for argument in arguments:
        has_script = has_script or (not whole and any(map(names_script, groups[-1:])))
        inner = group_options(t, argument.guarded, whole=True)
        if inner and (inner[0].name or inner[0].override):
            groups.append(OptionGroup(inner[0].name, [argument], inner=inner))
            continue
        # The first script of a command, or the end of a variable: `--standalone train.py`.
        may_start = argument is arguments[-1] if whole else not has_script
        is_script = may_start and _PROGRAM.match(written_text(argument.word))
        is_operand = is_script and groups and not _TAKES_FILE.search(groups[-1].name)
        if groups and not is_operand and _is_value(t, groups[-1], argument, whole):
            groups[-1].arguments.append(argument)
        else:
            groups.append(OptionGroup(_option_name(argument), [argument]))
    return groups


def group_by_lines(t: Translator, arguments: Sequence[LoweredArgument]) -> list[OptionGroup]:
    """For a fold's own lists, in which an option's values are on its line."""
    groups: list[OptionGroup] = []
    for argument in arguments:
        name, inner = _option_name(argument), group_by_lines(t, argument.guarded)
        variable, last = variable_of(t, argument), groups[-1] if groups else None
        is_list = variable is not None and variable.takes_recipe
        is_own_row = name or is_list or is_option(argument.word)
        is_own_row = is_own_row or any(one.name or one.override for one in inner)
        if last and not is_own_row and _goes_on(last, argument):
            last.arguments.append(argument)
        else:
            groups.append(OptionGroup(inner[0].name if inner else name, [argument], inner=inner))
    return groups


def _goes_on(group: OptionGroup, argument: LoweredArgument) -> bool:
    if not group.name or group.name.endswith("=") or group.inner:
        return False
    text = written_text(argument.word)
    is_plain = not (lone_param(argument.word) or override_key(text))
    return text != "--" and (is_plain or _on_same_line(group, argument))


def _on_same_line(group: OptionGroup, argument: LoweredArgument) -> bool:
    last = group.arguments[-1].word.span
    return "\n" not in last.source.text[last.end : argument.word.span.start]


def names_script(group: OptionGroup) -> bool:
    """Is it a module, a script, or a variable that may hold one?"""
    if group.name:
        return group.name == "-m"
    text = written_text(group.first.word)
    return text.endswith("\0") or ("." in text and bool(_PROGRAM.match(text)))


def _option_name(argument: LoweredArgument) -> str:
    found = None if argument.many else _OPTION.match(argument.value.prefix)
    if found is None or (not found[1] and argument.value.constant is None):
        return ""
    return found[0]


def _is_value(t: Translator, group: OptionGroup, argument: LoweredArgument, whole: bool) -> bool:
    text = written_text(argument.word)
    if group.name in ("", "-c") or group.name.endswith("=") or text == "--" or group.inner:
        return False
    if " " in (argument.value.constant or "") and text.startswith("-"):
        return True  # no option's name has a blank: `--mca plm_rsh_args "-p 22"`
    if _option_name(argument) or is_option(argument.word):
        return False
    same_line = _on_same_line(group, argument)
    if holds_options(t, argument):
        return same_line and not group.is_pair and names_options(group.name)
    if _PROGRAM.match(text):
        return same_line and not group.is_pair and (whole or _starts_line(group.first.word.span))
    if re.fullmatch(r"-?\d[\d.]*(e-?\d+)?", text) and group.name != "-m":
        return True
    if not same_line:
        return whole and not lone_param(argument.word) and not override_key(text)
    lists = whole or _starts_line(group.first.word.span) or group.name in ("--mca", "-mca")
    return not group.is_pair or (lists and len(group.name) > len("-m"))


def _starts_line(span: Span) -> bool:
    return not span.source.line_text(span.line)[: span.column - 1].strip()


def variable_of(t: Translator, argument: LoweredArgument) -> VariablePlan | None:
    """The variable that is the whole argument."""
    param = lone_param(argument.word)
    return t.variables.find(param, param.name) if param else None


def holds_options(t: Translator, argument: LoweredArgument) -> bool:
    """Is it a variable that stands for whole options, and not for a value?"""
    param = lone_param(argument.word)
    if param is None:
        return False
    variable = variable_of(t, argument)
    if (variable and variable.starts_with_option) or (param.operand and is_option(param.operand)):
        return True
    return argument.many and names_options(param.name)


def may_name_program(t: Translator, group: OptionGroup) -> bool:
    """Do the options after this argument belong to another program than those before it?"""
    if group.name:
        return group.name in ("-m", "-c")
    param, text = lone_param(group.first.word), written_text(group.first.word)
    if param is None:
        return not is_option(group.first.word) and not override_key(text)
    variable = variable_of(t, group.first)
    tokens = variable.first_tokens if variable else []
    starts_program = any(_PROGRAM.match(written_text(one)) for one in tokens)
    if starts_program or holds_options(t, group.first):
        return starts_program
    return not group.first.many or bool(_NAMES_PROGRAM.search(param.name))


def program_name(group: OptionGroup) -> str | None:
    """The stem of the module or file that the group names, if it looks like a program."""
    if group.name == "-m" and group.arguments[1:]:
        return written_text(group.arguments[1].word).rsplit(".", 1)[-1]
    text = written_text(group.first.word)
    if _PROGRAM.match(text) or re.fullmatch(r"[A-Za-z][\w-]*", text):
        return re.sub(r"\.\w+\Z", "", text.rsplit("/", 1)[-1])
    return None


def add_comments(
    t: Translator, groups: list[OptionGroup], span: Span
) -> tuple[py.OwnLineComment, ...]:
    """Give each group its comments and its origin, and return the comments past the last."""
    for group in groups:
        first, last = group.first.word.span, group.arguments[-1].word.span
        above = t.comments.take(span, span.start, last.start)
        after = t.comments.take_after(last, between=" \t\"'`") if last.end < span.end else ""
        is_written_here = first.source is last.source is t.script.source
        origin = Span(first.source, first.start, last.end) if is_written_here else None
        group.row = py.DisplayRow(origin, above, after)
    return t.comments.take_inside(span)


def has_comments(groups: list[OptionGroup]) -> bool:
    return any(one.row.above or one.row.comment for one in groups)
