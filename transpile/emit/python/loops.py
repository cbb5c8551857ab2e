"""for, while and until."""

from __future__ import annotations

from dataclasses import replace

from transpile.emit.python import (
    arguments,
    arithmetic,
    assignments,
    control,
    reads,
    statements,
    texts,
)
from transpile.emit.python.code import (
    TRUE,
    Expr,
    Level,
    Type,
    as_list,
    binary,
    call,
    listing,
    negate,
    plain,
    read_of,
    spread,
    whole,
    write_to,
)
from transpile.emit.python.context import Translator, Unsupported, Want
from transpile.emit.python.tree import Clause, Line, Suite, has_code
from transpile.emit.python.variables import Kind, Storage, counted_by
from transpile.syntax import nodes as n
from transpile.syntax.braces import brace_range
from transpile.syntax.source import Span
from transpile.syntax.walk import walk


def loop(t: Translator, node: n.For | n.ArithFor | n.While, want: Want) -> None:
    repeats_status = statements.reads_status(
        t, node.condition if isinstance(node, n.While) else node.body
    )
    keeps = want is not Want.NOTHING and not control.ends_well(t, node.body)
    inner = Want.STORE if keeps or repeats_status else Want.NOTHING
    if keeps and isinstance(node, n.While):
        return _while_with_status(t, node, want)
    with t.collecting(
        loops=t.frame.loops + 1, before_continue=None, loop_status=inner is Want.STORE
    ) as body:
        if isinstance(node, n.For):
            before, header = _for_header(t, node)
        elif isinstance(node, n.ArithFor):
            before, header = _counting_header(t, node)
        else:
            before, header = [], _while_header(t, node)
        step = node.step if isinstance(node, n.ArithFor) and header.startswith("while") else None
        comment = control.header_comment(
            t, Span(node.span.source, node.span.start, _header_end(node))
        )
        with t.within(before_continue=step):
            body += control.body_of(t, node.body, inner, node.span.start, node.span.end)
        if step is not None:
            arithmetic.perform(t, step)
    t.frame.suite.extend(before)
    if keeps and not repeats_status:
        t.finish(None, Want.STORE)
    t.emit_compound(Clause(header, body, comment))
    t.finish(t.status if keeps else None, want)


def _header_end(node: n.For | n.ArithFor | n.While) -> int:
    if isinstance(node, n.While):
        return node.condition.span.end
    return node.words[-1].span.end if isinstance(node, n.For) and node.words else node.span.start


def _while_header(t: Translator, node: n.While) -> str:
    """The loop's first line. A test that needs statements opens the body instead."""
    test = control.tested(t, node.condition, statements.reads_status(t, node.body))
    test = negate(test) if node.until else test
    if not has_code(t.frame.suite):
        return f"while {test.code}"
    t.emit_compound(Clause(f"if {negate(test).code}", [Line("break")]))
    return "while True"


def _while_with_status(t: Translator, node: n.While, want: Want) -> None:
    """The loop's status is that of its body, which the last test must not replace."""
    key = t.temporary("loop_status")
    t.emit(f"{write_to(key)} = 0")
    with t.collecting(loops=t.frame.loops + 1, before_continue=None, loop_status=False) as body:
        header = _while_header(t, node)
        if any(node in t.usage.ancestors(one) for one in t.usage.named("break", "continue")):
            t.emit(f"{write_to(key)} = 0")
        body += control.body_of(t, node.body, Want.STORE, node.span.start, node.span.end)
        t.emit(f"{write_to(key)} = {t.status.code}")
    t.emit_compound(Clause(header, body))
    t.finish(read_of(key, Type.INT), want)


