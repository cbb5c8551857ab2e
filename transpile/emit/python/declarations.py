"""export, local, declare, readonly and unset."""

from __future__ import annotations

from transpile.emit.python import arguments, assignments, reads, texts
from transpile.emit.python.code import (
    EMPTY,
    NONE,
    Expr,
    as_str,
    call,
    concat,
    keywords,
    method,
    read_of,
    string,
    subscript,
    whole,
    write_to,
)
from transpile.emit.python.context import Refusal, Translator, Unsupported, Want
from transpile.emit.python.tree import Line
from transpile.emit.python.variables import Kind, Storage
from transpile.model.index.usage import NAME, declared_flags
from transpile.syntax import nodes as n
from transpile.syntax.words import literal_text


def declaration(t: Translator, command: n.Declaration, want: Want) -> None:
    flags = declared_flags(command)
    names = [item for item in command.items if isinstance(item, n.Word)]
    names = [word for word in names if not (literal_text(word) or "").startswith("-")]
    if "f" in flags and "x" in flags:
        return _export_functions(t, names, want)
    if command.builtin != "export" and set(flags) & set("nlu"):
        raise Refusal(command, "a name reference or a case attribute changes later assignments")
    unexports = command.builtin == "export" and "n" in flags
    lists_state = not names and not any(isinstance(one, n.Assignment) for one in command.items)
    if lists_state or command.assignments or set(flags) - set("aAgirxn"):
        raise Unsupported(command, f"this form of {command.builtin}")
    if command.builtin == "local" and t.frame.function is None:
        t.emit(call("complain", string("local: can only be used in a function")))
        return t.finish(t.checked(whole(1)), want)
    _warn_of_changed_constants(t, command, flags)
    with t.within(overlay={**t.frame.overlay, **_earlier_values(t, command)}):
        for item in command.items:
            if isinstance(item, n.Assignment):
                assignments.assignment(t, item)
            elif item in names:
                _declare_name(t, command, item, flags)
            if unexports and (item in names or isinstance(item, n.Assignment)):
                _unexport(t, item)
    t.finish(None, want)


def _unexport(t: Translator, item: n.Word | n.Assignment) -> None:
    name = item.name if isinstance(item, n.Assignment) else literal_text(item) or ""
    variable = t.variables.at(item, name)
    if variable.storage is Storage.ENVIRONMENT:
        t.misfits.add(f"{name} python")  # its value has to outlive the export
    elif isinstance(item, n.Word) and variable.writes[0].node is item:
        t.emit(f"{write_to(variable.key)} = {reads.initial_value(t, variable).code}")
    t.emit(call("unset", string(name)))


def _warn_of_changed_constants(t: Translator, command: n.Declaration, flags: str) -> None:
    for item in command.items if command.builtin == "readonly" or "r" in flags else ():
        if isinstance(item, n.Assignment):
            writes = t.variables.at(item, item.name).writes
            block = t.usage.parents.get(command)
            later = [one for one in writes if one.position > item.span.end]
            if later := [one for one in later if block in list(t.usage.ancestors(one.node))]:
                message = (
                    f"{item.name} is read-only: bash refuses this change, the launcher makes it"
                )
                t.report("warning", later[0].node, message)


def _earlier_values(t: Translator, command: n.Declaration) -> dict[str, Expr]:
    """In `export A=1 B=$A`, bash expands all the words before it assigns any."""
    held: dict[str, Expr] = {}
    for item in command.items[:-1]:
        if isinstance(item, n.Assignment):
            later = [
                one.node
                for one in t.usage.inside(command)
                if one.name == item.name and not one.writes and one.position >= item.span.end
            ]
            if later and isinstance(later[0], n.Param | n.ArithName):
                variable = t.variables.at(item, item.name)
                old = EMPTY if variable.local_to else reads.scalar(t, later[0], item.name, "empty")
                held[item.name] = t.hold(f"old_{item.name}", old)
    return held


def _declare_name(t: Translator, command: n.Declaration, word: n.Word, flags: str) -> None:
    name = literal_text(word)
    if name is None or "=" in name:
        return _export_computed(t, command, word)
    if not NAME.fullmatch(name):
        raise Unsupported(word, f"{name} is not a variable's name")
    if name == "OPTIND":
        return assignments.store(t, word, name, whole(1))
    variable = t.variables.at(word, name)
    scoped = t.frame.function is not None and bool(variable.local_to or variable.shadowed_in)
    is_local = scoped and command.builtin in ("local", "declare", "typeset")
    if variable.kind in (Kind.ARRAY, Kind.MAPPING):
        first = variable.mentions[0].node is word and not t.usage.repeats(command)
        if is_local or first:
            t.emit(f"{write_to(variable.key)} = {'[]' if variable.kind is Kind.ARRAY else '{}'}")
    elif is_local:
        t.emit(f"{write_to(variable.key)} = {(NONE if variable.optional else EMPTY).code}")
    elif "x" in flags and reads.is_outside(t, word, name):
        t.emit(call("export", *keywords([(name, NONE)])))
    elif "x" in flags and not variable.is_array:
        t.emit(call("export", *keywords([(name, reads.whole_value(variable))])))


def _export_computed(t: Translator, command: n.Declaration, word: n.Word) -> None:
    """`export "$name=$value"` is native where the name cannot be one that Python holds."""
    text = texts.text(t, word)
    head = (text.pieces or ("",))[0]
    name, equals, rest = head.partition("=") if isinstance(head, str) else ("", "", "")
    settled = equals and NAME.fullmatch(name) and not any(one.writes for one in t.usage.of(name))
    if command.builtin != "export" or not settled or arguments.single(t, word) is None:
        raise Unsupported(word, f"{command.builtin} of a name that is chosen at run time")
    value = as_str(concat(rest, *(text.pieces or ())[1:]))
    t.emit(f"{subscript(assignments.ENVIRON, string(name).code).code} = {value.code}")


def _export_functions(t: Translator, names: list[n.Word], want: Want) -> None:
    for word in names:
        found = t.usage.functions.get(literal_text(word) or "", [])
        if len(found) != 1:
            raise Unsupported(word, "export of a function that is not defined once here")
        t.emit(
            call("export_function", string(found[0].name), concat(found[0].span.text, block=True))
        )
    t.finish(None, want)


def unset(t: Translator, command: n.Simple, words: tuple[n.Word, ...]) -> None:
    names = []
    for word in words:
        text = literal_text(word) or word.span.text.strip("\"'")
        name = text.split("[")[0]
        variable = t.variables.at(command, name)
        if not NAME.fullmatch(name) or (name != text and variable.kind is not Kind.MAPPING):
            raise Unsupported(word, "unset of an element, or of a name that is chosen at run time")
        if name != text:
            key = texts.text(t, word)
            key = (
                subscript(key, f"{len(name) + 1}:-1")
                if key.constant is None
                else string(text[len(name) + 1 : -1])
            )
            t.emit(method(read_of(variable.key), "pop", key, NONE))
            continue
        if variable.storage is Storage.PYTHON:
            empty = {Kind.ARRAY: "[]", Kind.MAPPING: "{}"}.get(variable.kind, '""')
            empty = string(" \t\n").code if name == "IFS" else empty
            t.frame.suite.append(
                Line(f"{write_to(variable.key)} = {'None' if variable.optional else empty}")
            )
        names.append(string(name))
    if names:
        t.emit(call("unset", *names))
