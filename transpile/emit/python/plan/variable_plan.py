"""What one shell variable becomes in Python."""

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import takewhile

from transpile.emit.python import tree as py
from transpile.model.index.mentions import Mention
from transpile.model.ir.option_words import assigned_tokens, is_option, written_text
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text


class Kind(Enum):
    STR = "str"
    INT = "int"
    ARRAY = "array"
    MAPPING = "mapping"
    WORDS = "words"  # a string that is only ever split, held as the list of its words
    TABLE = "table"  # such words, or an array, held as a table of options


class Storage(Enum):
    PYTHON = "python"
    ENVIRONMENT = "environment"  # never assigned, or exported whenever it is


@dataclass(eq=False)
class VariablePlan:
    name: str
    symbol: py.PythonSymbol
    mentions: list[Mention] = field(default_factory=list)
    kind: Kind = Kind.STR
    storage: Storage = Storage.PYTHON
    split: bool = False  # its assignments are cut into words
    table_helper: str = "flags"  # what reads a table: "flags" or "overrides"
    keys: dict[n.Node, set[str]] = field(default_factory=dict)  # of a table, by writer lowered
    # Whether inputs reach it only joined to other text: as any word, and as an option's value.
    joins_inputs: dict[bool, bool] = field(default_factory=dict)
    optional: bool = False  # None stands for unset
    starts_empty: bool = False
    exported: bool = False  # somewhere in the script
    reexported: bool = False  # an assignment updates the caller's export, if there is one
    marked: bool = False  # it may be exported while it has no value, and get one later
    arithmetic: bool = False  # declare -i
    local_to: n.Function | None = None
    # It is local to these functions, but their callees see it, so Python holds it as a global.
    shadowed_in: list[n.Function] = field(default_factory=list)
    alias: py.Expr | None = None  # what reads use, where it needs no variable of its own
    presence: py.Expr | None = None  # for a field of a recipe: the test that it is not empty
    takes_recipe: bool = False  # it is a list whose rows a recipe's options can replace

    # The mentions are complete before anything asks for these.

    @cached_property
    def writes(self) -> list[Mention]:
        return [mention for mention in self.mentions if mention.writes]

    @cached_property
    def reads(self) -> list[Mention]:
        return [mention for mention in self.mentions if not mention.writes]

    @cached_property
    def writers(self) -> set[n.Node]:
        return {mention.node for mention in self.writes}

    @cached_property
    def first_tokens(self) -> list[n.Word]:
        """What the script's assignments to it begin with."""
        writers = (one for one in self.writers if isinstance(one, n.Assignment))
        return [token for one in writers if not one.append for token in assigned_tokens(one)[:1]]

    @cached_property
    def starts_with_option(self) -> bool:
        return any(map(is_option, self.first_tokens))

    @cached_property
    def early_reads(self) -> set[n.Node]:
        """The reads ahead of every assignment; none if a function assigns it."""
        if any(one.function for one in self.writes):
            return set()
        return {one.node for one in takewhile(lambda one: not one.writes, self.mentions)}

    @cached_property
    def is_array(self) -> bool:
        """Is it an array to bash? Python may hold it as a list or as a table."""
        return any(mention.array for mention in self.writes)

    @cached_property
    def sparse(self) -> bool:
        """Is it an array that may have gaps? Its list holds None in them."""
        return self.kind is Kind.ARRAY and any(map(_may_leave_gap, self.writers))

    @property
    def type(self) -> py.Type:
        types = {Kind.STR: py.Type.STR, Kind.INT: py.Type.INT, Kind.ARRAY: py.Type.LIST}
        return py.Type.LIST if self.kind is Kind.WORDS else types.get(self.kind, py.Type.OTHER)


def _may_leave_gap(writer: n.Node) -> bool:
    if isinstance(writer, n.Assignment) and writer.index:
        return literal_text(writer.index.key) != "0"
    if isinstance(writer, n.Assignment) and isinstance(writer.value, n.ArrayLiteral):
        places = enumerate(one.index for one in writer.value.elements)
        return any(index and literal_text(index.key) != str(at) for at, index in places)
    if isinstance(writer, n.ArithAssign | n.Increment):
        return writer.target.index is not None
    if isinstance(writer, n.Simple) and command_name(writer) == "unset":
        return any("[" in written_text(word) for word in writer.words)
    return False
