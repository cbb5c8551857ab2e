"""Turn the like branches of an option loop into a table of options with their defaults.

The loop itself stays, with every branch that does something else, so it behaves as it did.
"""

from collections import defaultdict
from itertools import takewhile

from transpile.emit.python import tree as py
from transpile.emit.python.passes.data_flow import DataFlow
from transpile.emit.python.passes.option_arms import OptionArm, OptionLoop, option_loop
from transpile.emit.python.plan.variable_scopes import Variables

_DEFAULTS = py.PythonSymbol("DEFAULTS", py.SymbolKind.DEFINITION)
_ALIASES = py.PythonSymbol("ALIASES", py.SymbolKind.DEFINITION)
_OPTIONS = py.PythonSymbol("options", py.SymbolKind.TEMPORARY)
_OPTION = py.PythonSymbol("option", py.SymbolKind.TEMPORARY)
_MOST_ARMS = 100  # each is compared with the others, so a longer loop stays as it is


def tabulate_options(module: py.LauncherModule, variables: Variables) -> None:
    body = module.main.body
    found = option_loop(body)
    if found is None:
        return
    _simplify_header(found.loop)
    _join_synonyms(found)
    _read_arguments_directly(found)
    if len(found.arms) > _MOST_ARMS:
        module.options = [_described(arm, None) for arm in found.arms]
        return
    flow = DataFlow(module.function_defs)
    before = body[: body.index(found.loop)]
    defaults = {arm: _default(arm, before, flow) for arm in found.arms}
    module.options = [_described(arm, default) for arm, default in defaults.items()]
    groups = _like_arms(found, _pinned(module, found, variables, flow))
    if not groups:
        return
    assigned = {symbol for one in before for symbol in flow.sure_to_assign(one)}
    moved = [defaults[arm] for arm in groups[0]]
    opening = next((one for one in before if one in moved), None)
    rows = [_row(arm, defaults[arm], body, assigned, opening) for arm in groups[0]]
    entries, layout = zip(*rows, strict=True)
    table = py.Display("{}", entries, py.RowLayout(layout), type=py.Type.OTHER)
    if all(_is_literal(one.value) for one in entries):
        _define(module, _DEFAULTS, table)
        start = py.call("dict", py.read_of(_DEFAULTS))
    else:
        start = table
    body.insert(body.index(found.loop), py.Assign(py.write_to(_OPTIONS), start))
    names = {arm.variable: arm.name for arm in groups[0] if arm.variable}
    for group in groups:
        _merge(module, found, group)
    _read_from_table(module, found.loop, names)


def _simplify_header(loop: py.ForLoop | py.WhileLoop) -> None:
    count = py.call("len", py.ARGV)
    tests = [py.compare(count, sign, py.number(0)) for sign in (">", "!=")]
    if isinstance(loop, py.WhileLoop) and loop.test in tests:
        loop.test = py.ARGV
        first = loop.body[0]
        reads = (py.call("item", py.ARGV, py.number(0)), py.call("argument", py.ARGV, py.number(1)))
        if isinstance(first, py.Assign) and first.value in reads:
            first.value = py.Indexing(py.ARGV, py.number(0))


def _join_synonyms(found: OptionLoop) -> None:
    """Let one branch serve where a later one does the same under another name."""
    firsts: dict[object, OptionArm] = {}
    for later in [arm for arm in found.arms if arm.variable and not arm.by_prefix]:
        first = firsts.setdefault((later.variable, later.form), later)
        has_comments = any(
            isinstance(one, py.CommentLine) or one.comment for one in later.clause.body
        )
        if first is later or has_comments or later.clause.comment:
            continue
        earlier = found.arms[: found.arms.index(later)]
        if any(later.overlaps(one) for one in earlier if one is not first):
            continue
        first.spellings = tuple(dict.fromkeys(first.spellings + later.spellings))
        texts = py.tuple_of(map(py.string, first.spellings))
        first.clause.test = py.compare(first.subject, "in", texts)
        found.arms.remove(later)
        found.chain.clauses.remove(later.clause)


def _read_arguments_directly(found: OptionLoop) -> None:
    """Until a branch shifts, the loop's test has shown that there is a first argument."""
    if not isinstance(found.loop, py.WhileLoop) or found.loop.test != py.ARGV:
        return
    ahead = found.loop.body[: found.loop.body.index(found.chain)]
    if not all(_keeps_arguments(one) for one in filter(py.is_code, ahead)):
        return
    for clause in found.chain.clauses:
        for statement in takewhile(_keeps_arguments, filter(py.is_code, clause.body)):
            py.rewrite_lines(statement, _first_argument)


