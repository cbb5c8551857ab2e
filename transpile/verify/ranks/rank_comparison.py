"""Compares what the ranks of a port get with what those of its original got."""

import os
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, groupby

from transpile.verify.ranks.inside.cluster import IP_ADDRESS, LauncherCall, RankTask
from transpile.verify.ranks.rendezvous import (
    Addresses,
    faults_of_nodes,
    faults_of_ranks,
    has_any_port,
)
from transpile.verify.ranks.requirements import RANK_FACTS, Requirements, launchers_in
from transpile.verify.ranks.simulation import Simulation, StartedProgram
from transpile.verify.recording import REMOVED
from transpile.verify.result_text import ranges
from transpile.verify.results import Difference, Scenario
from transpile.verify.run_comparison import Lines, Mismatch

_Place = tuple[int, int, int, str]  # world size, rank, local rank and host

_PYTHON = re.compile(r"python[\d.]*")
_LOCAL_RANK_OPTION = re.compile(r"--local[-_]rank=\d+")
# A program that had these from torchrun is taken to read them.
_ESSENTIAL = ("RANK", "LOCAL_RANK", "WORLD_SIZE")


@dataclass(frozen=True)
class RankComparer:
    scenario: Scenario
    original: Simulation
    port: Simulation
    addresses: Addresses
    requirements: Requirements  # the original's

    def differences(self) -> list[Difference]:
        """One for each thing that differs, with the ranks in which it does."""
        old = _by_program(self.original.ranks)
        new = _by_program(self.port.ranks)
        others = _by_program(one for one in self.port.programs if not one.task)
        for name in old.keys() & others.keys() - new.keys():
            new[name] = _as_ranks(others.pop(name))
        found = [*self._faults_of_the_port(), *self._between_others(others)]
        for name in dict.fromkeys([*old, *new]):
            was, now = old.get(name, []), new.get(name, [])
            if sorted(map(_place, was)) != sorted(map(_place, now)):
                found.append(Difference(self.scenario, "ranks", name, _layout(was), _layout(now)))
            else:
                found += self._between_ranks(was, now)
        return found

    def _faults_of_the_port(self) -> Iterator[Difference]:
        old, new = self.original.run, self.port.run
        if self.port.rejected or new.status is None or (new.status and not old.status):
            status = "does not end" if new.status is None else str(new.status)
            errors = self.port.rejected or new.last_errors
            pair = (str(old.status),), (status,)
            yield Difference(self.scenario, "status", "", *pair, errors=errors)
        inherited = set(faults_of_nodes(self.original, self.addresses))
        faults = [one for one in faults_of_nodes(self.port, self.addresses) if one not in inherited]
        if not faults and not any(faults_of_ranks(self.original, self.addresses)):
            faults = list(faults_of_ranks(self.port, self.addresses))
        if faults:
            lines = tuple(dict.fromkeys(faults))
            yield Difference(self.scenario, "meeting", "", ("the ranks meet",), lines)

    def _between_others(self, others: dict[str, list[StartedProgram]]) -> Iterator[Difference]:
        """Scripts that run beside the ranks. How often they run depends on the launcher."""
        old = _scripts(self.original.programs, self.original)
        new = _scripts(chain(*others.values()), self.port)
        for argv in sorted(old ^ new):
            pair = (argv, None) if argv in old else (None, argv)
            yield Difference(self.scenario, "launch", _program_name(argv), *pair)

    def _between_ranks(
        self, old: list[StartedProgram], new: list[StartedProgram]
    ) -> list[Difference]:
        unpaired = defaultdict(list)
        for one in new:
            unpaired[_place(one)].append(one)
        merged: dict[tuple[str, str], Difference] = {}
        for was in old:
            # Jobs that run side by side are recorded in any order.
            options = [(list(self._between(was, now)), now) for now in unpaired[_place(was)]]
            found, now = min(options, key=lambda option: len(option[0]))
            unpaired[_place(was)].remove(now)
            for what in found:
                blank = Difference(self.scenario, *what, launches=(was.launch, now.launch))
                first = merged.setdefault(what[:2], blank)
                merged[what[:2]] = replace(first, ranks=(*first.ranks, _place(was)[1]))
        return list(merged.values())

    def _between(self, was: StartedProgram, now: StartedProgram) -> Iterator[Mismatch]:
        old, new = _argv(was, self.original), _argv(now, self.port)
        if was.entry and was.entry.adds_argument and not local_rank_options([now]):
            # Leaving the old torch launcher trades this option for LOCAL_RANK.
            old = tuple(word for word in old if not _LOCAL_RANK_OPTION.fullmatch(word))
        if old != new:
            yield "argv", "", old, new
        if was.launch.folder != now.launch.folder:
            yield "folder", "", (was.launch.folder,), (now.launch.folder,)
        if not was.urls and not self._meet_alike(was, now):
            yield "address", "", (_address(was),), (_address(now),)
        for name in sorted({*was.environment, *now.environment} - {"MASTER_ADDR", "MASTER_PORT"}):
            before = _plain(was.environment.get(name), self.original)
            after = _plain(now.environment.get(name), self.port)
            if before != after and not self._may_differ(name, was, now):
                yield "environment", name, _present(before), _present(after)

    def _meet_alike(self, was: StartedProgram, now: StartedProgram) -> bool:
        """Where the original's ranks had no address, any that works will do."""
        host, port = self.addresses.of(was), was.environment.get("MASTER_PORT")
        other = now.environment.get("MASTER_PORT")
        if host and host != self.addresses.of(now):
            return False
        return not port or port == other or (bool(other) and has_any_port(was)) or has_any_port(now)

    def _may_differ(self, name: str, was: StartedProgram, now: StartedProgram) -> bool:
        before, after = was.environment.get(name), now.environment.get(name)
        if before is None and after is not None and _states_a_fact(name, after, now):
            return True
        if after is not None and was.entry and was.entry.may_gain.get(name) in (after, ""):
            if before is None or name == "PYTHONPATH":
                return True
        if after == REMOVED or (
            name in _ESSENTIAL and before is not None and before == was.given.get(name)
        ):
            return False
        if _is_incidental(name, was, self.original) and _is_incidental(name, now, self.port):
            # What the script passes on by its own export is meant for the ranks.
            is_input = name in self.original.start.inputs and name not in self.requirements.roles
            return not (is_input and after is None and name in self.requirements.exports)
        if _holds_a_command(before, self.original) and _holds_a_command(after, self.port):
            return True
        if before is None and any(f"${name}" in " ".join(e.words) for e in self.port.entries):
            return True  # it carries the port's own shell text into each rank
        if name.startswith("OMPI_MCA_") and after is None:  # it serves only ranks that call MPI
            return not now.entry or now.entry.launcher == "torchrun"
        # Over ssh, mpirun gave the ranks on its own host what it withheld from the others.
        return before is None and any(
            one.entry is was.entry and one.environment.get(name) == after
            for one in self.original.ranks
            if one.entry and one.entry.launcher == "mpirun" and one.host != was.host
        )


