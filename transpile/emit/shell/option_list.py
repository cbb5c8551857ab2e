"""The list of options that a folded shell launcher's recipes and `--set` can change."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.model.index.script_index import ScriptIndex
from transpile.model.ir.option_words import (
    flat_parts,
    is_option,
    lone_param,
    override_key,
    split_tokens,
    written_text,
)
from transpile.rewrite.edits import Edit
from transpile.rewrite.fold.recipes import APPLY_OPTIONS, Fold, Recipe
from transpile.syntax import nodes as n
from transpile.syntax.words import literal_text

_KEY = re.compile(r"(?P<name>.*?)(?P<joined>=?)(?: \((?P<nth>[0-9]+)\))?", re.DOTALL)
# For bash: how a word looks that begins an option.
_DASHED = "^(--|-[[:alpha:]])[^[:space:]=]*(=|$)"
_OVERRIDE = "^[+~]*[[:alpha:]_][[:alnum:]_./@-]*="


class _SpelledOption(NamedTuple):
    """An option with its values, or else a line that only the running job can read."""

    name: str  # with a NUL for each expansion
    joined: bool  # its value shares its word
    words: list[n.Word]

    @property
    def values(self) -> list[str]:
        return [written_text(word) for word in self.words[1:]]


@dataclass(frozen=True)
class OptionList:
    name: str  # of its variable
    is_array: bool
    has_overrides: bool  # such as `optim.lr=1`
    has_operands: bool  # words from elsewhere, which a recipe's changes must leave alone
    repeats: frozenset[str]  # names that a recipe changes and that stand more than once
    several_values: tuple[str, ...]  # names whose value `--set` splits at blanks
    edits: tuple[Edit, ...]

    heading = "# --set can change the options"

    @property
    def start_pattern(self) -> str:
        """Matches a word that begins an option."""
        if self.has_overrides:
            return f"{_DASHED}|{_OVERRIDE}"
        return _DASHED

    @property
    def spelling_pattern(self) -> str:
        dashed = "^--?${1//./[.]}([ =]|$)"
        return dashed + "|^[+]*${1//./[.]}=" if self.has_overrides else dashed

    def commands_of(self, recipe: Recipe) -> list[tuple[str, list[str]]]:
        """For each key of the recipe's options, the command that makes the change."""
        first, changes, last = [], [], []
        for key, values in recipe.options.items():
            name, joined, nth = _split_key(key)
            words = [] if values is None else [name, *values]
            if values is not None and joined:
                words = [f"{name}={''.join(values[:1])}", *values[1:]]
            if name not in self.repeats and words:
                changes.append((key, ["recipe_option", *words]))
            elif name not in self.repeats:  # ahead of the same name in another spelling
                first.append((key, ["recipe_without", name]))
            elif words:
                changes.append((key, ["recipe_nth_option", str(nth), name, *words]))
            else:
                last.append((key, ["recipe_nth_option", str(nth), name]))
        # Dropping a use renumbers those behind it.
        last.sort(key=lambda one: -_split_key(one[0])[2])
        return [*first, *changes, *last]


def option_list(fold: Fold, index: ScriptIndex) -> OptionList | None:
    marks = index.named(APPLY_OPTIONS)
    if not marks:
        if any(recipe.options for recipe in fold.recipes):
            raise _refusal(fold, "its recipes have options, but it has no list for them")
        return None
    mark = marks[0]
    name = literal_text(mark.words[-1]) or ""
    lists = _lists_ahead(index, mark, name)
    if not lists:
        raise _refusal(fold, f"{name} is not assigned just ahead of {APPLY_OPTIONS}")
    spelled = [option for one in lists for option in _options_of(one)]
    keys = [_split_key(key) for recipe in fold.recipes for key in recipe.options]
    names = [*(one.name for one in spelled if one.joined), *(name for name, _, _ in keys)]
    has_overrides = any(override_key(f"{name}=") for name in names)
    counts = Counter(one.name for one in spelled)
    repeats = {name for name, _, nth in keys if nth > 1 or counts[name] > 1}
    start = _statement_of(index, lists[0])
    heading = f"{OptionList.heading} from here to {APPLY_OPTIONS}. Keep one on each line."
    edits = [
        Edit.before(start.span, f"{heading}\n{start.span.margin}"),
        Edit(mark.span, APPLY_OPTIONS),
    ]
    operands = _operands(spelled, lists) if keys else []
    for one in operands:
        edits.append(Edit.before(one.words[0].span, "$cli_open "))
        edits.append(Edit.after(one.words[-1].span, " $cli_close"))
    is_array = isinstance(lists[-1].value, n.ArrayLiteral)
    several = _with_several_values(fold, spelled) if is_array else ()
    found = OptionList(
        name, is_array, has_overrides, bool(operands), frozenset(repeats), several, tuple(edits)
    )
    for recipe in fold.recipes:
        for key in recipe.options:
            if _is_unclear(found, spelled, recipe, key):
                raise _refusal(fold, f"shell cannot tell which words {key} replaces")
    return found


