"""Calls of functions: with what is known at the call, or with nothing known."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from transpile.model.interpret import command_output, variable_access
from transpile.model.interpret.shell import CallFrame, Shell
from transpile.model.interpret.state import (
    FORGOTTEN,
    SOURCED,
    UNKNOWN_START,
    Definitions,
    State,
    VariableState,
    maybe,
)
from transpile.model.ir import shapes
from transpile.model.ir.facts import Truth
from transpile.model.ir.fields import Fields, any_words
from transpile.syntax import nodes
from transpile.syntax.walk import walk

_MAX_DEPTH = 24
_MAX_TOTAL_DEPTH = 40  # to stay within Python's limit on recursion
_DEEP = 4


def define(shell: Shell, node: nodes.Function) -> None:
    state = shell.state
    state.functions = {**state.functions, node.name: Definitions((node,), certain=True)}
    shell.defined[node] = None


def call(shell: Shell, function: nodes.Function, arguments: Fields) -> None:
    if any(frame.function is function for frame in shell.frames):
        return assume_called(shell, (function,))
    if len(shell.frames) > _MAX_DEPTH or _is_too_costly(shell, function):
        shell.job.complete = False
        return assume_called(shell, (function,))
    frame, depth = CallFrame(function), len(shell.frames)
    outer_arguments, outer_loops = shell.state.get("@"), shell.loops
    shell.state.put("@", VariableState(items=arguments))
    shell.frames.append(frame)
    shell.loops = []
    shell.call_depth += 1
    with shell.within(functions=(*shell.context.functions, function.name)):
        shell.run(function.body)
    shell.call_depth -= 1
    shell.frames.pop()
    shell.loops = outer_loops
    shell.merge([*frame.returns, shell.state])
    variable_access.restore_locals(shell, depth, frame.locals)
    shell.state.put("@", outer_arguments)


def _is_too_costly(shell: Shell, function: nodes.Function) -> bool:
    """Calls multiply with their depth, so an earlier call may have to stand for this one."""
    if not (shell.is_short_of_work and len(shell.frames) >= _DEEP):
        return False
    # Another call may source another file, and no sourced file may be missed.
    sources = any(one.sourced and one.call.context.functions for one in shell.job.references)
    return function.body in shell.visited and not sources


def run_at_any_time(shell: Shell, action: Callable[[], None]) -> State:
    """Do something that may happen at any time, and return the state in which it ends."""
    functions = dict(shell.state.functions)
    for node in walk(shell.job.script):
        if isinstance(node, nodes.Function):
            known = functions.get(node.name, Definitions((), certain=False))
            if node not in known.functions:
                functions[node.name] = Definitions((*known.functions, node), known.certain)
    shell.spend(len(shell.job.script.source.text) // 200)
    arguments = VariableState(items=any_words("@", shapes.ANYTHING), inherited=True)
    start = State(
        {"@": arguments}, {UNKNOWN_START: Truth.YES}, functions, outside_shape=shapes.ANYTHING
    )
    start.folder = (shapes.fresh("PWD", shapes.ANYTHING),)
    if not shell.proving:
        start.variables["IFS"] = shell.state.get("IFS")
    outer, shell.frames = shell.frames, []
    end = shell.in_subshell(action, start)
    shell.frames = outer
    return end


def summary(shell: Shell, function: nodes.Function) -> State | None:
    """The state after a call about which nothing is known; None if that is not known yet."""
    if function not in shell.summaries:
        if shell.call_depth > _MAX_TOTAL_DEPTH:
            shell.postponed.append(function)
            return None
        shell.summaries[function] = None
        forget = shell.checkpoint()
        arguments = any_words("@", shapes.ANYTHING)
        shell.summaries[function] = run_at_any_time(shell, lambda: call(shell, function, arguments))
        forget()
    return shell.summaries[function]


def changed_by(end: State) -> list[str]:
    """The variables that `run_at_any_time` may have set; "*" stands for all."""
    names = [name for name, variable in end.variables.items() if not variable.untouched]
    everything = SOURCED in end.options or FORGOTTEN in end.options
    return [name for name in names if name != "@"] + ["*"] * everything


def assume_effects(shell: Shell, end: State | None) -> None:
    """Allow for what `run_at_any_time` did."""
    state = shell.state
    names = ["*"] if end is None else changed_by(end)
    if "*" in names:
        variable_access.forget_all(shell)
    variable_access.forget(
        shell, (name for name in names if name != "*" and (shell.proving or name != "IFS"))
    )
    for name in end.options if end else ("errexit", "nounset"):
        if name != UNKNOWN_START and (end is None or end.option(name) is not state.option(name)):
            state.set_option(name, Truth.MAYBE)
    for name, known in end.functions.items() if end else ():
        if known.certain and (mine := state.functions.get(name)) != known:
            both = tuple(dict.fromkeys((mine.functions if mine else ()) + known.functions))
            state.functions = {
                **state.functions,
                name: Definitions(both, bool(mine and mine.certain)),
            }
    if shell.proving:
        state.folder = (shapes.fresh("PWD", replace(shapes.ANYTHING, may_be_empty=False)),)


def assume_called(shell: Shell, functions: Iterable[nodes.Function]) -> None:
    """Allow for calls of these functions that the analysis does not follow."""
    for function in functions:
        assume_effects(shell, summary(shell, function))
    shell.state.status = maybe()
    if shell.state.output is not None:
        shell.state.output = command_output.UNKNOWN


def assume_any_called(shell: Shell) -> None:
    known = shell.state.functions.values()
    if shell.proving and known:
        assume_called(shell, [function for entry in known for function in entry.functions])


def assume_exported(shell: Shell, name: str) -> None:
    """Another shell may call the function. An empty name stands for any."""
    for known, entry in shell.state.functions.items():
        for function in entry.functions if shell.proving and name in ("", known) else ():
            summary(shell, function)
