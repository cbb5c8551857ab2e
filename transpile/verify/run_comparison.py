"""Compares two runs, leaving out only the differences that a conversion is allowed."""

import os
import re
import signal
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import zip_longest

from transpile.verify.recording import FOLDER, REMOVED, Run
from transpile.verify.results import Aspect, Difference, Invocation, Scenario
from transpile.verify.stubbed_system import ScriptFile
from transpile.verify.variable_uses import Place

Lines = tuple[str, ...] | None  # or words; None where the thing is absent
Mismatch = tuple[Aspect, str, Lines, Lines]  # the first fields of a Difference
_TAKES_SHELL_TEXT = re.compile(r"-[a-z]*c|--wrap")


@dataclass(frozen=True)
class Comparer:
    original: ScriptFile
    converted: ScriptFile
    overlapping: frozenset[Place]  # lines whose programs run beside others, in an order of chance
    uses_pids: bool

    @property
    def concurrent(self) -> bool:
        return bool(self.overlapping)

    def directives(self) -> list[Difference]:
        old, new = self.original.directives, self.converted.directives
        return [] if old == new else [Difference(Scenario("any run"), "directives", "", old, new)]

    def compare(self, scenario: Scenario, first: Run, second: Run) -> list[Difference]:
        errors = second.last_errors
        old, new = (
            [_without(launch, scenario.overwritten) for launch in self.launches(run)]
            for run in (first, second)
        )
        new = [_split_like_bash(launch, old, scenario.output) for launch in new]
        in_turn = _swapped(first, second, old, new) or self._in_turn(first, old, new)
        if self.concurrent:
            old, new = (sorted(side, key=lambda launch: launch.argv) for side in (old, new))
        found = [
            Difference(scenario, *what, launches=pair, errors=errors)
            for pair in _pairs(old, new)
            for what in between_launches(*pair)
            if not (self.uses_pids and _only_pids_differ(what, first, second))
        ]
        whole = list(self._between_runs(first, second))
        if first.received != second.received and not self._passes_on(scenario, first, second):
            whole.append(("signal", "", first.received or None, second.received or None))
        if not found and in_turn[0] != in_turn[1] and len(in_turn[0]) == len(in_turn[1]):
            order = [tuple(" ".join(launch.argv) for launch in side) for side in in_turn]
            whole.insert(0, ("order", "", order[0], order[1]))
        return found + [Difference(scenario, *what, errors=errors) for what in whole]

    def launches(self, run: Run) -> list[Invocation]:
        return [self._plain_launch(launch, run) for launch in run.launches]

    def file_commands(self, run: Run) -> list[tuple[str, ...]]:
        return sorted(
            tuple(self._plain(word, run) for word in (command.folder, *command.argv))
            for command in run.file_commands
        )

    def _in_turn(
        self, first: Run, old: list[Invocation], new: list[Invocation]
    ) -> list[list[Invocation]]:
        """On each side, the launches whose order the original fixes."""
        if not self.concurrent:
            return [old, new]
        fixed = {
            plain.argv
            for launch, plain in zip(first.launches, old, strict=True)
            if (commands := first.commands_behind(launch))
            and self.overlapping.isdisjoint(command.place for command in commands)
        }
        return [[one for one in side if one.argv in fixed and one in old] for side in (old, new)]

    def _passes_on(self, scenario: Scenario, first: Run, second: Run) -> bool:
        """A launcher hands its job a signal that no trap takes, where bash only dies."""
        if not (scenario.signal and self.converted.is_python):
            return False
        died = first.status == 128 + signal.Signals[f"SIG{scenario.signal}"]
        return died and (first.received, second.received) == ((), (scenario.signal,))

    def _removals(self, run: Run) -> dict[str, tuple[str, ...]]:
        """When each path is first removed."""
        found: dict[str, tuple[str, ...]] = {}
        for command in run.file_commands:
            when = f"after {command.launches_before} of {len(run.launches)} programs"
            for path in command.removed:
                found.setdefault(self._plain(path, run), (when,))
        return found

    def _between_removals(self, first: Run, second: Run) -> Iterator[Mismatch]:
        """Those that the files left at the end do not show."""
        old, new = self._removals(first), self._removals(second)
        counts_compare = len(first.launches) == len(second.launches) and not self.concurrent
        for path in sorted({*old, *new}):
            was, now = old.get(path), new.get(path)
            if was != now and (counts_compare if was and now else path.startswith("find ")):
                yield "removal", path, was, now

    def _between_runs(self, first: Run, second: Run) -> Iterator[Mismatch]:
        if first.status != second.status:
            status = "does not end" if second.status is None else str(second.status)
            yield "status", "", (str(first.status),), (status,)
        if first.at_once != second.at_once:
            peaks = [min(run.at_once, 2 if len(run.launches) > 4 else 4) for run in (first, second)]
            if peaks[0] != peaks[1]:
                yield "concurrency", "", (str(first.at_once),), (str(second.at_once),)
        old, new = self._lines(first.stdout, first), self._lines(second.stdout, second)
        if not self._same_text(old, new):
            yield "stdout", "", old, new
        yield from self._between_removals(first, second)
        ours, theirs = self._files(first), self._files(second)
        named = " ".join(word for launch in first.launches for word in launch.argv)
        for path in sorted({*ours, *theirs}):
            was, now = ours.get(path), theirs.get(path)
            # To a program that is given the file, its line ends may matter.
            by_line = os.path.basename(path) in named and not self.concurrent
            if was != now and (
                was is None or now is None or by_line or not self._same_text(was, now)
            ):
                yield "file", path, was, now

    def _files(self, run: Run) -> dict[str, tuple[str, ...]]:
        files = {}
        for path, text in run.written.items():
            lines = self._lines(text, run)
            if text != REMOVED and not self._is_own(text):
                default = "drwxr-xr-x" if text == FOLDER else "-rw-r--r--"
                lines += () if run.modes[path] == default else (f"<mode {run.modes[path]}>",)
            files[self._plain(path, run)] = lines
        return files

    def _is_own(self, text: str) -> bool:
        content = text.encode(errors="surrogateescape")
        return content in (self.original.content, self.converted.content)

    def _plain(self, text: str, run: Run) -> str:
        """With the names that must differ made equal."""
        for number, name in enumerate(run.temporary, 1):
            text = text.replace(name, f"<temporary {number}>") if name else text
        if self.converted.name in text:
            own = rf"(?<![\w.-]){re.escape(self.converted.name)}(?!\w)"
            text = re.sub(own, lambda _: self.original.name, text)
        return re.sub(r"/dev/fd/\d\d+|/dev/fd/[3-9]", "/dev/fd/N", text)

    def _lines(self, text: str, run: Run) -> tuple[str, ...]:
        """Without traces and the script's own error messages, which `2>&1` mixes in."""
        if self._is_own(text):
            return ("<the script itself>",)
        noise = re.compile(r"\++ |\S+: (\S+: )?line \d+: ")
        lines = self._plain(text, run).split("\n")
        return tuple(line.rstrip() for line in lines if line.strip() and not noise.match(line))

    def _same_text(self, old: tuple[str, ...], new: tuple[str, ...]) -> bool:
        return self._words(old) == self._words(new)

    def _words(self, lines: tuple[str, ...]) -> list[str]:
        words = self._without_pids("\n".join(lines)).replace("\\\n", " ").split()
        return sorted(words) if self.concurrent else words

    def _without_pids(self, text: str) -> str:
        """Any number might be one, as pids start from 1 in the sandbox."""
        return re.sub(r"\b\d{1,4}\b", "N", text) if self.uses_pids else text

    def _plain_launch(self, launch: Invocation, run: Run) -> Invocation:
        argv = [self._plain(word, run) for word in launch.argv]
        for index in range(1, len(argv)):
            if _TAKES_SHELL_TEXT.fullmatch(argv[index - 1]):
                text = re.sub(r"(\\|(?<=[&|]))[ \t]*\n", " ", argv[index])
                argv[index] = "\n".join(filter(None, map(_collapsed, text.split("\n"))))
            elif argv[0] in ("ps", "kill", "pkill", "pgrep", "renice", "taskset"):
                argv[index] = self._without_pids(argv[index])
        return replace(
            launch,
            argv=tuple(argv),
            environment={
                name: value and _collapsed(self._plain(value, run))
                for name, value in launch.environment.items()
            },
            folder=self._plain(launch.folder, run),
            stdin=self._plain(launch.stdin, run),
            files={
                self._plain(name, run): "\n".join(self._lines(text, run))
                for name, text in launch.files.items()
                # Others may be half written: tee and background jobs race with the program.
                if text and not self.concurrent and not name.endswith(".log")
            },
        )