def _keeps_arguments(statement: py.Statement) -> bool:
    if isinstance(statement, py.Assign) and isinstance(statement.target, py.Name):
        return statement.target.symbol != py.ARGUMENT_LIST
    value = statement.value if isinstance(statement, py.ExprStatement) else None
    return isinstance(value, py.FunctionCall) and value.function == py.FixedName("print")


def _first_argument(node: py.Expr) -> py.Expr:
    is_first = node == py.call("item", py.ARGV, py.number(0))
    return py.Indexing(py.ARGV, py.number(0)) if is_first else node


def _described(arm: OptionArm, default: py.Assign | None) -> py.ScriptOption:
    if not arm.takes_value:
        return py.ScriptOption(arm.name)
    value = default.value.constant if default else None
    variable = arm.variable.name if arm.variable else ""
    return py.ScriptOption(arm.name, "=" if arm.by_prefix else " ", value or "", variable)


def _pinned(
    module: py.LauncherModule, found: OptionLoop, variables: Variables, flow: DataFlow
) -> set[py.PythonSymbol]:
    """The variables that have to hold their values while the loop runs."""
    body = module.main.body
    up_to_loop = list(py.statements_in(body[: body.index(found.loop) + 1]))
    called = py.symbols_in([found.loop])
    functions: py.Suite = [one for one in up_to_loop if isinstance(one, py.FunctionDef)]
    any_may_run = variables.has_traps or any(one[1:] for one in variables.index.functions.values())
    functions += [one for one in module.function_defs if any_may_run or one.symbol in called]
    pinned = flow.mentioned(functions) | module.shared_with_bash
    for statement in py.statements_in([found.loop]):
        if isinstance(statement, py.AugAssign | py.ForLoop | py.With) and statement.target:
            pinned.add(statement.target.symbol)
    return pinned


def _like_arms(found: OptionLoop, pinned: set[py.PythonSymbol]) -> list[list[OptionArm]]:
    """The largest group that one branch can stand for, and other forms of the same options."""
    by_form: dict[object, list[OptionArm]] = defaultdict(list)
    variables = {arm: arm.variable for arm in found.arms}
    for place, (arm, variable) in enumerate(variables.items()):
        if variable is None or variable in pinned or arm.ending and not arm.by_prefix:
            continue
        group = by_form[arm.form]
        # It is about to be tested ahead of the earlier arms, or in the table's order.
        rivals = [one for one in found.arms[:place] if not (arm.by_prefix and one in group)]
        repeats = any(variables[one] == variable or one.name == arm.name for one in group)
        if not repeats and not any(map(arm.overlaps, rivals)):
            group.append(arm)
    groups = sorted(by_form.values(), key=len, reverse=True)
    if not groups or len(groups[0]) < 2:
        return []
    keys = [[(arm.name, arm.variable) for arm in group] for group in groups]
    same = {
        group[0].by_prefix: group for group, key in zip(groups, keys, strict=True) if key == keys[0]
    }
    return list(same.values())


# Defaults


def _is_literal(value: py.Expr) -> bool:
    return not any(isinstance(one, py.Name | py.FunctionCall) for one in value.nodes)


def _only_reads(statement: py.Statement) -> bool:
    """Does it set a variable from nothing but other variables and the environment?"""
    if not (isinstance(statement, py.Assign) and isinstance(statement.target, py.Name)):
        return False
    calls = (one for one in statement.value.nodes if isinstance(one, py.FunctionCall))
    return all(py.is_call_of(one, "env", "lookup") for one in calls)


def _default(arm: OptionArm, before: py.Suite, flow: DataFlow) -> py.Assign | None:
    """The assignment that gives the variable its value ahead of the loop, if it can move there."""
    between: py.Suite = []
    variable = arm.variable
    for statement in filter(py.is_code, reversed(before if variable else [])):
        if variable not in flow.mentioned([statement]):
            between.append(statement)
            continue
        if not isinstance(statement, py.Assign) or not arm.assignment:
            return None
        if statement.target != arm.assignment.target:
            return None
        changed = {one.symbol for one in py.names_in(between) if one.written}
        can_wait = all(map(_only_reads, [statement, *between]))
        can_wait &= changed.isdisjoint(py.symbols_in([statement]))
        return statement if can_wait or _is_literal(statement.value) else None
    return None


