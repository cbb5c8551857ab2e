"""One scenario: finds out how to start the original and the port, runs both, and compares."""

import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from transpile.verify.ranks import rendezvous, start_commands, switched_branch
from transpile.verify.ranks.compared_scripts import ComparedPair, ComparedScript
from transpile.verify.ranks.inside.cluster import SimulatedSite, divided
from transpile.verify.ranks.inside.slurm import PER_TASK
from transpile.verify.ranks.open_inputs import assigned_in, first_guesses, improved
from transpile.verify.ranks.rank_comparison import RankComparer
from transpile.verify.ranks.requirements import InputRole, Requirements
from transpile.verify.ranks.simulation import Simulation, simulate, site_of
from transpile.verify.ranks.start_commands import JobLayout, Start
from transpile.verify.recording import Run
from transpile.verify.results import Difference, Scenario
from transpile.verify.run_setup import RunSetup
from transpile.verify.stubbed_system import Files

_MOST_FITTINGS = 3
_MOST_GUESSES = 6


@dataclass(frozen=True)
class PortRun:
    outcome: Simulation
    differences: list[Difference]
    doubt: str  # why the differences, or their absence, prove nothing
    choices: list[Difference]  # that the job's own branch for the new launcher makes


@dataclass(frozen=True)
class ScenarioRun:
    setup: RunSetup
    pair: ComparedPair
    scenario: Scenario
    layout: JobLayout  # for an original that does not say how large its job is
    given: Mapping[str, str]  # the user's variables
    fewest: bool = False  # of a range of nodes
    _extra: Files = field(default_factory=dict)

    @property
    def _before(self) -> Requirements:
        return self.pair.original.requirements

    @cached_property
    def original(self) -> Simulation:
        side, hosts = self.pair.original, self.layout.hosts
        site = site_of(hosts)._replace(made_up=hosts, slurm=True, fewest=self.fewest)
        starts = start_commands.starts_of_original(self._before, self.scenario.values, self.layout)
        for start in starts:
            outcome = self._run(side, start, site)
            for _ in range(_MOST_FITTINGS):
                fitted = self._fitted(outcome)
                if fitted == (outcome.start, outcome.site):
                    break
                outcome = self._run(side, *fitted)
            if outcome.ranks and not outcome.rejected:
                break
        return outcome

    @cached_property
    def why_unusable(self) -> str:
        """Why this run of the original cannot be compared with a port."""
        old, before = self.original, self._before
        if old.run.status is None:
            return "the original does not end"
        is_nested = any(entry.parent for entry in old.entries)
        if before.started_by and not old.rejected and is_nested != before.is_node_script:
            return f"on this path the original is no {'rank' if is_nested else 'node'} script"
        if self.pair.ported.switched and (cause := switched_branch.why_unusable(old)):
            return f"in the original, {cause}"
        for name in ("MASTER_ADDR", "MASTER_PORT"):
            if any(rank.environment.get(name) == "" for rank in old.ranks):
                return f"in the original, {name} is empty"
        faults = () if self.fixes_node_rank else rendezvous.faults_of_nodes(old, self._addresses)
        fault = old.rejected or next(iter(faults), "")
        return fault and f"in the original, {fault}"

    @cached_property
    def fixes_node_rank(self) -> bool:
        """Whether both sides run torchrun with a node rank that its owner edits for each node."""
        both = self._before.launchers | self.pair.port.requirements.launchers
        meetings = [entry.rendezvous for entry in self.original.entries if entry.rendezvous]
        is_fixed = len({one.node_rank for one in meetings}) == 1 and len(self.original.hosts) > 1
        return both == {"torchrun"} and is_fixed

    def run_port(self) -> PortRun:
        """With the first start that makes it right; else with the likeliest."""
        runs = []
        for start in self._starts_of_port():
            runs.append(self._try(start))
            if not runs[-1].differences:
                return runs[-1]
        return runs[0]

    @cached_property
    def _addresses(self) -> rendezvous.Addresses:
        roles = self.pair.port.requirements.roles
        named = {text for name, text in self.given.items() if roles.get(name) is InputRole.ADDRESS}
        aliases = rendezvous.foreign_addresses(self.original) | named
        return rendezvous.Addresses(self.original.site, aliases)

    @cached_property
    def _job(self) -> JobLayout:
        """That of the original's largest launch."""
        old = self.original
        first = max(old.ranks, key=lambda rank: rank.entry.size if rank.entry else 0)
        assert first.entry
        nodes = first.entry.rendezvous.nodes if first.entry.rendezvous else len(first.entry.hosts)
        port = "" if rendezvous.has_any_port(first) else first.environment.get("MASTER_PORT")
        port = first.urls[0][1] if first.urls else port or self.layout.port
        slurm = {
            n: v for n, v in first.given.items() if n.startswith("SLURM") and n not in PER_TASK
        }
        return JobLayout(old.hosts, divided(first.entry.size, nodes), port, slurm)

    @cached_property
    def _without_drift(self) -> Simulation:
        old = self.original
        return self._run(self.pair.original, old.start, old.site._replace(drift=False))

    def _fitted(self, outcome: Simulation) -> tuple[Start, SimulatedSite]:
        """A first run shows which hosts the job is for, and whether each has to start it."""
        start, site = outcome.start, outcome.site
        outermost = [entry for entry in outcome.entries if not entry.parent]
        nodes = max((e.rendezvous.nodes for e in outermost if e.rendezvous), default=1)
        if nodes > max(len(start.hosts), 1):
            site = site._replace(hosts=site.first(nodes))
            layout = replace(self.layout, hosts=site.hosts)
            return start.on_each_host(self._before, layout), site
        if wanted := max((entry.wanted_hosts for entry in outermost), default=0):
            site = site._replace(made_up=site.first(wanted))
        return start, site._replace(hosts=list(dict.fromkeys([*outcome.hosts, *site.hosts])))

    def _starts_of_port(self) -> list[Start]:
        old, listed = self.original, self.pair.ported.start
        before, after = self._before, self.pair.port.requirements
        if listed is None:
            meets = any("MASTER_ADDR" in rank.given for rank in old.ranks)
            found = start_commands.starts_of_port(after, before, old.start, self._job, meets)
            found = list(map(self._without_a_needless_address, found))
        elif listed:
            name = self.setup.original.name
            found = [start_commands.start_as_listed(listed, name, old.start, self._job)]
        else:
            found = [old.start]
        own = {
            name: text
            for name, text in self.given.items()
            if name not in before.inputs or after.roles.get(name) is InputRole.ADDRESS
        }
        return [start.given(own) for start in found]

    def _without_a_needless_address(self, start: Start) -> Start:
        """`${MASTER_ADDR:-$(hostname)}` needed no value before, so its owner will give none now."""
        addresses = {name for name, role in self._before.roles.items() if role is InputRole.ADDRESS}
        unset = addresses - self.original.start.inputs.keys()
        if unset.isdisjoint(start.inputs):
            return start
        without = replace(start, inputs={n: v for n, v in start.inputs.items() if n not in unset})
        return without if rendezvous.names_itself(self._run_port(without)) else start

    def _try(self, start: Start) -> PortRun:
        """Runs the port until its open inputs have their values."""
        guesses = first_guesses(start.open_inputs, self.original.run)
        for _ in range(_MOST_GUESSES):
            start = replace(start, inputs={**start.inputs, **guesses})
            new = self._run_port(start)
            found = self._differences(new)
            better = first_guesses([*guesses, *self._lacking(new)], self.original.run)
            better |= improved(guesses, found)
            if better == guesses:
                break
            guesses = better
        doubt = new.unknown or rendezvous.unsimulated_torchrun(new)
        blind = [name for name in guesses if name not in assigned_in(self.original.run)]
        if found and blind and self.pair.ported.start is None:
            doubt = doubt or f"no value was found for {', '.join(blind)}: give one with --env"
        if found and self._is_down_to_the_pid(found):
            doubt = doubt or "what differs depends on `$$`, which is another in each run"
        switched = self.pair.ported.switched
        choices = [one for one in found if switched and switched_branch.is_its_own_choice(one)]
        return PortRun(new, [one for one in found if one not in choices], doubt, choices)

    def _is_down_to_the_pid(self, found: list[Difference]) -> bool:
        index = self.setup.job.index
        if not index.expansions_of("$") and "$$" not in "".join(index.texts):
            return False
        runs = self.original, self._without_drift
        comparer = RankComparer(self.scenario, *runs, self._addresses, self._before)
        unsteady = {(one.aspect, one.name) for one in comparer.differences()}
        return all((one.aspect, one.name) in unsteady for one in found)

    def _lacking(self, new: Simulation) -> list[str]:
        """The unset inputs that a hand-made port named in its errors as it stopped."""
        if self.pair.ported.start is not None or (new.ranks and not new.rejected):
            return []
        unset = self.pair.port.requirements.inputs - set(new.start.inputs)
        return sorted(unset.intersection(re.findall(r"[A-Za-z_]\w*", new.run.stderr)))

    def _differences(self, new: Simulation) -> list[Difference]:
        old, addresses = self.original, self._addresses
        if not any(map(addresses.of, old.ranks)):  # then the port's owner has had to name a host
            aliases = addresses.aliases | rendezvous.foreign_addresses(new)
            addresses = replace(addresses, aliases=aliases)

        def against(original: Simulation) -> list[Difference]:
            comparer = RankComparer(self.scenario, original, new, addresses, self._before)
            return [one for one in comparer.differences() if not self.pair.ported.explains(one)]

        found = against(old)
        if len(old.hosts) > 1 and any(one.aspect in ("argv", "environment") for one in found):
            # What each node took from its own clock may now be the same for all.
            found = min(found, against(self._without_drift), key=len)
        return found

    def _run_port(self, start: Start) -> Simulation:
        old, side = self.original, self.pair.port
        slurm = bool({"srun", "sbatch"} & {*side.requirements.launchers, *start.around})
        site = old.site._replace(slurm=slurm, mpich=False)
        if not any(entry.host_file for entry in old.entries):
            site = site._replace(made_up=self._job.hosts, per_host=self._job.per_host)
        return self._run(side, start, site)

    def _run(self, side: ComparedScript, start: Start, site: SimulatedSite) -> Simulation:
        outcomes, workspace = [], self.setup.workspace

        def once() -> Run:
            files = self._extra | workspace.files
            outcomes.append(simulate(self.setup.system, side, start, site, self.scenario, files))
            return once() if workspace.add_real(_files_named(outcomes[-1])) else outcomes[-1].run

        workspace.run_until_complete(once, self.scenario, self._extra)
        return outcomes[-1]


def _files_named(outcome: Simulation) -> list[str]:
    """Host files, and scripts that were recorded because they were not there to be run."""
    return [entry.host_file for entry in outcome.entries if entry.host_file] + [
        os.path.join(launch.folder, word)
        for launch in outcome.run.launches
        for word in launch.argv
        if word.endswith(".sh")
    ]
