"""All idioms, and how those on the typed tree are applied."""

from collections.abc import Callable
from dataclasses import dataclass, field

from transpile.emit.python import tree as py
from transpile.emit.python.idioms.augmented_assignment import augmented_assignment
from transpile.emit.python.idioms.lookup_tables import lookup_table
from transpile.emit.python.idioms.native_limits import native_limit
from transpile.emit.python.idioms.native_output import native_output, native_words
from transpile.emit.python.idioms.native_programs import native_program
from transpile.emit.python.idioms.string_methods import (
    findall_for_read,
    join_for_replace,
    replace_for_substitute,
    split_for_trim,
)
from transpile.emit.python.lower.translator import ShellIdioms


@dataclass(frozen=True)
class Idioms:
    """An idiom on the tree returns a replacement that behaves the same, or else None."""

    shell: ShellIdioms = field(default_factory=ShellIdioms)
    expressions: tuple[Callable[[py.Expr], py.Expr | None], ...] = ()
    statements: tuple[Callable[[py.Statement], py.Statement | None], ...] = ()


IDIOMS = Idioms(
    ShellIdioms(
        commands=(lookup_table, native_program, native_limit),
        substitutions=(native_output,),
        unquoted_substitutions=(native_words,),
    ),
    expressions=(split_for_trim, replace_for_substitute, join_for_replace, findall_for_read),
    statements=(augmented_assignment,),
)


def apply_idioms(module: py.LauncherModule, idioms: Idioms) -> None:
    for suite in (module.definitions, module.functions, module.main.body):
        _apply(suite, idioms)


def _apply(suite: py.Suite, idioms: Idioms) -> None:
    def improved(node: py.Expr) -> py.Expr:
        for idiom in idioms.expressions:
            if (better := idiom(node)) is not None:
                node = better.typed(node.type)
        return node

    for place, statement in enumerate(suite):
        py.rewrite_lines(statement, improved)
        for block in py.blocks_of(statement):
            _apply(block, idioms)
        for idiom in idioms.statements:
            if (better := idiom(suite[place])) is not None:
                better.origin, better.comment = statement.origin, statement.comment
                suite[place] = better
