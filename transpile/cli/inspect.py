"""`transpile inspect SCRIPT`: show the job that a script starts."""

import json
from typing import Annotated, Literal

import typer

from transpile.cli import flags, terminal
from transpile.diagnostics import Diagnostic, ScriptError


def inspect_command(
    script: Annotated[str, typer.Argument(metavar="SCRIPT", help="A script, or - for stdin.")],
    arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- ARGS]", help="The script's arguments; unknown if left out."),
    ] = None,
    output_format: Annotated[
        Literal["text", "json"],
        typer.Option("--format", help="A summary to read, or data for a program."),
    ] = "text",
    env: flags.Variables = None,
    rules: flags.RulePacks = None,
    version: flags.Version = False,
) -> None:
    """Show a script's inputs, environment, nodes and final command. Nothing is run.

    Arguments and --env settle the branches that depend on them. Secrets are masked.

    Exit status: 0 shown; 1 the script cannot be read; 2 wrong usage.
    """
    from transpile import api  # here, so that `transpile lint` starts without it

    environment = flags.environment_of(env)
    flags.check_paths([script])
    source = terminal.read_input() if script == "-" else script
    try:
        job = api.parse(source, args=arguments or None, env=environment, packs=rules or ())
        if output_format == "json":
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
