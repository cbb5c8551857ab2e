"""A recipe's options as rows, each with the key of the row that it replaces.

The recipe counts the uses of a name that it has turned on. The table numbers all of them.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator
from transpile.emit.python.lower.words.option_tables import override_value
from transpile.emit.python.plan.fold_plan import FoldPlan, refusal
from transpile.emit.python.plan.option_strings import (
    assignments_of,
    guard_of,
    guarded_words,
    starts_with_itself,
)
from transpile.emit.python.plan.recipe_fields import tested_by
from transpile.emit.python.plan.recipe_lists import list_words
from transpile.emit.python.plan.variable_plan import VariablePlan
from transpile.model.ir.option_words import lone_param, written_text
from transpile.rewrite.fold.recipes import OptionValue, Recipe
from transpile.syntax import nodes as n

_CHOICES = n.Case | n.AndOr | n.For | n.ArithFor | n.While | n.Function


class _Use(NamedTuple):
    name: str  # with its `=`
    key: str | None  # None if it has no row
    is_sure: bool  # or else that depends on more than the recipe


@dataclass
class RecipeOptions:
    t: Translator
    plan: FoldPlan
    marked: VariablePlan
    recipe: Recipe

    def rows(self) -> dict[str, py.Expr]:
        """By the recipe's own names. Raises ScriptError if one cannot be put in its place."""
        uses = self._uses(self.marked, ()) if self.recipe.options else []
        taken = set(self.t.recipe_rows.values())
        rows: dict[str, py.Expr] = {}
        for name, words in self.recipe.options.items():
            first, _, repeat = name.partition(" ")
            own = [one for one in uses if one.name == first]
            key = self._replaced(first, own, int(repeat.strip("()") or 1))
            key = key or self._new_key(first, taken)
            taken.add(key)
            rows[name] = py.KeyValue(py.string(key), self._value(first, key, words))
        return rows

    def _replaced(self, name: str, uses: list[_Use], number: int) -> str | None:
        is_sure = all(one.is_sure for one in uses)
        if is_sure and number > len(uses):
            return None
        is_clear = is_sure or (number == 1 and len({one.key for one in uses}) == 1)
        if not is_clear or not (key := uses[number - 1].key):
            raise refusal(self.plan.fold, f"{name} has no row of its own that a recipe can change")
        return key

    def _new_key(self, name: str, taken: set[str]) -> str:
        """One that no row has, so that the option comes last."""
        name = name.removesuffix("=") if self.marked.table_helper == "overrides" else name
        keys = (f"{name} ({number})" if number > 1 else name for number in count(1))
        return next(key for key in keys if key not in taken)

    def _value(self, name: str, key: str, words: OptionValue) -> py.Expr:
        if words is None:
            return py.NONE
        if "=" in name and key.startswith("("):
            return py.listing([py.string(name + " ".join(words))])
        if "=" in name:
            read = override_value if self.marked.table_helper == "overrides" else py.as_number
            return read(py.string(" ".join(words)))
        is_split = self.marked.is_array and self.marked.split
        if is_split and any(word.split() != [word] for word in words):
            raise refusal(self.plan.fold, f"a value of {name} would not stay one word")
        values = [py.as_number(py.string(word)) for word in words]
        return py.listing(values) if values[1:] else values[0] if values else py.TRUE

    def _uses(self, variable: VariablePlan, outer: tuple[VariablePlan, ...]) -> list[_Use]:
        """What the list holds with this recipe."""
        found: list[_Use] = []
        for node in assignments_of(variable):
            runs = self._runs(node)
            if runs and not (node.append or starts_with_itself(self.t.variables, variable, node)):
                found = []
            if runs is not False:
                added = self._uses_in(list_words(variable, node), (*outer, variable))
                found += [one._replace(is_sure=one.is_sure and bool(runs)) for one in added]
        return found

    def _uses_in(self, words: list[n.Word], outer: tuple[VariablePlan, ...]) -> Iterator[_Use]:
        for word in words:
            param, key = lone_param(word), self.t.recipe_rows.get(word.span)
            if guard := guard_of(self.t.variables, word):
                yield from self._uses_in(guarded_words(guard), outer) if self._has(guard) else ()
            elif param is None:
                yield _Use("".join(written_text(word).partition("=")[:2]), key, is_sure=True)
            elif (inner := self.t.variables.at(param, param.name)) not in outer:
                is_merged = inner.takes_recipe and key is None
                for one in self._uses(inner, outer):
                    yield one if is_merged else one._replace(key=None)

    def _has(self, read: n.Param) -> bool:
        return bool(self.plan.fold.value_of(self.recipe, self.plan.fields[read.name].field))

    def _runs(self, node: n.Node) -> bool | None:
        """Does it run ahead of the marked list? None if the recipe alone does not decide that."""
        marker = self.plan.options_read
        if marker is None or node.span.start > marker.span.end:
            return None if self.t.index.repeats(node) else False
        answer: bool | None = True
        for holder in self.t.index.ancestors(node):
            if holder.span.contains(marker.span):
                break
            runs = self._is_chosen(holder, node) if isinstance(holder, n.If) else True
            if runs is False:
                return False
            answer = None if runs is None or isinstance(holder, _CHOICES) else answer
        return answer

    def _is_chosen(self, choice: n.If, node: n.Node) -> bool | None:
        for branch in choice.branches:
            commands = branch.condition.commands
            tested = tested_by(commands[0], "-n") if len(commands) == 1 else None
            if tested is None or tested.name not in self.plan.fields:
                return None
            is_inside = branch.body.span.contains(node.span)
            if is_inside or self._has(tested):
                return is_inside and self._has(tested)
        return True