def _swapped(
    first: Run, second: Run, old: list[Invocation], new: list[Invocation]
) -> list[list[Invocation]]:
    """Two background jobs that one side runs in turn, and the other the other way round."""
    ours = [[old[early], old[late]] for early, late in first.one_after_another]
    theirs = [[new[early], new[late]] for early, late in second.one_after_another]
    return next(
        ([pair, pair[::-1]] for pair in ours if pair[::-1] in theirs and pair not in theirs), []
    )


def _without(launch: Invocation, names: tuple[str, ...]) -> Invocation:
    kept = {name: value for name, value in launch.environment.items() if name not in names}
    return replace(launch, environment=kept)


def _split_like_bash(launch: Invocation, originals: list[Invocation], output: str) -> Invocation:
    """Output that is joined to a path or an option may stay one argument in a conversion."""
    if len(output.split()) < 2:
        return launch
    whole = {word for original in originals for word in original.argv}
    argv: list[str] = []
    for word in launch.argv:
        is_joined = _collapsed(word) not in _collapsed(output) and len(word.split()) > 1
        argv += word.split() if is_joined and word not in whole else [word]
    is_original = any(original.argv == tuple(argv) for original in originals)
    return replace(launch, argv=tuple(argv)) if is_original else launch


def _only_pids_differ(found: Mismatch, first: Run, second: Run) -> bool:
    aspect, _, old, new = found
    if aspect not in ("argv", "environment") or not old or not new or len(old) != len(new):
        return False
    pairs = zip(old, new, strict=True)
    return all(was == now or (was in first.pids and now in second.pids) for was, now in pairs)


