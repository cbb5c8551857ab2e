"""What one shell knows at one point of a script, and how the states of several paths merge."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from operator import attrgetter

from transpile.model.ir import fields, shapes
from transpile.model.ir import values as ir
from transpile.model.ir.facts import Shape, Truth
from transpile.model.ir.fields import Fields
from transpile.model.ir.operations import unknown
from transpile.model.ir.option_words import BLANKS
from transpile.model.ir.reaching_writes import united
from transpile.model.ir.shapes import choose, fresh, shape_of
from transpile.syntax import nodes

# Flags of the analysis. They are kept among the shell's options, as they merge in the same way.
SOURCED = "(sourced)"  # an unread file or an environment step has run
ANY_EXPORTED = "(exports)"  # any variable may have been exported
UNKNOWN_START = "(unknown start)"  # nothing is known of what ran before
FORGOTTEN = "(forgotten)"  # something may have set variables that it does not name

START_FOLDER: ir.Value = (ir.Symbol(ir.Origin.SHELL, "PWD", "$PWD", shapes.PATH),)
_MOST_IN_A_CHAIN = 32


def maybe() -> ir.Condition:
    """A new condition about which nothing is known."""
    return unknown("on some paths", "on other paths", None)


def truth(condition: ir.Condition) -> Truth:
    return (
        Truth.YES if condition is ir.ALWAYS else Truth.NO if condition is ir.NEVER else Truth.MAYBE
    )


@dataclass(slots=True, eq=False)
class VariableState:
    value: ir.Value = ()
    items: Fields | None = None  # an array has these instead of a value
    unset: ir.Condition = ir.NEVER
    exported: ir.Condition = ir.NEVER  # by the script
    assigned: ir.Condition = ir.ALWAYS
    writes: Mapping[nodes.Node, ir.Write] = field(default_factory=dict)
    inherited: bool = False
    overridable: bool = False
    # Letters of `declare`; "?" stands for any that make an assignment's result unknown.
    attributes: frozenset[str] = frozenset()
    untouched: bool = False  # the script has done nothing to it
    partial: bool = False  # for a value that `local` put aside: it did so on some paths only

    @property
    def elements(self) -> Fields:
        if self.items is not None:
            return self.items
        if self.inherited or self.overridable:  # a sourced file may have made it an array
            return (ir.Field((fresh("...", shape_of(self.value)),), many=True),)
        return (
            ()
            if self.unset is ir.ALWAYS
            else (ir.Field(self.value or (ir.Text(""),), ir.negate(self.unset)),)
        )

    @property
    def shape(self) -> Shape:
        return shape_of(self.value) if self.items is None else fields.each_shape(self.items)

    def summarized(self, name: str, shape: Shape) -> VariableState:
        """The variable with nothing but a shape left of its value."""
        if self.items is None:
            return replace(self, value=(fresh(name, shape),), untouched=False)
        return replace(self, items=fields.any_words(name, shape), untouched=False)


def merge_variables(condition: ir.Condition, a: VariableState, b: VariableState) -> VariableState:
    if a.untouched and b.untouched and a.shape == b.shape and a.exported is b.exported:
        return replace(a, partial=a.partial or b.partial)
    scalar = a.items is None and b.items is None
    return VariableState(
        choose(condition, a.value, b.value) if scalar else (),
        None if scalar else fields.merged(condition, a.elements, b.elements),
        ir.either(condition, a.unset, b.unset),
        ir.either(condition, a.exported, b.exported),
        ir.either(condition, a.assigned, b.assigned),
        united(b.writes, a.writes),
        a.inherited or b.inherited,
        a.overridable or b.overridable,
        a.attributes if a.attributes == b.attributes else a.attributes | b.attributes | {"?"},
        partial=a.partial or b.partial,
    )


@dataclass(frozen=True, slots=True)
class Definitions:
    """The functions that a name may stand for."""

    functions: tuple[nodes.Function, ...]
    certain: bool


@dataclass(slots=True)
class _WriteLog:
    """A linked list of the names written, the latest first. Copies of a state share its tail."""

    name: str
    previous: _WriteLog | None
    count: int


@dataclass(slots=True, eq=False)
class State:
    """Only `variables` is changed in place; the other collections are replaced.

    The positional parameters are the array "@". What `local` puts aside is kept under the depth of
    the function, a colon and the name.
    """

    variables: dict[str, VariableState]
    options: Mapping[str, Truth]
    functions: Mapping[str, Definitions]
    folder: ir.Value = START_FOLDER
    outside_shape: Shape = (
        shapes.OUTSIDE
    )  # of any variable that the script has not assigned by name
    guard: tuple[ir.Condition, ...] = ()
    condition: ir.Condition = ir.ALWAYS  # all of the guard
    status: ir.Condition = ir.ALWAYS  # when the last command succeeded
    output: ir.Value | None = None  # what it has printed, inside a command substitution
    dead: bool = False
    changes: _WriteLog | None = None

    def copy(self) -> State:
        return State(self.variables.copy(), *_all_but_variables(self))

    def assume(self, condition: ir.Condition) -> State:
        if condition is ir.NEVER:
            self.dead = True
        elif condition is not ir.ALWAYS:
            self.guard = (*self.guard, condition)
            self.condition = ir.all_of(self.guard)
        return self

    def option(self, name: str) -> Truth:
        return self.options.get(name) or (
            Truth.MAYBE if UNKNOWN_START in self.options else Truth.NO
        )

    def set_option(self, name: str, setting: Truth) -> None:
        self.options = {**self.options, name: setting}

    def get(self, name: str) -> VariableState:
        return self.variables.get(name) or self._outside(name)

    def put(self, name: str, variable: VariableState | None) -> None:
        if variable is None:
            self.variables.pop(name, None)
        else:
            self.variables[name] = variable
        self.changes = _WriteLog(name, self.changes, self.changes.count + 1 if self.changes else 1)

    def _outside(self, name: str) -> VariableState:
        origin = ir.Origin.ENVIRONMENT if self.option(SOURCED) is Truth.NO else ir.Origin.SOURCED
        origin = ir.Origin.UNKNOWN if UNKNOWN_START in self.options else origin
        value: ir.Value = (ir.Symbol(origin, name, f"${name}", self.outside_shape),)
        exported = ir.NEVER if self.option(ANY_EXPORTED) is Truth.NO else maybe()
        unset = ir.Test("unset", (value,))
        return VariableState(value, None, unset, exported, ir.NEVER, inherited=True, untouched=True)


_all_but_variables = attrgetter(*State.__match_args__[1:])  # `replace` is slow for so many copies


def new_state(arguments: Fields) -> State:
    given = {
        "@": VariableState(items=arguments, assigned=ir.NEVER, inherited=True),
        "IFS": VariableState((ir.Text(BLANKS),), assigned=ir.NEVER, inherited=True),
    }
    return State(given, {}, {})


def written_since(state: State, mark: object, most: int) -> list[str] | None:
    """The variables written since `state.changes` was `mark`, if that was at most so long ago."""
    names: list[str] = []
    change = state.changes
    while change is not None and change is not mark and len(names) < most:
        names.append(change.name)
        change = change.previous
    return names if change is mark else None


def changed_names(a: State, b: State) -> list[str]:
    """The variables that either state has written since the two parted."""
    names: dict[str, None] = {}
    left, right = a.changes, b.changes
    while left is not right:
        if left is None or (right is not None and right.count > left.count):
            left, right = right, left
        assert left is not None
        names[left.name] = None
        left = left.previous
    return list(names)[::-1]


def merge(states: Sequence[State], proving: bool) -> State:
    """The state after paths meet. It may be one of those given, changed."""
    live = [state for state in states if not state.dead]
    if not live:
        return states[0]
    if len(live) == 1:
        return live[0]
    conditions = [_join_guards(a, b, proving) for b, a in pairwise(reversed(live))]
    return _first_that_holds(live, conditions[::-1])


def _join_guards(a: State, b: State, proving: bool) -> ir.Condition:
    """Make the first state's guard allow for the second's. Returns what tells them apart."""
    shared = min(len(a.guard), len(b.guard))
    while shared and a.guard[shared - 1] is not b.guard[shared - 1]:
        shared -= 1
    left, right = a.guard[shared:], b.guard[shared:]
    a.guard = a.guard[:shared]
    a.condition = ir.all_of(a.guard)
    if not proving:
        a.assume(ir.any_of((ir.all_of(left), ir.all_of(right))))
    if proving or not left or not right:
        return maybe()
    return left[0] if ir.opposite(left[0], right[0]) else ir.all_of(left)


def _first_that_holds(states: list[State], conditions: list[ir.Condition]) -> State:
    """Merge into the first state. Each but the last has a condition, as in an `elif` chain."""
    if len(states) > _MOST_IN_A_CHAIN:
        # One by one, each branch would add its condition to all that the later ones changed.
        half = len(states) // 2
        early = _first_that_holds(states[:half], conditions[: half - 1])
        late = _first_that_holds(states[half:], conditions[half:])
        return _merge_pair(ir.any_of(conditions[:half]), early, late)
    result = states[-1]
    for state, condition in zip(states[-2::-1], reversed(conditions), strict=True):
        result = _merge_pair(condition, state, result)
    return result


def _merge_pair(condition: ir.Condition, a: State, b: State) -> State:
    for name in changed_names(a, b):
        if (variable := merge_named(name, condition, a, b)) is not a.variables.get(name):
            a.put(name, variable)
    merge_settings(a, b)
    a.folder = choose(condition, a.folder, b.folder)
    if a.output is not None and b.output is not None:
        a.output = choose(condition, a.output, b.output)
    a.status = ir.either(condition, a.status, b.status)
    return a


def merge_named(name: str, condition: ir.Condition, a: State, b: State) -> VariableState | None:
    one, other = a.variables.get(name), b.variables.get(name)
    if one is other:
        return one
    if ":" in name and (one is None or other is None):
        return replace(one or b.variables[name], partial=True)
    return merge_variables(condition, a.get(name), b.get(name))


def merge_settings(a: State, b: State) -> None:
    """Make the first state's options and functions allow for the second's."""
    a.outside_shape = shapes.join(a.outside_shape, b.outside_shape)
    if a.options is not b.options:
        a.options = {
            name: a.option(name) if a.option(name) is b.option(name) else Truth.MAYBE
            for name in {**a.options, **b.options}
        }
    if a.functions is not b.functions:
        none = Definitions((), certain=False)
        pairs = {
            name: (a.functions.get(name, none), b.functions.get(name, none))
            for name in {**a.functions, **b.functions}
        }
        a.functions = {
            name: Definitions(
                tuple(dict.fromkeys(one.functions + other.functions)), one.certain and other.certain
            )
            for name, (one, other) in pairs.items()
        }