def _row(
    arm: OptionArm,
    default: py.Assign | None,
    body: py.Suite,
    assigned: set[py.PythonSymbol],
    opening: py.Statement | None,
) -> tuple[py.KeyValue, py.DisplayRow]:
    """The option's line in the table. Its default and that one's comments leave the body."""
    assert arm.variable
    lines: py.Suite = []
    if default:
        end = body.index(default) + 1
        above = takewhile(lambda one: isinstance(one, py.CommentLine), reversed(body[: end - 1]))
        is_title = default is opening and isinstance(body[end], py.Assign)  # of all the defaults
        start = end - 1 - (0 if is_title else len(list(above)))
        lines, body[start:end] = body[start:end], []
    lines += arm.clause.body
    comments = [
        py.OwnLineComment(one.text, one.origin) for one in lines if isinstance(one, py.CommentLine)
    ]
    after = "  ".join(one.comment for one in (arm.clause, *lines) if one.comment)
    origin = default and default.origin or arm.clause.origin
    earlier = py.read_of(arm.variable) if arm.variable in assigned else py.EMPTY
    value = default.value if default else earlier
    return py.KeyValue(py.string(arm.name), value), py.DisplayRow(origin, tuple(comments), after)


def _define(module: py.LauncherModule, symbol: py.PythonSymbol, table: py.Expr) -> None:
    module.definitions += [py.BlankLine(), py.Assign(py.write_to(symbol), table)]
    module.globals.add(symbol)


# The loop


def _merge(module: py.LauncherModule, found: OptionLoop, group: list[OptionArm]) -> None:
    """Let the group's first branch serve for all of them."""
    first, options = group[0], py.read_of(_OPTIONS)
    key = _table_key(module, found, group)
    if not isinstance(key, py.Name):
        symbol = _OPTION._replace(name="joined" if first.ending else "option")
        found.loop.body.insert(
            found.loop.body.index(found.chain), py.Assign(py.write_to(symbol), key)
        )
        key = py.read_of(symbol)
    store = first.assignment
    assert store
    store.target = py.Indexing(options, key)
    if store.value == py.call("item", py.ARGV, py.number(1)):
        is_given = py.compare(py.call("len", py.ARGV), ">", py.number(1))
        store.value = py.choice(py.Indexing(py.ARGV, py.number(1)), is_given, py.EMPTY)
    first.clause.test = py.compare(key, "in", options)
    found.chain.clauses = [
        one for one in found.chain.clauses if not any(one is arm.clause for arm in group[1:])
    ]
    first.clause.body = list(filter(py.is_code, first.clause.body))
    for line in (first.clause, *first.clause.body):
        line.comment = ""  # it is in the table now


def _table_key(module: py.LauncherModule, found: OptionLoop, group: list[OptionArm]) -> py.Expr:
    """The name in the table for the argument at hand, if that is one of the group's."""
    first = group[0]
    if first.by_prefix:
        ending = [py.string(first.ending)] if first.ending else []
        return py.call("leading_option", first.subject, py.read_of(_OPTIONS), *ending)
    dash = "-" if found.uses_getopts else ""
    given = py.concat(dash, first.subject)
    aliases = [
        (py.string(dash + one), py.string(arm.name))
        for arm in group
        for one in arm.spellings
        if dash + one != arm.name
    ]
    if not aliases:
        return given
    _define(module, _ALIASES, py.dictionary(aliases))
    return py.method(py.read_of(_ALIASES), "get", given, given)


def _read_from_table(
    module: py.LauncherModule, loop: py.Statement, names: dict[py.PythonSymbol, str]
) -> None:
    """A variable comes back after the loop if it changes again, or its name says more."""
    body = module.main.body
    end = body.index(loop) + 1
    later = py.names_in(body[end:])
    changed = {one.symbol for one in later if one.written}
    vague = {one.symbol for one in later if len(names.get(one.symbol, "")) == len("-x")}
    kept = changed | vague | module.globals
    entries = {one: py.Indexing(py.read_of(_OPTIONS), py.string(names[one])) for one in names}
    _substitute([loop], entries)
    _substitute(body[end:], {one: entries[one] for one in names if one not in kept})
    body[end:end] = [py.Assign(py.write_to(one), entries[one]) for one in names if one in kept]


def _substitute(suite: py.Suite, entries: dict[py.PythonSymbol, py.Indexing]) -> None:
    def entry(node: py.Expr) -> py.Expr:
        if isinstance(node, py.Name) and node.symbol in entries:
            return entries[node.symbol].typed(node.type)
        return node

    for statement in py.statements_in(suite):
        py.rewrite_lines(statement, entry)
