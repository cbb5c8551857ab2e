"""A whole launcher, less its imports and helpers."""

from dataclasses import dataclass, field
from itertools import chain
from typing import NamedTuple

from transpile.emit.python.tree.expressions import Attribute, HelperName, OwnLineComment
from transpile.emit.python.tree.statements import (
    BlankLine,
    FunctionDef,
    Suite,
    lines_in,
)
from transpile.emit.python.tree.symbols import PythonSymbol


class ScriptOption(NamedTuple):
    """An option that the script's own loop takes."""

    name: str
    separator: str = ""  # between it and its value; a switch has none
    default: str = ""
    variable: str = ""


@dataclass
class LauncherModule:
    directives: list[OwnLineComment]  # scheduler lines, with the lines between them
    heading: Suite  # the comments that open the script
    definitions: Suite  # classes, tables and text for bash
    functions: Suite
    main: FunctionDef
    argument_names: dict[int, str]  # by position, from 1
    features: set[str]  # helpers and fields of STATE that no line names, but that it needs
    shared_with_bash: set[PythonSymbol]  # globals that keep their shell names
    # In a folded launcher: the variables whose rows a recipe's `options` can replace.
    option_tables: list[PythonSymbol] = field(default_factory=list)

    # Passes fill these in.
    constants: Suite = field(default_factory=list)
    options: list[ScriptOption] = field(default_factory=list)
    globals: set[PythonSymbol] = field(default_factory=set)
    upper_case: set[PythonSymbol] = field(default_factory=set)
    never_assigned: list[PythonSymbol] = field(default_factory=list)  # globals that start as None
    read_first: set[PythonSymbol] = field(default_factory=set)  # what needed a first value
    names: dict[PythonSymbol, str] = field(default_factory=dict)  # of the globals

    @property
    def function_defs(self) -> list[FunctionDef]:
        """Those of the script's own functions."""
        return [one for one in self.functions if isinstance(one, FunctionDef)]

    @property
    def body(self) -> Suite:
        gap = BlankLine()
        return [*self.constants, gap, *self.definitions, gap, *self.functions, self.main]

    @property
    def needs(self) -> set[str]:
        """The helpers, standard modules and fields of STATE that its own code relies on."""
        found = set(self.features)
        for node in chain.from_iterable(lines_in(self.body)):
            if isinstance(node, HelperName):
                found.add(node.name)
            elif isinstance(node, Attribute) and node.owner == HelperName("STATE"):
                found.add(f"STATE.{node.name}")
        return found
