"""Which variables code may read before it has assigned them."""

from transpile.emit.python import tree as py

Symbols = set[py.PythonSymbol]


class DataFlow:
    def __init__(self, functions: list[py.FunctionDef]) -> None:
        self._functions = {one.symbol: one for one in functions}
        self._exposed: dict[py.PythonSymbol, Symbols] = {}
        self._mentioned: dict[py.PythonSymbol, Symbols] = {}

    def exposed(self, suite: py.Suite) -> Symbols:
        """What the code may read with no assignment of its own ahead."""
        found: Symbols = set()
        self._follow(suite, set(), found)
        return found

    def exposed_by(self, function: py.PythonSymbol) -> Symbols:
        if function not in self._exposed:
            self._exposed[function] = set()  # for a recursive call
            self._exposed[function] = self.exposed([self._functions[function]])
        return self._exposed[function]

    def sure_to_assign(self, statement: py.Statement) -> Symbols:
        return self._statement(statement, set(), set())

    def mentioned(self, suite: py.Suite) -> Symbols:
        """What the code mentions, itself or through the functions that it calls."""
        found, pending = set(), py.symbols_in(suite)
        while pending:
            symbol = pending.pop()
            found.add(symbol)
            if symbol in self._functions:
                if symbol not in self._mentioned:
                    self._mentioned[symbol] = py.symbols_in([self._functions[symbol]])
                pending |= self._mentioned[symbol] - found
        return found

    def _line(self, nodes: list[py.Expr], assigned: Symbols, found: Symbols) -> Symbols:
        """Note the line's reads in `found`, and return its writes."""
        written = set()
        for name in (one for one in nodes if isinstance(one, py.Name)):
            if name.written:
                written.add(name.symbol)
            elif name.symbol in self._functions:
                needed = self.exposed_by(name.symbol) - assigned
                found |= {one for one in needed if one.kind is not py.SymbolKind.LOCAL}
            elif name.symbol not in assigned:
                found.add(name.symbol)
        return written

    def _follow(self, suite: py.Suite, assigned: Symbols, found: Symbols) -> Symbols:
        """Extend `assigned` by what is sure to be assigned at the end, and return the additions."""
        added: Symbols = set()
        for statement in suite:
            new = self._statement(statement, assigned, found)
            added |= new - assigned
            assigned |= new
        return added

    def _statement(self, statement: py.Statement, assigned: Symbols, found: Symbols) -> Symbols:
        """What it is sure to assign."""
        outcomes = []
        for line, body in py.clauses_of(statement):
            bound = self._line(py.nodes_of(line), assigned, found) - assigned
            assigned |= bound
            added = self._follow(body, assigned, found)
            assigned -= added | bound
            if not py.leaves(body):
                outcomes.append(added | bound)
        if isinstance(statement, py.FunctionDef):
            return {statement.symbol}
        if isinstance(statement, py.IfChain):
            return set.intersection(*outcomes) if statement.is_complete and outcomes else set()
        may_stop = isinstance(statement, py.With) and py.is_call_of(
            statement.context, "carrying_on"
        )
        if may_stop or isinstance(statement, py.ForLoop | py.WhileLoop):
            return set()
        return set().union(*outcomes)
