"""Simple commands: what their first word turns out to be, and the record of each call."""

import fnmatch
from collections.abc import Iterable
from dataclasses import replace
from itertools import takewhile

from transpile.model.index.libraries import Libraries
from transpile.model.interpret import (
    assignments,
    command_output,
    eval_and_traps,
    functions,
    sourcing,
    started_scripts,
    variable_access,
)
from transpile.model.interpret.builtins import BUILTINS, DECLARING, SILENT, Builtin, outcome
from transpile.model.interpret.expansion import fields_of, text_of, value_of
from transpile.model.interpret.shell import Shell
from transpile.model.interpret.state import (
    SOURCED,
    Definitions,
    State,
    VariableState,
    maybe,
    written_since,
)
from transpile.model.ir import shapes
from transpile.model.ir import values as ir
from transpile.model.ir.facts import Step, Truth
from transpile.model.ir.fields import Fields, is_single, word_shape
from transpile.model.ir.operations import unknown
from transpile.model.ir.splitting import cut_up
from transpile.model.job import Call, Export, Redirection
from transpile.syntax import nodes
from transpile.syntax.words import command_name, plain_text

_NESTING: dict[str, Builtin] = {
    "eval": eval_and_traps.evaluate,
    "source": sourcing.source,
    ".": sourcing.source,
    "trap": eval_and_traps.trap,
}
_MAX_FORKS = 16  # readings of one command whose first word depends on the path
_MOST_CHANGES = 32  # to variables between two commands, past which all are looked at again


def redirections(shell: Shell, redirects: Iterable[nodes.Redirect]) -> tuple[Redirection, ...]:
    found = []
    for node in redirects:
        target = (
            text_of(shell, node.heredoc.parts) if node.heredoc else value_of(shell, node.target)
        )
        if node.descriptor.startswith("{"):
            variable_access.forget(shell, (node.descriptor[1:-1],))
        found.append(Redirection(node, target))
    return tuple(found)


def diverts_output(redirects: Iterable[nodes.Redirect]) -> bool | None:
    """Does standard output go elsewhere? None if it is not clear what arrives there."""
    diverted = False
    for node in redirects:
        target = plain_text(node.target)
        if node.operator.startswith("&>") or (
            node.operator[0] == ">" and node.descriptor in ("", "1")
        ):
            if target not in ("/dev/null", "2") or (target == "2" and node.operator != ">&"):
                return None
            diverted = True
        elif node.operator == ">&" and target == "1" and not diverted:
            return None
    return diverted


def simple(shell: Shell, node: nodes.Simple) -> None:
    shell.state.status = ir.ALWAYS
    words = fields_of(shell, node.words) if node.words else ()
    if not words:
        for assignment in node.assignments:
            assignments.perform(shell, assignments.prepare(shell, assignment))
        if (
            node.redirects
            and redirections(shell, node.redirects)
            and shell.state.output is not None
        ):
            shell.state.output = command_output.UNKNOWN  # as in $(< file)
        shell.note_function(node, Truth.NO)
        return
    own = redirections(shell, node.redirects) if node.redirects else ()
    outer: dict[str, VariableState | None] = {}
    for assignment in node.assignments:
        outer.setdefault(assignment.name, shell.state.variables.get(assignment.name))
    for assignment in node.assignments:
        assignments.perform(shell, assignments.prepare(shell, assignment), "prefix", export=True)
    output, context = shell.state.output, shell.context
    if own:
        shell.context = context._replace(redirections=context.redirections + own)
    _dispatch(shell, node, words, outer, _MAX_FORKS)
    shell.context = context
    if own and output is not None and (diverted := diverts_output(node.redirects)) is not False:
        shell.state.output = output if diverted else command_output.UNKNOWN
    for name, variable in outer.items():
        shell.state.put(name, variable)
    if (
        outer
        and shell.proving
        and not any(word.when is ir.ALWAYS and _never_vanishes(word) for word in words)
    ):
        variable_access.forget(shell, outer)  # with no command left, the assignments last


def _never_vanishes(word: ir.Field) -> bool:
    return (
        is_single(word)
        or not shapes.shape_of(word.value).may_be_empty
        or any(isinstance(piece, ir.Text) for piece in word.value)
    )


