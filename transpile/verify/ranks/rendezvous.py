"""Whether the ranks of a job would find each other."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass

from transpile.verify.ranks.inside.cluster import MOST_HOSTS, LauncherCall, SimulatedSite
from transpile.verify.ranks.inside.torchrun import FREE_PORT
from transpile.verify.ranks.simulation import Simulation, StartedProgram


@dataclass(frozen=True)
class Addresses:
    """Tells which host an address leads to."""

    site: SimulatedSite
    # The names by which the original's ranks meet. If it works at all, they are its first host's.
    aliases: frozenset[str]

    def host(self, address: str, seen_from: str) -> str:
        if address in self.aliases:
            return self.site.hosts[0]
        return self.site.resolve(address, seen_from)

    def of(self, rank: StartedProgram) -> str | None:
        address = rank.environment.get("MASTER_ADDR")
        return address and self.host(address, rank.host)


def foreign_addresses(outcome: Simulation) -> frozenset[str]:
    """Those in use that lead to no simulated host."""
    used = {rank.environment.get("MASTER_ADDR", "") for rank in outcome.ranks}
    used |= {entry.rendezvous.address for entry in outcome.entries if entry.rendezvous}
    used |= {host for rank in outcome.ranks for host, _ in rank.urls}
    hosts = {*outcome.site.hosts, *outcome.hosts, ""}
    return frozenset(one for one in used if outcome.site.resolve(one, "") not in hosts)


def has_any_port(rank: StartedProgram) -> bool:
    """Did torchrun choose it?"""
    return rank.environment.get("MASTER_PORT") == rank.given.get("MASTER_PORT") == FREE_PORT


def names_itself(outcome: Simulation) -> bool:
    """Does a further node wait at its own name or address?"""
    return any(
        entry.rendezvous.address in outcome.site.identity(entry.host).values()
        for entry in outcome.entries
        if entry.rendezvous and entry.host != outcome.site.hosts[0]
    )


def unsimulated_torchrun(outcome: Simulation) -> str:
    """The stand-in for torchrun numbers its ranks as if every node had as many."""
    counts: dict[tuple[str, str], dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for entry in outcome.entries:
        if (meeting := entry.rendezvous) and meeting.nodes > 1:
            counts[meeting.port, meeting.run_id][entry.host].append(meeting.per_node)
    uneven = any(len({max(each) for each in job.values()}) > 1 for job in counts.values())
    return "torchrun: nodes with different numbers of ranks are not simulated" * uneven


def faults_of_nodes(outcome: Simulation, addresses: Addresses) -> Iterator[str]:
    """Why a torchrun would wait for ever."""
    groups: dict[tuple[str, str, str, int], list[LauncherCall]] = defaultdict(list)
    for entry in outcome.entries:
        if meeting := entry.rendezvous:
            host = addresses.host(meeting.address, entry.host)
            run_id = "" if meeting.static else meeting.run_id
            groups[host, meeting.port, run_id, meeting.nodes].append(entry)
    for (host, port, run_id, nodes), entries in groups.items():
        arrived = [(entry.host, entry.rendezvous) for entry in entries if entry.rendezvous]
        names = "torchrun on " + " and ".join(dict.fromkeys(name for name, _ in arrived))
        place = f"{host}:{port}" if port else host
        place += f" with the id {run_id}" if run_id not in ("", "none") else ""
        numbers = Counter(meeting.node_rank for _, meeting in arrived)
        expected = set(range(min(nodes, MOST_HOSTS)))
        if set(numbers) != expected or len(set(numbers.values())) > 1:
            ranks = ", ".join(str(meeting.node_rank) for _, meeting in arrived[:MOST_HOSTS])
            yield f"{names} waits at {place} for {nodes} nodes; the node ranks there are {ranks}"
        elif far := [name for name, m in arrived if m.static and not m.node_rank and name != host]:
            yield f"node rank 0 is on {far[0]}, but is looked for at {place}"
        elif host not in outcome.hosts:
            yield f"{names} waits at {place}, which is no host of the job"


def faults_of_ranks(outcome: Simulation, addresses: Addresses) -> Iterator[str]:
    """Why a rank would wait for ever, if its program goes by the address that it is given."""
    meant: dict[tuple[str, int], set[tuple[str | None, str | None]]] = defaultdict(set)
    turns: Counter[tuple[str, int]] = Counter()
    for rank in outcome.ranks:
        assert rank.entry and rank.task
        task = (rank.entry.key, rank.task.rank)
        turns[task] += 1
        place = (addresses.of(rank), rank.environment.get("MASTER_PORT"))
        if place[0]:
            meant[rank.entry.key, turns[task]].add(place)
        if rank.entry.rendezvous:
            yield from _beside_the_store(rank, addresses)
    for places in meant.values():
        if len(places) > 1:
            shown = sorted(f"{host}:{port}" if port else str(host) for host, port in places)
            yield f"the ranks look for each other at {' and '.join(shown[:MOST_HOSTS])}"


def _beside_the_store(rank: StartedProgram, addresses: Addresses) -> Iterator[str]:
    """Under torchrun no rank opens a port: they all connect to torchrun's own."""
    if rank.environment.get("TORCHELASTIC_USE_AGENT_STORE") != "True":
        return
    own = (addresses.host(rank.given["MASTER_ADDR"], rank.host), rank.given["MASTER_PORT"])
    places: list[tuple[str | None, str | None]]
    places = [(addresses.host(address, rank.host), port) for address, port in rank.urls]
    for host, port in places or [(addresses.of(rank), rank.environment.get("MASTER_PORT"))]:
        if (host, port) != own:
            there = "a free port" if own[1] == FREE_PORT else ":".join(own)
            yield f"the ranks look for each other at {host}:{port}, but torchrun listens on {there}"
