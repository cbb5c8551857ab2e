"""Further runs, chosen from what earlier ones were seen to do, with no help from the job model."""

import os
import re
import signal
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from transpile.packs import Rules
from transpile.verify.recording import Run, TracedCommand
from transpile.verify.results import Invocation, Scenario, TargetLaunch
from transpile.verify.scenarios import can_be_inherited
from transpile.verify.variable_uses import Place, VariableUse

_MOST_INPUT_RUNS = 24
_MOST_UNSET_RUNS = 4
_MOST_OUTPUT_RUNS = 6
_MOST_SIGNAL_RUNS = 8
_MOST_FAILURE_RUNS = 16
_MOST_PASSES = 4  # of a loop, whose programs each fail in turn
_FAILURE = 3
_CANNOT_BE_SENT = ("KILL", "STOP", "CHLD", "CONT", "TSTP", "TTIN", "TTOU")
# Out of order and with a repeat, so that sorting shows; with every usual separator.
_NUMBERS = (5, 3, 3, 4)
_LINES = "\n".join(map(str, _NUMBERS))
_ROW = "{0} {0}1,{0}2:{0}3 n{0}={0}4/{0}5.{0}6-{0}7_{0}8 {0}9"


@dataclass(frozen=True)
class Observation:
    """A scenario in which nothing was made to fail, and its two runs."""

    scenario: Scenario
    original: Run
    converted: Run

    @cached_property
    def places(self) -> set[Place]:
        return {one.place for run in (self.original, self.converted) for one in run.commands}

    def target(self, index: int) -> TargetLaunch | None:
        """Picks out one of the original's launches in both runs, if both have it."""
        ours, theirs = (
            [_command_line(launch) for launch in run.launches]
            for run in (self.original, self.converted)
        )
        # They may part at a temporary name, or at the script's own.
        shared = [os.path.commonprefix([ours[index], line]) for line in theirs]
        start = max(shared, key=len, default="")
        alike = [[line.startswith(start) for line in side] for side in (ours, theirs)]
        if " " not in start or sum(alike[0]) != sum(alike[1]):
            return None
        return TargetLaunch(start, sum(alike[0][: index + 1]))

    def sites(self) -> Iterator[tuple[int, tuple[object, ...], int]]:
        """For each launch: its index, what names it across runs, and how many like it preceded."""
        counts: Counter[tuple[object, ...]] = Counter()
        for index, launch in enumerate(self.original.launches):
            places = [one.place for one in self.original.commands_behind(launch)]
            script = next((word for word in launch.argv if word.endswith((".py", ".sh"))), "")
            site = (*places[:1], launch.argv[0], os.path.basename(script))
            yield index, site, counts[site]
            counts[site] += 1


class FollowUps:
    """The caller adds to `seen` as it runs the scenarios, so that later ones build on them."""

    def __init__(
        self, seen: list[Observation], variables: dict[str, VariableUse], rules: Rules
    ) -> None:
        self._seen, self._variables, self._rules = seen, variables, rules
        # Those that the script assigns before any use, and keeps to itself.
        self._own = [v.name for v in variables.values() if v.assigned_first and not v.exported]
        self.left_out: list[tuple[Scenario, str]] = []

    def scenarios(self) -> Iterator[Scenario]:
        yield from self._bounded(self._inputs(), _MOST_INPUT_RUNS)
        seen = list(self._seen)
        yield from self._bounded(self._unset(seen), _MOST_UNSET_RUNS)
        yield from self._bounded(_outputs(seen), _MOST_OUTPUT_RUNS)
        yield from self._bounded(_signals(seen), _MOST_SIGNAL_RUNS)
        yield from self._bounded(_failures(seen), _MOST_FAILURE_RUNS)

    def _bounded(self, scenarios: Iterator[Scenario], most: int) -> Iterator[Scenario]:
        yield from islice(scenarios, most)
        for scenario in islice(scenarios, 1):
            self.left_out.append((scenario, f"only the first {most} runs of this kind were made"))

    def _inputs(self) -> Iterator[Scenario]:
        inputs = [v for v in self._variables.values() if v.is_input and can_be_inherited(v.name)]
        read_first = [one for one in inputs if not one.assigned_first]
        for variable in [*read_first, *(o for o in inputs if o.assigned_first and o.defaulted)]:
            for value, place in variable.values.items():
                there = [one for one in self._seen if place in one.places] or self._seen
                if all(_given(one.scenario).get(variable.name) != value for one in there):
                    base = there[0].scenario
                    yield self._with(base, "an input that it tests", {variable.name: value})

        base = max(self._seen, key=lambda one: len(one.places)).scenario
        given = {name for one in self._seen for name in _given(one.scenario)}
        numbered = {one.name: str(40 + index) for index, one in enumerate(inputs)}
        untried = [one.name for one in read_first if one.name not in given]
        # A conversion that sets one of these only on some paths has to look outside on the others.
        assigned = [one.name for one in inputs if one.assigned_first and one.values]
        for title, names in (("other inputs given", untried), ("its settings inherited", assigned)):
            if names:
                yield self._with(base, title, {name: numbered[name] for name in names})
        if optional := [one.name for one in read_first if one.defaulted or None in one.values]:
            yield self._with(base, "empty inputs", dict.fromkeys(optional, ""))

    def _unset(self, seen: list[Observation]) -> Iterator[Scenario]:
        done: set[str] = set()
        for one in seen:
            names = {name for run in (one.original, one.converted) for name in run.unset} - done
            done |= names
            if exported := sorted(
                filter(can_be_inherited, names - {*self._own, *one.scenario.env})
            ):
                values = dict.fromkeys(exported, "4")
                yield self._with(one.scenario, "what it unsets is exported", values)

    def _with(self, base: Scenario, title: str, values: Mapping[str, str | None]) -> Scenario:
        env = {name: text for name, text in {**base.env, **values}.items() if text is not None}
        overwritten = [n for n in self._own if n in values and not self._rules.is_known_variable(n)]
        return replace(base, name=title, env=env, overwritten=(*base.overwritten, *overwritten))


