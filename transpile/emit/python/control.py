"""if, case, loops, and lists joined by && and ||."""

from __future__ import annotations

from dataclasses import replace

from transpile.emit.python import (
    arguments,
    arithmetic,
    assignments,
    conditions,
    lookup_tables,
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
    both,
    call,
    compare,
    either,
    listing,
    negate,
    plain,
    read_of,
    whole,
    write_to,
)
from transpile.emit.python.context import Translator, Unsupported, Want
from transpile.emit.python.tree import Clause, Line, Suite, has_code, leaves
from transpile.emit.python.variables import Kind, Storage, counted_by
from transpile.syntax import nodes as n
from transpile.syntax.braces import brace_range
from transpile.syntax.source import Span
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, plain_text


def body_of(t: Translator, node: n.Block, want: Want, start: int, end: int) -> Suite:
    with t.collecting() as body:
        statements.block(t, node, want, (start, end))
    while body and isinstance(body[0], Line) and not (body[0].code or body[0].comment):
        del body[0]
    return body


def _succeeded(t: Translator) -> Expr:
    return compare(t.status, "==", whole(0))


def _tested(t: Translator, node: n.Block | n.Command, keep_status: bool) -> Expr:
    if not keep_status:
        return statements.condition(t, node)
    with t.within(tolerant=True):
        if isinstance(node, n.Block):
            statements.block(t, node, Want.STORE)
        else:
            statements.placed(t, node, Want.STORE)
    return _succeeded(t)


def _header_comment(t: Translator, span: Span) -> str:
    return t.comment_after(span, between=" \t;thendo)in")


def _branch_want(t: Translator, bodies: list[n.Block], want: Want) -> Want:
    """Branches that cannot fail leave the `return 0` to the statement as a whole."""
    return Want.NOTHING if all(map(lambda body: _ends_well(t, body), bodies)) else want


def _ends_well(t: Translator, node: n.Node) -> bool:
    """Is its status always 0?"""
    match node:
        case n.Block():
            return not node.commands or _ends_well(t, node.commands[-1])
        case n.Group():
            return _ends_well(t, node.body)
        case n.Declaration():
            return not node.redirects and all(isinstance(one, n.Assignment) for one in node.items)
        case n.Simple() if not node.redirects:
            if not node.words:
                return not any(isinstance(one, n.CommandSub) for one in walk(node))
            name = command_name(node)
            return name in ("echo", ":", "true", "exit") and name not in t.usage.functions
        case n.Background():
            return True
    return False


def close_branches(t: Translator, clauses: list[Clause], inner: Want, want: Want) -> None:
    """Emit an if chain; where no branch runs, the status is 0."""
    if inner is Want.STORE and clauses[-1].header != "else":
        with t.collecting() as otherwise:
            t.finish(None, want)
        clauses.append(Clause("else", otherwise))
    t.emit_compound(*clauses)
    if inner is not Want.STORE and not leaves(t.frame.suite[-1:]):
        t.finish(None, want)


def if_statement(t: Translator, node: n.If, want: Want) -> None:
    if lookup_tables.as_table(t, node, want):
        return
    bodies = [branch.body for branch in node.branches] + [node.otherwise] * bool(node.otherwise)
    inner = _branch_want(t, [body for body in bodies if body], want)
    close_branches(t, _if_clauses(t, node, 0, inner), inner, want)


