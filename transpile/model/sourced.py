"""Allows, in the facts, for what a sourced file or one of its functions does to the script."""

from __future__ import annotations

from dataclasses import replace

from transpile.model import shapes, variables
from transpile.model.effects import Effects
from transpile.model.facts import Step, Truth
from transpile.model.fields import any_words
from transpile.model.libraries import Libraries
from transpile.model.shell import Shell
from transpile.model.state import Variable, maybe
from transpile.model.values import ALWAYS, NEVER
from transpile.syntax import nodes


def allow_for(shell: Shell, libraries: Libraries, command: nodes.Simple, step: Step) -> None:
    effects = libraries.of_step(command)
    _note_unset(shell, effects)
    if step is Step.SOURCE or effects.any_name:
        # A function that is handed names can put into them whatever its file holds.
        hands_over = step is Step.FUNCTION and not libraries.unread
        variables.allow_overrides(shell, adds=shapes.OUTPUT if hands_over else shapes.OUTSIDE)
    state = shell.state
    for name in sorted(effects.assigned | effects.exported):
        old = state.get(name)
        new = replace(old, untouched=False)
        if name in effects.assigned:
            shape = shapes.blurred(shapes.join(old.shape, libraries.shape_of(name)))
            new = replace(old.summed_up(name, shape), overridable=True)
        if name in effects.unset or old.unset is not NEVER:
            new.unset = maybe()
        if name in effects.exported and old.exported is not ALWAYS:
            new.exported = maybe()
        state.put(name, new)
    if effects.moves_arguments and step is Step.SOURCE:
        state.put("@", Variable(items=any_words("@", shapes.ANYTHING)))
    if "nounset" in effects.options and state.option("nounset") is Truth.NO:
        state.set_option("nounset", Truth.MAYBE)


def _note_unset(shell: Shell, effects: Effects) -> None:
    shell.facts.unset_at_steps.update(
        name
        for name, variable in shell.state.variables.items()
        if variable.unset is not NEVER
        and variable.assigned is not NEVER
        and (effects.any_name or name in effects.names)
    )
