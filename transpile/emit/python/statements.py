"""Blocks and single commands: comments, exit statuses, and the way to each kind of command."""

from __future__ import annotations

import re
from dataclasses import replace

from transpile.emit.python import (
    appends,
    arithmetic,
    assignments,
    builtins,
    conditions,
    control,
    declarations,
    flows,
    functions,
    loops,
    printing,
    programs,
    steps,
)
from transpile.emit.python.code import (
    END,
    FALSE,
    LINE_WIDTH,
    PROVIDED,
    TRUE,
    Expr,
    Level,
    Type,
    both,
    call,
    comment_text,
    compare,
    either,
    negate,
    provided,
    read_of,
    status_of,
    whole,
    width,
    write_to,
)
from transpile.emit.python.context import Refusal, Translator, Unsupported, Want
from transpile.emit.python.tree import (
    Clause,
    Compound,
    Line,
    Suite,
    has_code,
    leaves,
    pieces_of_code,
)
from transpile.syntax import nodes as n
from transpile.syntax.source import Span
from transpile.syntax.words import command_name

_FALLIBLE = re.compile(f"{PROVIDED}(integer|divide|remainder){END}")


def reads_status(t: Translator, node: n.Node | None, depth: int = 0) -> bool:
    """Does the command look at `$?` before it has run anything itself?"""
    match node:
        case None | n.Function():
            return False
        case n.Block() | n.AndOr():
            return bool(node.commands) and reads_status(t, node.commands[0], depth)
        case n.Group() | n.Subshell():
            return reads_status(t, node.body, depth)
        case n.Redirected() if not any(
            one.name == "?" for part in node.redirects for one in t.usage.inside(part)
        ):
            return reads_status(t, node.command, depth)
        case n.If():
            return reads_status(t, node.branches[0].condition, depth)
        case n.While():
            return reads_status(t, node.condition, depth)
        case n.Simple() if node.words:
            name = command_name(node)
            if name == "trap":
                return False
            if name in ("exit", "return") and len(node.words) == 1:
                return True
            bodies = [one.body for one in t.usage.functions.get(name or "", [])]
            if depth < 4 and any(reads_status(t, body, depth + 1) for body in bodies):
                return True
        case n.Case() | n.For() | n.ArithFor():
            bodies_ = [arm.body for arm in node.arms] if isinstance(node, n.Case) else [node.body]
            inside = {one for body in bodies_ for one in t.usage.inside(body)}
            if any(one.name == "?" and one not in inside for one in t.usage.inside(node)):
                return True
            return any(reads_status(t, body, depth) for body in bodies_)
    return any(mention.name == "?" for mention in t.usage.inside(node))


def comment_lines(t: Translator, where: Span, start: int, end: int, closing: bool = False) -> Suite:
    """The comments in a gap between commands, with its blank lines."""
    lines: Suite = []
    text = where.source.text
    for comment in t.take_comments(where, start, end):
        lines += [Line()] * _has_blank_line(text, start, comment.span.start)
        lines.append(Line(comment=comment_text(comment.text)))
        start = comment.span.end
    return lines + [Line()] * (not closing and _has_blank_line(text, start, end))


def _has_blank_line(text: str, start: int, end: int) -> bool:
    return any(not line.strip() for line in text[max(start, end - 200) : end].split("\n")[1:-1])


def block(t: Translator, node: n.Block, want: Want, within: tuple[int, int] | None = None) -> None:
    """`within` is the stretch of text whose comments belong to the block."""
    position, end = within or (node.span.start, node.span.end)
    suite = t.frame.suite
    commands = appends.merged(t, node.commands)
    for one, following in zip(commands, (*commands[1:], None), strict=False):
        leading = comment_lines(t, node.span, position, one.span.start)
        if isinstance(one, n.Function):
            cut = max(
                (
                    place + 1
                    for place, line in enumerate(leading)
                    if isinstance(line, Line) and not line.comment
                ),
                default=0,
            )
            leading, t.function_comments[one] = leading[:cut], leading[cut:]
        suite += leading
        stored = Want.STORE if reads_status(t, following) else Want.NOTHING
        start = len(suite)
        if leaves(suite[-3:]) and following is None:
            want = Want.NOTHING
        if stored is Want.STORE or not programs.echo_ahead(t, one, following):
            placed(t, one, stored if following else want)
        _add_comments(t, one, suite, start)
        position = one.span.end
    if not node.commands:
        t.finish(None, want)
    closing = comment_lines(t, node.span, position, end, closing=True)
    last = suite[-1] if suite else None
    ends = isinstance(last, Line) and last.code == "return 0" and not last.comment
    suite[len(suite) - ends : len(suite) - ends] = closing


