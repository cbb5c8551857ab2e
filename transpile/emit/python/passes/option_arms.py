"""Find the loop in `main` that reads the command line, and the options that its branches test."""

from dataclasses import dataclass

from transpile.emit.python import tree as py

_VARIABLE = py.FixedName("...")  # stands for an arm's own variable when arms are compared


@dataclass(eq=False)
class OptionArm:
    """A branch that is taken for certain options."""

    clause: py.IfClause
    subject: py.Expr
    spellings: tuple[str, ...]
    by_prefix: bool

    @property
    def name(self) -> str:
        """The longest spelling; one of getopts gets its dash back."""
        name = max(self.spellings, key=len)
        return name.removesuffix("=") if name.startswith("-") else f"-{name}"

    @property
    def ending(self) -> str:
        return "=" if self.spellings[0].endswith("=") else ""

    @property
    def takes_value(self) -> bool:
        stores = [one for one in self.clause.body if isinstance(one, py.Assign | py.AugAssign)]
        read = {one.symbol for one in py.names_in([*stores]) if not one.written}
        given = {py.ARGUMENT_LIST, py.PythonSymbol("OPTARG")}
        if self.by_prefix:
            given |= py.symbols_in([py.ExprStatement(self.subject)])
        return not given.isdisjoint(read)

    @property
    def assignment(self) -> py.Assign | None:
        """Where it stores the option's value, if it does no more than that and shift."""
        code = list(filter(py.is_code, self.clause.body))
        stores = [one for one in code if isinstance(one, py.Assign)]
        if len(stores) != 1 or not all(isinstance(one, py.SimpleStatement) for one in code):
            return None
        target = stores[0].target
        if not isinstance(target, py.Name) or not self.takes_value:
            return None
        mentions = [one for one in py.names_in(code) if one.symbol == target.symbol]
        return stores[0] if len(mentions) == 1 else None

    @property
    def variable(self) -> py.PythonSymbol | None:
        target = self.assignment.target if self.assignment else None
        return target.symbol if isinstance(target, py.Name) else None

    @property
    def form(self) -> tuple[object, ...]:
        """Equal for arms that differ only in their option and their variable."""
        lines = [
            (_VARIABLE, one.value)
            if isinstance(one, py.Assign)
            else (getattr(one, "keyword", type(one)), *py.clauses_of(one)[0][0])
            for one in filter(py.is_code, self.clause.body)
        ]
        return (self.by_prefix, self.ending, *lines)

    def overlaps(self, other: "OptionArm") -> bool:
        """Can one argument be for both?"""
        return any(
            mine == theirs
            or (self.by_prefix and theirs.startswith(mine))
            or (other.by_prefix and mine.startswith(theirs))
            for mine in self.spellings
            for theirs in other.spellings
        )


@dataclass
class OptionLoop:
    loop: py.ForLoop | py.WhileLoop
    chain: py.IfChain
    arms: list[OptionArm]  # the chain's clauses, up to the first that tests something else
    uses_getopts: bool


def option_loop(main: py.Suite) -> OptionLoop | None:
    for loop in main:
        if not isinstance(loop, py.ForLoop | py.WhileLoop):
            continue
        for place, chain in enumerate(loop.body):
            if not isinstance(chain, py.IfChain):
                continue
            header = py.ExprStatement(loop.items if isinstance(loop, py.ForLoop) else loop.test)
            read = py.symbols_in([header, *loop.body[:place]])
            uses_getopts = py.OPTION_PARSER in read
            if py.ARGUMENT_LIST in read and (arms := _arms(chain, uses_getopts)):
                return OptionLoop(loop, chain, arms, uses_getopts)
    return None


def _arms(chain: py.IfChain, uses_getopts: bool) -> list[OptionArm]:
    arms: list[OptionArm] = []
    for clause in chain.clauses:
        arm = _arm(clause, clause.test)
        if arm is None or (arms and arm.subject != arms[0].subject):
            break
        is_option = all(
            one.isalnum() and not arm.by_prefix if uses_getopts else one.startswith("-")
            for one in arm.spellings
        )
        if not is_option or not _is_steady(arm.subject):
            break
        arms.append(arm)
    return arms


def _is_steady(subject: py.Expr) -> bool:
    given = py.call_arguments(subject, "item", "argument")
    return isinstance(subject, py.Name) or bool(given and given[0] == py.ARGV and given[1].constant)


def _arm(clause: py.IfClause, test: py.Expr | None) -> OptionArm | None:
    if isinstance(test, py.BinOp) and test.operator == "or":
        first, second = _arm(clause, test.left), _arm(clause, test.right)
        if not (first and second) or first.by_prefix or second.by_prefix:
            return None
        spellings = first.spellings + second.spellings
        same = first.subject == second.subject
        return OptionArm(clause, first.subject, spellings, False) if same else None
    if isinstance(test, py.BinOp) and test.operator == "==":
        return _arm_for(clause, test.left, (test.right,), by_prefix=False)
    if isinstance(test, py.BinOp) and test.operator == "in" and isinstance(test.right, py.Display):
        return _arm_for(clause, test.left, test.right.items, by_prefix=False)
    if isinstance(test, py.FunctionCall) and isinstance(test.function, py.Attribute):
        if test.function.name == "startswith":
            return _arm_for(clause, test.function.owner, test.arguments, by_prefix=True)
    return None


def _arm_for(
    clause: py.IfClause, subject: py.Expr, texts: tuple[py.Expr, ...], by_prefix: bool
) -> OptionArm | None:
    spellings = tuple(one.constant or "" for one in texts)
    return OptionArm(clause, subject, spellings, by_prefix) if all(spellings) else None
