"""The options of well-known packages, for when their source is not at hand."""

from typing import Literal, NamedTuple

from transpile.project.python.interface import Interface


class TableEntry(NamedTuple):
    interface: Interface
    # A dataclass; a function that adds to the parser that it is given; or one that makes a parser,
    # hands it to its `extra_args_provider` and parses.
    role: Literal["dataclass", "adds", "parses"]


def table_entry(name: str) -> TableEntry | None:
    """What a dotted name, such as `transformers.TrainingArguments`, declares."""
    return None
