"""Loops: unrolled where they are short and known, and otherwise iterated to a fixpoint."""

from collections.abc import Callable
from dataclasses import replace

from transpile.model.interpret import command_output, variable_access
from transpile.model.interpret.expansion import arithmetic, fields_of
from transpile.model.interpret.shell import DEEP_LOOPS, Loop, Shell, TooMuchWork
from transpile.model.interpret.state import (
    State,
    VariableState,
    changed_names,
    maybe,
    merge_named,
    merge_settings,
    merge_variables,
    truth,
)
from transpile.model.ir import fields, shapes
from transpile.model.ir.fields import Fields, is_single, unsplit
from transpile.model.ir.operations import unknown
from transpile.model.ir.shapes import blurred, fresh, shape_of
from transpile.model.ir.values import ALWAYS, NEVER, Condition, Field, Symbol, Text, negate, pieces
from transpile.syntax import nodes
from transpile.syntax.words import command_name

MAX_UNROLLED = 16
_MAX_ROUNDS = 40
_FRESH_LEVELS = 2
_FRESH_VISITS = 16
_LAST_EXACT_ROUND = 1  # later ones give up on constants that still change
_VERY_DEEP = 8  # levels of loops, past which no round is exact


def for_loop(shell: Shell, node: nodes.For) -> None:
    words = shell.state.get("@").elements if node.words is None else fields_of(shell, node.words)
    if node.words is None and not shell.proving:
        arguments = shell.state.get("@")
        variable_access.note_read(shell, "@", node, arguments, fields.joined(words), NEVER)
    if (
        not shell.skips_detail
        and not node.select
        and len(words) <= _most_passes(shell)
        and (not words or any(map(_is_one, words)))
    ):
        return _unroll_list(shell, node, words)
    loop = Loop()
    _generalize_list(shell, node, words, loop)
    _leave_open_loop(shell, loop)


def _most_passes(shell: Shell) -> int:
    """A loop may go through all arguments, however many there are."""
    return MAX_UNROLLED + len(shell.state.get("@").elements)


def _generalize_list(shell: Shell, node: nodes.For, words: Fields, loop: Loop) -> None:
    def body() -> None:
        word = fields.some_word(node.name, words)
        word.span = shell.locate(node.span)
        if node.select:
            word.shape = shapes.join(word.shape, shapes.EMPTY)
            variable_access.forget(shell, ("REPLY",))
        variable_access.write(shell, node.name, node, (word,), kind="loop")
        shell.run(node.body)

    runs = not node.select and any(word.when is ALWAYS and is_single(word) for word in words)
    span = shell.locate(node.span)
    where = f"the loop on line {span.line}"
    entered = ALWAYS if runs else unknown(f"{where} runs", f"{where} is skipped", span)
    _generalize(shell, node, entered, body, maybe, loop)


def _is_one(word: Field) -> bool:
    """Is it one word, if text from outside that is joined to other text is taken not to split?"""
    if is_single(word):
        return True
    lists = any(isinstance(piece, Symbol) and piece.each for piece in pieces(word.value))
    glued = any(isinstance(piece, Text) and piece.text for piece in word.value)
    return glued and not (word.many or word.glob or lists)


def _unroll_list(shell: Shell, node: nodes.For, words: Fields) -> None:
    loop = Loop()

    def turn(word: Field) -> None:
        variable_access.write(shell, node.name, node, unsplit(word.value), kind="loop")
        _pass(shell, node, loop, lambda: shell.run(node.body))

    for word in words or (Field((), NEVER),):
        if words and not _is_one(word):  # it hides no more than its own passes
            _generalize_list(shell, node, (word,), loop)
        elif word.when is ALWAYS:
            turn(word)
        else:
            shell.only_if(word.when, lambda: turn(word))  # noqa: B023
    shell.merge([*loop.breaks, shell.state])


