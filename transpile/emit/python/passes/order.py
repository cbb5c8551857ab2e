"""The passes, in the order in which they run."""

from collections.abc import Callable

from transpile.emit.python import tree as py
from transpile.emit.python.passes.constants import hoist_constants
from transpile.emit.python.passes.disabled_settings import spell_disabled_settings
from transpile.emit.python.passes.environment_tables import join_environment_runs
from transpile.emit.python.passes.field_reads import simplify_field_reads
from transpile.emit.python.passes.first_values import add_first_values
from transpile.emit.python.passes.inherited_exports import (
    explain_export_updates,
    gather_export_updates,
)
from transpile.emit.python.passes.licence import lift_licence
from transpile.emit.python.passes.line_layout import lift_long_comments, tidy_blocks
from transpile.emit.python.passes.long_strings import wrap_long_strings
from transpile.emit.python.passes.names import choose_names
from transpile.emit.python.passes.numbers import guard_products, tidy_arithmetic
from transpile.emit.python.passes.option_defaults import tabulate_options
from transpile.emit.python.passes.parameters import pass_as_parameters
from transpile.emit.python.passes.scopes import declare_scopes
from transpile.emit.python.passes.short_branches import shorten_branches
from transpile.emit.python.passes.short_displays import shorten_displays
from transpile.emit.python.passes.step_results import inline_step_results
from transpile.emit.python.passes.switches import make_switches
from transpile.emit.python.plan.variable_scopes import Variables

_Pass = Callable[[py.LauncherModule, Variables], None]

# These run on each draft, since the last may request a revision. No later pass may.
DRAFT_PASSES: tuple[_Pass, ...] = (
    lift_licence,
    lift_long_comments,
    simplify_field_reads,
    gather_export_updates,
    add_first_values,
)
FINAL_PASSES: tuple[_Pass, ...] = (
    inline_step_results,
    tabulate_options,
    tidy_arithmetic,
    make_switches,
    hoist_constants,
    guard_products,
    pass_as_parameters,
    join_environment_runs,
    shorten_displays,
    wrap_long_strings,
    explain_export_updates,
    declare_scopes,
    tidy_blocks,
    shorten_branches,
    choose_names,
    spell_disabled_settings,
)