def _if_clauses(t: Translator, node: n.If, first: int, want: Want) -> list[Clause]:
    clauses: list[Clause] = []
    starts = [branch.span.start for branch in node.branches[1:]]
    starts += [node.else_keyword.start if node.else_keyword else node.span.end]
    for place in range(first, len(node.branches)):
        branch = node.branches[place]
        after = node.branches[place + 1].condition if node.branches[place + 1 :] else node.otherwise
        keep = statements.reads_status(t, branch.body) or statements.reads_status(t, after)
        with t.collecting() as before:
            test = _tested(t, branch.condition, keep)
        comment = _header_comment(t, branch.condition.span)
        body = body_of(t, branch.body, want, branch.span.start, starts[place])
        clause = Clause(f"{'elif' if clauses and not before else 'if'} {test.code}", body, comment)
        if clauses and before:  # its test needs statements, so the chain goes on one level down
            with t.collecting() as nested:
                nested += before
                rest = [
                    replace(one, header="el" + one.header) if one.header.startswith("if ") else one
                    for one in _rest(t, node, place + 1, want)
                ]
                close_branches(t, [clause, *rest], want, want)
            return [*clauses, Clause("else", nested)]
        t.frame.suite.extend(before)
        clauses.append(clause)
    if node.otherwise is not None and node.else_keyword is not None:
        comment = t.comment_after(node.else_keyword)
        body = body_of(t, node.otherwise, want, node.else_keyword.end, node.span.end)
        clauses.append(Clause("else", body, comment))
    return clauses


def _rest(t: Translator, node: n.If, first: int, want: Want) -> list[Clause]:
    """The clauses from one branch on, to follow another clause."""
    with t.collecting() as before:
        clauses = _if_clauses(t, node, first, want)
    if not before:
        return clauses
    with t.collecting() as nested:
        nested += before
        close_branches(t, clauses, want, want)
    return [Clause("else", nested)]


def case_statement(t: Translator, node: n.Case, want: Want) -> None:
    if lookup_tables.as_table(t, node, want):
        return
    subject = texts.text(t, node.subject)
    falls = any(arm.terminator in (";&", ";;&") for arm in node.arms[:-1])
    changes = any(one.writes for one in t.usage.inside(node)) and falls
    if "(" in subject.code or changes:
        subject = t.hold("choice", subject)
    if not node.arms:
        return t.finish(None, want)
    if falls:
        return _falling_case(t, node, subject, want)
    inner = _branch_want(t, [arm.body for arm in node.arms], want)
    clauses: list[Clause] = []
    start = node.subject.span.end
    for arm in node.arms:
        catches_all = any(plain_text(word) == "*" for word in arm.patterns)
        test = TRUE if catches_all else conditions.matches(t, subject, arm.patterns)
        comment = _header_comment(t, arm.patterns[-1].span)
        end = node.span.end if arm is node.arms[-1] else arm.span.end
        body = body_of(t, arm.body, inner, start, end)
        if after := t.comment_after(arm.span):
            comment = f"{comment}  {after}".strip()
        header = f"{'elif' if clauses else 'if'} {test.code}"
        clauses.append(Clause("else" if catches_all and clauses else header, body, comment))
        start = end
        if catches_all:
            break
    close_branches(t, clauses, inner, want)


def _falling_case(t: Translator, node: n.Case, subject: Expr, want: Want) -> None:
    """With `;&` or `;;&`, each arm says what happens to the next."""
    key = t.temporary("next_arm")
    state = read_of(key)
    inner = Want.NOTHING if want is Want.NOTHING else Want.STORE
    t.emit(f'{write_to(key)} = "test"')
    t.finish(None, inner)
    fallen = False
    for arm in node.arms:
        test = both(
            compare(state, "==", Expr('"test"')), conditions.matches(t, subject, arm.patterns)
        )
        if fallen:
            test = either(compare(state, "==", Expr('"run"')), test)
        body = body_of(t, arm.body, inner, arm.span.start, arm.span.end)
        following = {";&": "run", ";;&": "test"}.get(arm.terminator, "skip")
        if arm is not node.arms[-1]:
            body.append(Line(f'{write_to(key)} = "{following}"'))
        t.emit_compound(Clause(f"if {test.code}", body))
        fallen = following == "run"
    t.finish(t.status, want)


