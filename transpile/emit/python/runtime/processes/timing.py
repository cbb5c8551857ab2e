"""Pausing, and measuring time."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Callable
from typing import Any

from transpile.emit.python.runtime.state import STATE, checked, failure, run_held_traps


def pause(seconds: float) -> int:
    if STATE.pauses_left and next(STATE.pauses_left, None) is None:
        sys.exit(0)
    if STATE.traps:
        STATE.busy = True
    time.sleep(0 if STATE.dry_run else seconds)
    if STATE.traps:
        run_held_traps(0)
    return 0


def sleep(*durations: object) -> int:
    """Pause for the sum of durations such as 5, "0.5" or "2m"."""
    units = {"s": 1, "m": 60, "h": 3600, "d": 86400}
    texts = [str(duration) for duration in durations or [""]]
    try:
        seconds = sum(float(text.rstrip("smhd")) * units.get(text[-1], 1) for text in texts)
    except ValueError:
        return failure(f"sleep: invalid time interval '{' '.join(texts)}'")
    return pause(min(max(seconds, 0), 1e9))


def seconds(start_at: int | None = None) -> int:
    """The seconds since the launcher started, or since they were set."""
    if start_at is not None:
        STATE.clock_start = int(time.time()) - start_at
    return int(time.time()) - int(STATE.clock_start)


def timed(function: Callable[[], Any]) -> int:
    """Call a function and report the time it took, as `time` does."""
    trapped = STATE.errors_trapped
    before = os.times()
    status = function() or 0
    user, system, child_user, child_system, real = (os.times()[n] - before[n] for n in range(5))
    print(file=sys.stderr)
    spans = {"real": real, "user": user + child_user, "sys": system + child_system}
    for name, span in spans.items():
        print(f"{name}\t{int(span // 60)}m{span % 60:.3f}s", file=sys.stderr)
    return checked(status, STATE.errors_trapped == trapped)
