"""A folded family: one shell text, and the table of what differs. Each target prints this.

The text is a whole bash script, but for its fields, which it reads and never assigns. Field `lr`
is the variable `recipe_lr`. The text reads a field only as its kind allows:

    TEXT       $recipe_lr                           wherever a variable can stand
    SWITCH     ${recipe_lora:+WORDS}                as whole words of a command or an option list
               if [ -n "$recipe_lora" ]; then       with or without `else` and `elif`
    OPTIONAL   ${recipe_rank:+--rank $recipe_rank}  as for a switch, and as text within either form
               ${recipe_port:-WORD}                 where other recipes work the value out

A recipe's value may name a field, as in `logs/{task}.log`; the launcher fills that in first.

Two commands mark where the rest of a recipe applies. Each stands at most once, never last:

    recipe_env             exports the recipe's `env`
    recipe_options NAME    changes the option list that the statement before it assigned

NAME is an array or a string. It holds a program's options, one on each line, with the lists that
were assigned just ahead of it and any variables that stand among the options. A recipe's option
replaces the one of that name in its place, or else comes last.
"""

from __future__ import annotations

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from enum import Enum
from pathlib import Path

from transpile.diagnostics import Diagnostic
from transpile.syntax.source import Source

FIELD_PREFIX = "recipe_"
FIELD_REFERENCE = re.compile(r"\{(\w+)\}")
APPLY_ENV = "recipe_env"
APPLY_OPTIONS = "recipe_options"
JOB_STATUS = "JOB_STATUS"  # the variable for a status that some recipes end with

FieldValue = str | bool | None
# The words after an option's name: none for a switch. None leaves the option out.
OptionValue = tuple[str, ...] | None


def shell_text(value: FieldValue) -> str:
    """What a field's variable holds."""
    return "true" if value is True else value or ""


class FieldKind(Enum):
    TEXT = "text"  # a string
    SWITCH = "switch"  # a bool; in shell, "true" or empty
    OPTIONAL = "optional"  # a string that is not empty, or None; in shell, None is empty


@dataclass(frozen=True)
class RecipeField:
    name: str  # a lower-case identifier, and none that Python's class for recipes needs itself
    kind: FieldKind
    default: FieldValue = None
    required: bool = False  # it has no default
    comments: tuple[str, ...] = ()  # each with its "#"
    needs: str = ""  # a switch without which it has no effect

    @property
    def variable(self) -> str:
        return FIELD_PREFIX + self.name


@dataclass(frozen=True)
class Recipe:
    name: str  # letters, digits and `._-`; it does not begin with a dash
    script: Path  # as it was given
    values: Mapping[str, FieldValue]  # by field; only where it is required or not the default
    # By name: `--lr`; `--lr=` or `optim.lr=` if the value shares its word; `--lr (2)` for a repeat.
    options: Mapping[str, OptionValue] = field(default_factory=dict)
    env: Mapping[str, str] = field(default_factory=dict)
    sbatch: tuple[str, ...] = ()  # arguments for sbatch, such as `--nodes=8`
    comments: tuple[str, ...] = ()  # those of its script that the others lack
    # The same, for those that belong to one key of `values`, `options` or `env`.
    remarks: Mapping[str, tuple[str, ...]] = field(default_factory=dict)


@dataclass(frozen=True)
class Fold:
    name: str  # for the launcher's file, without a suffix
    folder: Path  # the deepest that holds all of the scripts
    # It begins with the #! line and the shared scheduler lines. Its path is that of one script, so
    # the files around it are found.
    source: Source
    fields: tuple[RecipeField, ...]  # the required ones first
    recipes: tuple[Recipe, ...]
    script_lines: int = 0  # the lines of code that it replaces
    uses_own_folder: bool = False
    diagnostics: tuple[Diagnostic, ...] = ()  # notes and warnings, at the lines of the scripts
    has_references: bool = False  # otherwise `{name}` in a value is plain text

    def written_value(self, recipe: Recipe, field: RecipeField) -> FieldValue:
        return recipe.values.get(field.name, field.default)

    def value_of(self, recipe: Recipe, field: RecipeField) -> FieldValue:
        value = self.written_value(recipe, field)
        return self.filled_in(recipe, value) if isinstance(value, str) else value

    def filled_in(self, recipe: Recipe, text: str) -> str:
        def value(reference: re.Match[str]) -> str:
            named = [one for one in self.fields if one.name == reference[1]]
            return str(self.written_value(recipe, named[0])) if named else reference[0]

        return FIELD_REFERENCE.sub(value, text) if self.has_references else text

    @property
    def switched_fields(self) -> dict[str, list[RecipeField]]:
        """By the switch that they need. Each has a default that a launcher can compare it with."""
        fields = [one for one in self.fields if not FIELD_REFERENCE.search(str(one.default))]
        switches = dict.fromkeys(one.needs for one in fields if one.needs)
        return {name: [one for one in fields if one.needs == name] for name in switches}
