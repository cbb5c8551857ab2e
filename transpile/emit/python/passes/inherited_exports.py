"""Put off updating inherited exports until a program can see them, and then do it in one call.

`NNODES=2` changes the environment too if the caller exported NNODES. Lowering writes an update
after each such assignment.
"""

from transpile.emit.python import tree as py
from transpile.emit.python.passes.data_flow import DataFlow
from transpile.emit.python.plan.initial_values import SET_BY_BASH
from transpile.emit.python.plan.variable_plan import Kind
from transpile.emit.python.plan.variable_scopes import Variables

Updates = dict[str, py.Expr]  # by the variable's shell name

_PRINT = py.FixedName("print")
_UPDATE = "update_if_exported"
# These start no program, and read no variable but those that they are given by name.
_PURE_HELPERS = frozenset(
    """absolute fnmatch remove_prefix remove_suffix resource unescape
    basename calculate calculated_number carrying_on column cut date differ dirname
    divide divisor element env export first_lines first_word flags integer item
    last_lines lookup matches nth_line number numeric os overrides platform precise_date
    printed_count printed_integer pwd random re regex_match remainder seq setting shlex
    split_lines substitute substring sys test time trim_end trim_start unset
    glued inclusive_range present read_fields unquoted update_if_exported words""".split()
)
# So do these, but they can set off a trap.
_FALLIBLE_HELPERS = frozenset(
    """append argument bc cd cd_back compare_words has_content
    checked complain count_lines echo_text failure file_test
    find_folder makedirs mkdir printf read_file read_input read_result realpath required
    STATE set_limit shift stop touch write""".split()
)
QUIET_HELPERS = _PURE_HELPERS | _FALLIBLE_HELPERS
_EXPLANATION = (
    "# As in bash: if the caller exported one of these names, programs get its new value."
)
_READ_BY_HELPERS = frozenset({"LANG", "LC_ALL", "LC_COLLATE", "OLDPWD", "PWD", "TMPDIR", "TZ"})
_FUNCTIONS = (py.SymbolKind.FUNCTION, py.SymbolKind.FUNCTION_VARIABLE)


def gather_export_updates(module: py.LauncherModule, variables: Variables) -> None:
    has_traps = variables.has_traps
    for function in module.function_defs:
        _Gatherer(variables, has_traps, returning_ends_job=False).settle(function.body)
    gatherer = _Gatherer(variables, has_traps, returning_ends_job=not has_traps)
    left = gatherer.gather(module.main.body)
    if has_traps:
        _append_update(module.main.body, left)


def explain_export_updates(module: py.LauncherModule, variables: Variables) -> None:
    """Say what the call is for, where the reader of `main` first meets it."""
    statements = list(py.statements_in([module.main, *module.function_defs]))
    calls = (one for one in statements if isinstance(one, py.ExprStatement))
    first = next((one for one in calls if py.is_call_of(one.value, _UPDATE)), None)
    for block in (block for one in statements for block in py.blocks_of(one)):
        if first and first in block:
            block.insert(block.index(first), py.CommentLine(_EXPLANATION))


def _updates_of(statement: py.Statement) -> Updates:
    """What it updates, if it is an update whose values can as well be read later."""
    if not isinstance(statement, py.ExprStatement) or statement.comment:
        return {}
    given = py.call_arguments(statement.value, _UPDATE)
    if len(given) != 1 or not isinstance(given[0], py.Keyword):
        return {}
    name, value = given[0].name, given[0].value
    holder = value.owner if isinstance(value, py.Attribute) else value
    return {name: value} if isinstance(holder, py.Name) and name not in _READ_BY_HELPERS else {}


def _exported_by(statement: py.Statement) -> list[str]:
    value = statement.value if isinstance(statement, py.ExprStatement) else py.NONE
    return [one.name for one in py.call_arguments(value, "export") if isinstance(one, py.Keyword)]


def _append_update(suite: py.Suite, updates: Updates, before: py.Statement | None = None) -> None:
    """Add the call at the end, but above the comments and the first lines of the next command."""
    if not updates:
        return
    values = {node for value in updates.values() for node in value.nodes}
    place = len(suite)
    while before and place:
        last = suite[place - 1]
        prepares = isinstance(last, py.Assign) and last.origin == before.origin
        sets_value = any(
            py.Name(one.symbol) in values for one in py.names_in([last]) if one.written
        )
        if sets_value or not (prepares or isinstance(last, py.CommentLine)):
            break
        place -= 1
    suite.insert(place, py.ExprStatement(py.call(_UPDATE, *py.keywords(updates.items()))))


