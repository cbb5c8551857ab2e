"""Compares a recipe with its script, by the job model."""

import shlex
from dataclasses import replace
from itertools import zip_longest

from transpile.diagnostics import ScriptError
from transpile.model.interpret.analysis import analyze
from transpile.packs import Rules
from transpile.rewrite.fold.behaviour import behaviour_of
from transpile.rewrite.fold.drafting import MergedFamily
from transpile.rewrite.fold.members import Member
from transpile.rewrite.fold.outline import (
    Argument,
    ArgumentList,
    Body,
    Constant,
    Guarded,
    ListForm,
    Part,
    Phrase,
    Statement,
)
from transpile.rewrite.fold.printing import print_body, template_text
from transpile.rewrite.fold.recipes import APPLY_ENV, APPLY_OPTIONS, Recipe, shell_text
from transpile.syntax.parser import parse
from transpile.syntax.source import Source


def difference(draft: MergedFamily, number: int, member: Member, rules: Rules) -> str:
    """Why the script is not what its recipe does; empty if it is."""
    text = f"{member.shebang}\n{recipe_script(draft, draft.fold.recipes[number])}"
    try:
        job = analyze(parse(Source(str(member.path), text, member.path)), rules=rules)
    except ScriptError:
        return "its text cannot be merged with that of its near-copies"
    for wanted, got in zip_longest(member.behaviour, behaviour_of(job, member.landmarks)):
        if not (wanted and got and wanted.digest == got.digest and job.complete):
            place = f" (line {wanted.line})" if wanted else ""
            return f"a recipe could not be shown to start the same commands{place}"
    return ""


def recipe_script(draft: MergedFamily, recipe: Recipe) -> str:
    """The merged script with one recipe filled in."""
    values = {one.variable: draft.fold.value_of(recipe, one) for one in draft.fold.fields}
    options = {
        name: words and tuple(draft.fold.filled_in(recipe, word) for word in words)
        for name, words in recipe.options.items()
    }
    filler = _Filler(replace(recipe, options=options), draft.option_lists)
    text = print_body(filler.body(draft.body))
    # The model cannot follow a replacement by unknown text, so it gets the parts around that.
    for column in (one for one in draft.columns if one.template_variable):
        name, variable = column.variable, column.template_variable
        values[name], marker, values[f"{name}_end"] = str(values[name]).partition(f"{{{variable}}}")
        parts = [name, variable, f"{name}_end"] if marker else [name]
        text = text.replace(template_text(name, variable), "".join(f"${{{one}}}" for one in parts))
    lines = [f"{name}={shlex.quote(shell_text(value))}\n" for name, value in values.items()]
    return "".join(lines) + text


class _Filler:
    """Does to the merged outline what a launcher does with a recipe's `env` and `options`."""

    def __init__(self, recipe: Recipe, option_lists: set[str]) -> None:
        self._env, self._option_lists = recipe.env, option_lists
        self._options, self._unplaced = recipe.options, dict(recipe.options)

    def body(self, body: Body) -> Body:
        statements: list[Statement] = []
        for statement in body.statements:
            head = statement.parts[0]
            if head == APPLY_ENV:
                exports = (f"export {name}={shlex.quote(one)}" for name, one in self._env.items())
                statements += [Statement((one,)) for one in exports]
            elif head == APPLY_OPTIONS:
                name, own = statements.pop().parts
                assert isinstance(own, ArgumentList)
                added = [one for name in [*self._unplaced] for one in self._option(name, own.form)]
                statements.append(
                    Statement((name, replace(own, arguments=(*own.arguments, *added))))
                )
            else:
                is_changed = isinstance(head, str) and head.rstrip("=") in self._option_lists
                parts = tuple(self._part(one, is_changed) for one in statement.parts)
                statements.append(replace(statement, parts=parts))
        return Body(tuple(statements))

    def _part(self, part: Part, is_changed: bool) -> Part:
        if isinstance(part, Body):
            return self.body(part)
        if not (is_changed and isinstance(part, ArgumentList)):
            return part
        arguments: list[Argument | Guarded] = []
        for one in part.arguments:
            if isinstance(one, Argument) and one.name in self._options:
                arguments += self._option(one.name, part.form)
            else:
                arguments.append(one)
        return replace(part, arguments=tuple(arguments))

    def _option(self, name: str, form: ListForm) -> list[Argument]:
        words = self._unplaced.pop(name, None)
        values = [Phrase((Constant(word, form is not ListForm.STRING),)) for word in words or ()]
        return [] if words is None else [Argument(name, tuple(values))]
