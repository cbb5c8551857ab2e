"""The files that a script finds: copies of its real neighbours, and stand-ins for the rest."""

import os
import re
import shlex
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from transpile.verify.file_commands import FileCommand
from transpile.verify.recording import FOLDER, REMOVED, Run, TracedCommand
from transpile.verify.results import Scenario
from transpile.verify.sandbox import is_reserved
from transpile.verify.stubbed_system import RECORDER, Files, is_provided

_MOST_NEIGHBOURS = 150
_LARGEST_COPY = 256 << 10
_MOST_ROUNDS = 16  # of adding what a run lacked
MADE_UP_FILE = b"node0 slots=8\nnode1 slots=8\nnode2 slots=8\n"
_BUILTINS = frozenset(
    """. : [[ (( alias bg break builtin caller case cd command continue declare dirs disown enable
    eval exec exit export fg for getopts hash jobs kill let local mapfile popd pushd read readarray
    readonly return select set shift shopt source times trap type typeset ulimit umask unalias unset
    wait""".split()
)
_RUNS_ANOTHER = "exec command builtin env nohup timeout stdbuf nice setsid xargs".split()
_TAKES_A_NAME = ("-u", "--unset", "-s", "--signal", "-C", "--chdir")  # options of those
_LOOKS_UP = ("which", "type", "hash")
_READS_ALL = "cat head tail wc sort uniq cut tac nl paste".split()
_READS_AFTER_A_PROGRAM = "grep egrep awk sed".split()
_ONLY_SWITCHES = ("cat", "sort", "sed")  # their -n, -e and the like are taken to have no value
_COMMAND_NAME = re.compile(r"[A-Za-z0-9_][\w.+-]*")
_NO_COMMAND = re.compile(r": (\S+): command not found")
_NO_FILE = re.compile(r"(?m)^(.*): line (\d+): (.+): No such file or directory$")


def recorders(names: Iterable[str]) -> Files:
    return {
        f"/usr/bin/{name}": RECORDER
        for name in names
        if _COMMAND_NAME.fullmatch(name) and name not in _BUILTINS and not is_provided(name)
    }