class _Gatherer:
    def __init__(self, variables: Variables, has_traps: bool, returning_ends_job: bool) -> None:
        self._variables = variables
        self._has_traps = has_traps
        self._returning_ends_job = returning_ends_job
        self._quiet = _PURE_HELPERS if has_traps else QUIET_HELPERS

    def settle(self, suite: py.Suite) -> None:
        _append_update(suite, self.gather(suite))

    def gather(self, suite: py.Suite) -> Updates:
        """Move the suite's updates down, and return those that are still due at its end."""
        result: py.Suite = []
        due: Updates = {}
        for statement in suite:
            if updates := _updates_of(statement):
                due |= updates
                continue
            if due and self._observes(statement, due):
                _append_update(result, due, before=statement)
                due = {}
            for name in _exported_by(statement):
                due.pop(name, None)
            due |= self._gather_inside(statement, due)
            result.append(statement)
        suite[:] = result
        return due

    def _gather_inside(self, statement: py.Statement, due: Updates) -> Updates:
        """Take out of its blocks the updates that can follow the whole statement."""
        if isinstance(statement, py.FunctionDef):
            _Gatherer(self._variables, self._has_traps, False).settle(statement.body)
            return {}
        inside = list(py.statements_in([statement]))
        found = {name: value for one in inside for name, value in _updates_of(one).items()}
        if not found:
            return {}
        is_quiet = not self._observes(statement, found)
        sure = DataFlow([]).sure_to_assign(statement) if is_quiet else set()
        end = max((one.origin.end for one in inside if one.origin), default=0)
        movable: Updates = {
            name: value
            for name, value in found.items()
            if isinstance(value, py.Name)
            and (name in due or value.symbol in sure or self._is_current(value.symbol, end))
        }
        lifted = movable if is_quiet else {}
        _remove_updates(statement, lifted)
        for block in py.blocks_of(statement):
            left = self.gather(block)
            if py.leaves(block):
                continue
            if isinstance(statement, py.IfChain):
                lifted |= {name: left.pop(name) for name in list(left) if name in movable}
            _append_update(block, left)
        return lifted

    def _is_current(self, symbol: py.PythonSymbol, place: int) -> bool:
        """Does the variable hold the environment's value there, on paths that did not assign it?"""
        variable = self._variables.by_symbol.get(symbol)
        if not variable or variable.local_to or variable.shadowed_in or variable.starts_empty:
            return False
        inherits = variable.kind is Kind.STR and variable.name not in SET_BY_BASH
        # Without a later read it would need a first value, and bash steps would not hand it back.
        return inherits and any(one.position > place for one in variable.reads)

    def _observes(self, statement: py.Statement, names: Updates) -> bool:
        """Can it tell whether the environment has the new values of these variables?"""
        nodes = [node for line in py.lines_in([statement]) for node in line]
        readers = [py.call_arguments(one, "integer", "divisor", "printed_integer") for one in nodes]
        printed = [
            one for one in nodes if isinstance(one, py.FunctionCall) and one.function == _PRINT
        ]
        # These texts are only shown.
        labels = {id(one[1]) for one in readers if one}
        labels |= {id(text) for one in printed for text in one.arguments}
        return self._leaves(statement) or any(
            (isinstance(node, py.HelperName) and node.name not in self._quiet)
            or (isinstance(node, py.Name) and node.symbol.kind in _FUNCTIONS)
            or (isinstance(node, py.FunctionCall) and isinstance(node.function, py.Name))
            # As in env("NAME").
            or (isinstance(node, py.Str) and node.constant in names and id(node) not in labels)
            or (self._has_traps and node == py.global_name("sys.exit"))
            for node in nodes
        )

    def _leaves(self, statement: py.Statement, in_loop: bool = False) -> bool:
        """Can control go on at another place than after it?"""
        if isinstance(statement, py.Jump):
            is_loop_jump = statement.keyword in ("break", "continue")
            return not (in_loop if is_loop_jump else self._returning_ends_job)
        in_loop = in_loop or isinstance(statement, py.ForLoop | py.WhileLoop)
        inside = (one for block in py.blocks_of(statement) for one in block)
        # The `finally` of a function gives its locals their outer values back.
        return isinstance(statement, py.FunctionDef | py.TryFinally) or any(
            self._leaves(one, in_loop) for one in inside
        )


def _remove_updates(statement: py.Statement, names: Updates) -> None:
    for block in py.blocks_of(statement):
        block[:] = [one for one in block if names.keys().isdisjoint(_updates_of(one))]
        for one in block:
            _remove_updates(one, names)