def _add_comments(t: Translator, node: n.Command, suite: Suite, start: int) -> None:
    """Comments inside or after a command that its translation found no place for."""
    if isinstance(node, n.Function):
        return
    strays = t.take_comments(node.span, node.span.start, node.span.end)
    after = t.comment_after(node.span)
    lines = [one for one in suite[start:] if isinstance(one, Line) and one.code]
    if after and len(lines) == len(suite[start:]) > 0 and "\n" not in lines[0].code:
        if width(lines[0].code) + len(after) < LINE_WIDTH - 6 or len(after) < 12:
            lines[0].comment, after = after, ""
    texts = [comment_text(one.text) for one in strays] + [after] * bool(after)
    suite[start:start] = [Line(comment=text) for text in texts]


def placed(t: Translator, node: n.Command, want: Want) -> None:
    """A command, with the functions that it needs ahead of it; bash gets what Python cannot do."""
    suite, start = t.frame.suite, len(t.frame.suite)
    with t.within(command=node, definitions=[], lazy=False, deciding=None):
        if (line := t.error_line) and not control.ends_well(t, node):
            t.emit(call("at_line", line))
        inner = Want.STORE if node in t.seen_by_pipe_status else want
        try:
            with t.attempt():
                command(t, node, inner)
        except Unsupported as fault:
            if not steps.can_stand_alone(t, node):
                raise
            steps.hand_to_bash(t, node, fault, inner)
        _carry_on(t, node, inner, start)
        if node in t.seen_by_pipe_status and not leaves(suite[-1:]):
            t.emit(f"{provided('PIPE_STATUS').code}[:] = [{t.status.code}]")
            t.finish(t.status, want)
        suite[start:start] = t.frame.definitions


def _carry_on(t: Translator, node: n.Command, want: Want, start: int) -> None:
    """Bash goes on after failed arithmetic, and so does a launcher if no program gets it."""
    suite = t.frame.suite
    fallible = any(_FALLIBLE.search(code) for code in pieces_of_code(suite[start:]))
    if not fallible or want is Want.STORE or t.variables.must_be_set(node):
        return
    if flows.may_fail_harmlessly(t, node):
        last = suite[-1]
        ends = [suite.pop()] if isinstance(last, Line) and last.leaves else []
        body = suite[start:]
        suite[start:] = [
            Compound([Clause(f"with {call('carrying_on').code}", body)], t.line),
            *ends,
        ]


def command(t: Translator, node: n.Command, want: Want) -> None:
    match node:
        case n.Simple():
            _simple(t, node, want)
        case n.Declaration() if node.redirects:
            programs.redirected(t, _without_redirects(t, node), node.redirects, want)
        case n.Declaration():
            declarations.declaration(t, node, want)
        case n.Pipeline():
            _pipeline(t, node, want)
        case n.AndOr():
            control.and_or(t, node, want)
        case n.Background():
            programs.background(t, node, want)
        case n.Group():
            block(t, node.body, want, (node.span.start, node.span.end))
        case n.Subshell():
            programs.subshell(t, node, want)
        case n.If():
            control.if_statement(t, node, want)
        case n.Case():
            control.case_statement(t, node, want)
        case n.For() | n.ArithFor() | n.While():
            loops.loop(t, node, want)
        case n.ArithCommand() if want is Want.NOTHING and not _checks(t):
            arithmetic.perform(t, node.expression)
        case n.ArithCommand() | n.Conditional():
            failed = status_of(_evaluated(t, node))
            t.finish(t.checked(failed), want)
        case n.Function():
            if len(t.usage.functions[node.name]) > 1:
                t.emit(
                    f"{write_to(node.name + '#current')} = {read_of(functions.key_of(node)).code}"
                )
            t.finish(None, want)
        case n.Redirected():
            programs.redirected(t, node.command, node.redirects, want)
        case n.Coproc():
            raise Refusal(node, "a coprocess cannot outlive the bash that would start it")


def _checks(t: Translator) -> bool:
    return t.may_exit_on_error and not t.frame.tolerant


def _without_redirects(t: Translator, node: n.Simple | n.Declaration) -> n.Command:
    return t.usage.stand_in(node, replace(node, redirects=()))


