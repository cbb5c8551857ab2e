"""What the analysis proves about each node, over every path that reaches it.

Emitters choose idioms from these facts, so each must hold on all paths and for all inputs. The
defaults claim nothing, and are the answer for a node that the analysis did not reach.
"""

from dataclasses import dataclass, field
from enum import Enum

from transpile.syntax import nodes
from transpile.syntax.source import Span


class Truth(Enum):
    NO = "no"
    MAYBE = "maybe"
    YES = "yes"


@dataclass(slots=True, unsafe_hash=True)  # never changed, but too many are made to freeze them
class Shape:
    """A value. For a whole array, the fields about text hold for each element."""

    constants: frozenset[str] | None = None  # every text that it can be; unset counts as ""
    may_be_unset: bool = True
    may_be_empty: bool = True
    integer: bool = False  # always a decimal that Python would spell the same way
    non_negative: bool = False
    # The characters that the script's own text can put into it; None if they are not known.
    written: frozenset[str] | None = None
    # Can hold text from the environment, an argument, a sourced file, or a path or host name.
    from_outside: bool = True
    # Can hold what a program printed or a file held, which may be any number of words.
    from_output: bool = True
    # The variable itself can still have the value that the caller or a sourced file gave it.
    inherited: bool = True
    # An unread sourced file ran since the script assigned it. The other fields allow for that.
    overridable: bool = False
    argument: int | None = None  # it is exactly this argument of the script


@dataclass(frozen=True, slots=True)
class Settings:
    """The shell's options as the script itself sets them, ahead of one command."""

    errexit: Truth = Truth.MAYBE
    nounset: Truth = Truth.MAYBE
    pipefail: Truth = Truth.MAYBE
    default_ifs: bool = False
    after_source: bool = True  # a sourced file may have set options or defined functions


class Step(Enum):
    """A command that only bash can run."""

    ENVIRONMENT = "environment"  # a rule pack says that it reads and changes exports alone
    SOURCE = "source"  # it can read and change any variable
    FUNCTION = "function"  # it is, or may be, a function or alias of a sourced file


@dataclass
class Facts:
    # Param, ArithName, an appending Assignment, or the Word in `export NAME` and `-v NAME`:
    # the variable as it was when read, before any operator.
    reads: dict[nodes.Node, Shape] = field(default_factory=dict)
    # Param, CommandSub, ArithSub and every Arith node: what it expands to, before splitting.
    results: dict[nodes.Node, Shape] = field(default_factory=dict)
    # By writer and name: has the script exported the name once this write is done? The writer is
    # an Assignment, For, ArithAssign, Increment, Param (:=) or Simple (read, printf -v, ...).
    exports: dict[tuple[nodes.Node, str], Truth] = field(default_factory=dict)
    settings: dict[nodes.Node, Settings] = field(default_factory=dict)  # for each Command
    steps: dict[nodes.Node, Step] = field(default_factory=dict)  # by Simple
    # For a `source` or a sourced function: the variables that are sure to be set by then.
    set_at_steps: dict[nodes.Node, set[str]] = field(default_factory=dict)
    # By Simple: is its first word one of the script's own functions when it runs?
    calls_function: dict[nodes.Node, Truth] = field(default_factory=dict)
    stopped_at: Span | None = None  # as in `Job`; then only the steps up to there are known

    def read(self, node: nodes.Node) -> Shape:
        return self.reads.get(node, _UNKNOWN)

    def result(self, node: nodes.Node) -> Shape:
        return self.results.get(node, _UNKNOWN)

    def exported(self, writer: nodes.Node, name: str) -> Truth:
        return self.exports.get((writer, name), Truth.MAYBE)

    def before(self, command: nodes.Node) -> Settings:
        return self.settings.get(command, _ANY_SETTINGS)


_UNKNOWN = Shape()
_ANY_SETTINGS = Settings()
