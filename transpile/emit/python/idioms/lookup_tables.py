"""Branches that differ only in constants, as a table and one look-up."""

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import assignments, branches, builtins
from transpile.emit.python.lower.translator import Translator, Want
from transpile.emit.python.lower.words import word_text
from transpile.emit.python.naming import field_name, snake_case
from transpile.emit.python.plan.initial_values import initial_value
from transpile.emit.python.plan.revisions import Revision
from transpile.emit.python.plan.variable_plan import Kind, Storage, VariablePlan
from transpile.model.index.branch_tables import BranchRow, BranchTable, Template, template
from transpile.model.ir.option_words import lone_param
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name

_FEWEST_BINDINGS = 3


def lookup_table(t: Translator, node: n.Command, want: Want) -> bool:
    found = t.index.tables.get(node) if isinstance(node, n.If | n.Case) else None
    if found is None or t.frame.holes or any(one.name == "?" for one in t.index.inside(node)):
        return False
    param = lone_param(found.subject)
    written = t.facts.result(param).written if param else None
    if param is None or isinstance(node, n.If) and written and not written.isdisjoint(" \t\n*?"):
        return False
    rows = [_constants(t, row) for row in found.rows]
    if all(rows) and all(row.keys() == rows[0].keys() for row in rows):
        _value_table(t, node, found, rows, want)
        return True
    shared = template(found.rows) if len(found.rows) >= _FEWEST_BINDINGS else None
    if (
        shared is None
        or t.revisions.has(Revision.NO_BINDING_TABLES)
        or not all(_takes_any_value(t, hole) for hole in shared.holes)
    ):
        return False
    _binding_table(t, node, found, shared, want)
    return True


def _constants(t: Translator, row: BranchRow) -> dict[VariablePlan, n.Assignment]:
    """The row's assignments, if it is nothing but constants given to distinct variables."""
    found: dict[VariablePlan, n.Assignment] = {}
    for command in row.body.commands:
        if not isinstance(command, n.Simple) or command.words or command.redirects:
            return {}
        for one in command.assignments:
            variable = t.variables.at(one, one.name)
            fixed = all(
                isinstance(part, n.Word | n.Literal | n.Quoted | n.DoubleQuoted)
                for part in walk(one.value)
            )
            held = variable.storage is Storage.PYTHON and variable.kind not in (
                Kind.ARRAY,
                Kind.MAPPING,
            )
            if not (fixed and held) or one.append or variable in found or variable.arithmetic:
                return {}
            if variable.split and (
                len(one.span.text) > 200
                or any(
                    seen.node is not one
                    and isinstance(seen.node, n.Assignment)
                    and seen.position > row.body.span.end
                    and not t.index.exclude_each_other(seen.node, one)
                    for seen in variable.writes
                )
            ):
                return {}
            found[variable] = one
    return found


def _takes_any_value(t: Translator, hole: n.Node) -> bool:
    """Can a table's cell stand for this text? Not if lowering must know what it says."""
    if holder := t.index.enclosing(hole, n.Assignment):
        variable = t.variables.at(holder, holder.name)
        return variable.kind in (Kind.STR, Kind.INT) and not variable.arithmetic
    command = t.index.enclosing(hole, n.Simple)
    name = command_name(command) if command else None
    return (
        command not in t.facts.steps
        and name not in builtins.ONLY_BUILTIN
        and name not in ("printf", "pkill")
    )


def _label(t: Translator, found: BranchTable) -> str:
    param = lone_param(found.subject)
    name = param.name if param else ""
    if name.isdigit():
        field = t.argument_fields.get(int(name))
        return field.name if field else "choice"
    return snake_case(name) or "choice"


def _plural(label: str) -> str:
    return label + ("_table" if label.endswith("s") else "s")


def _row_class(t: Translator, label: str, fields: dict[str, str]) -> py.Expr:
    title = "".join(word.capitalize() for word in label.split("_")) or "Row"
    symbol = t.new_symbol(title, py.SymbolKind.DEFINITION)
    t.definitions.append(py.RecordDef(symbol, [py.ClassField(*one) for one in fields.items()]))
    return py.read_of(symbol)


