"""The entry point: run a command, and turn signals and faults of the system into exit statuses."""

import gc
import signal
import sys
from collections.abc import Sequence

from transpile.driver.workers import collect_garbage_seldom


def main(argv: Sequence[str] | None = None) -> None:
    """Run a command and exit."""
    if argv is None:
        collect_garbage_seldom()
    # Leave by an exception, as on Ctrl-C, so that workers and temporary files are cleared away.
    handlers = {
        number: signal.signal(number, lambda number, _: sys.exit(128 + number))
        for number in (signal.SIGTERM, signal.SIGHUP)
        if signal.getsignal(number) is not signal.SIG_IGN  # as under nohup
    }
    try:
        # Here, so that a Ctrl-C during the imports is caught too.
        from transpile.cli import commands, terminal

        try:
            commands.app(argv, prog_name="transpile")
        except OSError as error:
            terminal.show_failure(error)
            sys.exit(1)
    except KeyboardInterrupt:
        sys.exit(128 + signal.SIGINT)
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)
        if argv is None:
            gc.freeze()  # or Python searches every module for garbage on its way out
