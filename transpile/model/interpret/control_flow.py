"""Runs each kind of command on the analysis's shell."""

from collections.abc import Callable
from typing import Any

from transpile.model.interpret import (
    assignments,
    command_output,
    commands,
    functions,
    loops,
    variable_access,
)
from transpile.model.interpret.conditions import conditional, matching
from transpile.model.interpret.expansion import arithmetic, pattern_of, value_of
from transpile.model.interpret.shell import Shell
from transpile.model.interpret.state import State, maybe
from transpile.model.ir.facts import Truth
from transpile.model.ir.operations import unknown
from transpile.model.ir.option_words import written_text
from transpile.model.ir.values import ALWAYS, Condition, any_of, negate
from transpile.syntax import nodes
from transpile.syntax.words import plain_text


def execute(shell: Shell, node: nodes.Node) -> None:
    if isinstance(node, nodes.Block):
        for command in node.commands:
            execute(shell, command)
        return
    if shell.state.dead and node in shell.visited:
        return  # code that cannot run is looked at once
    shell.visited.add(node)
    shell.spend()
    if shell.proving:
        shell.note_settings(node)
    _RUNNERS[type(node)](shell, node)


def _enter(shell: Shell, owner: nodes.Node, body: nodes.Block) -> None:
    if not shell.state.dead:
        shell.job.branches.append((owner, shell.state.condition))
    shell.run(body)


def _if(shell: Shell, node: nodes.If) -> None:
    ends: list[State] = []
    for branch in node.branches:
        with shell.within(tested=True):
            shell.run(branch.condition)
        shell.state, rest = shell.split_on(shell.state.status)
        _enter(shell, branch, branch.body)
        ends.append(shell.state)
        shell.state = rest
    shell.state.status = ALWAYS
    if node.otherwise:
        _enter(shell, node.otherwise, node.otherwise)
    shell.merge([*ends, shell.state])


def _case(shell: Shell, node: nodes.Case) -> None:
    subject = value_of(shell, node.subject)
    ends: list[State] = []
    falling: list[State] = []
    for arm in node.arms:
        matches = any_of(
            [matching(shell, subject, pattern_of(shell, word), word.span) for word in arm.patterns]
        )
        if shell.state.option("nocasematch") is not Truth.NO and matches is not ALWAYS:
            matches = maybe()
        hit, rest = shell.split_on(matches)
        rest.dead = rest.dead or any(plain_text(word) == "*" for word in arm.patterns)
        shell.merge([*falling, hit])
        _enter(shell, arm, arm.body)
        falling = [shell.state] if arm.terminator == ";&" else []
        if arm.terminator == ";;&":
            shell.merge([shell.state, rest])
            continue
        ends += [] if falling else [shell.state]
        shell.state = rest
    shell.state.status = ALWAYS
    shell.merge([*ends, *falling, shell.state])


def _and_or(shell: Shell, node: nodes.AndOr) -> None:
    waiting: list[State] = []  # paths that skip the commands up to the next change of operator
    for index, command in enumerate(node.commands[:-1]):
        with shell.within(tested=True):
            shell.run(command)
        operator = node.operators[index]
        status = shell.state.status
        passed, failed = shell.split_on(status)
        passed.status, failed.status = ALWAYS, negate(ALWAYS)
        going, skipping = (passed, failed) if operator == "&&" else (failed, passed)
        if index and operator != node.operators[index - 1]:
            shell.merge([*waiting, going])
            waiting = [skipping]
        else:
            shell.state = going
            waiting.append(skipping)
    shell.run(node.commands[-1])
    shell.merge([*waiting, shell.state])


def _pipeline(shell: Shell, node: nodes.Pipeline) -> None:
    tested = node.negated or shell.context.tested
    if len(node.commands) < 2:
        with shell.within(tested=tested):
            for command in node.commands:
                shell.run(command)
    else:
        with shell.within(pipeline=node, piped=True, subshell=True, tested=tested):
            for command in node.commands[:-1]:
                start = shell.state.copy()
                start.output = None
                shell.in_subshell(lambda: shell.run(command), start)  # noqa: B023
        with shell.within(pipeline=node, subshell=True, tested=tested):
            if shell.state.option("lastpipe") is Truth.NO:
                _run_in_subshell(shell, node.commands[-1])
            else:
                shell.only_if(maybe(), lambda: shell.run(node.commands[-1]))
        shell.state.status = _outcome(shell, node)
    if node.negated:
        shell.state.status = negate(shell.state.status)


def _outcome(shell: Shell, node: nodes.Node) -> Condition:
    text = " ".join(shell.code_at(node.span).split()[:8])
    return unknown(f"`{text}` succeeds", f"`{text}` fails", shell.locate(node.span))


def _run_in_subshell(shell: Shell, node: nodes.Node) -> None:
    end = shell.in_subshell(lambda: shell.run(node))
    shell.state.status, shell.state.output = end.status, end.output


def _subshell(shell: Shell, node: nodes.Subshell) -> None:
    with shell.within(subshell=True):
        _run_in_subshell(shell, node.body)


def _background(shell: Shell, node: nodes.Background | nodes.Coproc) -> None:
    with shell.within(background=True, subshell=True):
        _run_in_subshell(shell, node.command)
    if isinstance(node, nodes.Coproc):
        name = node.name or "COPROC"
        variable_access.forget(shell, (name, f"{name}_PID"))
    if shell.state.output is not None:
        shell.state.output = command_output.UNKNOWN
    shell.state.status = ALWAYS


def _redirected(shell: Shell, node: nodes.Redirected) -> None:
    own = commands.redirections(shell, node.redirects)
    output = shell.state.output
    with shell.within(redirections=shell.context.redirections + own):
        shell.run(node.command)
    if output is not None and (diverted := commands.diverts_output(node.redirects)) is not False:
        shell.state.output = output if diverted else command_output.UNKNOWN


def _declaration(shell: Shell, node: nodes.Declaration) -> None:
    for assignment in node.assignments:
        assignments.prepare(shell, assignment)
    commands.redirections(shell, node.redirects)
    assignments.declaration(shell, node)
    variable_access.forget(shell, (assignment.name for assignment in node.assignments))
    lists = all(isinstance(one, nodes.Word) and written_text(one)[:1] == "-" for one in node.items)
    if shell.state.output is not None and (lists or shell.state.status is not ALWAYS):
        shell.state.output = command_output.UNKNOWN


def _arithmetic(shell: Shell, node: nodes.ArithCommand) -> None:
    status = arithmetic(shell).condition(node.expression)
    shell.state.status = status


def _conditional(shell: Shell, node: nodes.Conditional) -> None:
    status = conditional(shell, node.test)
    shell.state.status = status if shell.state.option("nocasematch") is Truth.NO else maybe()


_RUNNERS: dict[type, Callable[[Shell, Any], None]] = {
    nodes.Simple: commands.simple,
    nodes.Declaration: _declaration,
    nodes.Pipeline: _pipeline,
    nodes.AndOr: _and_or,
    nodes.Background: _background,
    nodes.Coproc: _background,
    nodes.Group: lambda shell, node: shell.run(node.body),
    nodes.Subshell: _subshell,
    nodes.If: _if,
    nodes.Case: _case,
    nodes.For: loops.for_loop,
    nodes.ArithFor: loops.arithmetic_loop,
    nodes.While: loops.while_loop,
    nodes.ArithCommand: _arithmetic,
    nodes.Conditional: _conditional,
    nodes.Function: functions.define,
    nodes.Redirected: _redirected,
}
