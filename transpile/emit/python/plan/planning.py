"""The steps of planning, in order."""

from transpile.emit.python.plan.fold_plan import FoldPlan
from transpile.emit.python.plan.integers import choose_integers
from transpile.emit.python.plan.option_strings import choose_word_lists
from transpile.emit.python.plan.recipe_lists import choose_recipe_lists
from transpile.emit.python.plan.revisions import Revisions
from transpile.emit.python.plan.sourced import Sourced
from transpile.emit.python.plan.variable_scopes import Variables
from transpile.model.job import Job


def plan_variables(
    job: Job, sourced: Sourced, revisions: Revisions, fold: FoldPlan | None = None
) -> Variables:
    variables = Variables(job, sourced, revisions, fold)
    choose_integers(variables)
    choose_word_lists(variables)
    choose_recipe_lists(variables)
    return variables