def _for_header(t: Translator, node: n.For) -> tuple[Suite, str]:
    if node.select:
        raise Unsupported(node, "a select menu")
    variable = t.variables.at(node, node.name)
    with t.collecting() as before:
        values = _numbers(t, node) if variable.kind is Kind.INT else None
        if values is None:
            t.misfits |= {variable.key} if variable.kind is Kind.INT else set()
            values = _texts(t, node)
    if variable.storage is Storage.PYTHON and variable.kind in (Kind.STR, Kind.INT):
        assignments.update_environment(t, node, variable)
        return before, f"for {write_to(variable.key)} in {values.code}"
    key = t.temporary(node.name)
    assignments.store(t, node, node.name, read_of(key, Type.STR))
    return before, f"for {write_to(key)} in {values.code}"


def _texts(t: Translator, node: n.For) -> Expr:
    """The values of a loop; a copy, if the body may change the list that they come from."""
    items = [spread(reads.ARGV)] if node.words is None else arguments.items(t, node.words)
    sources = {
        one.name.replace("*", "@") for word in node.words or () for one in t.usage.inside(word)
    }
    changed = {
        one.name
        for holder in (node.body, *t.usage.callees(node.body))
        for one in t.usage.inside(holder)
        if one.writes
    }
    return listing(items) if changed & (sources or {"@"}) else as_list(items)


def _numbers(t: Translator, node: n.For) -> Expr | None:
    words = node.words or ()
    if len(words) == 1 and (counted := brace_range(words[0])):
        return arguments.range_of(counted[0])
    bounds = counted_by(words[0]) if len(words) == 1 else ()
    values = [plain(texts.text(t, word)) for word in bounds or words]
    if any(value.type is not Type.INT for value in values):
        return None
    if not bounds:
        return listing(values)
    return _range(values[0] if len(values) > 1 else whole(1), _plus(values[-1], 1))


def _plus(value: Expr, amount: int) -> Expr:
    if value.constant is not None:
        return whole(int(value.constant) + amount)
    if amount == 1 and value.level is Level.SUM and value.code.endswith(" - 1"):
        return replace(value, code=value.code[:-4])
    return binary(value, "+" if amount > 0 else "-", whole(abs(amount)), Level.SUM, Type.INT)


def _range(start: Expr, stop: Expr) -> Expr:
    return call("range", *([] if start.constant == "0" else [start]), stop)


def _counting_header(t: Translator, node: n.ArithFor) -> tuple[Suite, str]:
    with t.collecting() as before:
        if (header := _as_range(t, node)) is not None:
            return before, header
        if node.start is not None:
            arithmetic.perform(t, node.start)
    test = arithmetic.truth(t, node.condition) if node.condition else TRUE
    if not has_code(t.frame.suite):
        return before, f"while {test.code}"
    t.emit_compound(Clause(f"if {negate(test).code}", [Line("break")]))
    return before, "while True"


def _as_range(t: Translator, node: n.ArithFor) -> str | None:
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
    watched = {name} | {one.name for one in t.usage.inside(test)}
    holders = [node.body, *t.usage.callees(node.body)]
    changed = any(
        one.writes and one.name in watched | {"@"}
        for holder in holders
        for one in t.usage.inside(holder)
    )
    steady = (
        not any(isinstance(one, n.CommandSub) for one in walk(test)) and "RANDOM" not in watched
    )
    inside_loops = all(_is_in_own_loop(t, one.node, name) for one in variable.reads)
    if (
        changed
        or not steady
        or not inside_loops
        or any(node in t.usage.ancestors(one) for one in t.facts.steps)
    ):
        return None
    first, last = arithmetic.value(t, start.value), arithmetic.value(t, test.right)
    values = _range(first, _plus(last, 1) if test.operator == "<=" else last)
    return f"for {write_to(variable.key)} in {values.code}"


def _is_in_own_loop(t: Translator, read: n.Node, name: str) -> bool:
    """Is the variable read inside a loop that counts with it?"""
    return any(
        (isinstance(one, n.For) and one.name == name)
        or (
            isinstance(one, n.ArithFor)
            and isinstance(one.start, n.ArithAssign)
            and one.start.target.name == name
        )
        for one in t.usage.ancestors(read)
    )
