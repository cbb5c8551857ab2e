"""The list of options that a folded shell launcher's recipes and `--set` can change."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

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


@dataclass(frozen=True)
class OptionList:
    name: str  # of its variable
    is_array: bool
    has_overrides: bool  # such as `optim.lr=1`
    repeats: frozenset[str]  # names that a recipe changes and that stand more than once
    several_values: tuple[str, ...]  # names whose value `--set` splits at blanks
    edits: tuple[Edit, ...]

    heading = "# --set can change the options"

    @property
    def start_pattern(self) -> str:
        """Matches a word that begins an option."""
        dashed = "--?[[:alpha:]]"
        return (
            f"^({dashed}|[+~]*[[:alpha:]_][[:alnum:]_./@-]*=)"
            if self.has_overrides
            else f"^{dashed}"
        )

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
    spelled = [word for one in lists for word in _words_of(one)]
    keys = [_split_key(key) for recipe in fold.recipes for key in recipe.options]
    # A word with `=` that follows an option on its line is a value.
    starts = [word for word in spelled if is_option(word) or _begins_line(word, spelled)]
    texts = [written_text(word) for word in starts]
    has_overrides = any(map(override_key, texts)) or any(name[:1] != "-" for name, _, _ in keys)
    counts = Counter(text.partition("=")[0] for text in texts)
    repeats = {name for name, _, nth in keys if nth > 1 or counts[name] > 1}
    start = _statement_of(index, lists[0])
    heading = f"{OptionList.heading} from here to {APPLY_OPTIONS}. Keep one on each line."
    edits = (
        Edit.before(start.span, f"{heading}\n{start.span.margin}"),
        Edit(mark.span, APPLY_OPTIONS),
    )
    is_array = isinstance(lists[-1].value, n.ArrayLiteral)
    several = _with_several_values(fold, spelled, starts) if is_array else ()
    found = OptionList(name, is_array, has_overrides, frozenset(repeats), several, edits)
    _check_changes(fold, found, spelled, starts)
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
        assignment = written[0] if len(written) == 1 else None
        if not isinstance(assignment, n.Assignment) or assignment.name not in wanted:
            break
        found.insert(0, assignment)
        words = list(_words_of(assignment))
        params = (lone_param(one) for one in words if _begins_line(one, words))
        wanted |= {one.name for one in params if one}
    return found


def _words_of(assignment: n.Assignment) -> Iterator[n.Word]:
    if isinstance(assignment.value, n.ArrayLiteral):
        words = [element.value for element in assignment.value.elements]
    else:
        words = split_tokens(assignment.value)
    for word in words:
        first = next((part for part, _ in flat_parts(word)), None)
        if isinstance(first, n.Param) and first.operator == ":+" and first.operand:
            yield from split_tokens(first.operand, keep_quotes=True)
        else:
            yield word


def _begins_line(word: n.Word, words: list[n.Word]) -> bool:
    place = words.index(word)
    return not place or words[place - 1].span.last_line < word.span.line


def _with_several_values(
    fold: Fold, spelled: list[n.Word], starts: list[n.Word]
) -> tuple[str, ...]:
    places = [place for place, word in enumerate(spelled) if word in starts]
    names = {
        written_text(spelled[place])
        for place, following in pairwise([*places, len(spelled)])
        if following - place > 2
    }
    for recipe in fold.recipes:
        names.update(key for key, values in recipe.options.items() if values and values[1:])
    return tuple(sorted(name for name in names if re.fullmatch(r"-[\w-]+", name, re.ASCII)))


def _check_changes(
    fold: Fold, options: OptionList, spelled: list[n.Word], starts: list[n.Word]
) -> None:
    """The launcher knows an option by its name alone, and ends it at the next word like a name."""
    joined: dict[str, set[bool]] = {}
    unclear = set()
    name = ""
    for word in spelled:
        text = written_text(word)
        if word in starts:
            name = text.partition("=")[0]
            joined.setdefault(name, set()).add("=" in text)
        elif options.has_overrides and override_key(text):
            unclear.add(name)
    for recipe in fold.recipes:
        for key, values in recipe.options.items():
            name, is_joined, _ = _split_key(key)
            others = joined.get(name, set()) - {is_joined}
            twin = name + "=" * (not is_joined)
            replaces_twin = name not in options.repeats and recipe.options.get(twin, ()) is None
            adds_twin = values is not None and (others or recipe.options.get(twin) is not None)
            if (
                name in unclear
                or (others and name in options.repeats)
                or (adds_twin and not replaces_twin)
            ):
                raise _refusal(fold, f"shell cannot tell which words of {name} to replace")


def _refusal(fold: Fold, why: str) -> ScriptError:
    return ScriptError(Diagnostic("error", why, fold.source.name))
