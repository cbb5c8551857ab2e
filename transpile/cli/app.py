"""The entry point: pick a command, and load no other."""

from __future__ import annotations

import signal
import sys
from collections.abc import Sequence
from importlib import import_module
from itertools import takewhile
from typing import TYPE_CHECKING, NamedTuple, NoReturn

from transpile import __version__
from transpile.cli import terminal
from transpile.cli.misspelling import meant_command
from transpile.driver.workers import collect_garbage_seldom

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
    # Leave by an exception, as on Ctrl-C, so that workers and draft files are cleared away.
    usual = {
        number: signal.signal(number, lambda number, _: sys.exit(128 + number))
        for number in (signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) is not signal.SIG_IGN  # as under nohup
    }
    try:
        if argv is None:
            collect_garbage_seldom()
        _run(arguments)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    except OSError as error:
        terminal.show_failure(error)
        sys.exit(1)
    finally:
        for number, handler in usual.items():
            signal.signal(number, handler)
        if argv is None:
            collect_garbage_seldom()  # which spares the interpreter a last collection


def _run(arguments: list[str]) -> None:
    name = arguments.pop(0) if arguments and arguments[0] in SUBCOMMANDS else DEFAULT_COMMAND
    if "--version" in takewhile(lambda word: word != "--", arguments):
        terminal.show_result(f"transpile {__version__}\n")
        sys.exit(0)
    if name == DEFAULT_COMMAND and arguments:
        if meant := meant_command(arguments[0], SUBCOMMANDS):
            message = f"no command or file is named {arguments[0]}; did you mean `{meant}`?"
            terminal.show_message(f"transpile: error: {message}")
            sys.exit(2)
    if name == "lint" and arguments and all(word[:1] not in ("", "-") for word in arguments):
        _lint_without_options(arguments)
    program = "transpile" if name == DEFAULT_COMMAND else f"transpile {name}"
    build(name)(arguments, prog_name=program)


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