def _split_key(key: str) -> tuple[str, bool, int]:
    found = _KEY.fullmatch(key)
    assert found
    return found["name"], bool(found["joined"]), int(found["nth"] or 1)


def _statement_of(index: ScriptIndex, node: n.Node) -> n.Node:
    chain = (node, *index.ancestors(node))
    return next(one for one in chain if isinstance(index.parents[one], n.Block))


def _lists_ahead(index: ScriptIndex, mark: n.Simple, name: str) -> list[n.Assignment]:
    """The marked list, after the lists that it holds."""
    block = index.parents[mark]
    if not isinstance(block, n.Block):
        return []
    wanted = {name}
    found: list[n.Assignment] = []
    for statement in reversed(block.commands[: block.commands.index(mark)]):
        written = [one.node for one in index.inside(statement) if one.writes]
        assignments = [
            one for one in written if isinstance(one, n.Assignment) and one.name in wanted
        ]
        if not written or len(assignments) < len(written):
            break
        found[:0] = assignments
        params = (lone_param(one.words[0]) for each in assignments for one in _options_of(each))
        # One that is also read elsewhere is not the launcher's to change.
        wanted |= {one.name for one in params if one and len(index.expansions_of(one.name)) == 1}
    return found


def _words_of(assignment: n.Assignment) -> Iterator[n.Word]:
    if isinstance(assignment.value, n.ArrayLiteral):
        words = [element.value for element in assignment.value.elements]
    else:
        words = [*split_tokens(assignment.value)]
    for word in words:
        first = next((part for part, _ in flat_parts(word)), None)
        if isinstance(first, n.Param) and first.operator == ":+" and first.operand:
            yield from split_tokens(first.operand, keep_quotes=True)
        else:
            yield word


def _begins_line(word: n.Word, words: list[n.Word]) -> bool:
    place = words.index(word)
    return not place or words[place - 1].span.last_line < word.span.line


def _options_of(assignment: n.Assignment) -> list[_SpelledOption]:
    """A word with `=` is a name where it begins a line, and otherwise a value."""
    words = list(_words_of(assignment))
    found = []
    for word in words:
        text = written_text(word)
        if is_option(word) or _begins_line(word, words):
            found.append(_SpelledOption(text.partition("=")[0], "=" in text, [word]))
        else:
            found[-1].words.append(word)
    return found


def _operands(spelled: list[_SpelledOption], lists: list[n.Assignment]) -> list[_SpelledOption]:
    own = {one.name for one in lists}
    return [
        one
        for one in spelled
        if not (is_option(one.words[0]) or override_key(written_text(one.words[0])))
        if (param := lone_param(one.words[0])) is None or param.name not in own
    ]


def _with_several_values(fold: Fold, spelled: list[_SpelledOption]) -> tuple[str, ...]:
    names = {one.name for one in spelled if len(one.values) > 1}
    for recipe in fold.recipes:
        names.update(key for key, values in recipe.options.items() if values and len(values) > 1)
    return tuple(sorted(name for name in names if re.fullmatch(r"-[\w-]+", name, re.ASCII)))


def _is_unclear(
    options: OptionList, spelled: list[_SpelledOption], recipe: Recipe, key: str
) -> bool:
    """The launcher knows an option by its name alone, and ends it at the next word like a name."""
    name, joined, _ = _split_key(key)
    uses = [one for one in spelled if one.name == name]
    if options.has_overrides and any(override_key(value) for one in uses for value in one.values):
        return True
    # `--lr 1` and `--lr=1` are two options for a recipe, and one for the launcher.
    twin = name if joined else f"{name}="
    twin_is_listed = any(one.joined != joined for one in uses)
    if twin_is_listed and name in options.repeats:
        return True
    keeps_twin = recipe.options[twin] is not None if twin in recipe.options else twin_is_listed
    return keeps_twin and recipe.options[key] is not None


def _refusal(fold: Fold, why: str) -> ScriptError:
    return ScriptError(Diagnostic("error", why, fold.source.name))
