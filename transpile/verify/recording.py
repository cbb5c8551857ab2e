"""Reads what a run left behind. The script could change all of it, so no link is followed."""

import os
import re
import shlex
import signal
import stat
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, lru_cache
from itertools import accumulate, combinations
from typing import NamedTuple

from transpile.verify.file_commands import FileCommand
from transpile.verify.results import Invocation
from transpile.verify.sandbox import HOME, ProcessResult

FOLDER, REMOVED = "<a folder>", "<removed>"
_READ_LIMIT = 4 << 20
_KEPT_BY_SHELLS = re.compile(r"(_|SHLVL|PWD|OLDPWD|BASH_FUNC_.*)$")
_PROGRAM_FOLDERS = ("/usr/bin", "/bin", f"{HOME}/kit/programs")

Survey = dict[str, tuple[int, int, int]]  # by path: mode, size and time of change


class TracedCommand(NamedTuple):
    """A command that bash ran, after expansion."""

    file: str
    line: int
    folder: str
    text: str
    nested: bool = False  # in a substitution, an `eval` or a sourced file

    @property
    def place(self) -> tuple[str, int]:
        return os.path.basename(self.file), self.line

    @property
    def words(self) -> tuple[str, ...]:
        return _words(self.text)


@dataclass(frozen=True)
class Run:
    status: int | None  # None if it did not end
    stdout: str
    stderr: str
    launches: list[Invocation]
    pids: frozenset[str]  # of the launches
    written: dict[str, str]
    modes: dict[str, str]  # of the written paths
    present: frozenset[str]  # every path that was there at the start or at the end
    commands: list[TracedCommand]  # of a shell script
    wanted: list[str]  # programs that a Python launcher looked for
    temporary: list[str]  # names that mktemp made up
    at_once: int  # the most programs that ran together, if they were slow
    one_after_another: list[tuple[int, int]]  # slow launches, by index: one ended, then one began
    file_commands: list[FileCommand]
    unset: frozenset[str]  # variables that it tried to take out of the environment
    received: tuple[str, ...]  # signals that reached the scenario's target

    @property
    def last_errors(self) -> str:
        return "\n".join(self.stderr.replace("(error stream)\n", "").splitlines()[-3:])

    def commands_behind(self, launch: Invocation) -> list[TracedCommand]:
        """Those of a shell script that could have started it."""
        program, *arguments = launch.argv
        name = os.path.basename(program)
        return [
            command
            for command in self._by_last_word.get(os.path.basename(launch.argv[-1]), ())
            if len(words := command.words[-len(launch.argv) :]) == len(launch.argv)
            and (os.path.basename(words[0]), *words[1:]) == (name, *arguments)
        ]

    @cached_property
    def _by_last_word(self) -> dict[str, list[TracedCommand]]:
        found: dict[str, list[TracedCommand]] = {}
        for command in dict.fromkeys(self.commands):
            if command.words:
                found.setdefault(os.path.basename(command.words[-1]), []).append(command)
        return found


def survey(root: str) -> Survey:
    found: Survey = {}
    pending = [root]
    while pending:
        with suppress(OSError), os.scandir(pending.pop()) as entries:
            for entry in entries:
                path = entry.path[len(root) :]
                if path in (HOME, "/proc", "/dev", "/usr/bin"):
                    continue
                facts = entry.stat(follow_symlinks=False)
                if stat.S_ISDIR(facts.st_mode):
                    pending.append(entry.path)
                    found[path] = (facts.st_mode, 0, 0)
                else:
                    found[path] = (facts.st_mode, facts.st_size, facts.st_mtime_ns)
    return found


