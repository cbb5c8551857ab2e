"""Runs shell text that is itself a value: that of `eval`, `trap` and `bash -c`."""

import re
from dataclasses import replace

from transpile.diagnostics import ScriptError
from transpile.model.index.eval_text import HOLE
from transpile.model.interpret import command_output, functions, variable_access
from transpile.model.interpret.built_code import BuiltText
from transpile.model.interpret.shell import MAX_NESTING, Shell
from transpile.model.interpret.state import SOURCED, VariableState, maybe
from transpile.model.ir import shapes
from transpile.model.ir.facts import Truth
from transpile.model.ir.fields import Fields, any_words, joined, unsplit
from transpile.model.ir.shapes import shape_of, through
from transpile.model.ir.values import ALWAYS, Choice, Symbol, Text, Value, render
from transpile.model.job import Call
from transpile.syntax import nodes
from transpile.syntax.parser import parse
from transpile.syntax.source import Span
from transpile.syntax.walk import walk

_MAX_FORKS = 16  # readings of one text whose syntax depends on the path
_SYNTAX = frozenset("\"'\\$`;&|<>()#\n{}")


def run_text(shell: Shell, text: Value, place: Span, forks: int = _MAX_FORKS) -> None:
    """Run a value as shell text. What is not known of it is taken to be data, not syntax."""
    for index, piece in enumerate(text):
        if forks > 1 and isinstance(piece, Choice) and _is_syntax(piece, text[:index]):
            a, b = (
                (*text[:index], *through(arm, piece.via), *text[index + 1 :])
                for arm in (piece.then, piece.otherwise)
            )
            shell.branch(
                piece.condition,
                lambda a=a: run_text(shell, a, place, forks // 2),  # type: ignore[misc]
                lambda b=b: run_text(shell, b, place, forks // 2),  # type: ignore[misc]
            )
            return
    built = BuiltText(text, place)
    shell.spend(len(built.source.text) // 200)
    try:
        script = parse(built.source) if shell.nesting <= MAX_NESTING else None
    except ScriptError:
        script = None
    if script is None or (shell.proving and not _has_known_commands(text, script)):
        _assume_anything(shell, text)
        return
    if HOLE.fullmatch(built.source.text.strip()) and isinstance(text[0], Symbol):
        shell.state.set_option(SOURCED, Truth.YES)  # as in `eval "$(conda shell.bash hook)"`
    shell.built[built.source] = built
    shell.run(script.body)


def _is_syntax(choice: Choice, before: Value) -> bool:
    """Can the alternatives be parsed in different ways?"""
    written = choice.shape.written or frozenset()
    if written & _SYNTAX or "=" not in written:
        return bool(written & _SYNTAX)
    # Ahead of a command's name, `A=1` is an assignment.
    text = "".join(piece.text if isinstance(piece, Text) else "" for piece in before)
    return all("=" in word for word in re.split(r"[;&|\n]", text)[-1].split())


def _has_known_commands(text: Value, script: nodes.Script) -> bool:
    """Does the script's own text say what each command of it is?"""
    for piece in text:
        if not isinstance(piece, Text):
            written = piece.shape.written
            if written is None or written & set(";&|\n`$("):
                return False
    for node in walk(script):
        if isinstance(node, nodes.Simple) and node.words:
            name = node.words[0].span.text
            if HOLE.search(name) and not re.fullmatch(r"[^=]*/[\w.-]+", name):
                return False
    return True


def _assume_anything(shell: Shell, text: Value) -> None:
    written = shape_of(text).written
    adds = shapes.ANYTHING if written is None else replace(shapes.OUTSIDE, written=written)
    functions.assume_any_called(shell)
    if shell.proving and {"set", "shift"} & set(render(text).split()):
        shell.state.put("@", VariableState(items=any_words("@", shapes.ANYTHING)))
    variable_access.allow_overrides(shell, exports=True, adds=adds)
    shell.state.set_option(SOURCED, Truth.YES)
    shell.state.status = maybe()
    if shell.state.output is not None:
        shell.state.output = command_output.UNKNOWN


def evaluate(shell: Shell, call: Call, words: Fields) -> None:
    with shell.nested(call):
        run_text(shell, joined(words[1:] if words and words[0].text == "--" else words), call.span)


def trap(shell: Shell, call: Call, words: Fields) -> None:
    words = words[1:] if words and words[0].text == "--" else words
    if len(words) < 2 or words[0].text in ("", "-", "-p", "-l"):
        return
    text = unsplit(words[0].value)
    if not shell.proving:
        shell.handlers.append((text, call))
        return
    end = functions.run_at_any_time(shell, lambda: run_text(shell, text, call.span))
    if shell.state.output is not None:
        shell.state.output = command_output.UNKNOWN
    if any((word.text or "").upper() not in ("EXIT", "0") for word in words[1:]):
        functions.assume_effects(shell, end)
        shell.volatile.update(functions.changed_by(end))


def run_handlers(shell: Shell) -> None:
    """List the calls of trap handlers, with the values that the script ends with."""
    handlers, shell.handlers = shell.handlers, []
    for text, call in handlers:
        state = shell.state.copy()
        state.dead, state.guard, state.condition = call not in shell.job.calls, (), ALWAYS
        with shell.nested(call), shell.within(trap=True):
            shell.in_subshell(lambda: run_text(shell, text, call.span), state.assume(call.guard))  # noqa: B023