def _dispatch(
    shell: Shell,
    node: nodes.Simple,
    words: Fields,
    outer: dict[str, VariableState | None],
    forks: int,
) -> None:
    """Run a command once for each thing that its first word can be, where that matters."""
    if not words:
        return shell.note_function(node, Truth.NO)
    first, rest = words[0], words[1:]
    if first.when is ir.ALWAYS and first.text is not None:
        return _run(shell, node, words, outer)
    special = {*shell.state.functions, *BUILTINS, *_NESTING, "exec", "builtin"}
    special |= shell.libraries.functions if shell.libraries else set()
    shape = word_shape(first)
    if first.when is not ir.ALWAYS and (
        shell.proving
        or first.text in special
        or not special.isdisjoint(word.text for word in rest[:1])
    ):
        condition, arms = first.when, ((replace(first, when=ir.ALWAYS), *rest), rest)
    elif (
        len(first.value) == 1
        and isinstance(choice := first.value[0], ir.Choice)
        and not special.isdisjoint(shapes.shape_of(first.value).constants or _leaf_texts(choice))
    ):
        then, otherwise = (
            tuple(cut_up(list(arm), first.word)) + rest for arm in (choice.then, choice.otherwise)
        )
        condition, arms = choice.condition, (then, otherwise)
    elif shell.proving and shape.constants and not special.isdisjoint(shape.constants):
        text, *others = sorted(shape.constants)
        other = (
            (shapes.fresh("...", shapes.join_all(map(shapes.text_shape, others))),)
            if others[1:]
            else (ir.Text((others or [text])[0]),)
        )
        condition, arms = maybe(), ((ir.Field((ir.Text(text),)), *rest), (ir.Field(other), *rest))
    else:
        return _run_unnamed(shell, node, words, outer)
    if forks <= 1:
        variable_access.forget_all(shell)
        return _run_unnamed(shell, node, words, outer)
    shell.branch(
        condition,
        lambda: _dispatch(shell, node, arms[0], outer, forks - 2),
        lambda: _dispatch(shell, node, arms[1], outer, forks - 2),
    )


def _leaf_texts(choice: ir.Choice) -> list[str]:
    return [piece.text for piece in ir.leaves((choice,)) if isinstance(piece, ir.Text)]


def _run_unnamed(
    shell: Shell, node: nodes.Simple, words: Fields, outer: dict[str, VariableState | None]
) -> None:
    first = words[0]
    is_path = any(isinstance(piece, ir.Text) and "/" in piece.text for piece in first.value)
    open_name = not is_path and word_shape(first).constants is None
    if open_name and shell.state.functions:
        functions.assume_any_called(shell)
    shell.note_function(node, Truth.MAYBE if open_name and shell.state.functions else Truth.NO)
    call = _record(shell, node, words, outer, builtin=False)
    if shell.libraries and _names_sourced_function(shell.libraries, first):
        return sourcing.take_step(shell, call, Step.FUNCTION)
    _start(shell, call, words)


def _names_sourced_function(libraries: Libraries, first: ir.Field) -> bool:
    """For a name that is put together, such as `setup_$MODEL`, or that is an argument."""
    pattern = sourcing.step_words((first,))[0]
    if not pattern.strip("*"):
        origins = [one.origin for one in ir.symbols(first.value)]
        return bool(libraries.functions) and ir.Origin.ARGUMENT in origins
    fits_unread = pattern[0] != "*" and libraries.may_define(pattern.replace("*", "_"))
    return fits_unread or bool(fnmatch.filter(libraries.functions, pattern))


def _run(
    shell: Shell, node: nodes.Simple, words: Fields, outer: dict[str, VariableState | None]
) -> None:
    known = shell.state.functions.get(words[0].text or "")
    if known is None:
        shell.note_function(node, Truth.NO)
        return _run_command(shell, node, words, outer)
    shell.note_function(node, Truth.YES if known.certain else Truth.MAYBE)
    _call_one_of(shell, node, words, outer, known)


def _call_one_of(
    shell: Shell,
    node: nodes.Simple,
    words: Fields,
    outer: dict[str, VariableState | None],
    known: Definitions,
) -> None:
    if not known.functions:
        return _run_command(shell, node, words, outer)
    first, *others = known.functions
    if known.certain and not others:
        return functions.call(shell, first, words[1:])
    where = f"as on line {first.span.line}"
    shell.branch(
        unknown(f"{first.name} is {where}", f"{first.name} is not {where}", first.span),
        lambda: functions.call(shell, first, words[1:]),
        lambda: _call_one_of(shell, node, words, outer, Definitions(tuple(others), known.certain)),
    )


def _run_command(
    shell: Shell, node: nodes.Simple, words: Fields, outer: dict[str, VariableState | None]
) -> None:
    inner = words
    while (
        len(inner) > 1
        and inner[0].text in ("command", "builtin")
        and not (inner[1].text or "").startswith("-")
    ):
        inner = inner[1:]
    name = inner[0].text or ""
    if name == "exec":
        call = _record(shell, node, words, outer, builtin=len(inner) == 1)
        _start(shell, call, inner)
        if any(word.when is ir.ALWAYS and _never_vanishes(word) for word in inner[1:]):
            shell.leave(shell.exits)
        return
    action = BUILTINS.get(name) or _NESTING.get(name)
    if inner is words and _is_sourced_function(shell, node, name):
        call = _record(shell, node, words, outer, builtin=False)
        return sourcing.take_step(shell, call, Step.FUNCTION)
    if action is None:
        return _start(shell, _record(shell, node, words, outer, builtin=False), inner)
    call = _record(shell, node, inner, outer, builtin=True, listed=name not in DECLARING)
    if shell.state.output is not None and name in BUILTINS and not _is_silent(name, inner):
        _print(shell, node, inner)
    shell.state.status = ir.ALWAYS
    action(shell, call, inner[1:])