def _collapsed(text: str) -> str:
    return " ".join(text.replace("\\\n", " ").split())


def _pairs(
    old: list[Invocation], new: list[Invocation]
) -> Iterator[tuple[Invocation | None, Invocation | None]]:
    """The launches that have no equal on the other side, each with its likely counterpart."""
    ours, theirs = [], list(new)
    for launch in old:
        if launch in theirs:
            theirs.remove(launch)
        else:
            ours.append(launch)
    programs = [[launch.argv[0] for launch in side] for side in (ours, theirs)]
    for _, start, end, low, high in SequenceMatcher(None, programs[0], programs[1]).get_opcodes():
        yield from zip_longest(ours[start:end], theirs[low:high])


def between_launches(old: Invocation | None, new: Invocation | None) -> Iterator[Mismatch]:
    if old is None or new is None:
        yield "launch", "", old.argv if old else None, new.argv if new else None
        return
    if old.argv != new.argv:
        yield "argv", "", old.argv, new.argv
    for name in sorted({*old.environment, *new.environment}):
        was, now = (_variable(side.environment, name) for side in (old, new))
        if was != now:
            yield "environment", name, was, now
    if old.folder != new.folder:
        yield "folder", "", (old.folder,), (new.folder,)
    if old.stdin != new.stdin:
        yield "stdin", "", tuple(old.stdin.split("\n")), tuple(new.stdin.split("\n"))
    if old.umask != new.umask:
        yield "umask", "", (old.umask,), (new.umask,)
    if old.wrappers != new.wrappers:
        yield "wrapper", "", old.wrappers or None, new.wrappers or None
    yield from _between_tables("file", old.files, new.files)
    yield from _between_tables("descriptor", old.descriptors, new.descriptors)
    yield from _between_tables("limit", old.limits, new.limits)


def _variable(changes: Mapping[str, str | None], name: str) -> Lines:
    if name not in changes:
        return None
    value = changes[name]
    return (REMOVED if value is None else value,)


def _between_tables(
    aspect: Aspect, old: Mapping[str, str], new: Mapping[str, str]
) -> Iterator[Mismatch]:
    for name in sorted({*old, *new}):
        was, now = (tuple(side[name].split("\n")) if name in side else None for side in (old, new))
        if was != now:
            yield aspect, name, was, now
