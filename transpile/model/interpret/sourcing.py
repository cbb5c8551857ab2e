"""Runs `source`, and allows for what an unread file or one of its functions can do."""

from dataclasses import replace

from transpile.model.index.libraries import Libraries
from transpile.model.interpret import command_output, script_paths, variable_access
from transpile.model.interpret.builtins import outcome
from transpile.model.interpret.shell import CallFrame, Shell
from transpile.model.interpret.state import SOURCED, VariableState, maybe
from transpile.model.ir import shapes
from transpile.model.ir.facts import Step, Truth
from transpile.model.ir.fields import Fields, any_words
from transpile.model.ir.shapes import shape_of
from transpile.model.ir.values import ALWAYS, NEVER, with_holes
from transpile.model.job import Call
from transpile.syntax import nodes


def step_words(words: Fields) -> list[str]:
    """Words as rule packs match them, with a star for what is not known."""
    return [word.text or with_holes(word.value, "*") for word in words]


def take_step(shell: Shell, call: Call, step: Step) -> None:
    """Pass over a command that only bash can run, allowing for its effects."""
    call.step = step
    if shell.collects_facts_for(call.node) and shell.facts.steps.get(call.node) is not Step.SOURCE:
        shell.facts.steps[call.node] = step
    if step is Step.ENVIRONMENT:
        variable_access.allow_overrides(shell, exported_only=True)
    elif shell.libraries:
        _allow_for_effects(shell, shell.libraries, call.node, step)
    if step is Step.SOURCE or not shell.proving:
        shell.state.set_option(SOURCED, Truth.YES)
    shell.state.status = outcome(call, expected=True)
    if shell.state.output is not None:
        shell.state.output = command_output.UNKNOWN


def source(shell: Shell, call: Call, words: Fields) -> None:
    if not words:
        return
    known = shell.rules.is_environment_step(["source", *step_words(words)])
    texts = shape_of(words[0].value).constants
    known = known or bool(
        texts and all(shell.rules.is_environment_step(["source", text]) for text in texts)
    )
    known = known and not (shell.libraries and shell.libraries.is_library(call.node))
    step = Step.ENVIRONMENT if known else Step.SOURCE
    script = None
    if not shell.proving:
        script = script_paths.refer(shell, call, words[0], is_sourced=True, follow=not known)
    if script is None:
        return take_step(shell, call, step)
    call.step = step
    outer, frame = shell.state.get("@"), CallFrame(None)
    if words[1:]:
        shell.state.put("@", VariableState(items=words[1:]))
    shell.frames.append(frame)
    shell.files.append(script.source)
    with shell.nested(call):
        shell.run(script.body)
    shell.files.pop()
    shell.frames.pop()
    shell.merge([*frame.returns, shell.state])
    if words[1:]:
        shell.state.put("@", outer)


def _allow_for_effects(
    shell: Shell, libraries: Libraries, command: nodes.Simple, step: Step
) -> None:
    effects = libraries.of_step(command)
    state = shell.state
    names = {name for name, one in state.variables.items() if one.unset is NEVER}
    shell.facts.set_at_steps[command] = names & shell.facts.set_at_steps.get(command, names)
    exports_all = state.option("allexport") is not Truth.NO
    if step is Step.SOURCE or effects.any_name:
        # A function that is handed names can put into them whatever its file holds.
        hands_over = step is Step.FUNCTION and not libraries.unread
        adds = shapes.OUTPUT if hands_over else shapes.OUTSIDE
        variable_access.allow_overrides(shell, exports=exports_all and effects.any_name, adds=adds)
    for name in sorted(effects.assigned | effects.exported):
        old = state.get(name)
        new = replace(old, untouched=False)
        if name in effects.assigned:
            shape = shapes.blurred(shapes.join(old.shape, libraries.shape_of(name)))
            new = replace(old.summarized(name, shape), overridable=True)
        if name in effects.unset or old.unset is not NEVER:
            new.unset = maybe()
        if (exports_all or name in effects.exported) and old.exported is not ALWAYS:
            new.exported = maybe()
        state.put(name, new)
    if effects.moves_arguments and step is Step.SOURCE:
        state.put("@", VariableState(items=any_words("@", shapes.ANYTHING)))
    for option in effects.options & {"errexit", "nounset", "pipefail"}:
        if state.option(option) is Truth.NO:
            state.set_option(option, Truth.MAYBE)
