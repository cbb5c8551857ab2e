"""Chooses the runs. Later choices depend on which earlier ones started a program."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from transpile.model.job import Job
from transpile.syntax import nodes
from transpile.verify.branch_inputs import (
    OUTPUT,
    InputValues,
    branch_inputs,
    inputs_for,
    pattern_example,
)
from transpile.verify.results import Scenario
from transpile.verify.stubbed_system import ENVIRONMENT
from transpile.verify.usage_examples import parsed_options, usage_examples

GIVEN = "your inputs"  # the name of that scenario
_MOST_ARGUMENTS = 40
_MOST_BRANCH_RUNS = 64
# Made-up values would break the tools themselves.
_LEFT_ALONE = re.compile(r"BASH\w*|LD_PRELOAD|LC_\w+|TZ|TMPDIR|IFS|PWD|HOSTNAME|LAUNCH_DRY_RUN")
_SET_BY_BASH = frozenset(
    """_ DIRSTACK EPOCHREALTIME EPOCHSECONDS EUID FUNCNAME GROUPS HOSTTYPE LINENO MACHTYPE MAPFILE
    OLDPWD OPTARG OPTERR OPTIND OSTYPE PIPESTATUS PPID PS1 PS2 PS4 RANDOM REPLY SECONDS SHELLOPTS
    SHLVL SRANDOM UID""".split()
)


def can_be_inherited(name: str) -> bool:
    """May a scenario give this variable a value?"""
    is_taken = name in ENVIRONMENT or name in _SET_BY_BASH or _LEFT_ALONE.fullmatch(name)
    return name.isidentifier() and not is_taken


class ScenarioPlanner:
    """`attempt` runs a scenario, and returns how many programs the original started."""

    def __init__(self, job: Job, name: str, attempt: Callable[[Scenario], int]) -> None:
        self._job, self._name, self._attempt = job, name, attempt
        self._options = parsed_options(job.index)
        inputs = [given for given in job.inputs if self._can_be_set(given.name)]
        inputs = [given for given in inputs if given.name != "#"]
        # Each input gets a number of its own, so that a mix-up shows.
        self._every = {given.name: str(3 + index) for index, given in enumerate(inputs)}
        self._typical: dict[str, str] = {}
        for given in inputs:
            tested = [*given.tested_against, *map(pattern_example, given.patterns)]
            tested = [text for text in tested if text and not re.match(r"-|help$", text)]
            if given.default is None:
                self._typical[given.name] = (tested or [self._every[given.name]])[0]
            if tested:
                self._every[given.name] = tested[-1]

    def run(self, args: Sequence[str] | None, env: Mapping[str, str]) -> None:
        job, attempt = self._job, self._attempt
        given = Scenario(GIVEN, tuple(args or ()), dict(env))
        if args is not None or env:
            attempt(given)
        attempt(Scenario("no input"))
        for example in list(usage_examples(job.script, self._name))[:8]:
            attempt(example)

        self._typical |= given.values
        base, launches = self._way_to_a_launch()
        typical = _scenario("inputs given", base)
        self._reach_branches(base, launches)
        overridden = _scenario("defaults overridden", {**self._every, **_set_only(base)})
        if any(found.name in "@*" for found in job.inputs):
            overridden = replace(overridden, args=(*overridden.args, "key=1", "two words"))
        if self._options:
            every = replace(typical, name="its options", args=sum(self._options, ()))
            if not attempt(every):
                for option in self._options[:_MOST_BRANCH_RUNS]:
                    attempt(replace(typical, name=f"its option {option[0]}", args=option))
            elif not launches:  # some option is required
                typical, overridden = every, replace(overridden, args=every.args)

        attempt(replace(overridden, from_parent=True))
        attempt(replace(typical, name="programs fail", status=3))
        attempt(replace(typical, name="files exist", files_exist=True))
        if typical.env and any(found.sourced and not found.script for found in job.references):
            attempt(replace(typical, name="inputs from sourced files", env={}, sourced=typical.env))
        if job.index.nodes_of(nodes.Background):
            attempt(replace(typical, name="slow programs", slow=True))

    def _way_to_a_launch(self) -> tuple[InputValues, int]:
        calls = [call for call in self._job.calls if not call.builtin]
        guards = list(dict.fromkeys(call.guard for call in reversed(calls)))[:4]
        ways: list[InputValues] = [
            {**self._typical, **self._settable(inputs_for(guard, self._typical))}
            for guard in guards
        ]
        ways += [{**self._typical}, {**self._every}]
        for way in ways:
            if launches := self._attempt(_scenario("inputs given", way)):
                return way, launches
        return ways[0], 0

    def _reach_branches(self, base: InputValues, launches: int) -> None:
        """Branches on different inputs share a run, unless that run starts fewer programs."""
        groups: list[list[InputValues]] = []
        merged: list[InputValues] = []
        for found in branch_inputs(self._job, _set_only(base)):
            chosen = self._settable(found)
            if all(base.get(name) == text for name, text in chosen.items()):
                continue
            if any(chosen.items() <= together.items() for together in merged):
                continue
            for group, together in zip(groups, merged, strict=True):
                if all(together.get(name, text) == text for name, text in chosen.items()):
                    group.append(chosen)
                    together.update(chosen)
                    break
            else:
                groups.append([chosen])
                merged.append(dict(chosen))
        for _ in range(_MOST_BRANCH_RUNS):
            if not groups:
                break
            group = groups.pop(0)
            inputs = base | {name: text for chosen in group for name, text in chosen.items()}
            if self._attempt(_scenario("a branch", inputs)) < max(launches, 1) and len(group) > 1:
                groups += [group[: len(group) // 2], group[len(group) // 2 :]]

    def _settable(self, chosen: InputValues) -> InputValues:
        # Options have runs of their own. Without its value, one can make the script loop for ever.
        flags = {option[0] for option in self._options if len(option) > 1}
        return {
            name: text
            for name, text in chosen.items()
            if self._can_be_set(name) and not (name.isdigit() and text in flags)
        }

    def _can_be_set(self, name: str) -> bool:
        if not name.isidentifier():
            return 0 < int(name) <= _MOST_ARGUMENTS if name.isdigit() else name in ("#", OUTPUT)
        if not can_be_inherited(name):
            return False
        # A variable that the script assigns is its own, unless it is first read from outside.
        reads = self._job.reads_of(name)
        if not self._job.writes_of(name):
            return True
        return any(not read.writes and (read.defaulted or not name.islower()) for read in reads)


def _set_only(chosen: InputValues) -> dict[str, str]:
    return {name: text for name, text in chosen.items() if text is not None}


def _scenario(name: str, chosen: InputValues) -> Scenario:
    values = _set_only(chosen)
    count = max((int(key) for key in values if key.isdigit()), default=0)
    if values.get("#", "").isdigit():
        count = min(int(values["#"]), _MOST_ARGUMENTS)
    filler = "7" if "#" in values else ""
    return Scenario(
        name,
        args=tuple(values.get(str(place), filler) for place in range(1, count + 1)),
        env={key: text for key, text in values.items() if key.isidentifier()},
        output=values.get(OUTPUT, Scenario.output),
    )