def and_or(t: Translator, node: n.AndOr, want: Want) -> None:
    commands, operators = list(node.commands), list(node.operators)
    while (
        operators
        and operators[0] == "&&"
        and _ends_well(t, commands[0])
        and not _exits(commands[0])
    ):
        stored = Want.STORE if statements.reads_status(t, commands[1]) else Want.NOTHING
        statements.placed(t, commands.pop(0), stored)
        operators.pop(0)
    if not operators:
        return statements.placed(t, commands[0], want)
    last, operator = commands[-1], operators[-1]
    head = _chain(t, node, commands[:-1], operators[:-1])
    keep = statements.reads_status(t, last)
    if operator == "||" and isinstance(last, n.Simple) and last.span.text in ("true", ":"):
        with t.within(tolerant=True):
            statements.placed(t, head, Want.NOTHING)
        return t.finish(None, want)
    if operators[-2:] == ["&&", "||"] and _ends_well(t, commands[-2]) and not keep:
        test = _tested(
            t,
            _chain(t, node, commands[:-2], operators[:-2]),
            statements.reads_status(t, commands[-2]),
        )
        clauses = []
        for header, one in ((f"if {test.code}", commands[-2]), ("else", last)):
            with t.collecting() as body:
                statements.placed(t, one, want)
            clauses.append(Clause(header, body))
        return t.emit_compound(*clauses)
    passes_on = want is not Want.NOTHING and operator == "&&"
    test = _tested(t, head, keep or passes_on)
    with t.collecting() as body:
        statements.placed(t, last, want)
    clauses = [Clause(f"if {(test if operator == '&&' else negate(test)).code}", body)]
    if keep or passes_on:
        t.emit_compound(*clauses)
        return t.finish(t.status, want)
    close_branches(t, clauses, want, want)


def _exits(command: n.Command) -> bool:
    return isinstance(command, n.Simple) and command_name(command) == "exit"


def _chain(
    t: Translator, node: n.AndOr, commands: list[n.Command], operators: list[str]
) -> n.Command:
    if len(commands) == 1:
        return commands[0]
    span = Span(node.span.source, commands[0].span.start, commands[-1].span.end)
    return t.usage.stand_in(node, n.AndOr(span, tuple(commands), tuple(operators)))


def loop(t: Translator, node: n.For | n.ArithFor | n.While, want: Want) -> None:
    repeats_status = statements.reads_status(
        t, node.condition if isinstance(node, n.While) else node.body
    )
    keeps = want is not Want.NOTHING and not _ends_well(t, node.body)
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
        comment = _header_comment(t, Span(node.span.source, node.span.start, _header_end(node)))
        with t.within(before_continue=step):
            body += body_of(t, node.body, inner, node.span.start, node.span.end)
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
    test = _tested(t, node.condition, statements.reads_status(t, node.body))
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
        body += body_of(t, node.body, Want.STORE, node.span.start, node.span.end)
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
            items = (
                [Expr(f"*{reads.ARGV.code}", pieces=(reads.ARGV,))]
                if node.words is None
                else arguments.items(t, node.words)
            )
            values = as_list(items)
            changed = any(
                one.writes and one.name != node.name
                for one in t.usage.inside(node.body)
                if any(
                    seen.name.replace("*", "@") == one.name
                    for word in node.words or (node,)
                    for seen in t.usage.inside(word)
                )
            )
            values = (
                listing(items)
                if changed
                or t.usage.functions
                and values.code.endswith("\x04")
                and values != reads.ARGV
                else values
            )
    if variable.storage is Storage.PYTHON and variable.kind in (Kind.STR, Kind.INT):
        assignments.update_environment(t, node, variable)
        return before, f"for {write_to(variable.key)} in {values.code}"
    key = t.temporary(node.name)
    assignments.store(t, node, node.name, read_of(key, Type.STR))
    return before, f"for {write_to(key)} in {values.code}"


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
    inside_loops = all(
        any(
            isinstance(holder, n.ArithFor | n.For)
            and any(
                seen.writes and seen.name == name and seen.node not in walk(holder.body)
                for seen in t.usage.inside(holder)
            )
            for holder in t.usage.ancestors(one.node)
        )
        for one in variable.reads
    )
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
