"""Reads and writes variables, and records that it did."""

from collections.abc import Iterable
from dataclasses import replace

from transpile.model.interpret import arrays
from transpile.model.interpret.shell import Shell
from transpile.model.interpret.state import (
    ANY_EXPORTED,
    FORGOTTEN,
    SOURCED,
    UNKNOWN_START,
    VariableState,
    maybe,
    merge_variables,
    truth,
)
from transpile.model.ir import fields, operations, shapes
from transpile.model.ir import values as ir
from transpile.model.ir.facts import Shape, Truth
from transpile.model.ir.fields import Fields, any_words
from transpile.model.ir.option_words import BLANKS
from transpile.model.ir.shapes import blurred, fresh, shape_of, through
from transpile.syntax import nodes

_COUNTERS = frozenset(
    [
        "?",
        "$",
        "RANDOM",
        "SRANDOM",
        "SECONDS",
        "EPOCHSECONDS",
        "LINENO",
        "BASHPID",
        "PPID",
        "UID",
        "EUID",
        "BASH_SUBSHELL",
    ]
)
_SHELL_TEXTS = frozenset(
    ["!", "-", "_", "HOSTNAME", "OSTYPE", "HOSTTYPE", "MACHTYPE", "BASH", "BASH_VERSION", "OLDPWD"]
)
_SHELL_ARRAYS = frozenset(
    ["BASH_REMATCH", "PIPESTATUS", "FUNCNAME", "BASH_LINENO", "BASH_VERSINFO"]
)
_NEW = VariableState()  # all that matters of a name that is written for the first time


def unknown_variable(name: str) -> VariableState:
    value = (fresh(name, shapes.ANYTHING),)
    return VariableState(value, None, maybe(), maybe(), maybe(), inherited=True)


def lookup(shell: Shell, name: str) -> VariableState:
    if name in shell.job.fixed:
        # The first pass would follow only the branches that the shape allows.
        shape = shell.job.fixed[name] if shell.proving else shapes.OUTSIDE
        return VariableState((ir.Symbol(ir.Origin.UNKNOWN, name, f"${name}", shape),))
    state = shell.state
    variable = state.variables.get(name)
    if shell.volatile and name != "@" and not shell.volatile.isdisjoint((name, "*")):
        return unknown_variable(name)
    if name in _COUNTERS:
        return VariableState((fresh(name, shapes.COUNT, origin=ir.Origin.SHELL),), inherited=True)
    if variable is not None:
        return unknown_variable(name) if "n" in variable.attributes else variable
    if name == "PWD":
        return VariableState(state.folder, inherited=True)
    if name in ("0", "BASH_SOURCE"):
        own = shell.files[-1].path if name != "0" and not shell.proving else None
        return VariableState(
            (ir.Text(str(own.absolute())),) if own else shell.arg0, inherited=name != "0"
        )
    if name in _SHELL_ARRAYS:
        return VariableState(items=any_words(name, shapes.ANYTHING), unset=maybe(), inherited=True)
    if name in _SHELL_TEXTS:
        shape = shapes.ANYTHING if name == "_" else shapes.OUTSIDE
        return VariableState(
            (fresh(name, shape, origin=ir.Origin.SHELL),), unset=maybe(), inherited=True
        )
    return state.get(name)


def note_read(
    shell: Shell,
    name: str,
    node: nodes.Node,
    variable: VariableState,
    value: ir.Value,
    unset: ir.Condition,
    *,
    defaulted: bool = False,
    shape: Shape | None = None,
) -> tuple[ir.Read, ...]:
    """Record a read. Returns what to add to the history of the pieces that were read."""
    if shell.proving:
        shape = shape or shape_of(value)
        if unset is not ir.NEVER and not shape.may_be_empty:
            shape = shapes.join(shape, shapes.EMPTY)
        shape = replace(
            shape,
            may_be_unset=unset is not ir.NEVER,
            inherited=variable.inherited,
            overridable=variable.overridable,
        )
        shell.note_read(node, shape)
        return ()
    state = shell.state
    read = ir.Read(
        name,
        node,
        shell.locate(node.span),
        value,
        state.condition,
        variable.writes,
        variable.assigned,
        defaulted,
        state.option("nounset") is Truth.YES,
        state.option(SOURCED) is not Truth.NO,
        state.dead,
    )
    shell.job.reads.append(read)
    return (read,)


def read(shell: Shell, name: str, node: nodes.Node, *, defaulted: bool = False) -> ir.Value:
    variable = lookup(shell, name)
    value, unset = arrays.scalar(shell, name, variable)
    return through(value, note_read(shell, name, node, variable, value, unset, defaulted=defaulted))