def read_run(
    root: str, outcome: ProcessResult, before: Survey, environment: Mapping[str, str]
) -> Run:
    folder = f"{root}{HOME}/trace"
    intact = not os.path.islink(root + HOME) and not os.path.islink(folder)

    def trace(name: str) -> str:
        return _read(f"{folder}/{name}") if intact else ""

    def numbers(name: str) -> list[int]:
        return [int(word) for word in re.findall(r"-?[0-9]{1,9}", trace(name))]

    launches, pids = [], []
    for pid in numbers("order"):
        with suppress(ValueError):
            launches.append(_launch(trace(str(pid)), trace(f"{pid}.stdin"), environment))
            pids.append(pid)
    events = numbers("running")  # a slow program's pid as it starts, and negated as it ends
    after = survey(root)
    written, modes = dict.fromkeys(before.keys() - after.keys(), REMOVED), {}
    for path, facts in after.items():
        if before.get(path) != facts:
            written[path] = _content(root + path, facts[0])
            modes[path] = stat.filemode(facts[0])
    # An endless loop fills the trace, and the limit on file size then ends the shell.
    status = next(iter(numbers("status")), None)
    ended = outcome.ended and status != 128 + signal.SIGXFSZ
    commands = _commands(trace("commands")) if ended else []
    notes = re.findall("([0-9]{1,9})\037([^\037]*)\037([^\0]+)\037\0", trace("file-commands"))
    return Run(
        status=status if ended else None,
        stdout=outcome.stdout.decode(errors="surrogateescape"),
        stderr=outcome.stderr.decode(errors="surrogateescape"),
        launches=launches,
        pids=frozenset(trace("order").split()),
        written=written,
        modes=modes,
        present=frozenset(before.keys() | after.keys()),
        commands=commands,
        wanted=trace("wanted").splitlines(),
        temporary=trace("temporary").splitlines(),
        at_once=max(accumulate(1 if pid > 0 else -1 for pid in events), default=0),
        one_after_another=[
            (pids.index(-ended), pids.index(started))
            for ended, started in combinations(events, 2)
            if -ended in pids and started in pids
        ],
        file_commands=[
            FileCommand(int(count), where, tuple(words.split("\037")))
            for count, where, words in notes
        ],
        unset=frozenset([*trace("unset").split(), *_unset_by(commands)]),
        received=tuple(trace("received").split()),
    )


def _commands(trace: str) -> list[TracedCommand]:
    """Each begins with a `+` for each level of nesting."""
    found = re.findall(
        r"(\++)\036([^\036\037]*)\037([0-9]{1,9})\037([^\036\037]*)\037([^\036]*)\n", trace
    )
    return [
        TracedCommand(file, int(line), where, text, nested=len(level) > 1)
        for level, file, line, where, text in found
    ]


def _unset_by(commands: list[TracedCommand]) -> list[str]:
    starts = ("unset ", "export -n ", "declare +x ", "typeset +x ")
    removals = [command.words for command in commands if command.text.startswith(starts)]
    return [word for words in removals if "-f" not in words for word in words[1:]]


@lru_cache(maxsize=4096)
def _words(text: str) -> tuple[str, ...]:
    if "'" not in text and "\\" not in text:
        return tuple(text.split())
    try:
        return tuple(shlex.split(text))
    except ValueError:
        return ()


def _content(path: str, mode: int) -> str:
    if stat.S_ISLNK(mode):
        return f"<a link to {os.readlink(path)}>"
    return FOLDER if stat.S_ISDIR(mode) else _read(path)


def _read(path: str) -> str:
    with suppress(OSError):
        if stat.S_ISREG(os.lstat(path).st_mode):
            with open(os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK), "rb") as file:
                return file.read(_READ_LIMIT).decode(errors="surrogateescape")
    return ""


def _launch(record: str, stdin: str, initial: Mapping[str, str]) -> Invocation:
    count, program, *fields = record.split("\0")
    arguments, rest = fields[: int(count)], fields[int(count) :]
    streams, umask, replaces_script, folder, *rest = rest
    files = {}
    while rest and rest[0]:
        name, text, *rest = rest
        files[name] = text
    _, limits, *pairs = rest
    now = dict(pair.split("=", 1) for pair in pairs if "=" in pair)
    wrappers = ["exec"] * (replaces_script == "1") + now.pop("VERIFY_WRAPPERS", "").splitlines()
    if os.path.dirname(program) in _PROGRAM_FOLDERS:
        program = os.path.basename(program)
    return Invocation(
        argv=(program, *arguments),
        environment={
            name: now.get(name)
            for name in sorted({*now, *initial})
            if now.get(name) != initial.get(name) and not _KEPT_BY_SHELLS.match(name)
        },
        folder=folder.removesuffix("\n"),
        stdin=stdin,
        files=files,
        descriptors=dict(pair.split("=") for pair in streams.split()),
        limits={
            line[4:26].strip(): " ".join(line[26:].split()[:2]) for line in limits.splitlines()[1:]
        },
        umask=umask,
        wrappers=tuple(wrappers),
    )
