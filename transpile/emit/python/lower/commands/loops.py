"""for, while and until."""

from __future__ import annotations

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import assignments, branches
from transpile.emit.python.lower.translator import Translator, Unsupported, Want
from transpile.emit.python.lower.words import arguments, arithmetic, word_text
from transpile.emit.python.plan.exit_status import ends_well, reads_status
from transpile.emit.python.plan.integers import seq_bounds
from transpile.emit.python.plan.revisions import Revision
from transpile.emit.python.plan.variable_plan import Kind, Storage
from transpile.syntax import nodes as n
from transpile.syntax.braces import brace_range
from transpile.syntax.source import Span
from transpile.syntax.walk import walk


def loop(t: Translator, node: n.For | n.ArithFor | n.While, want: Want) -> None:
    repeats_status = reads_status(
        t.index, node.condition if isinstance(node, n.While) else node.body
    )
    keeps = want is not Want.NOTHING and not ends_well(t.index, node.body)
    inner = Want.STORE if keeps or repeats_status else Want.NOTHING
    if keeps and isinstance(node, n.While):
        return _while_with_status(t, node, want)
    with t.collecting(
        loops=t.frame.loops + 1, before_continue=None, loop_status=inner is Want.STORE
    ) as body:
        header: py.ForLoop | py.WhileLoop
        if isinstance(node, n.For):
            before, header = _for_header(t, node)
        elif isinstance(node, n.ArithFor):
            before, header = _counting_header(t, node)
        else:
            before, header = [], _while_header(t, node)
        step = (
            node.step if isinstance(node, n.ArithFor) and isinstance(header, py.WhileLoop) else None
        )
        header.comment = branches.header_comment(
            t, Span(node.span.source, node.span.start, _header_end(node))
        )
        with t.within(before_continue=step):
            body += branches.body_of(t, node.body, inner, node.span.start, node.span.end)
        if step is not None:
            arithmetic.perform(t, step)
    t.frame.suite.extend(before)
    if keeps and not repeats_status and not _surely_runs(header):
        t.finish(None, Want.STORE)
    header.body = body
    t.emit(header)
    t.finish(py.STATUS if keeps else None, want)


def _surely_runs(header: py.ForLoop | py.WhileLoop) -> bool:
    items = header.items if isinstance(header, py.ForLoop) else None
    return isinstance(items, py.Display) and any(
        not isinstance(one, py.Starred) for one in items.items
    )


def _header_end(node: n.For | n.ArithFor | n.While) -> int:
    if isinstance(node, n.While):
        return node.condition.span.end
    return node.words[-1].span.end if isinstance(node, n.For) and node.words else node.span.start


def _while_header(t: Translator, node: n.While) -> py.WhileLoop:
    test = branches.tested(t, node.condition, reads_status(t.index, node.body))
    return _loop_while(t, py.negate(test) if node.until else test)


def _loop_while(t: Translator, test: py.Expr) -> py.WhileLoop:
    """The loop, still without its body. A test that needed statements opens the body instead."""
    if not py.has_code(t.frame.suite):
        return py.WhileLoop(test)
    t.emit_if(py.IfClause(py.negate(test), [py.Jump("break")]))
    return py.WhileLoop(py.TRUE)


def _while_with_status(t: Translator, node: n.While, want: Want) -> None:
    """The loop's status is that of its body, which the last test must not replace."""
    status = t.new_symbol("loop_status")
    t.assign(status, py.number(0))
    with t.collecting(loops=t.frame.loops + 1, before_continue=None, loop_status=False) as body:
        header = _while_header(t, node)
        if any(node in t.index.ancestors(one) for one in t.index.named("break", "continue")):
            t.assign(status, py.number(0))
        body += branches.body_of(t, node.body, Want.STORE, node.span.start, node.span.end)
        t.assign(status, py.STATUS)
    t.emit(py.WhileLoop(header.test, body))
    t.finish(py.read_of(status, py.Type.INT), want)


def _for_header(t: Translator, node: n.For) -> tuple[py.Suite, py.ForLoop]:
    if node.select:
        raise Unsupported(node, "a select menu")
    variable = t.variables.at(node, node.name)
    with t.collecting() as before:
        values = _numbers(t, node) if variable.kind is Kind.INT else None
        if values is None:
            if variable.kind is Kind.INT:
                t.revisions.request(Revision.PLAIN_TYPE, variable.symbol)
            values = _texts(t, node)
    if variable.storage is Storage.PYTHON and variable.kind in (Kind.STR, Kind.INT):
        assignments.update_environment(t, node, variable)
        return before, py.ForLoop(py.write_to(variable.symbol), values)
    item = t.new_symbol(node.name)
    assignments.store(t, node, node.name, py.read_of(item, py.Type.STR))
    return before, py.ForLoop(py.write_to(item), values)


