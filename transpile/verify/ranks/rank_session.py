"""Takes a script and its port through the scenarios, and gathers what their ranks show."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from transpile.verify.ranks import switched_branch
from transpile.verify.ranks.compared_scripts import PortDetails, compared_pair
from transpile.verify.ranks.inside.cluster import MOST_HOSTS, MOST_PER_HOST
from transpile.verify.ranks.rank_comparison import local_rank_options
from transpile.verify.ranks.rendezvous import unsimulated_torchrun
from transpile.verify.ranks.requirements import InputRole
from transpile.verify.ranks.scenario_run import ScenarioRun
from transpile.verify.ranks.simulation import Simulation, site_of
from transpile.verify.ranks.start_commands import JobLayout, Start
from transpile.verify.result_builder import ResultBuilder
from transpile.verify.results import Difference, Scenario, Verdict, Verification
from transpile.verify.run_setup import RunSetup
from transpile.verify.scenarios import GIVEN, ScenarioPlanner

_MOST_SCENARIOS = 12  # each starts many ranks
# Where nothing says how large the job is. The numbers differ, so that a mix-up shows.
_DEFAULT_LAYOUT = JobLayout(site_of([]).first(2), per_host=4, port="29611")
_FROM_A_LAUNCHER = re.compile(
    r"SLURM(?!\w*_TIME)\w+|OMPI_COMM_\w+|PMIX?_\w+|MPI_LOCAL\w+|(LOCAL_|GROUP_)?(RANK|WORLD_SIZE)"
)


class RankSession:
    def __init__(self, setup: RunSetup, ported: PortDetails) -> None:
        self._setup, self._pair = setup, compared_pair(setup, ported)
        self._roles = self._pair.original.requirements.roles
        self._results = ResultBuilder(setup)
        self._tried: dict[str, int] = {}
        self._given: dict[str, str] = {}
        self._choices: list[Difference] = []  # of a branch that the port switched to
        self._fixes_node_rank = False
        self._doubt = ""  # why the verdict cannot be "same"
        self._shown: tuple[Simulation, Simulation] | None = None  # the first to differ, or largest

    def run(self, args: Sequence[str] | None, env: Mapping[str, str]) -> None:
        self._given = dict(env)
        ScenarioPlanner(self._setup.job, self._setup.original.name, self._attempt).run(args, env)

    def result(self, blank: Verification) -> Verification:
        result = self._results.result(blank, "no run of the original reached a launcher's ranks")
        if self._doubt and not result.differences:
            result = replace(result, verdict=Verdict.NOT_VERIFIED, reason=self._doubt)
        notes = tuple(self._notes(*self._shown)) if self._shown else ()
        return replace(result, by_rank=True, notes=notes)

    def _notes(self, old: Simulation, new: Simulation) -> Iterator[str]:
        if self._pair.ported.start is None or self._results.differences:
            yield f"the original was started so: {old.start.described(self._setup.original)}"
            yield f"the port was started so: {new.start.described(self._setup.converted)}"
        if new.ranks and local_rank_options(old.ranks) and not local_rank_options(new.ranks):
            yield "the program no longer gets --local-rank, and has to read LOCAL_RANK"
        if self._fixes_node_rank:
            yield "the script fixes its node rank, so only that node's ranks were compared"
        yield from switched_branch.notes(self._choices)
        if len(old.hosts) > MOST_HOSTS or any(one.tasks_left_out for one in old.entries):
            yield f"at most {MOST_PER_HOST} ranks on each of {MOST_HOSTS} hosts were run"

    def _attempt(self, planned: Scenario) -> int:
        """Returns how many ranks the original started."""
        if planned.status or planned.slow or planned.files_exist or planned.sourced:
            return 0  # these show nothing about ranks
        scenario = planned if planned.name == GIVEN else self._with_sound_inputs(planned)
        key = repr(replace(scenario, name=""))
        if key in self._tried:
            return self._tried[key]
        if len(self._results.compared) >= _MOST_SCENARIOS:
            self._results.skipped.append((scenario, f"{_MOST_SCENARIOS} scenarios came first"))
            return max(self._tried.values())
        is_first = all(one.name == GIVEN for one in self._results.compared)
        self._tried[key] = self._compare(scenario)
        if is_first and planned.name != GIVEN:
            if self._tried[key]:
                self._attempt(self._on_nodes(replace(scenario, name="two hosts"), 2))
            elif self._pair.ported.switched and planned.name == "inputs given":
                # A driver may have a rank script for each of a few sizes.
                self._compare(self._on_nodes(scenario, MOST_HOSTS))
        return self._tried[key]

    def _on_nodes(self, scenario: Scenario, count: int) -> Scenario:
        counts = {name: str(count) for name, role in self._roles.items() if role is InputRole.NODES}
        return _with_inputs(scenario, scenario.values | counts)

    def _with_sound_inputs(self, planned: Scenario) -> Scenario:
        """The planner's numbers are arbitrary, but counts, hosts and ports have to fit."""
        inputs = {}
        for name, text in planned.values.items():
            role = self._roles.get(name)
            if role is InputRole.NODE_RANK:
                inputs[name] = "0"
            elif role and role is not InputRole.HOST_FILE and text not in ("", "1"):
                inputs[name] = _DEFAULT_LAYOUT.value(role)
            elif role or not _FROM_A_LAUNCHER.fullmatch(name):
                inputs[name] = text
        return _with_inputs(replace(planned, from_parent=False), inputs)

    def _compare(self, scenario: Scenario, *, fewest: bool = False) -> int:
        layout = _DEFAULT_LAYOUT
        if self._pair.original.requirements.started_by:
            # Once with a rank for each row of a table of devices, and then more cheaply.
            layout = replace(layout, per_host=2 if self._results.compared else 8, port="29500")
        run = ScenarioRun(self._setup, self._pair, scenario, layout, self._given, fewest)
        old = run.original
        if scenario.name != GIVEN and (misread := _taken_for_the_program(old, scenario)):
            inputs = {name: text for name, text in scenario.values.items() if name != misread}
            return self._compare(_with_inputs(scenario, inputs), fewest=fewest)
        if doubt := old.unknown or unsimulated_torchrun(old):
            return self._leave_open(scenario, f"in the original, {doubt}")
        if run.why_unusable:
            self._results.skipped.append((scenario, run.why_unusable))
        if run.why_unusable or not old.ranks:
            return 0
        port = run.run_port()
        if port.doubt:
            return self._leave_open(scenario, f"in the port, {port.doubt}")
        if not self._results.differences:
            if port.differences or not self._shown or len(old.hosts) > len(self._shown[0].hosts):
                self._shown = old, port.outcome
        self._choices += port.choices
        self._fixes_node_rank |= run.fixes_node_rank
        self._results.add(scenario, old.run, port.differences, len(old.ranks))
        if not fewest and any(entry.elastic for entry in old.entries):
            self._compare(replace(scenario, name="the fewest nodes"), fewest=True)
        return len(old.ranks)

    def _leave_open(self, scenario: Scenario, doubt: str) -> int:
        self._doubt = self._doubt or doubt
        self._results.skipped.append((scenario, doubt))
        return 0


def _taken_for_the_program(outcome: Simulation, scenario: Scenario) -> str | None:
    """A variable for further options, such as SRUN_ARGS, whose made-up number is none."""
    programs = {entry.program for entry in outcome.entries if entry.program.isdigit()}
    return next((name for name, text in scenario.env.items() if text in programs), None)


def _with_inputs(scenario: Scenario, inputs: Mapping[str, str]) -> Scenario:
    start = Start(inputs)
    return replace(scenario, args=start.arguments, env=start.variables)