def _by_program(programs: Iterable[StartedProgram]) -> dict[str, list[StartedProgram]]:
    groups = defaultdict(list)
    for one in programs:
        groups[_program_name(one.launch.argv)].append(one)
    return groups


def _scripts(programs: Iterable[StartedProgram], side: Simulation) -> set[tuple[str, ...]]:
    scripts = (one for one in programs if _program_name(one.launch.argv).endswith((".py", ".sh")))
    return {_argv(one, side) for one in scripts if not one.task}


def _argv(program: StartedProgram, side: Simulation) -> tuple[str, ...]:
    """torchrun chooses the interpreter, and makes its output unbuffered."""
    words = [_plain(word, side) or "" for word in program.launch.argv]
    if _PYTHON.fullmatch(os.path.basename(words[0])):
        words = ["python", *words[1 + (words[1:2] == ["-u"]) :]]
    elif words[0].endswith(".py"):
        words.insert(0, "python")
    words[1:2] = [word.removeprefix("./") for word in words[1:2]]
    return tuple(re.sub(r"^--local_rank(?==\d+$)", "--local-rank", word) for word in words)


def _is_incidental(name: str, rank: StartedProgram, side: Simulation) -> bool:
    """Is it absent, or as the launcher or the start command left it?"""
    value = rank.environment.get(name)
    return value in (None, REMOVED, rank.given.get(name), side.start.variable_on(rank.host, name))


