"""`transpile server`: serve an editor."""

import signal
from typing import Annotated

import typer

from transpile.cli import flags


def server_command(
    stdio: Annotated[
        bool, typer.Option("--stdio", help="Changes nothing. Some editors pass it.")
    ] = False,
    version: flags.Version = False,
) -> None:
    """Serve an editor over standard input and output, by the Language Server Protocol.

    It gives lint's findings while you type, repairs, hovers and definitions. Settings come from
    the nearest transpile.toml, or [tool.transpile] in pyproject.toml.

    Exit status: 0 after the editor's shutdown request; 1 if the editor left without one.
    """
    from transpile.server.language_server import serve  # pygls is slow to import

    # There is nothing to clear away, and pygls would first wait for another line of input.
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_DFL)
    raise typer.Exit(serve())
