"""Runs a command under bubblewrap, with a folder of ours as the whole file system.

The command gets no network and its own process space. Of the host it sees the system's programs
and libraries, read-only; of the caller's environment, nothing.
"""

import os
import selectors
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from transpile.verify.results import SandboxUnavailable

HOME = "/.verify"  # our own files, inside
TIME_LIMIT = 10.0  # seconds for one run
_OUTPUT_LIMIT = 8 << 20
_SYSTEM = ("/usr/lib", "/usr/lib64", "/usr/libexec", "/usr/share", "/lib", "/lib64")
_ISOLATION = """--unshare-all --as-pid-1 --die-with-parent --new-session --cap-drop ALL
    --hostname node0""".split()
_INSTALL = (
    "Install it with `apt install bubblewrap dash`, `dnf install bubblewrap dash` or, without"
    " root, `conda install -c conda-forge bubblewrap`. It needs Linux."
)
_PERMIT = (
    "It needs user namespaces: ask for `sysctl user.max_user_namespaces=15000` (on Ubuntu 24.04,"
    " an AppArmor profile for bwrap), or verify on a workstation; most containers forbid them."
)


@dataclass(frozen=True)
class ProcessResult:
    ended: bool  # by itself, within the limits
    stdout: bytes
    stderr: bytes


def find_tool(name: str) -> str | None:
    """The system's own copy, since only the system's libraries are visible inside."""
    found = shutil.which(name, path="/usr/bin:/bin:/usr/sbin:/sbin")
    return found and os.path.realpath(found)


def inside(tool: str) -> str:
    """Where a program of the host is seen."""
    return f"{HOME}/host{tool}" if os.path.dirname(tool) in _tool_folders() else tool


def python() -> str:
    return inside(os.path.realpath(sys.executable))


@cache
def _tool_folders() -> tuple[str, ...]:
    folders = {os.path.realpath(name) for name in ("/usr/bin", "/bin", "/usr/sbin", "/sbin")}
    return tuple(sorted(filter(os.path.isdir, folders)))


@cache
def mounts() -> dict[str, str]:
    """What is visible read-only: the place inside, and the place on the host."""
    shared = [*_SYSTEM, "/etc/ld.so.cache", os.path.realpath(sys.executable)]
    shared += [os.path.join(sys.base_prefix, name) for name in ("lib", "lib64")]
    found = {inside(path): path for path in shared if os.path.exists(path)}
    found = {place: path for place, path in found.items() if not place.startswith(HOME)}
    return found | {f"{HOME}/host{folder}": folder for folder in _tool_folders()}


def is_reserved(path: str) -> bool:
    """Does the sandbox itself provide this place?"""
    return any(f"{path}/".startswith(f"{place}/") for place in (HOME, "/proc", "/dev", *mounts()))


@cache
def require() -> str:
    """The path of a bubblewrap that works."""
    program = shutil.which("bwrap")
    if program is None:
        raise SandboxUnavailable(f"scripts run only under bubblewrap, which is missing. {_INSTALL}")
    shell = find_tool("dash")
    if shell is None or find_tool("bash") is None:
        raise SandboxUnavailable("the sandbox needs the system's bash and dash: install both")
    with scratch() as root:
        command = [program, *_options(root, {}), inside(shell), "-c", ":"]
        try:
            probe = subprocess.run(command, capture_output=True, timeout=TIME_LIMIT, env={})
        except (OSError, subprocess.TimeoutExpired) as error:
            raise SandboxUnavailable(f"bubblewrap does not start ({error}). {_INSTALL}") from None
    if probe.returncode:
        cause = probe.stderr.decode(errors="replace").strip()
        raise SandboxUnavailable(f"bubblewrap does not work here ({cause}). {_PERMIT}")
    return program


@contextmanager
def scratch() -> Iterator[Path]:
    """A throw-away folder, in memory if programs can run from there."""
    memory = "/dev/shm"
    usable = os.access(memory, os.W_OK) and not os.statvfs(memory).f_flag & os.ST_NOEXEC
    folder = tempfile.mkdtemp(prefix="transpile-", dir=memory if usable else None)
    try:
        yield Path(folder)
    finally:
        shutil.rmtree(folder, ignore_errors=True)
        if os.path.exists(folder):
            _unlock(folder)
            shutil.rmtree(folder, ignore_errors=True)


def _unlock(top: str) -> None:
    """Undo a script's chmod. Its links may point anywhere, so none is followed."""
    os.chmod(top, 0o700)
    for parent, folders, _ in os.walk(top):
        for path in (os.path.join(parent, name) for name in folders):
            if not os.path.islink(path):
                with suppress(OSError):
                    os.chmod(path, 0o700)


def _options(root: Path, extra: Mapping[str, str]) -> list[str]:
    options = [*_ISOLATION, "--bind", str(root), "/", "--proc", "/proc", "--dev", "/dev"]
    for place, path in {**mounts(), **extra}.items():
        options += ["--ro-bind", path, place]
    # To a sandbox started by root, the kernel's settings would be writable.
    for path in ("/proc/sys", "/proc/sysrq-trigger"):
        options += ["--ro-bind-try", path, path]
    return options


def execute(
    root: Path, command: Sequence[str], extra: Mapping[str, str], stop: Path, patience: int = 1
) -> ProcessResult:
    """Run until the command ends, a limit is reached, or the file `stop` appears."""
    pipe = subprocess.PIPE
    argv = [require(), *_options(root, extra), *command]
    with subprocess.Popen(
        argv, stdin=pipe, stdout=pipe, stderr=pipe, env={}, preexec_fn=_heed_signals
    ) as process:
        assert process.stdin and process.stdout and process.stderr
        process.stdin.close()
        output = {process.stdout.fileno(): bytearray(), process.stderr.fileno(): bytearray()}
        ended = False
        try:
            ended = _drain(output, stop, patience)
        finally:
            process.kill()  # every process inside goes with it
            if not ended:
                _drain({number: bytearray() for number in output}, None)
        stdout, stderr = map(bytes, output.values())
    if stderr.startswith(b"bwrap: "):
        raise SandboxUnavailable(stderr.decode(errors="replace").strip())
    return ProcessResult(ended, stdout, stderr)


def _heed_signals() -> None:
    """A script cannot trap what was ignored when it started, as under nohup or in a worker."""
    for number in (signal.SIGHUP, signal.SIGINT, signal.SIGQUIT):
        signal.signal(number, signal.SIG_DFL)


def _drain(output: dict[int, bytearray], stop: Path | None, patience: int = 1) -> bool:
    deadline = time.monotonic() + TIME_LIMIT * patience
    with selectors.DefaultSelector() as selector:
        for number in output:
            selector.register(number, selectors.EVENT_READ)
        while selector.get_map():
            for key, _ in selector.select(0.1):
                chunk = os.read(key.fd, 1 << 16)
                output[key.fd] += chunk
                if not chunk:
                    selector.unregister(key.fd)
            too_much = sum(map(len, output.values())) > _OUTPUT_LIMIT
            if too_much or time.monotonic() > deadline or (stop and os.path.lexists(stop)):
                return False
    return True
