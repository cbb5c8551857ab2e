"""if, case, and lists joined by && and ||."""

from __future__ import annotations

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import statements
from transpile.emit.python.lower.translator import Refusal, Translator, Want
from transpile.emit.python.lower.words import conditions, word_text
from transpile.emit.python.plan.exit_status import ends_well, reads_status
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.words import command_name, literal_text, plain_text

_MOST_BRANCHES = 2000  # Python compiles an `elif` chain recursively


def body_of(t: Translator, node: n.Block, want: Want, start: int, end: int) -> py.Suite:
    with t.collecting() as body:
        statements.block(t, node, want, (start, end))
    while body and isinstance(body[0], py.BlankLine):
        del body[0]
    return body


def tested(t: Translator, node: n.Block | n.Command, keep_status: bool) -> py.Expr:
    if not keep_status:
        return statements.condition(t, node)
    with t.within(may_fail=True):
        if isinstance(node, n.Block):
            statements.block(t, node, Want.STORE)
        else:
            statements.statement(t, node, Want.STORE)
    return py.succeeded(py.STATUS)


def header_comment(t: Translator, span: Span) -> str:
    return t.comments.take_after(span, between=" \t;thendo)in")


def _branch_want(t: Translator, bodies: list[n.Block], want: Want) -> Want:
    """Branches that cannot fail leave the `return 0` to the statement as a whole."""
    return Want.NOTHING if all(ends_well(t.index, body) for body in bodies) else want


def close_branches(t: Translator, clauses: list[py.IfClause], inner: Want, want: Want) -> None:
    """Emit an if chain; where no branch runs, the status is 0."""
    if inner is Want.STORE and clauses[-1].test is not None:
        with t.collecting() as otherwise:
            t.finish(None, want)
        clauses.append(py.IfClause(None, otherwise))
    t.emit_if(*clauses)
    if inner is not Want.STORE and not py.leaves(t.frame.suite[-1:]):
        t.finish(None, want)


def if_statement(t: Translator, node: n.If, want: Want) -> None:
    _refuse_long_chain(node, len(node.branches))
    bodies = [branch.body for branch in node.branches] + [node.otherwise] * bool(node.otherwise)
    inner = _branch_want(t, [body for body in bodies if body], want)
    close_branches(t, _if_clauses(t, node, 0, inner), inner, want)


def _refuse_long_chain(node: n.If | n.Case, length: int) -> None:
    if length > _MOST_BRANCHES:
        raise Refusal(node, f"it has {length:,} branches; the limit is {_MOST_BRANCHES:,}")


def _if_clauses(t: Translator, node: n.If, first: int, want: Want) -> list[py.IfClause]:
    clauses: list[py.IfClause] = []
    starts = [branch.span.start for branch in node.branches[1:]]
    starts += [node.else_keyword.start if node.else_keyword else node.span.end]
    for place in range(first, len(node.branches)):
        branch = node.branches[place]
        after = (
            node.branches[place + 1].condition if place + 1 < len(node.branches) else node.otherwise
        )
        keep = reads_status(t.index, branch.body) or reads_status(t.index, after)
        with t.collecting() as before:
            test = tested(t, branch.condition, keep)
        comment = header_comment(t, branch.condition.span)
        body = body_of(t, branch.body, want, branch.span.start, starts[place])
        clause = py.IfClause(test, body, comment=comment, origin=t.span_of(branch.condition))
        if clauses and before:  # its test needs statements, so the chain goes on one level down
            with t.collecting() as nested:
                nested += before
                close_branches(t, [clause, *_rest(t, node, place + 1, want)], want, want)
            return [*clauses, py.IfClause(None, nested)]
        t.frame.suite.extend(before)
        clauses.append(clause)
    if node.otherwise is not None and node.else_keyword is not None:
        comment = t.comments.take_after(node.else_keyword)
        body = body_of(t, node.otherwise, want, node.else_keyword.end, node.span.end)
        clauses.append(py.IfClause(None, body, comment=comment))
    return clauses


def _rest(t: Translator, node: n.If, first: int, want: Want) -> list[py.IfClause]:
    """The clauses from one branch on, to follow another clause."""
    with t.collecting() as before:
        clauses = _if_clauses(t, node, first, want)
    if not before:
        return clauses
    with t.collecting() as nested:
        nested += before
        close_branches(t, clauses, want, want)
    return [py.IfClause(None, nested)]


