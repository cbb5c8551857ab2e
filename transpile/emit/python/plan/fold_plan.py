"""A fold as a script that the analysis can follow: its two commands become plain shell.

`recipe_env` becomes a command that does nothing, which lowering knows by its place. In place of
`recipe_options NAME`, the list ends with a read of `$recipe_options`.
"""

from dataclasses import dataclass, replace
from functools import cached_property

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.emit.python.plan.recipe_fields import FieldPlan, of_recipe, plan_field
from transpile.emit.python.plan.variable_plan import Kind, VariablePlan
from transpile.model.index.script_index import ScriptIndex
from transpile.model.interpret.inputs import gather_directives
from transpile.model.ir import shapes
from transpile.model.ir.facts import Shape
from transpile.model.job import Directive
from transpile.rewrite.fold.recipes import APPLY_ENV, APPLY_OPTIONS, Fold
from transpile.syntax import nodes as n
from transpile.syntax.parser import parse
from transpile.syntax.source import Source, Span
from transpile.syntax.words import literal_text

_ENV_PLACE = f": {APPLY_ENV}"


@dataclass(frozen=True)
class FoldPlan:
    fold: Fold
    script: n.Script
    fields: dict[str, FieldPlan]  # by variable
    env_place: Span | None
    options_read: n.Param | None

    @cached_property
    def option_words(self) -> list[str]:
        """All that the recipes' options consist of."""
        given = (one for recipe in self.fold.recipes for one in recipe.options.items())
        return [word for name, words in given for word in (name.split()[0], *(words or ()))]

    @property
    def shapes(self) -> dict[str, Shape]:
        options = shapes.blurred(shapes.text_shape(" ".join(["--", *self.option_words])))
        return {APPLY_OPTIONS: options} | {name: one.shape for name, one in self.fields.items()}

    @cached_property
    def slurm_lines(self) -> list[Directive]:
        found = gather_directives(self.script)
        return [one for one in found if one.scheduler == "slurm" and one.effective]

    @property
    def submits(self) -> bool:
        return bool(self.slurm_lines) or any(one.sbatch for one in self.fold.recipes)

    def exports_env(self, command: n.Node) -> bool:
        return command.span == self.env_place

    def applies_inside(self, span: Span) -> bool:
        places = [self.env_place, self.options_read.span if self.options_read else None]
        return any(one and span.contains(one) for one in places)

    def plan_field(self, variable: VariablePlan) -> bool:
        """Make reads of the variable go to the recipe, if it is a field."""
        if variable.name == APPLY_OPTIONS:
            variable.alias, variable.kind = of_recipe("options"), Kind.TABLE
            variable.split = variable.takes_recipe = True
        elif plan := self.fields.get(variable.name):
            variable.alias, variable.presence = plan.read, plan.presence
            variable.kind = Kind.INT if plan.is_integer else Kind.STR
        return variable.alias is not None


def refusal(fold: Fold, reason: str) -> ScriptError:
    return ScriptError(Diagnostic("error", reason, fold.source.name))


def plan_fold(fold: Fold) -> FoldPlan:
    """Raises ScriptError if the fold's text breaks its rules."""
    source = _with_options_read(fold, fold.source)
    for command in ScriptIndex(parse(source)).named(APPLY_ENV)[:1]:
        source = _edited(source, command.span.start, command.span.end, _ENV_PLACE)
    script = parse(source)
    index = ScriptIndex(script)
    if index.named(APPLY_ENV, APPLY_OPTIONS):
        raise refusal(fold, "a recipe would apply in more than one place")
    fields = {one.variable: plan_field(fold, one, index) for one in fold.fields}
    if any(mention.writes for name in fields for mention in index.of(name)):
        raise refusal(fold, "the text assigns a field")
    places = (one.span for one in index.named(":") if one.span.text == _ENV_PLACE)
    env_place, options = next(places, None), next(iter(index.expansions_of(APPLY_OPTIONS)), None)
    if any((one.env and not env_place) or (one.options and not options) for one in fold.recipes):
        raise refusal(fold, "the text has no place for a recipe's options or variables")
    return FoldPlan(fold, script, fields, env_place, options)


def _edited(source: Source, start: int, end: int, text: str) -> Source:
    return replace(source, text=source.text[:start] + text + source.text[end:])


def _with_options_read(fold: Fold, source: Source) -> Source:
    index = ScriptIndex(parse(source))
    for command in index.named(APPLY_OPTIONS)[:1]:
        before = _statement_before(index, command)
        lists = index.assignments_to(literal_text(command.words[-1]) or "")
        value = next((one.value for one in lists if before and before.contains(one.span)), None)
        if value is None or before is None:
            raise refusal(fold, f"{APPLY_OPTIONS} does not follow the assignment of its list")
        gap = source.text[before.end : command.span.start].rstrip(" \t\n;")
        source = _edited(source, before.end + len(gap), command.span.end, "")
        end, read = value.span.end, f" ${APPLY_OPTIONS}"
        last = value.parts[-1] if isinstance(value, n.Word) and value.parts else value
        if isinstance(last, n.ArrayLiteral | n.DoubleQuoted):
            return _edited(source, end - 1, end - 1, read)
        return _edited(source, end, end, f'"{read}"')
    return source


def _statement_before(index: ScriptIndex, command: n.Simple) -> Span | None:
    block = index.parents[command]
    if not isinstance(block, n.Block) or block.commands[0] is command:
        return None
    return block.commands[block.commands.index(command) - 1].span
