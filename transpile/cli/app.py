"""The entry point: pick a command, and load no other."""

from __future__ import annotations

import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from typing import NamedTuple

import typer


class Subcommand(NamedTuple):
    """Runs `NAME_command` of the module `transpile.cli.NAME`."""

    arguments: str
    summary: str


SUBCOMMANDS = {
    "lint": Subcommand("PATH...", "find the faults that waste a queued job"),
    "inspect": Subcommand("SCRIPT", "show the job that a script starts, without running it"),
    "verify": Subcommand("ORIGINAL CONVERTED", "run both in a sandbox, and compare what they do"),
    "rules": Subcommand("[ID]", "list the rules and rule packs, or explain one"),
}


def main(argv: Sequence[str] | None = None) -> None:
    """Run a command and exit. Without a subcommand's name in front, the command is to convert."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    if arguments and arguments[0] in SUBCOMMANDS:
        name = arguments.pop(0)
        program, epilog = f"transpile {name}", None
    else:
        name, program, epilog = "convert", "transpile", _other_commands()

    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    command = getattr(import_module(f"transpile.cli.{name}"), f"{name}_command")
    app.command(epilog=epilog, context_settings={"help_option_names": ["-h", "--help"]})(command)

    # Leave by an exception, as on Ctrl-C, so that workers and draft files are cleared away.
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        app(arguments, prog_name=program)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        signal.signal(signal.SIGTERM, usual)


def _other_commands() -> str:
    lines = [
        f"  transpile {name} {command.arguments}: {command.summary}"
        for name, command in SUBCOMMANDS.items()
    ]
    return "\n".join(["\b", "Other commands, each with its own --help:", *lines])  # \b: no rewrap
