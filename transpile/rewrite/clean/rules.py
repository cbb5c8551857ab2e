"""The clean-ups of `--to shell`. Where two touch the same text, the earlier goes first."""

from __future__ import annotations

from transpile.rewrite.clean.backticks import replace_backticks
from transpile.rewrite.clean.binding_tables import fold_branches
from transpile.rewrite.clean.built_commands import built_commands
from transpile.rewrite.clean.indentation import indent
from transpile.rewrite.clean.option_arrays import option_arrays
from transpile.rewrite.clean.quoting import quote_values
from transpile.rewrite.clean.shebang import add_shebang
from transpile.rewrite.edits import Rule

CLEAN_RULES: tuple[Rule, ...] = (
    add_shebang,
    fold_branches,
    replace_backticks,
    built_commands,
    option_arrays,
    quote_values,
    indent,
)