def _holds_a_command(value: str | None, side: Simulation) -> bool:
    """Is it absent, or exported only as a way to put the launcher's command together?"""
    words = (value or "").split()
    commands = [" ".join(" ".join(entry.words).split()) for entry in side.entries]
    may_be_options = len(words) > 2 or "".join(words)[:1] == "-"
    is_part = may_be_options and any(" ".join(words) in one for one in commands)
    return value is None or is_part or (len(words) > 1 and bool(launchers_in(words)))


def _states_a_fact(name: str, value: str, rank: StartedProgram) -> bool:
    size, number, local, host = _place(rank)
    assert rank.entry
    if meeting := rank.entry.rendezvous:
        nodes, node = meeting.nodes, meeting.node_rank
    else:
        nodes, node = len(rank.entry.hosts), rank.entry.hosts.index(host)
    facts = (number, local, size, size // nodes, node, nodes)
    return any(
        name in names and value == str(n) for names, n in zip(RANK_FACTS, facts, strict=True)
    )


def _as_ranks(programs: list[StartedProgram]) -> list[StartedProgram]:
    """A port may start a program by itself, once on each host."""
    hosts = list(dict.fromkeys(one.host for one in programs))
    entry = LauncherCall("", size=len(hosts), hosts=hosts)
    return [
        replace(one, entry=entry, task=RankTask(hosts.index(one.host), 0, one.host, {}))
        for one in programs
    ]


def _place(rank: StartedProgram) -> _Place:
    assert rank.entry and rank.task
    return rank.entry.size, rank.task.rank, rank.task.local_rank, rank.host


def _layout(ranks: list[StartedProgram]) -> Lines:
    """A line for each size of job."""
    lines = []
    for size, places in groupby(sorted(map(_place, ranks)), key=lambda place: place[0]):
        hosts = defaultdict(list)
        for _, rank, _, host in places:
            hosts[host].append(rank)
        shown = "; ".join(f"{ranges(numbers)} on {host}" for host, numbers in hosts.items())
        total = sum(map(len, hosts.values()))
        lines.append(f"world size {size}, {total} started: {shown}")
    return tuple(lines) or None


def _program_name(argv: tuple[str, ...]) -> str:
    """The script, where an interpreter or a wrapper stands ahead of it."""
    for before, word in zip(("", *argv), argv, strict=False):
        is_module = before == "-m" and any(map(_PYTHON.search, argv[: argv.index(before)]))
        if (word.endswith((".py", ".sh")) and not word.startswith("-")) or is_module:
            return os.path.basename(word)
    return _PYTHON.sub("python", os.path.basename(argv[0]))


def local_rank_options(ranks: Iterable[StartedProgram]) -> list[str]:
    return [word for one in ranks for word in one.launch.argv if _LOCAL_RANK_OPTION.fullmatch(word)]


def _address(rank: StartedProgram) -> str:
    address = rank.environment.get("MASTER_ADDR", "(no MASTER_ADDR)")
    port = rank.environment.get("MASTER_PORT", "(no MASTER_PORT)")
    return f"{address}, on a free port" if has_any_port(rank) else f"{address}:{port}"


def _plain(text: str | None, side: Simulation) -> str | None:
    for number, name in enumerate(side.temporary, 1):
        text = text and text.replace(name, f"<temporary-{number}>")
    first = side.site.hosts[0]
    address = re.escape(side.site.identity(first)[IP_ADDRESS])
    return text and re.sub(rf"\b{address}\b", first, " ".join(text.split()))


def _present(value: str | None) -> Lines:
    return None if value is None else (value,)
