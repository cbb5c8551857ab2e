"""Tell the script's variables apart by scope, and decide where each is held."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cached_property

from transpile.emit.python import tree as py
from transpile.emit.python.plan.fold_plan import FoldPlan
from transpile.emit.python.plan.revisions import Revision, Revisions
from transpile.emit.python.plan.sourced import Sourced
from transpile.emit.python.plan.variable_plan import Kind, Storage, VariablePlan
from transpile.model.index.builtin_options import declared_flags
from transpile.model.index.mentions import NAME, Mention
from transpile.model.ir.facts import Truth
from transpile.model.job import Job
from transpile.rewrite.fold.recipes import APPLY_OPTIONS
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text

# Every caller has these exported.
_ALWAYS_EXPORTED = frozenset({"PATH", "HOME"})
UNSET_AWARE = frozenset({"-", "=", "+", "?"})
DEFAULTING = UNSET_AWARE | {":-", ":=", ":+", ":?"}


class Variables:
    """The plan of each variable. Word lists and integers are chosen afterwards."""

    def __init__(
        self, job: Job, sourced: Sourced, revisions: Revisions, fold: FoldPlan | None = None
    ) -> None:
        self.fold = fold
        self.index, self.sourced, self.revisions = sourced.index, sourced, revisions
        self.facts, self.rules, self.from_caller = job.facts, job.rules, job.from_caller
        self.by_symbol: dict[py.PythonSymbol, VariablePlan] = {}
        self._by_node: dict[tuple[n.Node, str], VariablePlan] = {}
        self._locals: dict[tuple[n.Function, str], int] = {}
        self.has_sources = bool(sourced.effects) or revisions.has(
            Revision.BASH_MAY_TOUCH_ANY_VARIABLE
        )
        self._has_unknown_exports = sourced.all.any_name or revisions.has(
            Revision.BASH_MAY_TOUCH_ANY_VARIABLE
        )
        self.has_traps = bool(self.index.named("trap")) or "trap" in sourced.all.commands
        self.exports_all = "allexport" in self.index.options
        # A local is exported if the variable that it hides is.
        self._exported = {name for _, name, flags in self._declarations() if "x" in flags}
        self._exported |= _ALWAYS_EXPORTED
        self._bind()
        for variable in self.by_symbol.values():
            if not (fold and fold.plan_field(variable)):
                self._classify(variable)

    @cached_property
    def _by_scope(self) -> dict[n.Function, list[VariablePlan]]:
        found = defaultdict(list)
        for variable in self.by_symbol.values():
            for function in [variable.local_to] if variable.local_to else variable.shadowed_in:
                found[function].append(variable)
        return found

    def declared_in(self, function: n.Function) -> list[VariablePlan]:
        """Its locals, whether Python holds them as locals or not."""
        return self._by_scope.get(function, [])

    def at(self, node: n.Node, name: str) -> VariablePlan:
        return self._by_node.get((self.index.originals.get(node, node), name)) or self.named(name)

    def find(self, node: n.Node, name: str) -> VariablePlan | None:
        """Like `at`, but it makes no new variable."""
        return self._by_node.get((node, name)) or self.by_symbol.get(py.PythonSymbol(name))

    def named(self, name: str) -> VariablePlan:
        symbol = py.PythonSymbol(name)
        if symbol not in self.by_symbol:
            self.by_symbol[symbol] = VariablePlan(name, symbol, storage=Storage.ENVIRONMENT)
        return self.by_symbol[symbol]

    def _declarations(self) -> Iterator[tuple[n.Declaration, str, str]]:
        for command in self.index.declarations:
            flags = declared_flags(command)
            for item in command.items if "f" not in flags else ():
                name = item.name if isinstance(item, n.Assignment) else literal_text(item) or ""
                if NAME.fullmatch(name):
                    yield command, name, flags

    def _bind(self) -> None:
        shadowed: dict[str, list[n.Function]] = {}
        for command, name, flags in self._declarations():
            function = self.index.enclosing(command, n.Function)
            if function and command.builtin in ("local", "declare", "typeset") and "g" not in flags:
                written = [one for one in self.index.inside(command) if one.name == name]
                start = min((one.position for one in written if one.writes), default=0)
                self._locals.setdefault((function, name), start or command.span.start)
        by_function: dict[tuple[n.Function | None, str], list[Mention]] = defaultdict(list)
        leaking: dict[str, set[n.Function | None]] = {}
        for name in {name for _, name in self._locals}:
            mentions = self.index.of(name)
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
        for name, mentions in self.index.mentions.items():
            for mention in mentions if NAME.fullmatch(name) else ():
                start = self._locals.get((mention.function, name), -1) if mention.function else -1
                owner = mention.function if 0 <= start <= mention.position else None
                symbol = py.PythonSymbol(name)
                if owner:
                    symbol = py.PythonSymbol(name, py.SymbolKind.LOCAL, owner.span.start)
                new = VariablePlan(name, symbol, local_to=owner)
                variable = self.by_symbol.setdefault(symbol, new)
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
        for callee in self.index.callees(function):
            own_start = self._locals.get((callee, name))
            for one in by_function.get((callee, name), ())[:1]:
                if own_start is None or one.position < own_start:
                    return True
        own = [one for one in by_function[function, name] if one.position >= start]
        block = self.index.enclosing(own[0].node, n.Block) if own else None
        return block is not None and any(block not in self.index.ancestors(one.node) for one in own)

    def _reads_outer_value(self, mention: Mention) -> bool:
        """In `local a=1 b=$a`, the read sees the variable that the local is about to hide."""
        command = None if mention.writes else self.index.enclosing(mention.node, n.Declaration)
        return command is not None and any(
            isinstance(item, n.Assignment)
            and item.name == mention.name
            and item.span.end <= mention.position
            for item in command.items
        )

    def _classify(self, variable: VariablePlan) -> None:
        name, writes, reads = variable.name, variable.writes, variable.reads
        flags = ""
        for mention in variable.mentions:
            if isinstance(parent := self.index.parents.get(mention.node), n.Declaration):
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
        variable.reexported |= self._has_unknown_exports and not (
            reads or variable.local_to or name.islower()
        )
        variable.marked = name in self.sourced.all.marked or (
            (self.has_sources or bool(assigned)) and any(map(self._exports_unset, reads))
        )
        variable.starts_empty = bool(variable.local_to) or (
            name.islower() and not (is_input or known or self.has_sources or variable.exported)
        )
        scoped = variable.local_to or variable.shadowed_in
        if (
            variable.kind is Kind.STR
            and not scoped
            and name != "IFS"
            and not self.revisions.has(Revision.HELD_IN_PYTHON, variable.symbol)
        ) and all(self.is_exported(variable, one.node) is Truth.YES for one in assigned):
            variable.storage = Storage.ENVIRONMENT
        if variable.kind is Kind.STR and variable.storage is Storage.PYTHON and name != "IFS":
            variable.optional = self._is_unset_at_step(variable) or any(
                self._tells_unset(variable, mention) for mention in reads
            )

    def _exports_unset(self, mention: Mention) -> bool:
        """Is it the `NAME` of `export NAME`, where the variable may have no value?"""
        command = self.index.parents.get(mention.node)
        exports = isinstance(command, n.Declaration) and "x" in declared_flags(command)
        is_bare = exports and isinstance(mention.node, n.Word)
        return is_bare and self.facts.read(mention.node).may_be_unset

    def _is_unset_at_step(self, variable: VariablePlan) -> bool:
        steps = self.sourced.unset_at.get(variable.name, ())
        if variable.local_to:
            return any(self.index.enclosing(one, n.Function) is variable.local_to for one in steps)
        return bool(steps and variable.writes)

    def is_of_recipe(self, variable: VariablePlan) -> bool:
        """Is it a field of a fold, or its options? Those are no variables of the shell."""
        return self.fold is not None and variable.name in (APPLY_OPTIONS, *self.fold.fields)

    def is_environment_only(self, name: str) -> bool:
        return self.named(name).storage is Storage.ENVIRONMENT

    def is_exported(self, variable: VariablePlan, writer: n.Node) -> Truth:
        if variable.name in _ALWAYS_EXPORTED:
            return Truth.YES
        if not variable.exported:
            return Truth.NO
        writer = self.index.originals.get(writer, writer)
        parent = self.index.parents.get(writer)
        if isinstance(parent, n.Declaration) and "x" in declared_flags(parent):
            return Truth.YES
        return self.facts.exported(writer, variable.name)

    def is_read_from_outside(self, variable: VariablePlan, node: n.Node) -> bool:
        """Does this read come ahead of every assignment?"""
        if variable.kind is not Kind.STR or variable.local_to or variable.name == "IFS":
            return False
        if self.is_of_recipe(variable):
            return False
        return node in variable.early_reads and not self.index.repeats(node)

    def _tells_unset(self, variable: VariablePlan, mention: Mention) -> bool:
        node = mention.node
        if node in self.sourced.effects:
            return False  # `unset_at` covers what a bash step reads
        if not self.facts.read(node).may_be_unset or self.is_read_from_outside(variable, node):
            return False
        if isinstance(node, n.Word):
            return not isinstance(self.index.parents.get(node), n.BinaryTest)
        if isinstance(node, n.Param) and node.operator in DEFAULTING:
            return node.operator in UNSET_AWARE
        return not isinstance(node, n.Assignment) and self.must_be_set(node)

    def must_be_set(self, node: n.Node) -> bool:
        """Can `set -u` be on where this is read?"""
        holders = (one for one in self.index.ancestors(node) if one in self.facts.settings)
        holder = next(holders, None)
        if holder is not None and self.facts.before(holder).nounset is not Truth.MAYBE:
            return self.facts.before(holder).nounset is Truth.YES
        return self._ever_nounset

    @cached_property
    def _ever_nounset(self) -> bool:
        return "nounset" in self.sourced.shell_options or any(
            one.nounset is Truth.YES for one in self.facts.settings.values()
        )


def _unsets(mention: Mention) -> bool:
    return isinstance(mention.node, n.Simple) and command_name(mention.node) == "unset"
