"""The builtins `ulimit`, `umask` and `kill`."""

from __future__ import annotations

import os
import re
import resource
import signal

from transpile.emit.python.runtime.state import STATE, checked, complain, failure

LIMITS = {  # by option: the resource, the size of its unit, its description and its unit
    "R": ("RTTIME", 1, "real-time non-blocking time", "microseconds, "),
    "c": ("CORE", 1024, "core file size", "blocks, "),
    "d": ("DATA", 1024, "data seg size", "kbytes, "),
    "e": ("NICE", 1, "scheduling priority", ""),
    "f": ("FSIZE", 1024, "file size", "blocks, "),
    "i": ("SIGPENDING", 1, "pending signals", ""),
    "l": ("MEMLOCK", 1024, "max locked memory", "kbytes, "),
    "m": ("RSS", 1024, "max memory size", "kbytes, "),
    "n": ("NOFILE", 1, "open files", ""),
    "p": ("", 512, "pipe size", "512 bytes, "),
    "q": ("MSGQUEUE", 1, "POSIX message queues", "bytes, "),
    "r": ("RTPRIO", 1, "real-time priority", ""),
    "s": ("STACK", 1024, "stack size", "kbytes, "),
    "t": ("CPU", 1, "cpu time", "seconds, "),
    "u": ("NPROC", 1, "max user processes", ""),
    "v": ("AS", 1024, "virtual memory", "kbytes, "),
    "x": ("LOCKS", 1, "file locks", ""),
}


def set_limit(kind: int, value: int) -> int:
    """Set a resource limit, soft and hard, which started programs inherit."""
    try:
        resource.setrlimit(kind, (value, value))
    except (OSError, ValueError) as error:
        return failure(f"ulimit: {error}")
    return 0


def ulimit(*args: object) -> int:
    """Set or print resource limits, which started programs inherit."""
    modes, requests = "", []
    for arg in map(str, args):
        if options := re.fullmatch(r"-([SHa]*)(?:([A-Za-z])(.*))?", arg):
            modes += options[1]
            requests += [[options[2], options[3] or None]] if options[2] else []
        elif requests:
            requests[-1][1] = arg
        else:
            requests.append(["f", arg])
    if any(letter not in LIMITS for letter, _ in requests):
        complain(f"ulimit: invalid option in: {' '.join(map(str, args))}")
        return checked(2)
    requests = [[key, None] for key in LIMITS] if "a" in modes else requests or [["f", None]]
    for letter, value in requests:
        try:
            _limit(str(letter), value, modes, labelled=len(requests) > 1)
        except (OSError, OverflowError, ValueError) as error:
            complain(f"ulimit: {LIMITS[str(letter)][2]}: cannot modify limit: {error}")
            return checked(1)
    return checked(0)


def _limit(letter: str, value: str | None, modes: str, labelled: bool) -> None:
    """Set one limit, or print it if there is no value."""
    name, size, description, unit = LIMITS[letter]
    kind = getattr(resource, f"RLIMIT_{name}", 10 if name else -1)  # Python has no name for LOCKS
    soft, hard = resource.getrlimit(kind) if name else (4096, 4096)
    if value is None:
        current = hard if "H" in modes and "S" not in modes else soft
        label = f"{description:20} {f'({unit}-{letter}) ':>20}" if labelled else ""
        print(label + ("unlimited" if current == resource.RLIM_INFINITY else str(current // size)))
        return
    named = {"unlimited": resource.RLIM_INFINITY, "soft": soft, "hard": hard}
    if value not in named and not value.isdecimal():
        raise ValueError(f"{value!r} is no number")
    new = named[value] if value in named else int(value) * size
    only = modes[0] if len(set(modes)) == 1 else ""
    resource.setrlimit(kind, (soft if only == "H" else new, hard if only == "S" else new))


def umask(*args: object) -> int:
    """Set or print the permissions that new files go without."""
    os.umask(mask := os.umask(0))
    modes = [str(arg) for arg in args if arg not in ("-S", "-p")]
    shifts = {"u": 6, "g": 3, "o": 0}
    bits = {"r": 4, "w": 2, "x": 1}
    if modes and re.fullmatch("0*[0-7]{1,4}", modes[0]):
        mask = int(modes[0], 8) & 0o777
    elif modes:
        for clause in modes[0].split(","):
            found = re.fullmatch("([ugoa]*)([-+=])([rwx]*)", clause)
            if not found:
                complain(f"umask: {modes[0]}: invalid mode")
                return checked(1)
            allowed = sum(bits[letter] for letter in set(found[3]))
            for who in found[1].replace("a", "ugo") or "ugo":
                mask |= {"=": 7, "-": allowed, "+": 0}[found[2]] << shifts[who]
                mask &= ~(0 if found[2] == "-" else allowed << shifts[who])
    os.umask(mask)
    prefix = "" if modes or "-p" not in args else "umask -S " if "-S" in args else "umask "
    if "-S" in args:
        kept = {who: [key for key in bits if ~mask >> shifts[who] & bits[key]] for who in shifts}
        print(prefix + ",".join(f"{who}={''.join(kept[who])}" for who in kept))
    elif not modes:
        print(f"{prefix}{mask:04o}")
    return checked(0)


def kill(*args: object) -> int:
    """Send a signal to processes by their ids; it succeeds if it reaches any."""
    targets, name = [str(arg) for arg in args], "TERM"
    if targets[1:] and targets[0] in ("-s", "-n"):
        _, name, *targets = targets
    elif targets and targets[0].startswith("-") and targets[0] != "--":
        name = targets.pop(0)[1:]
    targets = targets[1:] if targets[:1] == ["--"] else targets
    code = getattr(signal, "SIG" + re.sub("^SIG", "", name.upper()), name)
    if not isinstance(code, int) and not name.isdecimal():
        complain(f"kill: {name}: invalid signal specification")
        return checked(1)
    if not targets:
        complain("kill: usage: kill [-s sigspec | -n signum | -sigspec] pid ...")
        return checked(2)
    if STATE.dry_run:  # nothing was started, so nothing is alive
        return checked(0 if int(code) else 1)
    status = 1
    for target in targets:
        try:
            os.kill(int(target), int(code))
            status = 0
        except OSError as error:
            complain(f"kill: ({target}) - {error.strerror}")
        except (OverflowError, ValueError):
            complain(f"kill: {target}: arguments must be process ids")
    return checked(status)
