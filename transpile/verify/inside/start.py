"""Starts a Python launcher inside the sandbox, with the clock and random numbers pinned."""

import marshal
import os
import random
import shutil
import sys
import time
from typing import Any

DRIFT = int(os.environ.get("VERIFY_DRIFT", 0))
MOMENT = 1770091506 + DRIFT
DRAW = (12345 + DRIFT) % 32768
CODE = "/.verify/code"
TRACE = "/.verify/trace"
REMOVERS = {"shutil.rmtree": ["rm", "-r"], "os.remove": ["rm"], "os.rmdir": ["rmdir"]}


def pin() -> None:
    localtime, gmtime, strftime, sleep = time.localtime, time.gmtime, time.strftime, time.sleep
    vars(time).update(
        time=lambda: float(MOMENT),
        time_ns=lambda: MOMENT * 10**9,
        localtime=lambda at=None: localtime(MOMENT if at is None else at),
        gmtime=lambda at=None: gmtime(MOMENT if at is None else at),
        strftime=lambda layout, at=None: strftime(layout, at or localtime(MOMENT)),
        sleep=lambda seconds: sleep(min(seconds, 0.003)),
    )
    random.seed(DRAW)
    vars(random).update(randint=lambda low, high: low + DRAW % (high - low + 1))


def name_the_host(host: str) -> None:
    import socket

    machine = os.uname()
    vars(os).update(uname=lambda: os.uname_result((machine[0], host, *machine[2:])))
    vars(socket).update(gethostname=lambda: host, getfqdn=lambda name="": name or host)


def note(file: str, text: Any, end: bytes = b"\n") -> None:
    with open(f"{TRACE}/{file}", "ab") as notes:
        notes.write(os.fsencode(text) + end)


def report_missing_programs() -> None:
    """A program that only the conversion starts needs a recorder too."""
    which = shutil.which

    def noting_which(name: Any, *args: Any, **options: Any) -> Any:
        note("wanted", name)
        return which(name, *args, **options)

    def audit(event: str, details: tuple[Any, ...]) -> None:
        if event in ("subprocess.Popen", "os.exec"):
            note("wanted", details[0])

    vars(shutil).update(which=noting_which)
    sys.addaudithook(audit)


def report_removals() -> None:
    """Of files and variables, which leave no sign if they were not there."""
    pop = os.environ.pop

    def noting_pop(name: str, *default: Any) -> Any:
        note("unset", name)
        return pop(name, *default)

    def audit(event: str, details: tuple[Any, ...]) -> None:
        # With a folder's descriptor, it is a step of rmtree.
        if event in REMOVERS and details[1:] in ((), (None,), (-1,)):
            with open(f"{TRACE}/order") as order:
                launches = str(len(order.readlines()))
            fields = [launches, os.getcwd(), *REMOVERS[event], os.fsdecode(details[0])]
            note("file-commands", "\037".join(fields), b"\037\0")

    vars(os.environ).update(pop=noting_pop)
    sys.addaudithook(audit)


def start() -> None:
    del sys.argv[0]
    path = os.path.join(os.getcwd(), sys.argv[0])
    sys.path.insert(0, os.path.dirname(os.path.realpath(path)))
    main = type(sys)("__main__")
    main.__file__ = path
    sys.modules["starter"], sys.modules["__main__"] = sys.modules["__main__"], main
    is_compiled = os.path.exists(CODE)  # not on simulated hosts, which run several launchers
    with open(CODE if is_compiled else path, "rb") as file:
        code = marshal.load(file) if is_compiled else file.read()
    exec(compile(code, path, "exec") if isinstance(code, bytes) else code, vars(main))


if __name__ == "__main__":
    pin()
    if "VERIFY_HOST" in os.environ:
        name_the_host(os.environ["VERIFY_HOST"])
    report_missing_programs()
    report_removals()
    start()
