"""Slurm's short forms for lists of hosts, `node[1-3]`, and of counts, `2(x3),1`."""

import re
from collections.abc import Iterable, Sequence
from itertools import groupby

from .cluster import Rejected, count


def expand_hosts(text: str) -> list[str]:
    hosts = []
    for name in re.findall(r"(?:[^,\s[]|\[[^]]*\])+", text):
        before, bracket, rest = name.partition("[")
        ranges, _, after = rest.partition("]")
        if not bracket:
            hosts.append(name)
        for part in ranges.split(",") if bracket else ():
            if not (found := re.fullmatch(r"([0-9]{1,6})(?:-([0-9]{1,6}))?", part)):
                raise Rejected(f"{text} is no list of hosts")
            for number in range(int(found[1]), int(found[2] or found[1]) + 1):
                hosts += expand_hosts(f"{before}{number:0{len(found[1])}}{after}")
    return hosts


def compress_hosts(hosts: Sequence[str]) -> str:
    found = re.fullmatch(r"(.*?)([1-9][0-9]{0,4})", hosts[0])
    if found and len(hosts) > 1:
        short = f"{found[1]}[{found[2]}-{int(found[2]) + len(hosts) - 1}]"
        if expand_hosts(short) == list(hosts):
            return short
    return ",".join(hosts)


def expand_counts(text: str) -> list[int]:
    return [
        count(number, "a task count")
        for number, times in re.findall(r"([0-9]+)(?:\(x([0-9]{1,5})\))?", text)
        for _ in range(int(times or 1))
    ]


def compress_counts(counts: Iterable[int]) -> str:
    runs = [(number, len(list(same))) for number, same in groupby(counts)]
    return ",".join(f"{number}(x{times})" if times > 1 else str(number) for number, times in runs)
