"""`transpile diff SCRIPT SCRIPT...`: show what differs between jobs."""

import json
import shutil
from typing import Annotated, Any, Literal

import typer
from typer.core import TyperCommand

from transpile.cli import flags, terminal

_ARGUMENTS = "transpile.script_arguments"
_PIPED_WIDTH = 120
_MOST_MESSAGES = 6  # besides errors


class ScriptsThenArguments(TyperCommand):
    """Keeps the words after `--` apart, which the parser would add to the scripts."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        if "--" in args:
            at = args.index("--")
            args, ctx.meta[_ARGUMENTS] = args[:at], args[at + 1 :]
        return super().parse_args(ctx, args)


def diff_command(
    context: typer.Context,
    scripts: Annotated[
        list[str],
        typer.Argument(
            metavar="SCRIPT SCRIPT... [-- ARGS]",
            help="Scripts, folders of them, or - for stdin. ARGS are unknown if left out.",
        ),
    ],
    output_format: Annotated[
        Literal["text", "json", "csv"],
        typer.Option("--format", help="For a person, a program or a spreadsheet."),
    ] = "text",
    env: flags.Variables = None,
    rules: flags.RulePacks = None,
    version: flags.Version = False,
) -> None:
    """Show what differs between jobs: variables, topology, options, commands. Nothing is run.

    Spelling does not count: variables' names, option strings, sourced files, the order of options.
    Arguments and --env go to every script, and settle the branches that depend on them.
    Secrets are masked.

    Exit status: 0 the same; 1 they differ; 2 wrong usage, a script cannot be read, or a
    difference cannot be ruled out.
    """
    from transpile import api  # here, so that `transpile lint` starts without it

    environment = flags.environment_of(env)
    if scripts.count("-") > 1:
        raise typer.BadParameter("- can be given only once", param_hint="SCRIPT")
    sources = [terminal.read_input() if one == "-" else one for one in scripts]
    try:
        args = context.meta.get(_ARGUMENTS)
        compared = api.diff(sources, args=args, env=environment, packs=rules or ())
    except ValueError as error:
        raise typer.BadParameter(str(error), param_hint="SCRIPT") from None
    if output_format == "json":
        report = json.dumps(compared.as_data(), indent=2) + "\n"
    elif output_format == "csv":
        report = compared.as_csv()
    else:
        width = shutil.get_terminal_size((_PIPED_WIDTH, 0)).columns
        report = "".join(f"{line}\n" for line in compared.as_lines(width))
    try:
        terminal.show_result(report)
    except OSError as error:
        terminal.show_failure(error)
        raise typer.Exit(2) from None  # 1 would say that they differ
    errors = [one for one in compared.diagnostics if one.level == "error"]
    others = [one for one in compared.diagnostics if one.level != "error"]
    others.sort(key=lambda one: one.level != "warning")
    terminal.show_diagnostics([*errors, *others[:_MOST_MESSAGES]])
    if more := len(others[_MOST_MESSAGES:]):
        terminal.show_message(f"... and {more} more, which --format json lists")
    raise typer.Exit(2 if errors or compared.same is None else int(not compared.same))
