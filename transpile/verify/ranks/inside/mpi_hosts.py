"""The hosts that mpirun may use, and their slots."""

import os
import re
from collections.abc import Iterable

from .cluster import Caller, Unknown, count
from .hostlists import expand_counts, expand_hosts

Slots = dict[str, int | None]  # by host; None for as many as it has cores


def slots_of(caller: Caller, hosts: str | None, host_file: str | None) -> Slots:
    """From a list, a file, the Slurm job or the caller's own host: the first that there is."""
    if hosts is not None:
        return _from_list(hosts, caller)
    if host_file is not None:
        return _from_file(host_file, caller)
    return from_slurm(caller) or {caller.host: None}


def _from_list(text: str, caller: Caller) -> Slots:
    """`a,b:2`."""
    named = [item.partition(":") for item in text.split(",") if item]
    return _summed([(host, count(n or "1", "a slot count")) for host, _, n in named], caller)


def _from_file(path: str, caller: Caller) -> Slots:
    """Lines such as `a`, `a slots=2` or `a:2`. A missing file lists the made-up hosts."""
    if not os.path.isfile(path):
        return dict.fromkeys(caller.site.made_up or caller.site.hosts)
    with open(path, errors="replace") as file:
        lines = list(filter(None, (line.partition("#")[0].strip() for line in file)))
    named = []
    for line in lines:
        if not (found := re.fullmatch(r"([\w.-]+)(?::(\d+)|\s+slots *= *(\d+))?(\s+max.*)?", line)):
            raise Unknown(f"the line {line!r} of {path} is not simulated")
        slots = found[2] or found[3]
        named.append((found[1], count(slots, "a slot count") if slots else None))
    return _summed(named, caller)


def place_of(path: str | None) -> str:
    return os.path.abspath(path) if path else ""


def from_slurm(caller: Caller) -> Slots:
    """Empty outside a job."""
    job = caller.environment
    if not (caller.site.slurm and "SLURM_JOBID" in job):
        return {}
    hosts = expand_hosts(job.get("SLURM_NODELIST", ""))
    if "SLURM_NTASKS" not in job:
        return dict.fromkeys(hosts)
    return dict(zip(hosts, expand_counts(job.get("SLURM_TASKS_PER_NODE", "")), strict=False))


def _summed(named: Iterable[tuple[str, int | None]], caller: Caller) -> Slots:
    slots: Slots = {}
    for name, number in named:
        host = caller.site.resolve(name, caller.host)
        slots[host] = (slots[host] or 1) + (number or 1) if host in slots else number
    return slots
