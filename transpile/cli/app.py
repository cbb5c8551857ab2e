"""The entry point: pick a command, and load no other."""

from __future__ import annotations

import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from transpile import __version__
from transpile.batches.pool import collect_garbage_seldom

if TYPE_CHECKING:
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
    "completion": Subcommand("SHELL", "print the completion script for bash, zsh or fish"),
}
DEFAULT_COMMAND = "convert"


def main(argv: Sequence[str] | None = None) -> None:
    """Run a command and exit. Without a subcommand's name in front, the command is to convert."""
    arguments = list(sys.argv[1:] if argv is None else argv)
    name = arguments.pop(0) if arguments and arguments[0] in SUBCOMMANDS else DEFAULT_COMMAND
    if "--version" in takewhile(lambda word: word != "--", arguments):
        print(f"transpile {__version__}")
        sys.exit(0)

    # Leave by an exception, as on Ctrl-C, so that workers and draft files are cleared away.
    usual = signal.signal(signal.SIGTERM, lambda number, _: sys.exit(128 + number))
    try:
        if argv is None:
            collect_garbage_seldom()
        if name == "lint" and arguments and all(word[:1] not in ("", "-") for word in arguments):
            _lint_without_options(arguments)
        program = "transpile" if name == DEFAULT_COMMAND else f"transpile {name}"
        build(name)(arguments, prog_name=program)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        signal.signal(signal.SIGTERM, usual)
        if argv is None:
            collect_garbage_seldom()  # which spares the interpreter a last collection


def _lint_without_options(paths: list[str]) -> NoReturn:
    """As an editor or a commit hook calls it. Typer's parser takes longer to load than the lint."""
    from transpile.cli.lint_run import LintRun
    from transpile.lint.settings import Choices

    sys.exit(LintRun().carry_out(paths, Choices()))


def build(name: str) -> typer.Typer:
    import typer  # here, so that a Ctrl-C during the imports is caught too

    app = typer.Typer(add_completion=False, pretty_exceptions_enable=False, rich_markup_mode=None)
    app.command(
        epilog=_other_commands() if name == DEFAULT_COMMAND else None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )(getattr(import_module(f"transpile.cli.{name}"), f"{name}_command"))
    return app


def _other_commands() -> str:
    lines = [
        f"  transpile {name} {command.arguments}: {command.summary}"
        for name, command in SUBCOMMANDS.items()
    ]
    return "\n".join(["\b", "Other commands, each with its own --help:", *lines])  # \b: no rewrap
