"""The shell's `set` options, and how a failure is reported."""

from __future__ import annotations

import sys
from contextlib import suppress


class OPTIONS:
    """The shell options in force."""

    exit_on_error = pipefail = trace = require_variables = dry_run = False


class LaunchError(Exception):
    """A fault that stops the launcher with one line."""


def complain(message: object) -> None:
    """Print one line to standard error."""
    with suppress(OSError):
        print(f"{sys.argv[0]}: {message}", file=sys.stderr, flush=True)


def checked(status: int) -> int:
    """Pass a status on, or exit with it if it is a failure under exit_on_error."""
    if status and OPTIONS.exit_on_error:
        sys.exit(status)
    return status
