"""if, case, and lists joined by && and ||."""

from __future__ import annotations

from dataclasses import replace

from transpile.emit.python import (
    conditions,
    lookup_tables,
    statements,
    texts,
)
from transpile.emit.python.code import (
    TRUE,
    Expr,
    both,
    compare,
    either,
    negate,
    read_of,
    whole,
    write_to,
)
from transpile.emit.python.context import Translator, Want
from transpile.emit.python.tree import Clause, Line, Suite, leaves
from transpile.syntax import nodes as n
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


def tested(t: Translator, node: n.Block | n.Command, keep_status: bool) -> Expr:
    if not keep_status:
        return statements.condition(t, node)
    with t.within(tolerant=True):
        if isinstance(node, n.Block):
            statements.block(t, node, Want.STORE)
        else:
            statements.placed(t, node, Want.STORE)
    return _succeeded(t)


def header_comment(t: Translator, span: Span) -> str:
    return t.comment_after(span, between=" \t;thendo)in")


def _branch_want(t: Translator, bodies: list[n.Block], want: Want) -> Want:
    """Branches that cannot fail leave the `return 0` to the statement as a whole."""
    return Want.NOTHING if all(map(lambda body: ends_well(t, body), bodies)) else want


def ends_well(t: Translator, node: n.Node) -> bool:
    """Is its status always 0?"""
    match node:
        case n.Block():
            return not node.commands or ends_well(t, node.commands[-1])
        case n.Group():
            return ends_well(t, node.body)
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
            test = tested(t, branch.condition, keep)
        comment = header_comment(t, branch.condition.span)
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
        comment = header_comment(t, arm.patterns[-1].span)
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
        operators and operators[0] == "&&" and ends_well(t, commands[0]) and not _exits(commands[0])
    ):
        stored = Want.STORE if statements.reads_status(t, commands[1]) else Want.NOTHING
        statements.placed(t, commands.pop(0), stored)
        operators.pop(0)
    if not operators:
        return statements.placed(t, commands[0], want)
    last, operator = commands[-1], operators[-1]
    head = _chain(t, node, commands[:-1], operators[:-1])
    keep = statements.reads_status(t, last)
    ignores = operator == "||" and isinstance(last, n.Simple) and last.span.text in ("true", ":")
    if ignores and last not in t.seen_by_pipe_status:
        with t.within(tolerant=True):
            statements.placed(t, head, Want.NOTHING)
        return t.finish(None, want)
    if operators[-2:] == ["&&", "||"] and ends_well(t, commands[-2]) and not keep:
        test = tested(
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
    test = tested(t, head, keep or passes_on)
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
