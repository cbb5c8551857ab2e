"""Assignments, and the builtins that declare variables."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

from transpile.model.interpret import arrays, variable_access
from transpile.model.interpret.expansion import arithmetic, fields_of, text_of, value_of
from transpile.model.interpret.functions import assume_exported
from transpile.model.interpret.shell import Shell
from transpile.model.interpret.state import VariableState, maybe
from transpile.model.ir import fields, shapes
from transpile.model.ir.fields import Fields, any_words, unsplit
from transpile.model.ir.operations import apply
from transpile.model.ir.option_words import flat_parts
from transpile.model.ir.reaching_writes import united
from transpile.model.ir.shapes import cut, shape_of
from transpile.model.ir.values import ALWAYS, NEVER, Field, Piece, Text, Value
from transpile.syntax import nodes
from transpile.syntax.walk import walk
from transpile.syntax.words import literal_text

_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)(\+?)=", re.ASCII)

_FEWEST_PIECES_TO_EXTEND = 16


@dataclass(slots=True)
class ExpandedAssignment:
    """An assignment whose words have been expanded."""

    name: str
    node: nodes.Node
    value: Value | None = None  # None for an array, or for a name that is only declared
    items: Fields | None = None
    key: Value | None = None
    append: bool = False


def prepare(shell: Shell, node: nodes.Assignment, associative: bool = False) -> ExpandedAssignment:
    result = ExpandedAssignment(node.name, node, append=node.append)
    if isinstance(node.value, nodes.ArrayLiteral):
        associative = associative or "A" in shell.state.get(node.name).attributes
        result.items = _array(shell, node.name, node.value, associative)
        return result
    result.value = _extended(shell, node.name, node.value)
    if result.value is None:
        reads = len(shell.job.reads)
        result.value = value_of(shell, node.value)
        if node.name in [read.name for read in shell.job.reads[reads:]]:
            result.value = _shared_with(node.name, shell.state.get(node.name).value, result.value)
    if node in shell.job.blanks:
        result.value = (shapes.fresh(node.name, shapes.PATH, node.span),)
    if node.index is not None:
        result.key = arithmetic(shell).key(node.index, node.name)
    return result


def _extended(shell: Shell, name: str, word: nodes.Word) -> Value | None:
    """The value of `X="$X more"` where X is long, without first copying each of its pieces."""
    old = shell.state.variables.get(name)
    if shell.proving or old is None or len(old.value) < _FEWEST_PIECES_TO_EXTEND:
        return None
    parts = [part for part, _ in flat_parts(word)]
    reads = (one for one in walk(word) if isinstance(one, (nodes.Param, nodes.ArithName)))
    own = [one for one in reads if one.name == name]
    read = own[0] if len(own) == 1 and own[0] in parts else None
    if not isinstance(read, nodes.Param) or read.operator or read.prefix or read.index:
        return None
    if old.items is not None or variable_access.lookup(shell, name) is not old:
        return None
    at = parts.index(read)
    before = text_of(shell, parts[:at])
    variable_access.note_read(shell, name, read, old, old.value, old.unset)
    return before + old.value + text_of(shell, parts[at + 1 :])


def _came_from(name: str, piece: Piece) -> bool:
    return bool(piece.via) and piece.via[-1].name == name


def _shared_with(name: str, old: Value, new: Value) -> Value:
    """In `X="$X more"`, use the old pieces themselves, so that a merge sees what is unchanged."""

    def same(a: Piece, b: Piece) -> bool:
        if isinstance(a, Text):
            return isinstance(b, Text) and a.text is b.text and a.span is b.span
        return not isinstance(b, Text) and type(a) is type(b) and a.shape is b.shape

    for start in range(len(new) - len(old) + 1 if old else 0):
        if same(old[0], new[start]) and all(
            _came_from(name, p) for p in new[start : start + len(old)]
        ):
            return new[:start] + old + new[start + len(old) :]
    return new


def _array(shell: Shell, name: str, literal: nodes.ArrayLiteral, associative: bool) -> Fields:
    items: Fields = ()
    if not associative and not any([element.index for element in literal.elements]):
        return fields_of(shell, [element.value for element in literal.elements])
    for element in literal.elements:
        index = element.index
        if index is None:
            items += fields_of(shell, (element.value,))
            continue
        if associative or index.position is None:
            key = value_of(shell, index.key)
        else:
            key = arithmetic(shell).value(index.position)
        so_far = VariableState(items=items, attributes=frozenset("A" if associative else ""))
        items = arrays.with_element(so_far, key, value_of(shell, element.value))
    if associative and any(element.index is None for element in literal.elements):
        return any_words(name, fields.each_shape(items))
    return items


def perform(
    shell: Shell, todo: ExpandedAssignment, kind: str = "assign", export: bool = False
) -> None:
    name, node, value, items = todo.name, todo.node, todo.value or (), todo.items
    if not todo.append and todo.key is None and name not in shell.state.variables:
        return variable_access.write(shell, name, node, value, items, kind=kind, export=export)
    old = variable_access.lookup(shell, name)
    if todo.append and items is not None:
        earlier = arrays.elements(shell, old)
        shape = fields.each_shape(earlier) if shell.proving else None
        variable_access.note_read(
            shell, name, node, old, (), old.unset, defaulted=True, shape=shape
        )
        keys = {item.key for item in items} - {None}
        items = (tuple(one for one in earlier if one.key not in keys) if keys else earlier) + items
        literal = node.value if isinstance(node, nodes.Assignment) else None
        given = literal.elements if isinstance(literal, nodes.ArrayLiteral) else ()
        if "A" not in old.attributes and any(element.index for element in given):
            items = any_words(name, fields.each_shape(items))
    elif todo.append:
        if todo.key is None:
            before, unset = arrays.scalar(shell, name, old)
        else:
            before, unset = arrays.subscripted(shell, name, old, todo.key)
        variable_access.note_read(shell, name, node, old, before, unset, defaulted=True)
        value = apply("arith+", (before, value)) if "i" in old.attributes else before + value
    elif "i" in old.attributes and items is None:
        value = arithmetic(shell).number(value, node.span)
    if todo.key is not None:
        items = arrays.with_element(old, todo.key, value)
    variable_access.write(shell, name, node, value, items, kind=kind, export=export)
    if todo.key is not None or (todo.append and todo.items is not None):
        new = shell.state.get(name)  # the other elements are what they were
        writes = united(old.writes, new.writes) if todo.key is not None else new.writes
        shell.state.put(name, replace(new, writes=writes, overridable=old.overridable))


def declaration(shell: Shell, node: nodes.Declaration) -> None:
    words = (literal_text(item) or "" for item in node.items if isinstance(item, nodes.Word))
    associative = any(word.startswith("-") and "A" in word for word in words)
    items: list[ExpandedAssignment | Field] = []
    for item in node.items:
        if isinstance(item, nodes.Assignment):
            items.append(prepare(shell, item, associative))
        else:
            items += fields_of(shell, (item,))
    declare(shell, node.builtin, node, items)


def declare(
    shell: Shell, builtin: str, node: nodes.Node, items: Sequence[ExpandedAssignment | Field]
) -> None:
    on, off = {"export": "x", "readonly": "r"}.get(builtin, ""), ""
    for item in items:
        text = item.text or "" if isinstance(item, Field) else ""
        if text[:1] == "-":
            on += text[1:]
        elif text[:1] == "+":
            off += text[1:]
        elif "f" in on or "F" in on:
            if "x" in on:
                assume_exported(shell, text)
        elif "p" not in on:
            if builtin == "export" and "n" in on:
                on, off = on.replace("x", "").replace("n", ""), "x"
            local = builtin in ("local", "declare", "typeset") and "g" not in on
            if isinstance(item, ExpandedAssignment):
                _declare_one(shell, item, on, off, local)
            else:
                _declare_word(shell, node, item, on, off, local)
    asks = "p" in on or "f" in on or "F" in on
    shell.state.status = maybe() if asks else ALWAYS


def _declare_word(
    shell: Shell, node: nodes.Node, word: Field, on: str, off: str, local: bool
) -> None:
    todo = _spelled_out(word, node)
    if todo is None or (shell.proving and not fields.is_single(word)):
        shape = shape_of(word.value)
        own = frozenset() if shape.written is None else shape.written - {"="}
        adds = shapes.ANYTHING if shape.written is None else replace(shapes.OUTSIDE, written=own)
        variable_access.allow_overrides(shell, exports="x" in on, adds=adds)
    elif word.when is ALWAYS:
        _declare_one(shell, todo, on, off, local)
    else:
        shell.only_if(word.when, lambda: _declare_one(shell, todo, on, off, local))


def _spelled_out(word: Field, node: nodes.Node) -> ExpandedAssignment | None:
    """A name or an assignment that reaches the builtin as an ordinary word."""
    if word.text is not None and word.text.isidentifier():
        return ExpandedAssignment(word.text, word.word or node)
    value = unsplit(word.value)
    head = ""
    for index, piece in enumerate(value):
        if not isinstance(piece, Text):
            break
        if found := _ASSIGNMENT.match(head + piece.text):
            rest = cut(piece, found.end() - len(head), len(piece.text))
            return ExpandedAssignment(
                found[1], node, (rest, *value[index + 1 :]), append=bool(found[2])
            )
        head += piece.text
    return None


def _declare_one(shell: Shell, todo: ExpandedAssignment, on: str, off: str, local: bool) -> None:
    name, state = todo.name, shell.state
    given = todo.value is not None or todo.items is not None
    local = local and any(frame.function for frame in shell.frames)
    if local:
        variable_access.make_local(shell, name)
    elif "g" in on and any(name in frame.locals for frame in shell.frames):
        return variable_access.forget_all(shell)
    elif not given and "x" in on:
        variable_access.read(shell, name, todo.node, defaulted=True)
    old = state.get(name)
    letters = set(on) & set("iAn") | ({"?", "l"} if set(on) & set("luc") else set())
    if letters or off or "a" in on or not given:
        new = replace(old, attributes=(old.attributes | letters) - set(off), untouched=False)
        if ("a" in on or "A" in on) and old.items is None:
            new.items = () if "A" in on and old.untouched else arrays.elements(shell, old)
        new.exported = NEVER if "x" in off else ALWAYS if "x" in on else old.exported
        state.put(name, new)
    if given and "n" not in on:
        perform(shell, todo, "local" if local else "assign", export="x" in on)
    if "r" in on:
        new = state.get(name)
        state.put(name, replace(new, attributes=new.attributes | {"r"}, untouched=False))