def _pass(shell: Shell, node: nodes.Node, loop: Loop, body: Callable[[], object]) -> None:
    shell.loops.append(loop)
    shell.deepest_loop = max(shell.deepest_loop, len(shell.loops))
    if len(shell.loops) > DEEP_LOOPS and not shell.skips_detail:  # so unrolling ends sooner
        shell.spend(len(shell.loops))
    with shell.within(loop=node):
        body()
    shell.loops.pop()
    shell.merge([*loop.continues, shell.state])
    loop.continues.clear()


def while_loop(shell: Shell, node: nodes.While) -> None:
    def test() -> Condition:
        with shell.within(tested=True, loop=node):
            shell.run(node.condition)
        return negate(shell.state.status) if node.until else shell.state.status

    (first, *others) = node.condition.commands or (None,)
    name = command_name(first) if isinstance(first, nodes.Simple) and not others else None
    endless = (
        name in (("false",) if node.until else ("true", ":")) and name not in shell.state.functions
    )
    _repeat(shell, node, test, lambda: shell.run(node.body), lambda: None, endless)


def arithmetic_loop(shell: Shell, node: nodes.ArithFor) -> None:
    def test() -> Condition:
        return arithmetic(shell).condition(node.condition) if node.condition else ALWAYS

    def step() -> None:
        if node.step:
            arithmetic(shell).value(node.step)

    if node.start:
        arithmetic(shell).value(node.start)
    _repeat(shell, node, test, lambda: shell.run(node.body), step, node.condition is None)


def _repeat(
    shell: Shell,
    node: nodes.Node,
    test: Callable[[], Condition],
    body: Callable[[], None],
    step: Callable[[], None],
    endless: bool,
) -> None:
    loop = Loop()

    def tested() -> Condition:
        # A `break` or `continue` may stand in the condition too.
        answer: list[Condition] = []
        _pass(shell, node, loop, lambda: answer.append(test()))
        return ALWAYS if endless else maybe() if shell.proving else answer[0]

    def again() -> Condition:
        step()
        return tested()

    going = first = tested()
    may_end = going is ALWAYS or (going is not NEVER and _arguments_run_out(shell))
    if may_end and not endless and not shell.skips_detail:
        start, forget, stopped = shell.state.copy(), shell.checkpoint(), len(loop.breaks)
        for _ in range(_most_passes(shell)):
            before = len(shell.state.get("@").elements)
            if going is not ALWAYS:
                shell.state, ended = shell.split_on(going)
                loop.breaks.append(ended)
            _pass(shell, node, loop, body)
            going = NEVER if shell.state.dead else again()
            shifted = len(shell.state.get("@").elements) < before
            goes_on = going is ALWAYS or (shifted and _arguments_run_out(shell))
            if going is NEVER or not goes_on or shell.skips_detail:
                break
        if going is NEVER:
            return shell.merge([*loop.breaks, shell.state])
        if shifted:  # these passes have read the arguments ahead of "$@"
            first = going
        else:
            forget()
            shell.state = start
            del loop.breaks[stopped:]
    _generalize(shell, node, first, body, again, loop)
    _leave_open_loop(shell, loop)


def _arguments_run_out(shell: Shell) -> bool:
    """Does a loop that shifts the arguments end, whatever they turn out to be?"""
    arguments = shell.state.get("@").elements
    return bool(arguments) and not any(word.many for word in arguments)


def _leave_open_loop(shell: Shell, loop: Loop) -> None:
    shell.merge([*loop.breaks, shell.state])
    shell.state.status = maybe()