def _table(
    t: Translator,
    node: n.Node,
    label: str,
    found: BranchTable,
    values: list[py.Expr],
    note: str = "",
) -> py.Expr:
    items, rows = [], []
    start = node.span.start
    starts = [row.node.span.start for row in found.rows[1:]] + [found.rows[-1].node.span.end]
    for row, value, end in zip(found.rows, values, starts, strict=True):
        end = end if isinstance(node, n.If) else row.node.span.end
        if row is found.rows[-1] and found.otherwise is None:
            end = node.span.end
        for key in row.keys:
            items.append(py.KeyValue(py.string(key), value))
            rows.append(py.DisplayRow(t.span_of(row.node), t.comments.take(node.span, start, end)))
        start = end
    symbol = t.new_symbol(label.upper(), py.SymbolKind.DEFINITION)
    table = py.Display("{}", tuple(items), py.RowLayout(tuple(rows), comment=note))
    t.definitions.append(py.Assign(py.write_to(symbol), table))
    return py.read_of(symbol)


def _cell(t: Translator, variable: VariablePlan, node: n.Assignment, numbers: bool) -> py.Expr:
    if variable.split:
        with t.within(lazy=True):
            return assignments.list_value(
                t, node, variable, assignments.assigned_words(node, variable)
            )
    assert isinstance(node.value, n.Word)
    text = word_text.text(t, node.value)
    return py.as_number(text) if variable.kind is Kind.INT or numbers else text


def _otherwise(t: Translator, node: n.Node, found: BranchTable, want: Want) -> py.Suite:
    if found.otherwise is None:
        return []
    return branches.body_of(t, found.otherwise, want, found.rows[-1].node.span.end, node.span.end)


def _only_set_here(t: Translator, node: n.Node, variable: VariablePlan) -> bool:
    inside = set(t.index.inside(node))
    return (
        all(one in inside for one in variable.writes)
        and variable.mentions[0] in inside
        and not any(one.function for one in variable.mentions)
        and not t.index.repeats(node)
    )


def _value_table(
    t: Translator,
    node: n.Node,
    found: BranchTable,
    rows: list[dict[VariablePlan, n.Assignment]],
    want: Want,
) -> None:
    subject, variables = py.as_str(word_text.text(t, found.subject)), list(rows[0])
    fresh = all(_only_set_here(t, node, one) for one in variables)
    inner = want if want is Want.NOTHING else Want.STORE
    if len(variables) == 1:
        [variable] = variables
        cells = [_cell(t, variable, row[variable], numbers=False) for row in rows]
        label = snake_case(variable.name)
        chooser = _label(t, found)
        table = _table(
            t,
            node,
            label if chooser in label.split("_")[:-1] else f"{label}_by_{chooser}",
            found,
            cells,
        )
        if found.otherwise is None:
            lacks_initial_value = variable.kind is Kind.INT or (
                variable.kind is Kind.TABLE and not variable.starts_empty
            )
            default = (
                initial_value(t.variables, variable)
                if fresh and not lacks_initial_value
                else py.read_of(variable.symbol)
            )
            assignments.assign(
                t, rows[0][variable], variable, py.method(table, "get", subject, default)
            )
            return t.finish(None, want)
    else:
        as_fields = (
            fresh
            and t.index.top_statement(node) is node
            and all(
                not (one.exported or one.optional or t.revisions.has(Revision.NO_ALIAS, one.symbol))
                and (found.otherwise is not None or one.kind is not Kind.TABLE or one.starts_empty)
                for one in variables
            )
            and not any(one.writes for one in t.index.inside(found.otherwise or found.subject))
        )
        as_fields &= found.otherwise is None or any(
            map(branches.exits, found.otherwise.commands[-1:])
        )
        names: list[str] = []
        for one in variables:
            names.append(field_name(one.name, set(names)))
        grid = [[_cell(t, one, row[one], as_fields) for one in variables] for row in rows]
        kinds = [
            _field_type(one, [cells[place] for cells in grid], found)
            for place, one in enumerate(variables)
        ]
        row_class = _row_class(t, _label(t, found), dict(zip(names, kinds, strict=True)))
        cells = [py.call(row_class, *py.keywords(zip(names, row, strict=True))) for row in grid]
        table = _table(t, node, _plural(_label(t, found)), found, cells)
        if as_fields:
            return _read_as_fields(
                t,
                node,
                found,
                dict(zip(variables, names, strict=True)),
                table,
                row_class,
                rows[0],
                want,
            )
    with t.collecting() as body:
        targets = tuple(py.write_to(one.symbol) for one in variables)
        t.emit(
            py.Assign(
                py.tuple_of(targets) if targets[1:] else targets[0],
                py.Indexing(table, subject),
            )
        )
        for one in variables:
            assignments.update_environment(t, rows[0][one], one)
        t.finish(None, inner)
    clauses = [py.IfClause(py.compare(subject, "in", table), body)]
    if found.otherwise is not None:
        clauses.append(py.IfClause(None, _otherwise(t, node, found, inner)))
    branches.close_branches(t, clauses, inner, inner)
    t.finish(py.STATUS if inner is Want.STORE else None, want)


