"""Allows, in the facts, for what a sourced file or one of its functions does to the script."""

from __future__ import annotations

from dataclasses import replace

from transpile.model.index.libraries import Libraries
from transpile.model.interpret import variable_access
from transpile.model.interpret.fields import any_words
from transpile.model.interpret.shell import Shell
from transpile.model.interpret.state import Variable, maybe
from transpile.model.ir import shapes
from transpile.model.ir.facts import Step, Truth
from transpile.model.ir.values import ALWAYS, NEVER
from transpile.syntax import nodes


def allow_for(shell: Shell, libraries: Libraries, command: nodes.Simple, step: Step) -> None:
    effects = libraries.of_step(command)
    _note_set(shell, command)
    state = shell.state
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
            new = replace(old.summed_up(name, shape), overridable=True)
        if name in effects.unset or old.unset is not NEVER:
            new.unset = maybe()
        if (exports_all or name in effects.exported) and old.exported is not ALWAYS:
            new.exported = maybe()
        state.put(name, new)
    if effects.moves_arguments and step is Step.SOURCE:
        state.put("@", Variable(items=any_words("@", shapes.ANYTHING)))
    for option in effects.options & {"errexit", "nounset", "pipefail"}:
        if state.option(option) is Truth.NO:
            state.set_option(option, Truth.MAYBE)


def _note_set(shell: Shell, command: nodes.Simple) -> None:
    names = {name for name, one in shell.state.variables.items() if one.unset is NEVER}
    shell.facts.set_at_steps[command] = names & shell.facts.set_at_steps.get(command, names)
