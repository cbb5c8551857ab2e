"""Assignments, and keeping the environment in step with them."""

from __future__ import annotations

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import (
    Refusal,
    StatusSource,
    Translator,
    Unsupported,
    Want,
)
from transpile.emit.python.lower.words import (
    arguments,
    arithmetic,
    params,
    variable_reads,
    word_text,
)
from transpile.emit.python.lower.words.argument_lists import argument_list
from transpile.emit.python.lower.words.argument_names import original_argument
from transpile.emit.python.lower.words.option_groups import (
    LoweredArgument,
    add_comments,
    group_by_lines,
    group_options,
    may_name_program,
)
from transpile.emit.python.lower.words.option_tables import (
    fits_table,
    option_table,
    without_needless_rows,
)
from transpile.emit.python.plan.option_strings import starts_with_itself
from transpile.emit.python.plan.recipe_lists import needed_margins, taken_keys
from transpile.emit.python.plan.revisions import Revision
from transpile.emit.python.plan.variable_plan import Kind, Storage, VariablePlan
from transpile.model.ir.facts import Truth
from transpile.model.ir.option_words import (
    assigned_tokens,
    is_whole_value,
    lone_param,
    names_options,
)
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import literal_text

_MOST_ADDED_SINGLY = 5
ENVIRON = py.global_name("os.environ")
_STEER_BASH = frozenset(
    "BASH_COMPAT BASH_XTRACEFD CDPATH GLOBIGNORE POSIXLY_CORRECT RANDOM TIMEFORMAT".split()
)


def store(
    t: Translator, writer: n.Node, name: str, value: py.Expr, index: n.Subscript | None = None
) -> None:
    """Emit the assignment of one value."""
    variable = t.variables.at(writer, name)
    if name in ("SECONDS", "OPTIND"):
        count = arithmetic.integer(value, empty_is_zero=True)
        t.emit(
            py.call("seconds", count)
            if name == "SECONDS"
            else py.Assign(variable_reads.NEXT_OPTION, count)
        )
    elif variable.kind is Kind.MAPPING:
        key = py.as_str(word_text.text(t, index.key)) if index else py.string("0")
        t.emit(py.Assign(py.Indexing(py.read_of(variable.symbol), key), py.as_str(value)))
    elif variable.kind is Kind.ARRAY:
        place = arithmetic.value(t, index.position) if index and index.position else py.number(0)
        t.emit(py.call("set_item", py.read_of(variable.symbol), place, py.as_str(value)))
    elif variable.storage is Storage.ENVIRONMENT:
        t.emit(py.Assign(py.Indexing(ENVIRON, py.string(name)), py.as_str(value)))
    else:
        if variable.kind is Kind.INT and (value := py.as_number(value)).type is not py.Type.INT:
            t.revisions.request(Revision.PLAIN_TYPE, variable.symbol)
        assign(t, writer, variable, value if variable.kind is Kind.INT else py.as_str(value))
    if name in _STEER_BASH:
        t.warn(writer, f"{name} steers bash itself, and has no effect on the launcher")


def assign(t: Translator, writer: n.Node, variable: VariablePlan, value: py.Expr) -> None:
    is_export = t.variables.is_exported(variable, writer) is Truth.YES and not variable.is_array
    if not (is_export and value == py.read_of(variable.symbol)):  # `export NAME=$NAME`
        t.emit(py.Assign(py.write_to(variable.symbol), value, may_be_constant=True))
    update_environment(t, writer, variable)


def _extend(t: Translator, writer: n.Node, variable: VariablePlan, value: py.Expr) -> None:
    table = py.read_of(variable.symbol)
    if variable.kind is not Kind.TABLE:
        t.emit(py.AugAssign(py.write_to(variable.symbol), "+", value))
    elif isinstance(value, py.Display) and not value.layout and len(value.items) == 1:
        [entry] = value.items
        if isinstance(entry, py.KeyValue):
            t.emit(py.Assign(py.Indexing(table, entry.key), entry.value))
        else:
            t.emit(py.method(table, "update", entry.children[0]))
    elif entries := _few_entries(value, variable):
        for one in entries:
            t.emit(py.Assign(py.Indexing(table, one.key), one.value))
    else:
        t.emit(py.method(table, "update", value))
    update_environment(t, writer, variable)