def _given(scenario: Scenario) -> dict[str, str]:
    return scenario.env | scenario.sourced


def _command_line(launch: Invocation) -> str:
    """As the recorder spells it."""
    return " ".join([os.path.basename(launch.argv[0]), *launch.argv[1:], "\n"])


def _outputs(seen: list[Observation]) -> Iterator[Scenario]:
    done: set[object] = set()
    for one in seen:
        run = one.original
        read = {
            site
            for index, site, _ in one.sites()
            if _output_may_be_read(run, run.launches[index]) and one.target(index)
        }
        read |= {c.place for c in run.commands if c.words[:1] == ("hostname",) and c.words[1:]}
        if not read <= done:
            done |= read
            yield replace(one.scenario, name="output of several lines", output=_LINES)
            yield replace(one.scenario, name="output of several fields", output=_table(run))


def _output_may_be_read(run: Run, launch: Invocation) -> bool:
    """A pipe that only leads to `tee` is a log. A file is read if a later command names it."""
    if launch.descriptors.get("1") == "file":
        names = {os.path.basename(path) for path in run.written}
        readers = [c for c in run.commands if c.words[:1] not in (("mkdir",), ("echo",), ("rm",))]
        return any(c.words[:1] in (("read",), ("mapfile",)) for c in readers) or any(
            os.path.basename(word) in names for c in readers for word in c.words[1:]
        )
    places = {command.place for command in run.commands_behind(launch)}
    beside = [command for command in run.commands if command.place in places]
    logged = any(c.words[:1] == ("tee",) for c in beside) and not any(c.nested for c in beside)
    return launch.descriptors.get("1") == "pipe" and not logged


def _table(run: Run) -> str:
    """With rows for what the script greps for, or its filters would see no line."""
    searches = [c.words[1:] for c in run.commands if c.words[:1] in (("grep",), ("egrep",))]
    sought = [word for words in searches for word in words if re.fullmatch(r"\w[\w :=.-]*", word)]
    label = " ".join(list(dict.fromkeys(" ".join(sought).split()))[:4])
    rows = [_ROW.format(number) for number in _NUMBERS]
    return "\n".join([rows[0], *(f"{label} {row}".lstrip() for row in rows[1:])])


def _signals(seen: list[Observation]) -> Iterator[Scenario]:
    """Each trapped signal, during the first and the last program that follow its `trap`."""
    done: set[object] = set()
    for one in seen:
        for run in (one.original, one.converted):
            for command in run.commands:
                for name in _trapped(command):
                    if (name, command.text) not in done:
                        for target in _targets_after(one, run, command):
                            done.add((name, command.text))
                            title = f"SIG{name} arrives"
                            yield replace(one.scenario, name=title, signal=name, target=target)


def _trapped(command: TracedCommand) -> list[str]:
    if not command.text.startswith("trap "):
        return []
    by_number = {str(one.value): one.name for one in signal.Signals}
    words = [word for word in command.words[1:] if word != "--"][1:]
    names = [by_number.get(word, word).upper().removeprefix("SIG") for word in words]
    known = [name for name in names if f"SIG{name}" in by_number.values()]
    return [name for name in known if name not in _CANNOT_BE_SENT]


def _targets_after(seen: Observation, run: Run, trap: TracedCommand) -> list[TargetLaunch]:
    later = set(run.commands[run.commands.index(trap) :])
    targets = [
        target
        for index, launch in enumerate(seen.original.launches)
        if not later.isdisjoint(run.commands_behind(launch)) and (target := seen.target(index))
    ]
    return list(dict.fromkeys(targets[:1] + targets[-1:]))


def _failures(seen: list[Observation]) -> Iterator[Scenario]:
    """Each program alone; those that a loop or a function starts again come last."""
    found: dict[tuple[int, object], tuple[Observation, int]] = {}
    for one in seen:
        for index, site, repeat in one.sites():
            if repeat < _MOST_PASSES:
                found.setdefault((repeat, site), (one, index))
    if len(found) == 1:  # then "programs fail" was this run
        return
    for _, (one, index) in sorted(found.items(), key=lambda item: item[0][0]):
        if target := one.target(index):
            yield replace(one.scenario, name="one program fails", status=_FAILURE, target=target)
