"""export, local, declare, readonly and unset."""

from __future__ import annotations

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import assignments
from transpile.emit.python.lower.translator import Refusal, Translator, Unsupported, Want
from transpile.emit.python.lower.words import arguments, variable_reads, word_text
from transpile.emit.python.plan.initial_values import initial_value
from transpile.emit.python.plan.revisions import Revision
from transpile.emit.python.plan.variable_plan import Kind, Storage, VariablePlan
from transpile.model.index.builtin_options import declared_flags
from transpile.model.index.mentions import NAME
from transpile.model.ir.option_words import BLANKS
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
        t.emit(py.call("complain", py.string("local: can only be used in a function")))
        return t.finish(t.checked(py.number(1)), want)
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
        # Its value has to outlive the export.
        t.revisions.request(Revision.HELD_IN_PYTHON, variable.symbol)
    elif isinstance(item, n.Word) and variable.writes[0].node is item:
        t.assign(variable.symbol, initial_value(t.variables, variable))
    _remove(t, [variable])


def _warn_of_changed_constants(t: Translator, command: n.Declaration, flags: str) -> None:
    for item in command.items if command.builtin == "readonly" or "r" in flags else ():
        if isinstance(item, n.Assignment):
            writes = t.variables.at(item, item.name).writes
            block = t.index.parents.get(command)
            later = [one for one in writes if one.position > item.span.end]
            if later := [one for one in later if block in list(t.index.ancestors(one.node))]:
                message = (
                    f"{item.name} is read-only: bash refuses this change, the launcher makes it"
                )
                t.warn(later[0].node, message)


def _earlier_values(t: Translator, command: n.Declaration) -> dict[str, py.Expr]:
    """In `export A=1 B=$A`, bash expands all the words before it assigns any."""
    held: dict[str, py.Expr] = {}
    for item in command.items[:-1]:
        if isinstance(item, n.Assignment):
            later = [
                one.node
                for one in t.index.inside(command)
                if one.name == item.name and not one.writes and one.position >= item.span.end
            ]
            if later and isinstance(later[0], n.Param | n.ArithName):
                variable = t.variables.at(item, item.name)
                old = (
                    py.EMPTY
                    if variable.local_to
                    else variable_reads.scalar(t, later[0], item.name, "empty")
                )
                held[item.name] = t.hold(f"old_{item.name}", old)
    return held


def _declare_name(t: Translator, command: n.Declaration, word: n.Word, flags: str) -> None:
    name = literal_text(word)
    if name is None or "=" in name:
        return _export_computed(t, command, word)
    if not NAME.fullmatch(name):
        raise Unsupported(word, f"{name} is not a variable's name")
    if name == "OPTIND":
        return assignments.store(t, word, name, py.number(1))
    variable = t.variables.at(word, name)
    scoped = t.frame.function is not None and bool(variable.local_to or variable.shadowed_in)
    is_local = scoped and command.builtin in ("local", "declare", "typeset")
    if variable.kind in (Kind.ARRAY, Kind.MAPPING):
        first = variable.mentions[0].node is word and not t.index.repeats(command)
        if is_local or first:
            t.assign(variable.symbol, _unset_value(variable))
    elif is_local:
        t.assign(variable.symbol, _unset_value(variable))
    elif "x" in flags and variable_reads.is_outside(t, word, name):
        if variable.marked:  # a value from the caller is exported already
            value = py.call("lookup", py.string(name))
            t.emit(py.call("export_when_set", py.Keyword(name, value)))
    elif "x" in flags and not variable.is_array:
        helper = "export_when_set" if variable.marked and variable.optional else "export"
        t.emit(py.call(helper, py.Keyword(name, variable_reads.whole_value(variable))))


def _export_computed(t: Translator, command: n.Declaration, word: n.Word) -> None:
    """`export "$name=$value"` is native where the name cannot be one that Python holds."""
    text = word_text.text(t, word)
    name, equals, _ = text.prefix.partition("=")
    settled = equals and NAME.fullmatch(name) and not any(one.writes for one in t.index.of(name))
    if command.builtin != "export" or not settled or arguments.single(t, word) is None:
        raise Unsupported(word, f"{command.builtin} of a name that is chosen at run time")
    value = py.as_str(py.without_prefix(text, len(name) + 1))
    t.emit(py.Assign(py.Indexing(assignments.ENVIRON, py.string(name)), value))


def _unset_value(variable: VariablePlan) -> py.Expr:
    empty = {Kind.ARRAY: py.listing([]), Kind.MAPPING: py.dictionary([])}.get(
        variable.kind, py.EMPTY
    )
    return py.NONE if variable.optional else empty


def _export_functions(t: Translator, names: list[n.Word], want: Want) -> None:
    for word in names:
        found = t.index.functions.get(literal_text(word) or "", [])
        if len(found) != 1:
            raise Unsupported(word, "export of a function that is not defined once here")
        fields = t.variables.fold.fields if t.variables.fold else {}
        if any(one.name in fields for one in t.index.inside(found[0])):
            raise Refusal(word, "an exported function cannot read a recipe")
        t.emit(
            py.call(
                "export_function",
                py.string(found[0].name),
                py.concat(found[0].span.text, block=True),
            )
        )
    t.finish(None, want)


def unset(t: Translator, command: n.Simple, words: tuple[n.Word, ...]) -> None:
    variables = []
    for word in words:
        text = literal_text(word) or word.span.text.strip("\"'")
        name = text.split("[")[0]
        variable = t.variables.at(command, name)
        if not NAME.fullmatch(name) or (name != text and variable.kind is not Kind.MAPPING):
            raise Unsupported(word, "unset of an element, or of a name that is chosen at run time")
        if name != text:
            key = word_text.text(t, word)
            key = (
                py.Slicing(key, len(name) + 1, -1)
                if key.constant is None
                else py.string(text[len(name) + 1 : -1])
            )
            t.emit(py.method(py.read_of(variable.symbol), "pop", key, py.NONE))
            continue
        if variable.storage is Storage.PYTHON:
            t.assign(
                variable.symbol, py.string(BLANKS) if name == "IFS" else _unset_value(variable)
            )
        variables.append(variable)
    if variables:
        _remove(t, variables)


def _remove(t: Translator, variables: list[VariablePlan]) -> None:
    """Take variables out of the environment, and out of what the launcher keeps for bash."""
    is_kept = t.variables.has_sources or any(one.marked for one in variables)
    names = [py.string(one.name) for one in variables]
    t.emit(py.call("unset_everywhere" if is_kept else "unset", *names))