def _few_entries(table: py.Expr, variable: VariablePlan) -> list[py.KeyValue]:
    """The entries, if they can be added one by one with nothing lost."""
    if not isinstance(table, py.Display) or not table.layout or table.layout.below:
        return []
    entries = [one for one in table.items if isinstance(one, py.KeyValue)]
    has_comments = any(row.above or row.comment for row in table.layout.rows)
    reads_itself = any(
        isinstance(one, py.Name) and one.symbol == variable.symbol for one in table.nodes
    )
    is_few = len(entries) == len(table.items) <= _MOST_ADDED_SINGLY
    return entries if is_few and not (has_comments or reads_itself) else []


def update_environment(t: Translator, writer: n.Node, variable: VariablePlan) -> None:
    if variable.kind in (Kind.ARRAY, Kind.MAPPING) or variable.is_array:
        return
    exported = t.variables.is_exported(variable, writer)
    named = py.keywords([(variable.name, variable_reads.whole_value(variable))])
    if exported is Truth.YES:
        t.emit(py.call("export", *named))
    elif exported is Truth.MAYBE or variable.reexported:
        t.emit(py.call("update_if_marked" if variable.marked else "update_if_exported", *named))


def require_first_use(t: Translator, node: n.Node, name: str) -> None:
    """An assignment inside a word moves ahead of its command, so nothing there may see it early."""
    for mention in t.index.inside(t.frame.command):
        if mention.name == name and mention.node.span.end <= node.span.start:
            holder = t.index.enclosing(mention.node, n.Block)
            if holder is t.index.enclosing(node, n.Block) and isinstance(t.frame.command, n.Simple):
                raise Unsupported(node, f"one command both reads and changes {name}")


def default_assignment(t: Translator, param: n.Param) -> py.Expr:
    """`${name:=default}`."""
    holder = t.index.enclosing(param, n.Assignment)
    same = holder and holder.name == param.name and not t.index.is_prefix(holder)
    if same and holder and isinstance(holder.value, n.Word) and lone_param(holder.value) is param:
        return params.with_default(t, param)
    variable = t.variables.at(param, param.name)
    known = variable.exported or t.rules.is_known_variable(param.name)
    is_only_use = all(one.node is param for one in variable.mentions) and not (
        known or t.variables.has_sources or param.operator != ":=" or t.index.repeats(param)
    )
    if is_only_use and (default := _quiet_default(t, param)) is not None:
        return py.call("setting", py.string(param.name), default)
    require_first_use(t, param, param.name)
    nested = param.operand is not None and any(one.writes for one in t.index.inside(param.operand))
    if variable.storage is Storage.ENVIRONMENT or param.index or nested:
        with t.collecting() as body:
            store(
                t,
                param,
                param.name,
                word_text.text(t, param.operand) if param.operand else py.EMPTY,
                param.index,
            )
        t.emit_if(py.IfClause(py.negate(params.has_value(t, param)), body))
        if variable.storage is Storage.PYTHON and not param.index:
            return (
                py.either(py.read_of(variable.symbol), py.EMPTY, py.Type.STR)
                if variable.optional
                else py.read_of(variable.symbol, py.Type.STR)
            )
        return variable_reads.scalar(t, param, param.name, unset="empty")
    if not _as_setting(t, param, param, variable):
        value = params.with_default(t, param)
        if is_only_use and isinstance(value, py.BinOp) and _is_plain_text(t, param, value.right):
            if value.left == py.call("env", py.string(param.name)):
                return py.call("setting", py.string(param.name), value.right)
        store(t, param, param.name, value)
    return py.read_of(variable.symbol, py.Type.STR)


def _is_plain_text(t: Translator, param: n.Param, default: py.Expr) -> bool:
    """Did the default become string methods, which can neither fail nor change anything?"""
    calls = [one for one in default.nodes if isinstance(one, py.FunctionCall)]
    plain = all(
        py.is_call_of(one, "env") or isinstance(one.function, py.Attribute) for one in calls
    )
    computes = any(isinstance(one, n.ArithSub) for one in walk(param))
    only_env = py.helpers_in([py.ExprStatement(default)]) <= {"env"}
    is_text = default.type is py.Type.STR
    return plain and only_env and is_text and not (computes or t.variables.must_be_set(param))