def _is_sourced_function(shell: Shell, node: nodes.Simple, name: str) -> bool:
    libraries = shell.libraries
    if libraries is None or shell.state.option(SOURCED) is Truth.NO:
        return False
    if shell.rules.is_environment_step([name]):
        return False
    if name in BUILTINS or name in _NESTING or name != command_name(node):
        return name in libraries.functions
    return libraries.may_define(name)


def _is_silent(name: str, words: Fields) -> bool:
    if name == "cd":
        return all(word.text != "-" for word in words)
    return name in SILENT or (
        name == "set" and len(words) > 1 and words[-1].text not in ("-o", "+o")
    )


def _print(shell: Shell, node: nodes.Simple, words: Fields) -> None:
    reads_file = any(redirect.operator == "<" for redirect in node.redirects)
    copies = [word.text for word in words] == ["cat"] and command_output.here_document(shell, node)
    text = copies or command_output.printed(shell, words, reads_file)
    shell.state.output = shapes.bounded("...", (shell.state.output or ()) + text)


def _start(shell: Shell, call: Call, words: Fields) -> None:
    if shell.rules.is_environment_step(sourcing.step_words(words[:4])):
        return sourcing.take_step(shell, call, Step.ENVIRONMENT)
    if not shell.proving:
        started_scripts.follow_started(shell, call)
    if shell.state.output is not None:
        _print(shell, call.node, words)
    shell.state.status = outcome(call, expected=call.name == "mkdir")


def _export(variable: VariableState) -> Export:
    when = ir.all_of((variable.exported, ir.negate(variable.unset)))
    if variable.inherited and not variable.writes:  # taken to be there, as the script expects
        when = variable.exported
    return Export(variable.value, when, tuple(variable.writes.values()))


def _is_passed(name: str, variable: VariableState) -> bool:
    exported = variable.exported is not ir.NEVER and variable.unset is not ir.ALWAYS
    return exported and variable.items is None and ":" not in name


def _shared_export(shell: Shell, variable: VariableState) -> Export:
    if variable not in shell.exports:
        shell.exports[variable] = _export(variable)
    return shell.exports[variable]


def _exports_brought_up_to_date(shell: Shell, state: State) -> dict[str, Export] | None:
    """From those of the last command, so that not every command looks at every variable."""
    if shell.exported is None:
        return None
    mark, earlier = shell.exported
    names = written_since(state, mark, _MOST_CHANGES)
    if not names:
        return None if names is None else earlier
    written = {name: state.variables.get(name) for name in names}
    passed = {name: one for name, one in written.items() if one and _is_passed(name, one)}
    if not passed and earlier.keys().isdisjoint(written):
        return earlier
    # Exports must be in the order of the variables, which is known here only for the last ones.
    newest = list(takewhile(written.__contains__, reversed(state.variables)))[::-1]
    if not passed.keys() <= set(newest):
        return None
    found = earlier.copy()
    for name in written:
        found.pop(name, None)
    found.update((name, _shared_export(shell, passed[name])) for name in newest if name in passed)
    return found


def _exports(
    shell: Shell, state: State, outer: dict[str, VariableState | None]
) -> dict[str, Export]:
    """What was exported before the command's own assignments."""
    found = None if outer else _exports_brought_up_to_date(shell, state)
    if found is None:
        found = {
            name: _shared_export(shell, variable)
            for name, variable in (
                {**state.variables, **outer} if outer else state.variables
            ).items()
            if variable is not None and _is_passed(name, variable)
        }
    shell.exported = None if outer or state.changes is None else (state.changes, found)
    return found


def _record(
    shell: Shell,
    node: nodes.Simple,
    words: Fields,
    outer: dict[str, VariableState | None],
    *,
    builtin: bool,
    listed: bool = True,
) -> Call:
    state, span = shell.state, shell.locate(node.span)
    if shell.proving:
        return Call(node, span, words, ir.ALWAYS, {}, {}, (), {}, shell.context)
    prefix = {name: _export(state.get(name)) for name in outer} if outer else {}
    options = {name: setting for name, setting in state.options.items() if name[0] != "("}
    exports = _exports(shell, state, outer)
    call = Call(
        node,
        span,
        words,
        state.condition,
        exports,
        prefix,
        state.folder,
        options,
        shell.context,
        shell.parent,
        builtin,
    )
    if listed:
        (shell.job.dead_calls if state.dead else shell.job.calls).append(call)
    return call