def _field_type(variable: VariablePlan, cells: list[py.Expr], found: BranchTable) -> str:
    if variable.split:
        return "dict" if variable.kind is Kind.TABLE else "list"
    numbers = [cell.type is py.Type.INT for cell in cells]
    if all(numbers) and (found.otherwise is not None or variable.kind is Kind.INT):
        return "int"
    return "int | str" if any(numbers) else "str"


def _read_as_fields(
    t: Translator,
    node: n.Node,
    found: BranchTable,
    names: dict[VariablePlan, str],
    table: py.Expr,
    row_class: py.Expr,
    writers: dict[VariablePlan, n.Assignment],
    want: Want,
) -> None:
    """The rest of the script reads the row's fields, and needs no variables for them."""
    subject = py.as_str(word_text.text(t, found.subject))
    if found.otherwise is not None:
        unknown = _otherwise(t, node, found, Want.NOTHING)
        t.emit_if(py.IfClause(py.compare(subject, "not in", table), unknown))
        value: py.Expr = py.Indexing(table, subject)
    else:
        for one in names:
            if one.kind is Kind.INT and one.reads:
                t.revisions.request(Revision.PLAIN_TYPE, one.symbol)
        unset = [
            py.EMPTY if one.kind is Kind.INT else initial_value(t.variables, one) for one in names
        ]
        value = py.either(py.method(table, "get", subject), py.call(row_class, *unset))
    words = _label(t, found).split("_")
    row = t.hold(words[-1] if len(words) > 1 else f"{words[0]}_row", value)
    for variable, name in names.items():
        kind = py.Type.OTHER if variable.kind is Kind.STR else variable.type
        variable.alias = py.Attribute(row, name, type=kind)
        assignments.update_environment(t, writers[variable], variable)
    t.finish(None, want)


def _binding_table(
    t: Translator, node: n.Node, found: BranchTable, shared: Template, want: Want
) -> None:
    subject = py.as_str(word_text.text(t, found.subject))
    names: list[str] = []
    for column in shared.columns:
        names.append(field_name(column.name, set(names)))
    numeric = [all(map(py.is_decimal, column.cells)) for column in shared.columns]
    label = "binding" if {"device", "numa_node", "cpus"} & set(names) else "variant"
    row_class = _row_class(
        t,
        label,
        {name: "int" if is_int else "str" for name, is_int in zip(names, numeric, strict=True)},
    )
    cells = [
        [py.as_number(py.string(cell)) if is_int else py.string(cell) for cell in column.cells]
        for column, is_int in zip(shared.columns, numeric, strict=True)
    ]
    rows = [
        py.call(row_class, *py.keywords(zip(names, row, strict=True)))
        for row in zip(*cells, strict=True)
    ]
    table = _table(t, node, _plural(label), found, rows, note=f"# by {_label(t, found)}")
    row = t.hold(label, py.method(table, "get", subject))
    fields = {
        column: py.Attribute(row, name, type=py.Type.INT if is_int else py.Type.STR)
        for column, name, is_int in zip(shared.columns, names, numeric, strict=True)
    }
    holes = {
        hole: (start, fields[column], end) for hole, (start, column, end) in shared.holes.items()
    }
    first = found.rows[0].body
    with t.within(holes=holes):
        body = branches.body_of(t, first, want, first.span.start, first.span.end)
    otherwise = _otherwise(t, node, found, want)
    if found.otherwise is None and want is not Want.NOTHING:
        with t.collecting() as otherwise:
            t.finish(None, want)
    if py.leaves(otherwise):
        t.emit_if(py.IfClause(py.compare(row, "is", py.NONE), otherwise))
        return t.frame.suite.extend(body)
    clauses = [py.IfClause(py.compare(row, "is not", py.NONE), body)]
    t.emit_if(*clauses, *[py.IfClause(None, otherwise)] * bool(otherwise))
