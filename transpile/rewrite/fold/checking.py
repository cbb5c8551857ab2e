"""Compares a recipe with its script, by the job model."""

import shlex
from dataclasses import replace
from itertools import zip_longest

from transpile.diagnostics import ScriptError
from transpile.model.interpret.analysis import analyze
from transpile.packs import Rules
from transpile.rewrite.fold.behaviour import behaviour_of
from transpile.rewrite.fold.drafting import Draft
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
from transpile.rewrite.fold.printing import print_body
from transpile.rewrite.fold.recipes import APPLY_ENV, APPLY_OPTIONS, Recipe
from transpile.syntax.parser import parse
from transpile.syntax.source import Source


def difference(draft: Draft, number: int, member: Member, rules: Rules) -> str:
    """Why the script is not what its recipe does; empty if it is."""
    text = f"{member.shebang}\n{recipe_script(draft, draft.fold.recipes[number])}"
    try:
        job = analyze(parse(Source(str(member.path), text, member.path)), rules=rules)
    except ScriptError:
        return "its text cannot be merged with that of its near-copies"
    for wanted, got in zip_longest(member.behaviour, behaviour_of(job, member.operands)):
        if not (wanted and got and wanted.digest == got.digest and job.complete):
            place = f" (line {wanted.line})" if wanted else ""
            return f"a recipe could not be shown to start the same commands{place}"
    return ""


def recipe_script(draft: Draft, recipe: Recipe) -> str:
    """The merged script with one recipe filled in."""
    values = {one.variable: draft.fold.value_of(recipe, one) for one in draft.fold.fields}
    lines = [
        f"{name}={shlex.quote('true' if value is True else value or '')}\n"
        for name, value in values.items()
    ]
    return "".join(lines) + print_body(_filled(draft.body, recipe, draft.option_lists))


def _filled(body: Body, recipe: Recipe, option_lists: set[str]) -> Body:
    statements: list[Statement] = []
    for statement in body.statements:
        head = statement.parts[0]
        if head == APPLY_ENV:
            exports = (f"export {name}={shlex.quote(value)}" for name, value in recipe.env.items())
            statements += [Statement((one,)) for one in exports]
        elif head == APPLY_OPTIONS:
            name, arguments = statements.pop().parts
            assert isinstance(arguments, ArgumentList)
            added = _added(recipe, arguments.form)
            whole = replace(arguments, arguments=(*arguments.arguments, *added))
            statements.append(Statement((name, whole)))
        else:
            is_changed = isinstance(head, str) and head.rstrip("=") in option_lists
            parts = (_part(one, recipe, option_lists, is_changed) for one in statement.parts)
            statements.append(replace(statement, parts=tuple(parts)))
    return Body(tuple(statements))


def _part(part: Part, recipe: Recipe, option_lists: set[str], is_changed: bool) -> Part:
    if isinstance(part, Body):
        return _filled(part, recipe, option_lists)
    if not (is_changed and isinstance(part, ArgumentList)):
        return part
    kept = [
        one
        for one in part.arguments
        if (one.argument if isinstance(one, Guarded) else one).name not in recipe.options
    ]
    return replace(part, arguments=tuple(kept))


def _added(recipe: Recipe, form: ListForm) -> list[Argument]:
    quoted = form is not ListForm.STRING
    return [
        Argument(name, tuple(Phrase((Constant(word, quoted),)) for word in words))
        for name, words in recipe.options.items()
        if words is not None
    ]