def _as_setting(
    t: Translator, writer: n.Node, param: n.Param | None, variable: VariablePlan
) -> bool:
    """`X=${X:-default}`, where X can only come from the caller."""
    if param is None or param.name != variable.name or param.operator not in (":-", ":="):
        return False
    if variable.kind is not Kind.STR or variable.storage is not Storage.PYTHON or param.index:
        return False
    default = _quiet_default(t, param)
    if default is None or not t.variables.is_read_from_outside(variable, param):
        return False
    exported = t.variables.is_exported(variable, writer)
    reader = "env" if exported is Truth.YES else "setting"
    t.assign(variable.symbol, py.call(reader, py.string(param.name), default))
    if exported is not Truth.NO:
        update_environment(t, writer, variable)
    return True


def _quiet_default(t: Translator, param: n.Param) -> py.Expr | None:
    """The default, if working it out when it is not needed does no harm."""
    inner = list(walk(param.operand)) if param.operand else []
    for node in inner:
        if isinstance(node, n.CommandSub | n.ArithSub) or (
            isinstance(node, n.Param) and not _is_harmless(t, node)
        ):
            return None
    return py.as_str(word_text.text(t, param.operand)) if param.operand else py.EMPTY


def _is_harmless(t: Translator, read: n.Param) -> bool:
    """Can it neither fail nor change anything?"""
    if read.operator:
        return read.operator == ":-" and not (read.index or read.prefix)
    is_set = read.name == "HOME" or not t.facts.read(read).may_be_unset
    return not t.variables.must_be_set(read) or (is_set and not read.index)


def _may_be_alias(t: Translator, node: n.Assignment, variable: VariablePlan) -> bool:
    """Is this all that ever gives the variable a value, and sure to run before any read?"""
    alone = len(variable.writes) == 1 and variable.mentions[0].node is node
    ordinary = variable.kind in (Kind.STR, Kind.INT) and variable.storage is Storage.PYTHON
    is_ruled_out = variable.optional or t.revisions.has(Revision.NO_ALIAS, variable.symbol)
    is_on_top = t.index.top_statement(node) is t.index.parents[node]
    return alone and ordinary and is_on_top and not is_ruled_out


def _names_field(t: Translator, node: n.Assignment, variable: VariablePlan) -> bool:
    """`LR=$recipe_lr` needs no statement: reads go to the recipe."""
    fold = t.variables.fold
    param = lone_param(node.value) if fold and isinstance(node.value, n.Word) else None
    if not (fold and param and param.name in fold.fields and is_whole_value(param)):
        return False
    if node.append or variable.arithmetic or not _may_be_alias(t, node, variable):
        return False
    variable.alias = variable_reads.scalar(t, param, param.name)
    if comment := t.comments.take_after(t.frame.command.span):
        t.field_comments[param.name].append(py.CommentLine(comment))
    t.naming_field[t.frame.command] = param.name
    update_environment(t, node, variable)
    return True


def _names_argument(t: Translator, node: n.Assignment, variable: VariablePlan) -> bool:
    """`SIZE=$1` needs no statement: the argument gets that name."""
    param = lone_param(node.value) if isinstance(node.value, n.Word) else None
    if param is None or not param.name.isdigit() or not is_whole_value(param) or node.append:
        return False
    if t.frame.function is not None:
        return variable_reads.scalar(t, param, param.name) == py.read_of(
            variable.symbol, py.Type.STR
        )
    if not _may_be_alias(t, node, variable) or t.variables.must_be_set(param):
        return False
    position = original_argument(t, param, int(param.name))
    if not position or any(mention.function for mention in variable.mentions):
        return False
    variable.alias = variable_reads.scalar(t, param, param.name)
    field, comment = t.argument_fields[position], t.comments.take_after(t.frame.command.span)
    field.comment = f"{field.comment}  {comment}".strip()
    t.naming_argument[t.frame.command] = position
    update_environment(t, node, variable)
    return True