def write(
    shell: Shell,
    name: str,
    node: nodes.Node,
    value: ir.Value = (),
    items: Fields | None = None,
    *,
    kind: str = "assign",
    export: bool = False,
) -> None:
    """Give a variable a value, or all its elements."""
    state = shell.state
    old = state.variables.get(name)
    if old is None:
        old = (
            state.get(name)
            if ANY_EXPORTED in state.options or UNKNOWN_START in state.options
            else _NEW
        )
    if "n" in old.attributes:
        return forget_all(shell)
    if items is None and old.items is not None:
        items = arrays.with_element(old, (ir.Text("0"),), value)
    elif items is not None and len(items) > shapes.MAX_SIZE:
        items = any_words(name, fields.each_shape(items))
    exported = old.exported
    if export:
        exported = ir.ALWAYS
    elif exported is not ir.ALWAYS and (exports_all := state.option("allexport")) is not Truth.NO:
        exported = ir.ALWAYS if exports_all is Truth.YES else maybe()
    value = shapes.bounded(name, value) if items is None else ()
    new = VariableState(value, items, ir.NEVER, exported, attributes=old.attributes)
    if "r" in old.attributes:  # the assignment may fail
        new = merge_variables(maybe(), new, old)
    if "?" in old.attributes and old.attributes - {"?", "A", "r"}:
        new = new.summarized(name, shapes.ANYTHING)
    elif "i" in old.attributes:
        number = operations.apply("arith", (value,))
        new = replace(new, value=number) if items is None else new.summarized(name, shapes.INTEGER)
    shown = () if shell.proving else new.value if new.items is None else fields.joined(new.items)
    record = ir.Write(
        name, node, shell.locate(node.span), shown, state.condition, exported, kind, state.dead
    )
    new.writes = {node: record}
    shell.job.writes.append(record)
    if shell.proving:
        unsure = name in shell.volatile and not export
        shell.note_export(node, name, Truth.MAYBE if unsure else truth(exported))
    state.put(name, new)


def make_local(shell: Shell, name: str) -> None:
    """Put a variable aside until the running function returns."""
    state = shell.state
    depth = max((i for i, frame in enumerate(shell.frames) if frame.function), default=None)
    if depth is None:
        return
    slot = f"{depth}:{name}"
    outer, saved = state.get(name), state.variables.get(slot)
    if saved is not None and not saved.partial:
        return
    local = VariableState(unset=ir.ALWAYS, exported=outer.exported)
    if name == "IFS":
        local.value = (ir.Text(BLANKS),)
    if saved is not None:
        local = merge_variables(maybe(), local, outer)
        outer = replace(merge_variables(maybe(), saved, outer), partial=False)
    shell.frames[depth].locals[name] = None
    state.put(slot, outer)
    state.put(name, local)


def restore_locals(shell: Shell, depth: int, names: Iterable[str]) -> None:
    state = shell.state
    for name in names:
        if (saved := state.variables.get(f"{depth}:{name}")) is None:
            continue
        if saved.partial:
            saved = replace(merge_variables(maybe(), saved, state.get(name)), partial=False)
        state.put(name, None if saved.untouched else saved)
        state.put(f"{depth}:{name}", None)


def unset(shell: Shell, name: str) -> None:
    old = shell.state.get(name)
    if "n" in old.attributes:
        forget_all(shell)
    elif "r" in old.attributes or any(name in frame.locals for frame in shell.frames[:-1]):
        shell.state.put(name, unknown_variable(name))  # it stays, or an outer one shows again
    else:
        value = (ir.Text(BLANKS),) if name == "IFS" and not shell.proving else ()
        if name == "IFS" and shell.proving:
            # Splitting is as by default, but the variable reads as empty.
            shell.state.put(name, VariableState((ir.Text(BLANKS),), unset=maybe()))
        else:
            shell.state.put(name, VariableState(value, unset=ir.ALWAYS))


def forget(shell: Shell, names: Iterable[str]) -> None:
    """Know nothing more of these variables."""
    for name in list(names):
        if ":" not in name and name != "@":
            old = shell.state.get(name)
            shell.state.put(
                name, replace(unknown_variable(name), attributes=old.attributes, writes=old.writes)
            )


def forget_all(shell: Shell) -> None:
    if shell.proving:
        forget(shell, (name for name in shell.state.variables if name != "IFS"))
        shell.state.outside_shape = shapes.ANYTHING
        shell.state.set_option(FORGOTTEN, Truth.MAYBE)


def allow_overrides(
    shell: Shell,
    *,
    exported_only: bool = False,
    exports: bool = False,
    adds: Shape = shapes.OUTSIDE,
) -> None:
    """Allow for text that the analysis has not read and that may set any variable.

    Only a proving pass does. The first pass goes on with the values that the script wrote.
    """
    state = shell.state
    if not shell.proving:
        return
    adds = blurred(shapes.join(adds, shapes.OUTSIDE))
    state.outside_shape = shapes.join(state.outside_shape, adds)
    state.set_option(FORGOTTEN, Truth.MAYBE)
    if exports:
        state.set_option(ANY_EXPORTED, Truth.MAYBE)
    shell.spend(len(state.variables) // 16)
    for name, old in list(state.variables.items()):
        if name in ("@", "IFS") or ":" in name:
            continue
        # A variable that packs know, such as PATH, stays in the environment when it is assigned.
        if (
            exported_only
            and old.exported is ir.NEVER
            and not old.inherited
            and UNKNOWN_START not in state.options
            and not shell.rules.is_known_variable(name)
        ):
            continue
        shape = blurred(shapes.join(old.shape, adds))
        gets_exported = exports and old.exported is ir.NEVER
        if old.overridable and shape == old.shape and not (gets_exported or old.unset is ir.ALWAYS):
            continue  # an earlier step has had the same effect
        new = old.summarized(name, shape)
        new.overridable = True
        new.unset = old.unset if old.unset is ir.NEVER else maybe()
        if exports and old.exported is not ir.ALWAYS:
            new.exported = maybe()
        state.put(name, new)
