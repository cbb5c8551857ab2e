"""The steps of planning, in order."""

from transpile.emit.python.plan.integers import choose_integers
from transpile.emit.python.plan.option_strings import choose_word_lists
from transpile.emit.python.plan.revisions import Revisions
from transpile.emit.python.plan.sourced import Sourced
from transpile.emit.python.plan.variable_scopes import Variables
from transpile.model.job import Job


def plan_variables(job: Job, sourced: Sourced, revisions: Revisions) -> Variables:
    variables = Variables(job, sourced, revisions)
    choose_integers(variables)
    choose_word_lists(variables)
    return variables
