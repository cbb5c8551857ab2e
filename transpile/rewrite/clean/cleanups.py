"""The clean-ups of `--to shell`. Where two touch the same text, the earlier goes first."""

from collections.abc import Iterator

from transpile.model.job import Job
from transpile.rewrite.clean.backticks import replace_backticks
from transpile.rewrite.clean.binding_tables import fold_branches
from transpile.rewrite.clean.built_commands import built_commands
from transpile.rewrite.clean.indentation import indent
from transpile.rewrite.clean.missing_shebang import add_shebang
from transpile.rewrite.clean.option_arrays import option_arrays
from transpile.rewrite.clean.quote_values import quote_values
from transpile.rewrite.clean.self_reading import own_text_note
from transpile.rewrite.edits import Fix, Rule

_IN_ORDER: tuple[Rule, ...] = (
    add_shebang,
    fold_branches,
    replace_backticks,
    built_commands,
    option_arrays,
    quote_values,
    indent,
)


def _tidy(job: Job) -> Iterator[Fix]:
    if own_text_note(job) is None:
        for rule in _IN_ORDER:
            yield from rule(job)


CLEAN_RULES: tuple[Rule, ...] = (_tidy,)
