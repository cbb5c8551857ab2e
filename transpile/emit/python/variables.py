"""Decide what each shell variable becomes in Python."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from itertools import takewhile

from transpile.emit.python.code import Expr, Type, is_decimal
from transpile.emit.python.sourced import Sourced
from transpile.model.index.usage import NAME, Mention, Usage, declared_flags
from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import flat_parts, written_text
from transpile.model.job import Job
from transpile.syntax import nodes as n
from transpile.syntax.braces import brace_range
from transpile.syntax.words import command_name, literal_text

# Every caller has these exported.
_ALWAYS_EXPORTED = frozenset({"PATH", "HOME"})
UNSET_AWARE = frozenset({"-", "=", "+", "?"})
DEFAULTING = UNSET_AWARE | {":-", ":=", ":+", ":?"}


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
class Variable:
    name: str
    key: str  # the name, and for a local also its function
    mentions: list[Mention] = field(default_factory=list)
    kind: Kind = Kind.STR
    storage: Storage = Storage.PYTHON
    split: bool = False  # its assignments are cut into words
    splits_values: bool = True  # how a table is read
    optional: bool = False  # None stands for unset
    starts_empty: bool = False
    exported: bool = False  # somewhere in the script
    reexported: bool = False  # an assignment updates the caller's export, if there is one
    arithmetic: bool = False  # declare -i
    local_to: n.Function | None = None
    shadowed_in: list[n.Function] = field(default_factory=list)  # local there, seen by callees
    alias: Expr | None = None  # what reads use, where it needs no variable of its own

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
    def early_reads(self) -> set[n.Node]:
        """Those ahead of every assignment, unless a function holds one."""
        if any(one.function for one in self.writes):
            return set()
        return {one.node for one in takewhile(lambda one: not one.writes, self.mentions)}

    @cached_property
    def is_array(self) -> bool:
        """To bash, which never exports one; Python may hold it as any kind of list."""
        return any(mention.array for mention in self.writes)

    @cached_property
    def sparse(self) -> bool:
        """Is it an array that may have gaps? Its list holds None in them."""
        return self.kind is Kind.ARRAY and any(map(_may_leave_gap, self.writers))

    @property
    def type(self) -> Type:
        types = {Kind.STR: Type.STR, Kind.INT: Type.INT, Kind.ARRAY: Type.LIST}
        return Type.LIST if self.kind is Kind.WORDS else types.get(self.kind, Type.OTHER)


class Variables:
    """`plain` holds the keys for which an earlier attempt showed that an idiom does not fit."""

    def __init__(self, job: Job, usage: Usage, sourced: Sourced, plain: set[str]) -> None:
        self.usage, self.sourced, self.plain = usage, sourced, plain
        self.facts, self.rules, self.from_caller = job.facts, job.rules, job.from_caller
        self.by_key: dict[str, Variable] = {}
        self._by_node: dict[tuple[n.Node, str], Variable] = {}
        self._locals: dict[tuple[n.Function, str], int] = {}
        self.has_sources = bool(sourced.effects) or "every value" in plain
        self.exports_all = "allexport" in usage.options
        # A local is exported if the variable that it hides is.
        self._exported = {name for _, name, flags in self._declarations() if "x" in flags}
        self._exported |= _ALWAYS_EXPORTED
        self._bind()
        for variable in self.by_key.values():
            self._classify(variable)
        self._find_integers()

    @cached_property
    def _by_scope(self) -> dict[n.Function, list[Variable]]:
        found = defaultdict(list)
        for variable in self.by_key.values():
            for function in [variable.local_to] if variable.local_to else variable.shadowed_in:
                found[function].append(variable)
        return found

    def declared_in(self, function: n.Function) -> list[Variable]:
        """Its locals, whether Python holds them as locals or not."""
        return self._by_scope.get(function, [])

    def at(self, node: n.Node, name: str) -> Variable:
        return self._by_node.get((self.usage.originals.get(node, node), name)) or self.named(name)

    def find(self, node: n.Node, name: str) -> Variable | None:
        """Like `at`, but it makes no new variable."""
        return self._by_node.get((node, name)) or self.by_key.get(name)

    def named(self, name: str) -> Variable:
        if name not in self.by_key:
            self.by_key[name] = Variable(name, name, storage=Storage.ENVIRONMENT)
        return self.by_key[name]

    def _declarations(self) -> Iterator[tuple[n.Declaration, str, str]]:
        for command in self.usage.declarations:
            flags = declared_flags(command)
            for item in command.items if "f" not in flags else ():
                name = item.name if isinstance(item, n.Assignment) else literal_text(item) or ""
                if NAME.fullmatch(name):
                    yield command, name, flags

    def _bind(self) -> None:
        shadowed: dict[str, list[n.Function]] = {}
        for command, name, flags in self._declarations():
            function = self.usage.enclosing(command, n.Function)
            if function and command.builtin in ("local", "declare", "typeset") and "g" not in flags:
                written = [one for one in self.usage.inside(command) if one.name == name]
                start = min((one.position for one in written if one.writes), default=0)
                self._locals.setdefault((function, name), start or command.span.start)
        by_function: dict[tuple[n.Function | None, str], list[Mention]] = defaultdict(list)
        leaking: dict[str, set[n.Function | None]] = {}
        for name in {name for _, name in self._locals}:
            mentions = self.usage.of(name)
            for one in mentions:
                by_function[one.function, name].append(one)
            if any(map(self._reads_outer_value, mentions)):
                leaking[name] = {one.function for one in mentions if one.writes}
        for (function, name), start in self._locals.items():
            written_elsewhere = any(one is not function for one in leaking.get(name, ()))
            if written_elsewhere or self._seen_elsewhere(function, name, start, by_function):
                shadowed.setdefault(name, []).append(function)
        for name, functions in shadowed.items():
            for function in functions:
                del self._locals[function, name]
        for name, mentions in self.usage.mentions.items():
            for mention in mentions if NAME.fullmatch(name) else ():
                start = self._locals.get((mention.function, name), -1) if mention.function else -1
                owner = mention.function if 0 <= start <= mention.position else None
                key = f"{name}@{owner.span.start}" if owner else name
                variable = self.by_key.setdefault(key, Variable(name, key, local_to=owner))
                variable.mentions.append(mention)
                variable.shadowed_in = [] if owner else shadowed.get(name, [])
                self._by_node[mention.node, name] = variable

    def _seen_elsewhere(
        self,
        function: n.Function,
        name: str,
        start: int,
        by_function: dict[tuple[n.Function | None, str], list[Mention]],
    ) -> bool:
        """Does a local's scope differ from that of a Python local?"""
        for callee in self.usage.callees(function):
            own_start = self._locals.get((callee, name))
            for one in by_function.get((callee, name), ())[:1]:
                if own_start is None or one.position < own_start:
                    return True
        own = [one for one in by_function[function, name] if one.position >= start]
        block = self.usage.enclosing(own[0].node, n.Block) if own else None
        return block is not None and any(block not in self.usage.ancestors(one.node) for one in own)

    def _reads_outer_value(self, mention: Mention) -> bool:
        """In `local a=1 b=$a`, the read sees the variable that the local is about to hide."""
        command = None if mention.writes else self.usage.enclosing(mention.node, n.Declaration)
        return command is not None and any(
            isinstance(item, n.Assignment)
            and item.name == mention.name
            and item.span.end <= mention.position
            for item in command.items
        )

    def _classify(self, variable: Variable) -> None:
        name, writes, reads = variable.name, variable.writes, variable.reads
        flags = ""
        for mention in variable.mentions:
            if isinstance(parent := self.usage.parents.get(mention.node), n.Declaration):
                flags += declared_flags(parent)
        variable.exported = self.exports_all or name in self._exported
        variable.arithmetic = "i" in flags
        if "A" in flags or (writes and name in self.sourced.all.mappings):
            variable.kind = Kind.MAPPING
        elif any(mention.array for mention in writes):
            variable.kind = Kind.ARRAY
        assigned = [mention for mention in writes if not _unsets(mention)]
        defaulted = any(
            isinstance(one.node, n.Param) and one.node.operator in DEFAULTING for one in reads
        )
        read_first = bool(reads) and not variable.mentions[0].writes and not reads[0].function
        is_input = defaulted or read_first or name in self.from_caller
        known = self.rules.is_known_variable(name)
        variable.reexported = known or (not variable.local_to and is_input)
        variable.reexported |= name in self.sourced.all.exported
        # Assigned and never read: it can only be meant to override a sourced file's export.
        variable.reexported |= self.has_sources and not (
            reads or variable.local_to or name.islower()
        )
        variable.starts_empty = bool(variable.local_to) or (
            name.islower() and not (is_input or known or self.has_sources or variable.exported)
        )
        scoped = variable.local_to or variable.shadowed_in
        if (
            variable.kind is Kind.STR
            and not scoped
            and name != "IFS"
            and f"{name} python" not in self.plain
        ) and all(self.is_exported(variable, one.node) is Truth.YES for one in assigned):
            variable.storage = Storage.ENVIRONMENT
        if variable.kind is Kind.STR and variable.storage is Storage.PYTHON and name != "IFS":
            variable.optional = self._is_unset_at_step(variable) or any(
                self._tells_unset(variable, mention) for mention in reads
            )

    def _is_unset_at_step(self, variable: Variable) -> bool:
        steps = self.sourced.unset_at.get(variable.name, ())
        if variable.local_to:
            return any(self.usage.enclosing(one, n.Function) is variable.local_to for one in steps)
        return bool(steps and variable.writes)

    def is_environment_only(self, name: str) -> bool:
        return self.named(name).storage is Storage.ENVIRONMENT

    def is_exported(self, variable: Variable, writer: n.Node) -> Truth:
        if variable.name in _ALWAYS_EXPORTED:
            return Truth.YES
        if not variable.exported:
            return Truth.NO
        writer = self.usage.originals.get(writer, writer)
        parent = self.usage.parents.get(writer)
        if isinstance(parent, n.Declaration) and "x" in declared_flags(parent):
            return Truth.YES
        return self.facts.exported(writer, variable.name)

    def is_read_from_outside(self, variable: Variable, node: n.Node) -> bool:
        """Does this read come ahead of every assignment?"""
        if variable.kind is not Kind.STR or variable.local_to or variable.name == "IFS":
            return False
        return node in variable.early_reads and not self.usage.repeats(node)

    def _tells_unset(self, variable: Variable, mention: Mention) -> bool:
        node = mention.node
        if node in self.sourced.effects:
            return False  # the facts say that by name
        if not self.facts.read(node).may_be_unset or self.is_read_from_outside(variable, node):
            return False
        if isinstance(node, n.Word):
            return not isinstance(self.usage.parents.get(node), n.BinaryTest)
        if isinstance(node, n.Param) and node.operator in DEFAULTING:
            return node.operator in UNSET_AWARE
        return not isinstance(node, n.Assignment) and self.must_be_set(node)

    def must_be_set(self, node: n.Node) -> bool:
        """Can `set -u` be on where this is read?"""
        holders = (one for one in self.usage.ancestors(node) if one in self.facts.settings)
        holder = next(holders, None)
        if holder is not None and self.facts.before(holder).nounset is not Truth.MAYBE:
            return self.facts.before(holder).nounset is Truth.YES
        return self._ever_nounset

    @cached_property
    def _ever_nounset(self) -> bool:
        return "nounset" in self.usage.options | self.sourced.all.options or any(
            one.nounset is Truth.YES for one in self.facts.settings.values()
        )

    def _find_integers(self) -> None:
        chosen = {
            variable
            for variable in self.by_key.values()
            if variable.kind is Kind.STR
            and variable.storage is Storage.PYTHON
            and not (variable.optional or variable.shadowed_in or variable.key in self.plain)
            and variable.name not in self.sourced.all.assigned
            and not any(self._may_be_text(mention) for mention in variable.reads)
        }
        users: dict[str, set[Variable]] = defaultdict(set)
        for variable in chosen:
            for writer in variable.writers:
                for mention in self.usage.inside(writer):
                    read = self._by_node.get((mention.node, mention.name))
                    users[read.key if read else ""].add(variable)
        doubtful = set(chosen)
        while doubtful:
            variable = doubtful.pop()
            if not all(self._gives_integer(variable, one, chosen) for one in variable.writers):
                chosen.remove(variable)
                doubtful |= users[variable.key] & chosen
        for variable in chosen:
            variable.kind = Kind.INT

    def _may_be_text(self, read: Mention) -> bool:
        if isinstance(read.node, n.Param) and read.node.operator in DEFAULTING:
            return True  # 0 is false in Python
        shape = self.facts.reads.get(read.node)
        return shape is not None and (
            shape.may_be_unset or shape.inherited and not shape.overridable
        )

    def _gives_integer(self, variable: Variable, writer: n.Node, chosen: set[Variable]) -> bool:
        match writer:
            case n.ArithAssign() | n.Increment():
                return True
            case n.Assignment() if variable.arithmetic:
                return True
            case n.Assignment(value=n.Word() as word, append=False):
                return self._is_integer(word, chosen)
            case n.For(words=(word,)) if counted_by(word):
                counts = counted_by(word)
                return all(self._is_integer(one, chosen) for one in counts)
            case n.For(words=(word,)) if (found := brace_range(word)) is not None:
                return found[1] <= 1
            case n.For(words=words) if words:
                return all(self._is_integer(word, chosen) for word in words)
        return False

    def _is_integer(self, word: n.Word, chosen: set[Variable]) -> bool:
        if (text := literal_text(word)) is not None:
            return is_decimal(text)
        match [part for part, _ in flat_parts(word)]:
            case [n.ArithSub()] | [n.Param(prefix="#")] | [n.Param(name="#" | "?")]:
                return True
            case [n.Param(operator="", index=None, prefix="") as param]:
                return self.at(param, param.name) in chosen
            case [n.CommandSub(body=n.Block(commands=(command,)))]:
                last = command.commands[-1] if isinstance(command, n.Pipeline) else command
                return isinstance(last, n.Simple) and command_name(last) in ("wc", "shuf")
        return False


def counted_by(word: n.Word) -> tuple[n.Word, ...]:
    """The operands, if the word is `$(seq FIRST LAST)` or `$(seq LAST)`."""
    match word.parts:
        case (n.CommandSub(body=n.Block(commands=(n.Simple() as command,))),):
            plain = not (command.assignments or command.redirects)
            if plain and command_name(command) == "seq" and len(command.words) <= 3:
                return command.words[1:]
    return ()


def _may_leave_gap(writer: n.Node) -> bool:
    match writer:
        case n.Assignment(index=n.Subscript(key=key)):
            return literal_text(key) != "0"
        case n.Assignment(value=n.ArrayLiteral(elements=elements)):
            places = enumerate(one.index for one in elements)
            return any(index and literal_text(index.key) != str(at) for at, index in places)
        case n.ArithAssign(target=target) | n.Increment(target=target):
            return target.index is not None
        case n.Simple(words=words) if command_name(writer) == "unset":
            return any("[" in written_text(word) for word in words)
    return False


def _unsets(mention: Mention) -> bool:
    return isinstance(mention.node, n.Simple) and command_name(mention.node) == "unset"
