"""`transpile inspect SCRIPT`: show the job that a script starts."""

import json
import sys
from enum import Enum
from pathlib import Path
from typing import Annotated

import typer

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

    Exit status: 0 shown; 1 the script or a rule pack cannot be read; 2 wrong usage.
    """
    environment = dict(map(split_variable, env or ()))
    try:
        report = _report(script, arguments or None, environment, rules or [], output_format)
    except ScriptError as error:
        terminal.show_diagnostics([error.diagnostic])
        raise typer.Exit(1) from None
    except RecursionError:
        terminal.show_diagnostics([Diagnostic("error", "too deeply nested to inspect", script)])
        raise typer.Exit(1) from None
    typer.echo(report.encode())  # UTF-8 in any locale


def split_variable(entry: str) -> tuple[str, str]:
    name, equals, value = entry.partition("=")
    if not (equals and name.isascii() and name.isidentifier()):
        # The entry is not echoed: it may be a secret without its name.
        raise typer.BadParameter("expected NAME=VALUE", param_hint="--env")
    return name, value


def _report(
    script: str,
    arguments: list[str] | None,
    environment: dict[str, str],
    packs: list[Path],
    output_format: Format,
) -> str:
    from transpile.model.analysis import analyze
    from transpile.model.summary.content import Summary
    from transpile.model.summary.data import as_data
    from transpile.model.summary.text import as_lines
    from transpile.packs import load_rules
    from transpile.syntax.parser import parse
    from transpile.syntax.reading import decode, read_source

    rules = load_rules(packs)
    if script == "-":
        source = decode(sys.stdin.buffer.read() if sys.stdin else b"", "<stdin>")
    else:
        source = read_source(Path(script))
    job = analyze(parse(source), args=arguments, env=environment, rules=rules)
    summary = Summary(job, rules, environment)
    if output_format is Format.JSON:
        return json.dumps(as_data(summary), indent=2)
    return "\n".join(map(terminal.printable, as_lines(summary)))
