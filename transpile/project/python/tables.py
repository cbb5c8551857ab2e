"""The options of well-known packages, for when their source is not at hand.

`scripts/make_option_tables.py` writes the files in `option_tables`. Each holds one package: its
releases, its entries (a class, a function or a command), and a row for each option that names the
entries and the releases that have it.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any, Literal, NamedTuple

from transpile.project.python.interface import DeclaredOption, Interface, Releases

TABLES = Path(__file__).with_name("option_tables")


class TableEntry(NamedTuple):
    interface: Interface
    # A dataclass; a function that adds to the parser that it is given; one that makes a parser,
    # hands it to its `extra_args_provider` and parses; or a command or a module that is started.
    role: Literal["dataclass", "adds", "parses", "program"]


def table_entry(name: str) -> TableEntry | None:
    """What a name such as `transformers.TrainingArguments` or `vllm serve` declares."""
    found = _file("index").get(name)
    return _entry(*found) if found else None


@cache
def _file(name: str) -> Any:
    return json.loads((TABLES / f"{name}.json").read_bytes())


@cache
def _entry(package: str, name: str) -> TableEntry:
    table = _file(package)
    entry = table["entries"][name]
    covered = _between(table["releases"], entry["releases"])
    declarations = tuple(
        DeclaredOption(
            tuple(row["names"].split()),
            nargs=row.get("nargs"),
            type=row.get("type"),
            choices=tuple(row["choices"]) if "choices" in row else None,
            accumulates=row.get("accumulates", False),
            releases=Releases(package, _between(covered, row.get("releases")), covered),
        )
        for row in table["options"]
        if name in row["of"].split()
    )
    interface = Interface(
        declarations,
        tuple(entry.get("gaps", ())),
        "refused",
        underscores=entry.get("underscores", False),
        lenient_with=tuple(entry.get("lenient_with", ())),
    )
    return TableEntry(interface, entry["role"])


def _between(releases: tuple[str, ...], ends: list[str] | None) -> tuple[str, ...]:
    first, last = ends or (releases[0], releases[-1])
    return tuple(releases[releases.index(first) : releases.index(last) + 1])