def assignment(t: Translator, node: n.Assignment) -> None:
    variable = t.variables.at(node, node.name)
    if t.revisions.has(Revision.DROP_ASSIGNMENT, variable.symbol):
        return
    if _names_argument(t, node, variable) or _names_field(t, node, variable):
        return
    if variable.takes_recipe:
        return _assign_recipe_list(t, node, variable)
    if variable.kind is Kind.MAPPING and isinstance(node.value, n.ArrayLiteral):
        _assign_mapping(t, node, node.value, variable)
    elif variable.split or isinstance(node.value, n.ArrayLiteral):
        _assign_list(t, node, variable)
    elif node.append or not _as_setting(t, node, lone_param(node.value), variable):
        value = word_text.text(t, node.value)
        if variable.arithmetic:
            if not arithmetic.is_plain_number(t, node.value):
                raise Refusal(node, "write this assignment to a `declare -i` variable with $(( ))")
            value = arithmetic.integer(value, empty_is_zero=True)
            if node.append:
                old = arithmetic.integer(
                    variable_reads.scalar(t, node, node.name), empty_is_zero=True
                )
                value = py.integer_operation(old, "+", value)
            return store(t, node, node.name, value, node.index)
        if node.append and variable.kind is Kind.STR and variable.storage is Storage.PYTHON:
            if not variable.optional:
                return _extend(t, node, variable, py.as_str(value))
        if node.append:
            own = n.ArithName(node.span, node.name, node.index) if node.index else node
            value = py.concat(variable_reads.scalar(t, own, node.name, unset="empty"), value)
        store(t, node, node.name, value, node.index)


def _assign_mapping(
    t: Translator, node: n.Assignment, literal: n.ArrayLiteral, variable: VariablePlan
) -> None:
    by_key: dict[py.Expr, py.Expr] = {}
    for element in literal.elements:
        if element.index is None:
            raise Unsupported(element, "an associative array given as a flat list")
        key = py.as_str(word_text.text(t, element.index.key))
        by_key.pop(key, None)
        by_key[key] = py.as_str(word_text.text(t, element.value))
    entries = by_key.items()
    if node.append:
        t.emit(py.method(py.read_of(variable.symbol), "update", py.dictionary(entries)))
    else:
        assign(t, node, variable, py.dictionary(entries))


def list_value(
    t: Translator,
    node: n.Assignment,
    variable: VariablePlan,
    words: list[n.Word],
    extends: bool = False,
) -> py.Expr:
    found = arguments.arguments(t, words)
    if variable.kind is Kind.TABLE:
        if (table := _table_value(t, node, variable, found, extends)) is not None:
            return table
        t.revisions.request(Revision.NO_OPTION_TABLE, variable.symbol)
    value = argument_list(t, found, node.span, variable.name.lower())
    shared = len(found) == 1 and found[0].many and _may_be_shared(value)
    return py.listing([found[0].item]) if shared else value


def _table_value(
    t: Translator,
    node: n.Assignment,
    variable: VariablePlan,
    found: list[LoweredArgument],
    extends: bool,
) -> py.Expr | None:
    """None if the words do not fit a table. What is added to one must not replace an entry."""
    groups = group_options(t, found, whole=True)
    helper = variable.table_helper
    for group in groups:
        is_program = not group.name and not lone_param(group.first.word)
        if not fits_table(group, helper) or is_program and may_name_program(t, group):
            return None
    below, taken = add_comments(t, groups, node.span), _keys_so_far(t, node, variable, extends)
    table, keys = option_table(t, groups, helper, below, taken)
    _note_keys(t, node, variable, keys)
    return table


def _keys_so_far(
    t: Translator, node: n.Assignment, variable: VariablePlan, extends: bool
) -> set[str]:
    writer = t.index.originals.get(node, node)
    taken: set[str] = set()
    has_rivals = t.index.has_alternatives(writer)
    for other, keys in variable.keys.items() if extends else ():
        if other is not writer and not (has_rivals and t.index.exclude_each_other(other, writer)):
            taken |= keys
    return taken


def _note_keys(t: Translator, node: n.Assignment, variable: VariablePlan, keys: set[str]) -> None:
    variable.keys[t.index.originals.get(node, node)] = keys
    for merged in variable.writers - variable.keys.keys():
        if node.span.contains(merged.span):
            variable.keys.setdefault(merged, set())


def _may_be_shared(items: py.Expr) -> bool:
    """Can it be the very list of another variable? Then it is copied."""
    if isinstance(items, py.IfExp):
        return _may_be_shared(items.then) or _may_be_shared(items.otherwise)
    return isinstance(items, py.Name | py.HelperName | py.Attribute)


