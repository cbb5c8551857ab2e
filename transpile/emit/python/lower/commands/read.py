"""read, mapfile and getopts."""

from __future__ import annotations

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import assignments, programs, redirects
from transpile.emit.python.lower.translator import Translator, Unsupported, Want
from transpile.emit.python.lower.words import arguments, variable_reads, word_text
from transpile.emit.python.plan.variable_plan import Kind, Storage
from transpile.model.index.builtin_options import split_options
from transpile.model.index.mentions import NAME
from transpile.syntax import nodes as n
from transpile.syntax.words import literal_text


def _names(words: tuple[n.Word, ...], default: str) -> list[str]:
    names = [literal_text(word) or "" for word in words] or [default]
    for name, word in zip(names, words, strict=False):
        if not NAME.fullmatch(name):
            raise Unsupported(word, "reading into a variable that is chosen at run time")
    return names


def _separators(t: Translator, command: n.Simple) -> list[py.Expr]:
    found = variable_reads.field_separators(t, command)
    for one in command.assignments:
        if one.name != "IFS" or not isinstance(one.value, n.Word):
            raise Unsupported(one, "this assignment ahead of read")
        found = py.as_str(word_text.text(t, one.value))
    return py.keywords([("ifs", found)]) if found else []


def _from_input(
    t: Translator, command: n.Simple, statement: py.Assign, failed: py.Assign | None = None
) -> None:
    """Emit a statement that reads; `failed` stands in for it if the input cannot be opened."""
    found = redirects.streams(t, command.redirects)
    if not found:
        return t.emit(statement)
    if failed and redirects.may_fail(found):
        t.emit(failed)
    with t.collecting() as body:
        t.emit(statement)
    programs.with_streams(t, found, body, Want.NOTHING)


def read(t: Translator, command: n.Simple, want: Want) -> None:
    options, words = split_options(command.words[1:], "adinNptu")
    if options.keys() - set("adprue"):
        raise Unsupported(command, "this form of read")
    array = options.get("a")
    names = _names((array,) if array else words, "REPLY")
    count = py.NONE if array else py.number(len(words))
    raw = [py.Keyword("raw", py.TRUE)] if "r" in options else []
    status: py.Expr | None = None
    given = command.redirects
    delimiter = options.get("d")
    to_the_end = delimiter is not None and literal_text(delimiter) == "" and raw and len(words) == 1
    if to_the_end and len(given) == 1 and given[0].heredoc and not _separators(t, command):
        text = py.method(redirects.input_text(t, given[0]), "strip")
        assignments.store(t, command, names[0], text)
        ended_early = t.checked(py.number(1))  # it meets no delimiter
        return t.finish(ended_early, want)
    if len(given) == 1 and given[0].operator == "<<<" and not options.keys() & set("du"):
        text = py.as_str(word_text.text(t, given[0].target))
        values = py.call("read_fields", text, count, *_separators(t, command), *raw)
    else:
        named = {"d": "delimiter", "p": "prompt", "u": "descriptor"}
        extra = []
        for letter, name in named.items():
            if (word := options.get(letter)) is not None:
                value = py.as_str(word_text.text(t, word))
                value = py.string("\0") if letter == "d" and value.constant == "" else value
                extra += py.keywords([(name, py.call("int", value) if letter == "u" else value)])
        line, ended = t.new_symbol("line"), t.new_symbol("at_end")
        results = py.tuple_of((py.write_to(line), py.write_to(ended)))
        at_end = py.Assign(results, py.tuple_of((py.EMPTY, py.number(1))))
        _from_input(t, command, py.Assign(results, py.call("read_line", *extra, *raw)), at_end)
        values = py.call("split_line", py.read_of(line), count, *_separators(t, command), *raw)
        status = t.checked(py.read_of(ended, py.Type.INT))
    variables = [t.variables.at(command, name) for name in names]
    if array:
        assignments.assign(t, command, variables[0], values)
    elif all(one.kind is Kind.STR and one.storage is Storage.PYTHON for one in variables):
        targets = tuple(py.write_to(one.symbol) for one in variables)
        t.emit(py.Assign(py.Display("()" if len(targets) > 1 else "[]", targets), values))
        for variable in variables:
            assignments.update_environment(t, command, variable)
    else:
        held = t.hold("fields", values)
        for place, name in enumerate(names):
            assignments.store(t, command, name, py.Indexing(held, py.number(place)))
    t.finish(
        None if want is Want.NOTHING and status and not py.call_count(status) else status, want
    )


def mapfile(t: Translator, command: n.Simple, want: Want) -> None:
    options, words = split_options(command.words[1:], "dnOsuCc")
    if options.keys() - {"t"}:
        raise Unsupported(command, "this form of mapfile")
    variable = t.variables.at(command, _names(words[:1], "MAPFILE")[0])
    lines = py.call("read_lines", *([] if options else [py.Keyword("keep_ends", py.TRUE)]))
    _from_input(t, command, py.Assign(py.write_to(variable.symbol), lines))
    t.finish(None, want)


def getopts(t: Translator, command: n.Simple, want: Want) -> None:
    if len(command.words) < 3:
        raise Unsupported(command, "getopts without a variable")
    name = _names(command.words[2:3], "")[0]
    given = py.as_list(arguments.items(t, command.words[3:])) if command.words[3:] else py.ARGV
    found = t.hold(
        "found", py.method(py.GETOPTS, "next", word_text.text(t, command.words[1]), given)
    )
    assignments.store(t, command, name, py.Attribute(py.GETOPTS, "option"))
    assignments.store(t, command, "OPTARG", py.Attribute(py.GETOPTS, "argument"))
    status = t.checked(py.status_of(found))
    t.finish(None if want is Want.NOTHING and not py.call_count(status) else status, want)
