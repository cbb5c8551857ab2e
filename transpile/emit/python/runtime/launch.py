"""The launcher's start and end."""

from __future__ import annotations

import fcntl
import io
import os
import re
import signal
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from transpile.emit.python.runtime.dry_run import STARTUP
from transpile.emit.python.runtime.options import OPTIONS
from transpile.emit.python.runtime.process import exit_status, pass_signal_on
from transpile.emit.python.runtime.variables import put_env


def launch(main: Callable[[list[str]], Any], usage: str = "") -> int:
    """Call main in the conditions that bash gives a script, and return the exit status."""
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="surrogateescape", line_buffering=True)
    if usage and sys.argv[1:] == ["--help"]:
        print(usage.strip("\n"))
        return 0
    with suppress(OSError), open("/proc/self/environ", "rb") as original:  # Python may add LC_CTYPE
        given = re.search("\0LC_CTYPE=([^\0]*)", "\0" + os.fsdecode(original.read()))
        put_env({"LC_CTYPE": given and given[1]})
    if os.path.realpath(os.path.join("/", os.environ.get("PWD", "unset"))) != os.getcwd():
        os.environ["PWD"] = os.getcwd()
    STARTUP.environment = dict(os.environ)
    OPTIONS.dry_run = os.environ.get("LAUNCH_DRY_RUN") == "1"
    if OPTIONS.dry_run:  # with: redirect, start_stages
        STARTUP.stdout = fcntl.fcntl(1, fcntl.F_DUPFD_CLOEXEC, 100)
    signal.signal(signal.SIGPIPE, lambda *_: os._exit(141))
    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)
    for number in signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, pass_signal_on)
    return exit_status(lambda: main(sys.argv[1:]))


def keep_name(name: str) -> None:
    """Take another process name, so that `pkill python` misses the launcher."""
    with suppress(OSError), open("/proc/self/comm", "wb") as comm:
        comm.write(os.fsencode(name))