def _generalize(
    shell: Shell,
    node: nodes.Node,
    entered: Condition,
    body: Callable[[], None],
    again: Callable[[], Condition],
    loop: Loop,
) -> None:
    """Analyse a pass that stands for every pass: what the loop changes is known by shape alone."""
    if entered is not NEVER and not shell.state.dead:
        shell.job.open_loops[node] = None
    entry, skipped = (shell.state, None) if entered is ALWAYS else shell.split_on(entered)
    span = shell.locate(node.span)
    is_first = None
    if skipped and not shell.proving:
        where = f"the loop on line {span.line}"
        is_first = unknown(f"{where} is in its first pass", f"{where} is in a later pass", span)
    head, widened, stopped = entry.copy(), set[str](), len(loop.breaks)
    widened |= _resume(shell, node, head)
    for round_ in range(_MAX_ROUNDS):
        forget = shell.checkpoint()
        shell.state = head.copy()
        for name in widened if is_first else ():
            if is_first and ":" not in name:
                shell.state.put(name, merge_variables(is_first, entry.get(name), head.get(name)))
        start = shell.state.copy()
        _pass(shell, node, loop, body)
        forget_repeats = shell.checkpoint()
        going = again()
        if isinstance(node, nodes.While):  # its condition is on record already
            forget_repeats()
        haste = _LAST_EXACT_ROUND + 1 if shell.deepest_loop > _VERY_DEEP else 0
        if shell.state.dead or not _widen(head, start, shell.state, widened, round_ + haste):
            break
        forget()
        del loop.breaks[stopped:]
    else:
        raise TooMuchWork
    shell.loop_heads[node] = {
        name: head.get(name) for name in sorted(widened) if name.isidentifier()
    }
    if going is ALWAYS and (entered is ALWAYS or shell.proving):
        # Only a `break` ends it. A job goes on even without one, so that later calls are listed.
        shell.state.dead = shell.state.dead or shell.proving or bool(loop.breaks)
    if skipped:
        shell.merge([shell.state, skipped])


def _resume(shell: Shell, node: nodes.Node, head: State) -> set[str]:
    """Start where the loop's last visit ended, since rounds multiply in nested loops.

    It blurs the visits together, so it is kept for inner loops and those that are visited often.
    Returns the names that it widened.
    """
    shell.loop_visits[node] += 1
    is_outer = len(shell.loops) < _FRESH_LEVELS and shell.deepest_loop <= _VERY_DEEP
    if is_outer and shell.loop_visits[node] <= _FRESH_VISITS:
        return set()
    earlier = shell.loop_heads.get(node, {})
    for name, variable in earlier.items():
        both = merge_variables(maybe(), head.get(name), variable)
        head.put(name, both.summarized(name, both.shape))
    return set(earlier)


def _widen(head: State, start: State, end: State, widened: set[str], round_: int) -> bool:
    """Make the head of a loop allow for the end of a pass. Returns whether that changed it."""
    before = head.options, head.functions, head.outside_shape
    merge_settings(head, end)
    changed = before != (head.options, head.functions, head.outside_shape)
    for name in changed_names(start, end):
        if start.variables.get(name) is end.variables.get(name):
            continue
        old, both = head.get(name), merge_named(name, maybe(), head, end)
        if both is None or (name in widened and _abstract_value(both) == _abstract_value(old)):
            continue
        shape = both.shape
        if round_ > _LAST_EXACT_ROUND and shape.constants != old.shape.constants:
            shape = replace(shape, constants=None)
        if round_ > 3 and shape.written != old.shape.written:
            shape = replace(shape, written=None)
        head.put(name, both.summarized(name, shape))
        widened.add(name)
        changed = True
    if end.folder is not start.folder:
        shape = blurred(
            shapes.join(shape_of(head.folder), shape_of(end.folder)), may_be_empty=False
        )
        if "(folder)" not in widened or shape != shape_of(head.folder):
            head.folder, changed = (fresh("PWD", shape),), True
            widened.add("(folder)")
    if end.output is not start.output and head.output is not command_output.UNKNOWN:
        head.output, changed = command_output.UNKNOWN, True
    return changed


def _abstract_value(variable: VariableState) -> object:
    return (
        variable.shape,
        variable.items is None,
        [truth(when) for when in (variable.unset, variable.exported, variable.assigned)],
        variable.writes.keys(),
        (variable.inherited, variable.overridable, variable.attributes, variable.partial),
    )