def _simple(t: Translator, node: n.Simple, want: Want) -> None:
    name = command_name(node)
    # A computed name may be a function of either kind, and bash can call both.
    if node.words and functions.is_call(t, node) and (name or node not in t.sourced.effects):
        return functions.call_function(t, node, want)
    if node in t.facts.steps and name != "eval" or steps.is_step(node):
        return steps.step(t, node, want)
    if printing.prints_text(t, node):
        if not printing.print_command(t, node, want):
            kept = tuple(one for one in node.redirects if one.operator.startswith("<<"))
            bare = t.usage.stand_in(node, replace(node, redirects=kept))
            programs.redirected(t, bare, tuple(printing.other_redirects(node)), want)
        return None
    handler = builtins.handler(name) or builtins.native_program(t, node)
    if (
        node.redirects
        and (not node.words or name in ("[", "test") or handler)
        and name not in builtins.REDIRECTING
    ):
        return programs.redirected(t, _without_redirects(t, node), node.redirects, want)
    if not node.words:
        assignments.assignments_only(t, node, want)
    elif name in ("[", "test"):
        t.finish(t.checked(conditions.bracket_status(t, node)), want)
    elif handler is not None:
        handler(t, node, want)
    elif programs.is_program(t, node):
        programs.run(t, programs.program_stage(t, node, node.words), want)
    else:
        raise Unsupported(node, f"the builtin {name}")


def _pipeline(t: Translator, node: n.Pipeline, want: Want) -> None:
    if not (node.negated or node.timed):
        return programs.pipeline(t, node, want)
    inner = _plain_pipeline(t, node)
    if node.negated:
        timed = t.usage.stand_in(node, replace(node, negated=False))
        failed = status_of(negate(condition(t, timed if node.timed else inner)))
        if "(" in failed.code or want is not Want.NOTHING:
            t.finish(failed, want)
    else:
        t.finish(
            call("timed", programs.as_function(t, inner, "measured", forked=False), gives=Type.INT),
            want,
        )


def _plain_pipeline(t: Translator, node: n.Pipeline) -> n.Command:
    if not node.commands:
        raise Unsupported(node, "a pipeline with no command")
    if len(node.commands) == 1:
        return node.commands[0]
    return t.usage.stand_in(node, replace(node, negated=False, timed=False))


def condition(t: Translator, node: n.Command | n.Block) -> Expr:
    """A test of the command's success. What has to run first is emitted."""
    if isinstance(node, n.Block | n.Group):
        body = node if isinstance(node, n.Block) else node.body
        if len(body.commands) == 1:
            return condition(t, body.commands[0])
    with t.within(
        tolerant=True, command=node if not isinstance(node, n.Block) else t.frame.command
    ):
        try:
            with t.attempt():
                if (found := _as_test(t, node)) is not None:
                    return found
        except Unsupported:
            if t.frame.lazy:
                raise
        with t.collecting() as suite:
            if isinstance(node, n.Block):
                block(t, node, Want.STORE)
            else:
                placed(t, node, Want.STORE)
    prefix = f"{write_to('status#')} = "
    last = suite[-1]
    status = t.status
    if isinstance(last, Line) and last.code.startswith(prefix):
        suite.pop()
        status = Expr(
            last.code.removeprefix(prefix),
            Type.INT,
            Level.CHOICE if " if " in last.code else Level.ATOM,
        )
    if suite and t.frame.lazy:
        raise Unsupported(node, "a command inside a conditional expansion")
    t.frame.suite.extend(suite)
    if status.code.startswith("0 if ") and status.code.endswith(" else 1"):
        return Expr(
            status.code[5:-7], Type.BOOL, Level.OR if " " in status.code[5:-7] else Level.ATOM
        )
    return {"0": TRUE, "1": FALSE}.get(status.code) or compare(status, "==", whole(0))


def _evaluated(t: Translator, node: n.Conditional | n.ArithCommand) -> Expr:
    if isinstance(node, n.Conditional):
        return conditions.conditional(t, node.test)
    return arithmetic.truth(t, node.expression)


def _as_test(t: Translator, node: n.Command | n.Block) -> Expr | None:
    if node in t.seen_by_pipe_status:
        return None
    match node:
        case n.Conditional() | n.ArithCommand():
            return _evaluated(t, node)
        case n.Simple() if command_name(node) in ("[", "test") and not node.redirects:
            return conditions.bracket_test(t, node)
        case n.Pipeline(negated=True, timed=False):
            return negate(condition(t, _plain_pipeline(t, node)))
        case n.AndOr() if not any(reads_status(t, one) for one in node.commands[1:]):
            test = condition(t, node.commands[0])
            for operator, one in zip(node.operators, node.commands[1:], strict=True):
                with t.collecting() as before:
                    following = condition(t, one)
                if has_code(before):
                    raise Unsupported(one, "a step that has to run first")
                test = (both if operator == "&&" else either)(test, following)
            return test
    return None
