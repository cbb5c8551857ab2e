"""`transpile inspect SCRIPT`: show the job that a script starts."""

import json
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

from transpile import api
from transpile.cli import terminal
from transpile.diagnostics import Diagnostic, ScriptError


class Format(str, Enum):
    TEXT = "text"
    JSON = "json"


def inspect_command(
    script: Annotated[str, typer.Argument(metavar="SCRIPT", help="A script, or - for stdin.")],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- ARGS]", help="The script's arguments; unknown if left out."),
    ] = None,
    output_format: Annotated[
        Format, typer.Option("--format", help="A summary to read, or data for a program.")
    ] = Format.TEXT,
    env: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME=VALUE", help="A variable that the caller exports. Repeatable."),
    ] = None,
    rules: Annotated[
        list[Path] | None,
        typer.Option(metavar="DIR", help="A folder of further rule packs. Repeatable."),
    ] = None,
) -> None:
    """Show a script's inputs, environment, nodes and final command. Nothing is run.

    Arguments and --env settle the branches that depend on them. Secrets are masked.

    Exit status: 0 shown; 1 the script cannot be read; 2 wrong usage.
    """
    environment = dict(map(split_variable, env or ()))
    if not script:
        raise typer.BadParameter("the path is empty", param_hint="SCRIPT")
    terminal.rules_or_exit(rules or [])
    source = terminal.read_input() if script == "-" else script
    try:
        job = api.parse(source, args=arguments or None, env=environment, packs=rules or ())
        if output_format is Format.JSON:
            report = json.dumps(job.as_data(), indent=2)
        else:
            report = "\n".join(map(terminal.printable, job.as_lines()))
    except ScriptError as error:
        terminal.show_diagnostics([error.diagnostic])
        raise typer.Exit(1) from None
    except RecursionError:
        terminal.show_diagnostics([Diagnostic("error", "too deeply nested to inspect", script)])
        raise typer.Exit(1) from None
    terminal.show_result(report + "\n")


def split_variable(entry: str) -> tuple[str, str]:
    name, equals, value = entry.partition("=")
    if not (equals and name.isascii() and name.isidentifier()):
        # The entry is not echoed: it may be a secret without its name.
        raise typer.BadParameter("expected NAME=VALUE", param_hint="--env")
    return name, value