class Workspace:
    """Grows as runs show what is missing. `real` says whether the user's files are used."""

    def __init__(self, script: Path, folder: str, *, real: bool) -> None:
        self.files: Files = {}
        self.stand_ins: set[str] = set()
        self.real = real
        self._script_folder = os.path.dirname(os.path.abspath(script))
        self._real = real and folder == self._script_folder
        if real:
            self._copy_neighbours(folder)

    def _copy_neighbours(self, folder: str) -> None:
        pending = deque([self._script_folder])
        while pending and len(self.files) < _MOST_NEIGHBOURS:
            with suppress(OSError), os.scandir(pending.popleft()) as entries:
                for entry, _ in zip(entries, range(_MOST_NEIGHBOURS), strict=False):
                    place = os.path.join(folder, os.path.relpath(entry.path, self._script_folder))
                    if is_reserved(place) or entry.name in (".git", "__pycache__"):
                        continue
                    if entry.is_dir():
                        self.files[place] = None
                        pending += [] if entry.name.startswith(".") else [entry.path]
                    elif (content := _copy(entry.path)) is not None:
                        self.files[place] = content

    def _in_project(self, path: str) -> bool:
        """Within the script's repository or, without one, two folders up; never a whole home."""
        above = [Path(self._script_folder), *Path(self._script_folder).parents]
        above = above[:1] + [p for p in above[1:] if len(p.parts) > 2 and p != Path.home()]
        top = next((p for p in above if os.path.exists(p / ".git")), above[:3][-1])
        return self._real and Path(path).is_relative_to(top)

    def run_until_complete(
        self, attempt: Callable[[], Run], scenario: Scenario, extra: Files
    ) -> Run:
        """Run a script until it lacks nothing. `extra` gets files for this scenario alone."""
        run = attempt()
        stale = scenario.files_exist
        for _ in range(_MOST_ROUNDS):
            if run.status is None:
                break
            if not self.add_missing(run):
                more: Files = {}
                gave_up = not run.launches or run.status not in (0, scenario.status)
                if scenario.files_exist or gave_up:
                    more = self.tested(run, last_only=not scenario.files_exist)
                if stale:
                    stale = False
                    for path, text in run.written.items():
                        if text != REMOVED and not any(name in path for name in run.temporary):
                            more.setdefault(path, None if text == FOLDER else b"# stale\n")
                if more.keys() <= extra.keys():
                    break
                extra.update(more | extra)
            run = attempt()
        return run

    def add_real(self, paths: Iterable[str]) -> bool:
        """Copy those that the user's project has. Returns whether any was new."""
        missing = {p for p in map(os.path.normpath, paths) if self.files.get(p) in (None, RECORDER)}
        found = {path: real for path in missing if self._in_project(path) and (real := _copy(path))}
        self.files |= found
        self.stand_ins -= found.keys()
        return bool(found)

    def add_missing(self, run: Run, *, programs_only: bool = False) -> bool:
        """Add what a run lacked. Returns whether there was anything."""
        count = len(self.files)
        required = [("program", name, "/") for name in run.wanted]
        required += [
            (kind, name, command.folder)
            for command in dict.fromkeys(run.commands)
            for kind, name in _required_paths(command)
        ]
        required += _failed_redirections(run)
        said = "\n".join([run.stderr, run.stdout, *run.written.values()])
        required += [("program", name, "/") for name in _NO_COMMAND.findall(said)]
        for kind, name, folder in required:
            if kind == "program" and "/" not in name:
                self.files = recorders([name]) | self.files
            elif kind == "program" or not programs_only:
                self._add(kind, name, folder, run, self.files)
        return len(self.files) > count

    def tested(self, run: Run, *, last_only: bool) -> Files:
        """Stand-ins for the paths that a run tested for in vain."""
        tests = [
            ({"-d": "folder", "-x": "program"}.get(flag, "file"), name, command.folder)
            for command in run.commands
            if command.text.startswith(("'[' ", "[[ ", "test "))
            for flag, name in zip(command.words, command.words[1:], strict=False)
            if flag in ("-d", "-e", "-f", "-r", "-s", "-x") and name not in ("]", "]]")
        ]
        found: Files = {}
        for kind, name, folder in reversed(tests):
            if kind == "file" and name.endswith((".sh", ".env", "activate", "rc")):
                kind = "sourced"
            self._add(kind, name, folder, run, found)
            if found and last_only:
                break
        return found

    def operands(self, run: Run, commands: Iterable[FileCommand]) -> Files:
        """Stand-ins for the missing paths that commands such as `rm` were given."""
        required = {one for command in commands for one in command.required_paths()}
        run = replace(run, present=run.present.difference(run.written))  # it may come back later
        found: Files = {}
        for kind, path in sorted(required):
            is_parent = any(other.startswith(f"{path}/") for _, other in required)
            self._add("folder" if is_parent else kind, path, "/", run, found)
        # Each tells where it came from, once it is moved or copied.
        return {path: content and os.fsencode(path) for path, content in found.items()}

    def sourced(self, runs: Iterable[Run]) -> dict[tuple[str, int], dict[str, bytes]]:
        """The user's files that runs sourced, by the place of the command and then by path."""
        found: dict[tuple[str, int], dict[str, bytes]] = {}
        for command in (command for run in runs for command in run.commands):
            if command.text.startswith(("source ", ". ")) and command.words[1:]:
                path = os.path.normpath(os.path.join(command.folder, command.words[1]))
                content = self.files.get(path)
                if isinstance(content, bytes) and path not in self.stand_ins:
                    found.setdefault(command.place, {})[path] = content
        return found

    def _add(self, kind: str, name: str, folder: str, run: Run, files: Files) -> None:
        path = os.path.normpath("/" + os.path.join(folder, name).lstrip("/"))
        path = "/usr" + path if path.startswith("/bin/") else path
        if not name or len(path) > 1000 or is_reserved(path) or path in ("/", "/usr/bin"):
            return
        if ".." in name.split("/"):  # the folders on the way have to exist as well
            self._add("folder", name[: name.rindex("..")], folder, run, files)
        if path in run.present or path in self.files or path in files:
            return
        if os.path.dirname(path) == "/usr/bin":
            files.update(recorders([os.path.basename(path)]))
        elif kind in ("file", "sourced") and self._in_project(path) and (real := _copy(path)):
            files[path] = real
        else:
            files[path] = _stand_in(kind, path)
            self.stand_ins.add(path)


