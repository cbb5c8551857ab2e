"""The top of a folded shell launcher: its fields, their defaults, and an arm for each recipe."""

import os
import re
import shlex
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from transpile.emit.shell.option_list import OptionList
from transpile.rewrite.fold.recipes import (
    FIELD_PREFIX,
    FieldKind,
    FieldValue,
    Fold,
    Recipe,
    RecipeField,
    shell_text,
)

_WIDTH = 100
_STEP = "    "
_INTEGER = re.compile(r"-?[0-9]+")
_CONTROL = re.compile(r"[\x00-\x1f\x7f]")


@dataclass(frozen=True)
class RecipeTable:
    """Pieces of shell text."""

    declarations: str
    defaults: str
    arms: str
    numbers: bool  # is there a list of the fields of that kind?
    switches: bool
    unused_checks: list[str]
    has_references: bool


def recipe_table(fold: Fold, options: OptionList | None) -> RecipeTable:
    switches = [one.name for one in fold.fields if one.kind is FieldKind.SWITCH]
    numbers = [one.name for one in fold.fields if _holds_numbers(fold, one)]
    others = [one.name for one in fold.fields if one.name not in (*switches, *numbers)]
    declarations = []
    for name, group in (("cli_numbers", numbers), ("cli_switches", switches)):
        if group:
            declarations += _wrapped_array(name, group)
            others.append(f'"${{{name}[@]}}"')
    if others:
        declarations += _wrapped_array("cli_fields", others)
    required = [one for one in fold.fields if one.required and one.comments]
    declarations[:0] = [
        line for one in required for line in _comment_lines(_named(one.name, one.comments))
    ]
    defaults = [
        line
        for one in fold.fields
        if not one.required
        for line in _commented(_assignment(one, one.default), one.comments)
    ]
    arms = [line for recipe in fold.recipes for line in _arm(fold, recipe, options)]
    return RecipeTable(
        "\n".join(declarations),
        _block(defaults),
        _block(arms),
        bool(numbers),
        bool(switches),
        [_unused_check(switch, fields) for switch, fields in fold.switched_fields.items()],
        fold.has_references,
    )


def _unused_check(switch: str, fields: Iterable[RecipeField]) -> str:
    defaults = (_assignment(one, one.default).removeprefix(FIELD_PREFIX) for one in fields)
    return " ".join(["cli_warn_if_unused", switch, *defaults])


def quoted(text: str) -> str:
    """As one word, in the plainest quotes that hold it."""
    if not _CONTROL.search(text.replace("\n", "")):
        needs_double = "'" in text and not re.search(r'[$`"\\]', text)
        return f'"{text}"' if needs_double else shlex.quote(text)
    escaped = text.replace("\\", "\\\\").replace("'", "\\'").replace("\n", "\\n")
    return "$'" + _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", escaped) + "'"


def _holds_numbers(fold: Fold, field: RecipeField) -> bool:
    values = [fold.value_of(recipe, field) for recipe in fold.recipes]
    texts = [value for value in values if isinstance(value, str)]
    return bool(texts) and all(map(_INTEGER.fullmatch, texts))


def _arm(fold: Fold, recipe: Recipe, options: OptionList | None) -> list[str]:
    body = _comment_lines(recipe.comments)
    for field in fold.fields:
        remarks = recipe.remarks.get(field.name, ())
        if field.name in recipe.values:
            body += _commented(_assignment(field, recipe.values[field.name]), remarks)
        else:
            body += _comment_lines(_named(field.name, remarks))
    for key, words in options.commands_of(recipe) if options else ():
        body += _commented(" ".join(map(quoted, words)), recipe.remarks.get(key, ()))
    for name, value in recipe.env.items():
        body += _commented(f"recipe_env+=({name}={quoted(value)})", recipe.remarks.get(name, ()))
    if recipe.sbatch:
        body += _wrapped_array("recipe_sbatch", map(quoted, recipe.sbatch), margin=2)
    label = "'esac'" if recipe.name == "esac" else recipe.name
    script = os.path.relpath(recipe.script, fold.folder)
    return [f"{label})  # was {_CONTROL.sub('?', script)}", *(_STEP + one for one in [*body, ";;"])]


def _assignment(field: RecipeField, value: FieldValue) -> str:
    return f"{field.variable}={quoted(shell_text(value))}"


def _named(name: str, comments: Iterable[str]) -> Iterator[str]:
    """The comments of a field that has no line here."""
    return (f"# {name}: {comment.lstrip('# ')}" for comment in comments)


def _comment_lines(comments: Iterable[str]) -> list[str]:
    lines = (line.strip() for comment in comments for line in comment.split("\n"))
    return [line if line.startswith("#") else f"# {line}" for line in lines]


def _commented(code: str, comments: Iterable[str]) -> list[str]:
    lines = _comment_lines(comments)
    if len(lines) == 1 and len(code) + len(lines[0]) + 10 <= _WIDTH:
        return [f"{code}  {lines[0]}"]
    return [*lines, code]


def _wrapped_array(name: str, words: Iterable[str], margin: int = 0) -> list[str]:
    lines = [f"{name}=("]
    for word in words:
        if lines[-1].endswith("=("):
            lines[-1] += word
        elif len(lines[-1]) + len(word) + 2 + margin * len(_STEP) <= _WIDTH:
            lines[-1] += f" {word}"
        else:
            lines.append(_STEP + word)
    lines[-1] += ")"
    return lines


def _block(lines: list[str]) -> str:
    return "\n".join(_STEP + line for line in lines)
