"""All idioms, and how those on the typed tree are applied."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field

from transpile.emit.python.idioms.augmented_assignment import augmented_assignment
from transpile.emit.python.idioms.lookup_tables import lookup_table
from transpile.emit.python.idioms.native_output import native_output, native_words
from transpile.emit.python.idioms.native_programs import native_program
from transpile.emit.python.idioms.string_methods import replace_for_substitute, split_for_trim
from transpile.emit.python.lower.translator import ShellIdioms
from transpile.emit.python.tree.expressions import Expr, rewritten
from transpile.emit.python.tree.launcher import LauncherModule
from transpile.emit.python.tree.statements import IfChain, Statement, Suite, blocks_of


@dataclass(frozen=True)
class Idioms:
    """An idiom on the tree returns a replacement that behaves the same, or else None."""

    shell: ShellIdioms = field(default_factory=ShellIdioms)
    expressions: tuple[Callable[[Expr], Expr | None], ...] = ()
    statements: tuple[Callable[[Statement], Statement | None], ...] = ()


IDIOMS = Idioms(
    ShellIdioms(
        commands=(lookup_table, native_program),
        outputs=(native_output,),
        word_lists=(native_words,),
    ),
    expressions=(split_for_trim, replace_for_substitute),
    statements=(augmented_assignment,),
)


def apply_idioms(module: LauncherModule, idioms: Idioms) -> None:
    for suite in (module.definitions, module.functions, module.main.body):
        _apply(suite, idioms)


def _apply(suite: Suite, idioms: Idioms) -> None:
    def improved(node: Expr) -> Expr:
        for idiom in idioms.expressions:
            if (better := idiom(node)) is not None:
                node = better.typed(node.type)
        return node

    for place, statement in enumerate(suite):
        for line in statement.clauses if isinstance(statement, IfChain) else [statement]:
            for name, value in vars(line).items():
                if isinstance(value, Expr):
                    setattr(line, name, rewritten(value, improved))
        for block in blocks_of(statement):
            _apply(block, idioms)
        for idiom in idioms.statements:
            if (better := idiom(suite[place])) is not None:
                better.origin, better.comment = statement.origin, statement.comment
                suite[place] = better
