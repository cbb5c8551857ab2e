"""Blocks and single commands: comments, exit statuses, and the way to each kind of command."""

from __future__ import annotations

from dataclasses import replace
from itertools import takewhile
from typing import TypeGuard

from typing_extensions import assert_never

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import (
    assignments,
    bash_steps,
    branches,
    builtins,
    declarations,
    echo,
    functions,
    loops,
    programs,
    subshells,
)
from transpile.emit.python.lower.translator import Refusal, Translator, Unsupported, Want
from transpile.emit.python.lower.words import arithmetic, conditions
from transpile.emit.python.plan.appends import merge_appends
from transpile.emit.python.plan.exit_status import ends_well, reads_status
from transpile.emit.python.plan.recipe_fields import of_recipe
from transpile.emit.python.plan.value_flow import may_fail_harmlessly
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name


def block(t: Translator, node: n.Block, want: Want, within: tuple[int, int] | None = None) -> None:
    """`within` is the stretch of text whose comments belong to the block."""
    position, end = within or (node.span.start, node.span.end)
    suite = t.frame.suite
    commands = merge_appends(t.variables, node.commands)
    previous: n.Command | None = None
    for one, following in zip(commands, (*commands[1:], None), strict=False):
        leading = t.comments.take_lines(node.span, position, one.span.start)
        if isinstance(one, n.Function):
            # The comments right above a function go with it.
            blanks = [at for at, line in enumerate(leading, 1) if isinstance(line, py.BlankLine)]
            cut = max(blanks, default=0)
            leading, t.function_comments[one] = leading[:cut], leading[cut:]
        suite += leading
        stored = Want.STORE if reads_status(t.index, following) else Want.NOTHING
        start = len(suite)
        if py.leaves(suite[-3:]) and following is None:
            want = Want.NOTHING
        if stored is Want.STORE or not echo.echo_ahead(t, one, following):
            statement(t, one, stored if following else want)
        _add_comments(t, one, suite, start)
        if leading and (one in t.naming_argument or previous in t.naming_argument):
            moved = _to_argument_fields(t, leading, previous, one)
            place = start - len(leading)
            suite[place:start] = [line for line in leading if line not in moved]
        if one in t.naming_field:
            above = list(takewhile(_is_comment, reversed(leading)))[::-1]
            t.field_comments[t.naming_field[one]][:0] = above
            suite[:] = [line for line in suite if line not in above]
        position, previous = one.span.end, one
    if not node.commands:
        t.finish(None, want)
    closing = t.comments.take_lines(node.span, position, end, closing=True)
    last = suite[-1] if suite else None
    ends = isinstance(last, py.Jump) and last.value == py.number(0) and not last.comment
    suite[len(suite) - ends : len(suite) - ends] = closing


def _to_argument_fields(
    t: Translator, between: py.Suite, previous: n.Command | None, following: n.Command
) -> py.Suite:
    """`SIZE=$1` leaves no line behind, so the comments that touch it go to its field."""
    above, below = t.naming_argument.get(following), previous and t.naming_argument.get(previous)
    if above and below:
        moved = between
    elif above:
        moved = list(takewhile(_is_comment, reversed(between)))[::-1]
    else:
        moved = list(takewhile(_is_comment, between))
        if moved == between:  # they are about the next command, unless they close a section
            earlier = [one for lines in t.argument_comments.values() for one in lines]
            titles = {one.text for one in earlier if isinstance(one, py.CommentLine)}
            moved = [one for one in moved[:1] if _is_comment(one) and one.text in titles]
    t.argument_comments[above or (below or 0) + 1] += moved
    return moved


def _is_comment(line: py.Statement) -> TypeGuard[py.CommentLine]:
    return isinstance(line, py.CommentLine)


def _add_comments(t: Translator, node: n.Command, suite: py.Suite, start: int) -> None:
    """Comments inside or after a command that its translation found no place for."""
    if isinstance(node, n.Function):
        return
    strays = t.comments.take_inside(node.span)
    above: py.Suite = [py.CommentLine(one.text, origin=one.origin) for one in strays]
    after, made = t.comments.take_after(node.span), suite[start:]
    if made and all(isinstance(one, py.SimpleStatement) for one in made) and not made[0].comment:
        made[0].comment = after
    elif after:
        above.append(py.CommentLine(after))
    suite[start:start] = above


def statement(t: Translator, node: n.Command, want: Want) -> None:
    """A command, with the functions that it needs ahead of it; bash gets what Python cannot do."""
    suite, start = t.frame.suite, len(t.frame.suite)
    with t.within(command=node, definitions=[], lazy=False, status_source=None):
        if (line := t.error_line) and not ends_well(t.index, node):
            t.emit(py.call("at_line", line))
        inner = Want.STORE if node in t.seen_by_pipe_status else want
        try:
            with t.attempt():
                command(t, node, inner)
        except Unsupported as fault:
            if not bash_steps.can_stand_alone(t, node):
                raise
            bash_steps.hand_to_bash(t, node, fault, inner)
        _carry_on(t, node, inner, start)
        if node in t.seen_by_pipe_status and not py.leaves(suite[-1:]):
            t.set_option("pipe_status", py.listing([py.STATUS]))
            t.finish(py.STATUS, want)
        suite[start:start] = t.frame.definitions


def _carry_on(t: Translator, node: n.Command, want: Want, start: int) -> None:
    """Bash goes on after failed arithmetic, and so does a launcher if no program gets it."""
    suite = t.frame.suite
    fallible = arithmetic.may_fail(t, node, suite[start:])
    if not fallible or want is Want.STORE or t.variables.must_be_set(node):
        return
    if may_fail_harmlessly(t.variables, node):
        ends = [suite.pop()] if isinstance(suite[-1], py.Jump) else []
        suite[start:] = [py.With(py.call("carrying_on"), suite[start:], origin=t.origin), *ends]