def _stand_in(kind: str, path: str) -> bytes | str | None:
    if kind == "sourced":
        # It leaves marks, so that later launches show that it was read, and when.
        mark = shlex.quote(f"[source {path}]")
        lines = [
            f"#!{RECORDER}",
            f'export VERIFY_LOADED="${{VERIFY_LOADED-}}"{mark} PATH="$PATH:/sourced"',
            ". /.verify/sourced\n",
        ]
        return os.fsencode("\n".join(lines))
    return {"program": RECORDER, "file": MADE_UP_FILE, "folder": None}[kind]


def _copy(path: str) -> bytes | None:
    """Large files come empty, and a compiled program as a recorder."""
    with suppress(OSError):
        if os.path.isfile(path):
            with open(path, "rb") as file:
                start = file.read(4)
                if start == b"\x7fELF":
                    return f"#!{RECORDER}\n".encode()
                return start + file.read() if os.path.getsize(path) <= _LARGEST_COPY else b""
    return None


def _required_paths(command: TracedCommand) -> Iterator[tuple[str, str]]:
    """What must exist for a command to work, as kind and name."""
    if re.match(r"\w+(\[.*\])?\+?=|(echo|export|printf|eval) ", command.text):
        return
    words = list(command.words)
    while words and words[0] in _RUNS_ANOTHER:
        del words[0]
        while words and re.fullmatch(r"-.*|\w+=.*|[\d.]+[smhd]?|\{\}", words[0], re.S):
            del words[: 2 if words[0] in _TAKES_A_NAME else 1]
    if not words:
        return
    name = words[0]
    operands = [word for word in words[1:] if not word.startswith("-")]
    yield "program", name
    if name in _LOOKS_UP:
        yield from (("program", word) for word in operands)
    elif name in ("source", "."):
        yield from (("sourced", word) for word in operands[:1])
    elif name in ("cd", "pushd"):
        yield from (("folder", word) for word in operands[:1])
    elif name in ("tee", "touch"):
        yield from (("folder", os.path.dirname(word)) for word in operands)
    elif name in _READS_ALL or name in _READS_AFTER_A_PROGRAM:
        for before, word in zip(words, words[1:], strict=False):
            if name in _READS_AFTER_A_PROGRAM and word in operands[:1]:
                continue
            is_value = re.fullmatch(r"-[ndFvktemABC]", before) and name not in _ONLY_SWITCHES
            if word in operands and not is_value and re.fullmatch(r"[\w./+@-]+", word):
                yield "file", word


def _failed_redirections(run: Run) -> Iterator[tuple[str, str, str]]:
    for file, line, name in _NO_FILE.findall(run.stderr):
        if name.startswith(("cd: ", "pushd: ")):
            continue
        earlier = [c.folder for c in run.commands if c.file == file and c.line <= int(line)]
        folder = (earlier or [c.folder for c in run.commands[:1]] or ["/"])[-1]
        parent = os.path.normpath(os.path.join(folder, os.path.dirname(name)))
        if parent == "/" or parent in run.present:  # then it was an input
            yield "file", name, folder
        else:
            yield "folder", parent, folder
