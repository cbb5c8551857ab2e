"""Symbols stand for Python names, which are chosen last, when every use is known."""

from enum import IntEnum, auto
from typing import NamedTuple


class SymbolKind(IntEnum):
    GLOBAL = auto()  # a variable of the script
    LOCAL = auto()  # a variable of one of its functions
    FUNCTION = auto()
    FUNCTION_VARIABLE = auto()  # holds whichever definition of a function ran last
    PARAMETER = auto()  # `$1` of a function, where no local names it
    DEFINITION = auto()  # a class or table above the functions
    TEMPORARY = auto()
    RESERVED = auto()  # spelled exactly as its name


class PythonSymbol(NamedTuple):
    name: str  # what its Python name is made from
    kind: SymbolKind = SymbolKind.GLOBAL
    number: int = 0  # tells symbols of one name apart

    @property
    def is_from_script(self) -> bool:
        return self.kind in (SymbolKind.GLOBAL, SymbolKind.LOCAL, SymbolKind.FUNCTION)


MAIN = PythonSymbol("main", SymbolKind.RESERVED)
ARGUMENT_LIST = PythonSymbol("argv", SymbolKind.RESERVED)
GIVEN_ARGUMENTS = PythonSymbol("given", SymbolKind.RESERVED)  # a function's, before `shift`
NAMED_ARGUMENTS = PythonSymbol("args", SymbolKind.RESERVED)
ARGUMENTS_CLASS = PythonSymbol("Args", SymbolKind.RESERVED)
EXIT_STATUS = PythonSymbol("status", SymbolKind.RESERVED)
SCRIPT_NAME = PythonSymbol("SCRIPT_NAME", SymbolKind.RESERVED)
OPTION_PARSER = PythonSymbol("parser", SymbolKind.TEMPORARY)  # the state of getopts
# Only a folded launcher has these.
LAUNCH = PythonSymbol("launch", SymbolKind.RESERVED)  # takes the place of MAIN
RECIPE = PythonSymbol("recipe", SymbolKind.RESERVED)
RECIPE_CLASS = PythonSymbol("Recipe", SymbolKind.RESERVED)
RECIPE_TABLE = PythonSymbol("RECIPES", SymbolKind.RESERVED)

RESERVED = (
    MAIN,
    ARGUMENT_LIST,
    GIVEN_ARGUMENTS,
    NAMED_ARGUMENTS,
    ARGUMENTS_CLASS,
    EXIT_STATUS,
    SCRIPT_NAME,
)