def assigned_words(node: n.Assignment, variable: VariablePlan) -> list[n.Word]:
    if variable.split or isinstance(node.value, n.Word):
        return assigned_tokens(node)
    for place, element in enumerate(node.value.elements):
        if element.index and literal_text(element.index.key) != str(place):
            raise Unsupported(element, "an array with gaps")
    return [element.value for element in node.value.elements]


def _assign_list(t: Translator, node: n.Assignment, variable: VariablePlan) -> None:
    words, extends = assigned_words(node, variable), node.append
    if variable.split and not extends and starts_with_itself(t.variables, variable, node):
        words, extends = words[1:], True
    value = list_value(t, node, variable, words, extends)
    if extends:
        _extend(t, node, variable, value)
    else:
        assign(t, node, variable, value)
    _hide_export(t, node, variable)


def _assign_recipe_list(t: Translator, node: n.Assignment, variable: VariablePlan) -> None:
    """Its options are written as a table, even where the variable cannot hold one."""
    is_table = variable.kind is Kind.TABLE
    words, extends = assigned_words(node, variable), node.append
    if is_table and not variable.is_array and starts_with_itself(t.variables, variable, node):
        words, extends = words[1:], True
    groups = group_by_lines(t, arguments.arguments(t, words))
    below = add_comments(t, groups, node.span)
    taken = taken_keys(t.variables, variable, words) | _keys_so_far(t, node, variable, extends)
    table, keys = option_table(t, groups, variable.table_helper, below, taken, takes_recipe=True)
    _note_keys(t, node, variable, keys)
    value: py.Expr = without_needless_rows(table)
    if not is_table:
        value = t.hold("option_table", value)
    t.option_tables.append(value.symbol if isinstance(value, py.Name) else variable.symbol)
    if not is_table:
        value = py.call(variable.table_helper, value, gives=py.Type.LIST)
    if variable.kind is Kind.STR:
        before, after = needed_margins(t.variables, variable, node)
        text = py.concat(before, py.joined(value), after)
        old = variable_reads.scalar(t, node, node.name, unset="empty") if extends else ""
        store(t, node, node.name, py.concat(old, text))
    else:
        (_extend if extends else assign)(t, node, variable, value)
        _hide_export(t, node, variable)


def _hide_export(t: Translator, node: n.Assignment, variable: VariablePlan) -> None:
    if _may_hide_export(t, variable) and (not node.append or variable.writes[0].node is node):
        t.emit(py.method(ENVIRON, "pop", py.string(node.name), py.NONE))  # bash exports no array


def _may_hide_export(t: Translator, variable: VariablePlan) -> bool:
    """Is it an array whose name may be in the environment? WANDB_ARGS only looks like a setting."""
    if not variable.is_array or not (variable.exported or variable.reexported):
        return False
    name = variable.name
    return (
        (t.rules.is_known_variable(name) and not names_options(name))
        or name in t.variables.from_caller
        or name in t.sourced.all.exported
        or not all(one.array for one in variable.writes)
    )


def assignments_only(t: Translator, command: n.Simple, want: Want) -> None:
    """A command with no words; its status is that of its last command substitution."""
    captures = [
        node
        for one in command.assignments
        for node in walk(one)
        if isinstance(node, n.CommandSub) and t.index.enclosing(node, n.Simple) is command
    ]
    checks = t.checks_status
    if not captures or (want is Want.NOTHING and not checks):
        for one in command.assignments:
            assignment(t, one)
        return t.finish(None, want)
    last = captures[-1]
    always = not any(
        isinstance(one, n.Param) and command.span.contains(one.span)
        for one in t.index.ancestors(last)
    )
    exits = checks and t.facts.before(command).errexit is Truth.YES and t.frame.function is None
    exact = want is not Want.NOTHING and not (exits and not t.frame.nested and not t.frame.loops)
    status_source = StatusSource(last, checks, exact)
    with t.within(status_source=status_source):
        if exact and not always:
            t.emit(py.call("capture", py.listing([])))  # status 0, if the default is not needed
        for one in command.assignments:
            assignment(t, one)
    t.finish(
        py.call("capture_status", gives=py.Type.INT) if exact and status_source.started else None,
        want,
    )
