"""Changes to the plan that only show to be needed while it is being carried out.

A plan is hopeful: it takes a variable for an `int`, say, until a later stage meets a value that is
none. That stage requests a revision and carries on, and the script is then translated again.
"""

from dataclasses import dataclass, field
from enum import Enum, auto

from transpile.emit.python import tree as py


class Revision(Enum):
    # For one variable:
    PLAIN_TYPE = auto()  # text or an array, as in bash: no number, word list or table
    NO_OPTION_TABLE = auto()
    NO_ALIAS = auto()  # a Python variable of its own, and not a field of `args` or of a row
    HELD_IN_PYTHON = auto()  # and not only in the environment
    DROP_ASSIGNMENT = auto()  # its one reader, an `eval`, has taken the text over
    # For one function:
    ARGUMENTS_AS_LIST = auto()
    # For the whole script:
    NO_BINDING_TABLES = auto()
    WHOLE_SHELL = auto()  # a statement went to bash, so every step must pass on all that it left
    BASH_MAY_TOUCH_ANY_VARIABLE = auto()


@dataclass
class Revisions:
    applied: set[tuple[Revision, py.PythonSymbol | None]] = field(default_factory=set)
    requested: set[tuple[Revision, py.PythonSymbol | None]] = field(default_factory=set)

    def has(self, revision: Revision, symbol: py.PythonSymbol | None = None) -> bool:
        return (revision, symbol) in self.applied

    def request(self, revision: Revision, symbol: py.PythonSymbol | None = None) -> None:
        self.requested.add((revision, symbol))

    def apply_requested(self) -> bool:
        """Is any of them new? There are only so many, so the translation reaches a fixpoint."""
        is_new = not self.requested <= self.applied
        self.applied |= self.requested
        return is_new