def _texts(t: Translator, node: n.For) -> py.Expr:
    """The values of a loop; a copy, if the body may change the list that they come from."""
    items = [py.spread(py.ARGV)] if node.words is None else arguments.items(t, node.words)
    sources = {
        one.name.replace("*", "@") for word in node.words or () for one in t.index.inside(word)
    }
    changed = {
        one.name
        for holder in (node.body, *t.index.callees(node.body))
        for one in t.index.inside(holder)
        if one.writes
    }
    return py.listing(items) if changed & (sources or {"@"}) else py.as_list(items)


def _numbers(t: Translator, node: n.For) -> py.Expr | None:
    words = node.words or ()
    if len(words) == 1 and (counted := brace_range(words[0])):
        return arguments.range_of(counted[0])
    bounds = seq_bounds(words)
    values = [py.as_number(word_text.text(t, word)) for word in bounds or words]
    if any(value.type is not py.Type.INT for value in values):
        return None
    if not bounds:
        return py.listing(values)
    return _range(values[0] if len(values) > 1 else py.number(1), _plus_one(values[-1]))


def _plus_one(value: py.Expr) -> py.Expr:
    if value.constant is not None:
        return py.number(int(value.constant) + 1)
    if isinstance(value, py.BinOp) and value.operator == "-" and value.right == py.number(1):
        return value.left
    return py.integer_operation(value, "+", py.number(1))


def _range(start: py.Expr, stop: py.Expr) -> py.Expr:
    return py.call("range", *([] if start.constant == "0" else [start]), stop)


def _counting_header(t: Translator, node: n.ArithFor) -> tuple[py.Suite, py.ForLoop | py.WhileLoop]:
    with t.collecting() as before:
        if (header := _as_range(t, node)) is not None:
            return before, header
        if node.start is not None:
            arithmetic.perform(t, node.start)
    test = arithmetic.truth(t, node.condition) if node.condition else py.TRUE
    return before, _loop_while(t, test)


def _as_range(t: Translator, node: n.ArithFor) -> py.ForLoop | None:
    """`for ((i = a; i < b; i++))`, if the body leaves i and b alone and nothing reads i later."""
    start, test, step = node.start, node.condition, node.step
    if not (
        isinstance(start, n.ArithAssign)
        and isinstance(test, n.Binary)
        and isinstance(step, n.Increment)
    ):
        return None
    name = start.target.name
    variable = t.variables.at(start, name)
    counter = (
        test.left.word.parts[0]
        if isinstance(test.left, n.ArithWord) and len(test.left.word.parts) == 1
        else test.left
    )
    if not (
        isinstance(counter, n.ArithName | n.Param)
        and counter.span.text.strip("${}") == name == step.target.name
    ):
        return None
    if (start.operator, step.operator) != ("=", "++") or test.operator not in ("<", "<="):
        return None
    if variable.kind is not Kind.INT or variable.exported or variable.reexported:
        return None
    watched = {name} | {one.name for one in t.index.inside(test)}
    holders = [node.body, *t.index.callees(node.body)]
    changed = any(
        one.writes and one.name in watched | {"@"}
        for holder in holders
        for one in t.index.inside(holder)
    )
    steady = (
        not any(isinstance(one, n.CommandSub) for one in walk(test)) and "RANDOM" not in watched
    )
    inside_loops = all(_is_in_own_loop(t, one.node, name) for one in variable.reads)
    if (
        changed
        or not steady
        or not inside_loops
        or any(node in t.index.ancestors(one) for one in t.facts.steps)
    ):
        return None
    first, last = arithmetic.value(t, start.value), arithmetic.value(t, test.right)
    values = _range(first, _plus_one(last) if test.operator == "<=" else last)
    return py.ForLoop(py.write_to(variable.symbol), values)


def _is_in_own_loop(t: Translator, read: n.Node, name: str) -> bool:
    """Is the variable read inside a loop that counts with it?"""
    return any(
        (isinstance(one, n.For) and one.name == name)
        or (
            isinstance(one, n.ArithFor)
            and isinstance(one.start, n.ArithAssign)
            and one.start.target.name == name
        )
        for one in t.index.ancestors(read)
    )
