"""`transpile rules [ID]`: list the rules and the entries of the rule packs, or explain one."""

from typing import Annotated

import typer

from transpile.cli import flags


def rules_command(
    rule: Annotated[
        str | None,
        typer.Argument(metavar="[ID]", help="A rule, or a pack's entry such as launcher.srun."),
    ] = None,
    rules: flags.RulePacks = None,
    version: flags.Version = False,
) -> None:
    """List the rules and what the rule packs describe, or explain one of them."""
    from transpile.cli.rules_text import show_rules  # here, so that lint starts without it

    show_rules(rule, rules or [])