def case_statement(t: Translator, node: n.Case, want: Want) -> None:
    _refuse_long_chain(node, len(node.arms))
    subject = word_text.text(t, node.subject)
    falls = any(arm.terminator in (";&", ";;&") for arm in node.arms[:-1])
    changes = any(one.writes for one in t.index.inside(node)) and falls
    if py.call_count(subject) or changes:
        subject = t.hold("choice", subject)
    if not node.arms:
        return t.finish(None, want)
    if falls:
        return _falling_case(t, node, subject, want)
    inner = _branch_want(t, [arm.body for arm in node.arms], want)
    clauses: list[py.IfClause] = []
    start = node.subject.span.end
    for arm in node.arms:
        catches_all = any(plain_text(word) == "*" for word in arm.patterns)
        test = py.TRUE if catches_all else conditions.matches(t, subject, arm.patterns)
        comment = header_comment(t, arm.patterns[-1].span)
        end = node.span.end if arm is node.arms[-1] else arm.span.end
        body = body_of(t, arm.body, inner, start, end)
        if after := t.comments.take_after(arm.span):
            comment = f"{comment}  {after}".strip()
        is_else, origin = catches_all and clauses, t.span_of(arm.patterns[0])
        clauses.append(py.IfClause(None if is_else else test, body, comment=comment, origin=origin))
        start = end
        if catches_all:
            break
    close_branches(t, clauses, inner, want)


def _falling_case(t: Translator, node: n.Case, subject: py.Expr, want: Want) -> None:
    """With `;&` or `;;&`, each arm says what happens to the next."""
    next_arm = t.new_symbol("next_arm")
    state = py.read_of(next_arm)
    inner = Want.NOTHING if want is Want.NOTHING else Want.STORE
    t.assign(next_arm, py.string("test"))
    t.finish(None, inner)
    fallen = False
    for arm in node.arms:
        test = py.both(
            py.compare(state, "==", py.string("test")), conditions.matches(t, subject, arm.patterns)
        )
        if fallen:
            test = py.either(py.compare(state, "==", py.string("run")), test)
        body = body_of(t, arm.body, inner, arm.span.start, arm.span.end)
        following = {";&": "run", ";;&": "test"}.get(arm.terminator, "skip")
        if arm is not node.arms[-1]:
            body.append(py.Assign(py.write_to(next_arm), py.string(following)))
        t.emit_if(py.IfClause(test, body))
        fallen = following == "run"
    t.finish(py.STATUS, want)


def and_or(t: Translator, node: n.AndOr, want: Want) -> None:
    commands, operators = list(node.commands), list(node.operators)
    while (
        operators
        and operators[0] == "&&"
        and ends_well(t.index, commands[0])
        and not exits(commands[0])
    ):
        stored = Want.STORE if reads_status(t.index, commands[1]) else Want.NOTHING
        statements.statement(t, commands.pop(0), stored)
        operators.pop(0)
    if not operators:
        return statements.statement(t, commands[0], want)
    last, operator = commands[-1], operators[-1]
    head = _chain(t, node, commands[:-1], operators[:-1])
    keep = reads_status(t.index, last)
    ignores = operator == "||" and _does_nothing(last)
    if ignores and last not in t.seen_by_pipe_status:
        with t.within(may_fail=True):
            statements.statement(t, head, Want.NOTHING)
        return t.finish(None, want)
    if operators[-2:] == ["&&", "||"] and ends_well(t.index, commands[-2]) and not keep:
        test = tested(
            t,
            _chain(t, node, commands[:-2], operators[:-2]),
            reads_status(t.index, commands[-2]),
        )
        clauses = []
        for chosen_by, one in ((test, commands[-2]), (None, last)):
            with t.collecting() as body:
                statements.statement(t, one, want)
            clauses.append(py.IfClause(chosen_by, body))
        return t.emit_if(*clauses)
    passes_on = want is not Want.NOTHING and operator == "&&"
    test = tested(t, head, keep or passes_on)
    with t.collecting() as body:
        statements.statement(t, last, want)
    clauses = [py.IfClause(test if operator == "&&" else py.negate(test), body)]
    if keep or passes_on:
        t.emit_if(*clauses)
        return t.finish(py.STATUS, want)
    close_branches(t, clauses, want, want)


def _does_nothing(command: n.Command) -> bool:
    if not isinstance(command, n.Simple) or command.assignments or command.redirects:
        return False
    return [literal_text(word) for word in command.words] in (["true"], [":"])


def exits(command: n.Command) -> bool:
    return isinstance(command, n.Simple) and command_name(command) == "exit"


def _chain(
    t: Translator, node: n.AndOr, commands: list[n.Command], operators: list[str]
) -> n.Command:
    if len(commands) == 1:
        return commands[0]
    span = Span(node.span.source, commands[0].span.start, commands[-1].span.end)
    return t.index.stand_in(node, n.AndOr(span, tuple(commands), tuple(operators)))
