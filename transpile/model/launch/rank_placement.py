"""Which hosts a launcher's ranks land on. tests/real holds these rules to Slurm and Open MPI."""

import re
from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Placement:
    nodes: int
    each: int | None  # None if the nodes get different numbers of ranks


def count(text: str | None) -> int | None:
    return int(text) if text and re.fullmatch(r"[0-9]{1,18}", text) else None


def spread(total: int, nodes: int) -> Placement:
    """Ranks that are shared out among all nodes."""
    nodes = min(nodes, total)
    return Placement(nodes, None if total % nodes else total // nodes)


def fill(total: int, slots: int, nodes: int | None) -> Placement:
    """Ranks that fill one node after another. More than fit are shared out."""
    if nodes and total > nodes * slots:
        return spread(total, nodes)
    if total <= slots:
        return Placement(1, total)
    return Placement(-(-total // slots), None if total % slots else slots)


def fill_hosts(total: int, slots: list[int]) -> Placement:
    """As `fill`, for hosts that may differ in size."""
    if len(set(slots)) == 1:
        return fill(total, slots[0], len(slots))
    shares = [min(size, total - sum(slots[:at])) for at, size in enumerate(slots)]
    used = [share for share in shares if share > 0]
    even = len(set(used)) == 1 and sum(used) == total
    return Placement(len(used), used[0] if even else None)


def host_slots(listing: str) -> dict[str, int | None]:
    """The slots in `a:8,b:8` or `a,a,b,b`. None for a host that is only named, once."""
    given: dict[str, list[str]] = {}
    for entry in listing.split(","):
        host, _, slots = entry.partition(":")
        given.setdefault(host, []).append(slots)
    return {
        host: None if sizes == [""] else sum(count(size) or 1 for size in sizes)
        for host, sizes in given.items()
    }


def tasks_from_gpus(asked: Mapping[str, str], nodes: int | None) -> tuple[str, int] | None:
    """The count that a Slurm job gets from its GPUs, and its concept, where it names no tasks."""
    in_all = _gpus(asked.get("gpus"))
    listed = (one.removeprefix("gres/") for one in asked.get("resources", "").split(","))
    resource = next((one for one in listed if one.partition(":")[0] == "gpu"), None)
    on_a_node = _gpus(asked.get("gpus_per_node")) or (resource and (_gpus(resource) or 1))
    per_gpu, per_task = count(asked.get("processes_per_gpu")), _gpus(asked.get("gpus_per_process"))
    concept, gpus = ("world_size", in_all) if in_all else ("processes_per_node", on_a_node)
    if not gpus:
        return None
    if per_gpu:
        return concept, gpus * per_gpu
    if per_task and gpus >= per_task and (in_all or nodes):
        return concept, gpus // per_task
    return None


def _gpus(text: str | None) -> int | None:
    """The number in `8`, `a100:8` or `gpu:a100:8`, or the sum of a list of them."""
    return sum(count(one.rpartition(":")[2]) or 0 for one in (text or "").split(",")) or None