def command(t: Translator, node: n.Command, want: Want) -> None:
    if any(idiom(t, node, want) for idiom in t.idioms.commands):
        return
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
            branches.and_or(t, node, want)
        case n.Background():
            programs.background(t, node, want)
        case n.Group():
            block(t, node.body, want, (node.span.start, node.span.end))
        case n.Subshell():
            subshells.subshell(t, node, want)
        case n.If():
            branches.if_statement(t, node, want)
        case n.Case():
            branches.case_statement(t, node, want)
        case n.For() | n.ArithFor() | n.While():
            loops.loop(t, node, want)
        case n.ArithCommand() if want is Want.NOTHING and not t.checks_status:
            arithmetic.perform(t, node.expression)
        case n.ArithCommand() | n.Conditional():
            failed = py.status_of(_evaluated(t, node))
            t.finish(t.checked(failed), want)
        case n.Function():
            if len(t.index.functions[node.name]) > 1:
                t.assign(functions.current_symbol(node.name), py.read_of(functions.symbol_of(node)))
            t.finish(None, want)
        case n.Redirected():
            programs.redirected(t, node.command, node.redirects, want)
        case n.Coproc():
            raise Refusal(node, "a coprocess cannot outlive the bash that would start it")
        case _:
            assert_never(node)


def _without_redirects(t: Translator, node: n.Simple | n.Declaration) -> n.Command:
    return t.index.stand_in(node, replace(node, redirects=()))


def _simple(t: Translator, node: n.Simple, want: Want) -> None:
    name = command_name(node)
    if t.variables.fold and t.variables.fold.exports_env(node):
        t.emit(py.call("export", py.Keyword("", of_recipe("env"))))
        return t.finish(None, want)
    # A computed name may be the script's function or a sourced one, and bash can call both.
    if node.words and functions.is_call(t, node) and (name or node not in t.sourced.effects):
        return functions.call_function(t, node, want)
    if node in t.facts.steps and name != "eval" or bash_steps.is_step(node):
        return bash_steps.step(t, node, want)
    if echo.prints_text(t, node):
        if not echo.print_command(t, node, want):
            kept = tuple(one for one in node.redirects if one.operator.startswith("<<"))
            bare = t.index.stand_in(node, replace(node, redirects=kept))
            programs.redirected(t, bare, tuple(echo.other_redirects(node)), want)
        return None
    handler = builtins.handler(name)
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
        timed = t.index.stand_in(node, replace(node, negated=False))
        failed = py.status_of(py.negate(condition(t, timed if node.timed else inner)))
        if py.call_count(failed) or want is not Want.NOTHING:
            t.finish(failed, want)
    else:
        t.finish(
            py.call(
                "timed", programs.as_function(t, inner, "measured", forked=False), gives=py.Type.INT
            ),
            want,
        )


def _plain_pipeline(t: Translator, node: n.Pipeline) -> n.Command:
    if not node.commands:
        raise Unsupported(node, "a pipeline with no command")
    if len(node.commands) == 1:
        return node.commands[0]
    return t.index.stand_in(node, replace(node, negated=False, timed=False))


def condition(t: Translator, node: n.Command | n.Block) -> py.Expr:
    """A test of the command's success. What has to run first is emitted."""
    is_group = isinstance(node, n.Subshell) and not subshells.needs_fork(t, node)
    if isinstance(node, n.Block | n.Group) or (is_group and isinstance(node, n.Subshell)):
        body = node if isinstance(node, n.Block) else node.body
        if len(body.commands) == 1:
            return condition(t, body.commands[0])
    with t.within(
        may_fail=True, command=node if not isinstance(node, n.Block) else t.frame.command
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
                statement(t, node, Want.STORE)
    status: py.Expr = py.STATUS
    last = suite[-1]
    if isinstance(last, py.Assign) and last.target == py.write_to(py.EXIT_STATUS):
        status, suite[-1:] = last.value, [py.CommentLine(last.comment)] if last.comment else []
    if suite and t.frame.lazy:
        raise Unsupported(node, "a command inside a conditional expansion")
    t.frame.suite.extend(suite)
    return py.succeeded(status)


def _evaluated(t: Translator, node: n.Conditional | n.ArithCommand) -> py.Expr:
    if isinstance(node, n.Conditional):
        return conditions.conditional(t, node.test)
    return arithmetic.truth(t, node.expression)


def _as_test(t: Translator, node: n.Command | n.Block) -> py.Expr | None:
    if node in t.seen_by_pipe_status:
        return None
    if isinstance(node, n.Conditional | n.ArithCommand):
        return _evaluated(t, node)
    if isinstance(node, n.Simple) and command_name(node) in ("[", "test") and not node.redirects:
        return conditions.bracket_test(t, node)
    if isinstance(node, n.Pipeline) and node.negated and not node.timed:
        return py.negate(condition(t, _plain_pipeline(t, node)))
    if not isinstance(node, n.AndOr) or any(reads_status(t.index, c) for c in node.commands[1:]):
        return None
    test = condition(t, node.commands[0])
    for operator, one in zip(node.operators, node.commands[1:], strict=True):
        with t.collecting() as before:
            following = condition(t, one)
        if py.has_code(before):
            raise Unsupported(one, "a step that has to run first")
        test = (py.both if operator == "&&" else py.either)(test, following)
    return test
