"""echo, printf and `cat <<EOF`."""

from __future__ import annotations

import re
from itertools import groupby

from transpile.emit.python import tree as py
from transpile.emit.python.lower.commands import assignments, functions, programs, redirects
from transpile.emit.python.lower.translator import Translator, Unsupported, Want
from transpile.emit.python.lower.words import arguments, own_path, word_text
from transpile.emit.python.lower.words.option_groups import LoweredArgument
from transpile.emit.python.runtime.printing import printf, unescape
from transpile.model.index.builtin_options import split_options
from transpile.model.ir.option_words import flat_parts
from transpile.syntax import nodes as n
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name, literal_text

_OPEN_ESCAPE = re.compile(r"\\([0xuU][0-9a-fA-F]*)?\Z")


def _echo_options(words: tuple[n.Word, ...]) -> tuple[str, tuple[n.Word, ...]]:
    options = ""
    while words and re.fullmatch(r"-[neE]+", text := literal_text(words[0]) or ""):
        options, words = options + text[1:], words[1:]
    escapes = options.rfind("e") > options.rfind("E")
    return "n" * ("n" in options) + "e" * escapes, words


def _merged(found: list[LoweredArgument]) -> list[py.Expr]:
    """The items to print, with neighbours that are single words joined into one string."""
    items: list[py.Expr] = []
    for many, run in groupby(found, lambda argument: argument.many):
        values = list(run)
        nests_calls = any(
            not isinstance(one.value, py.Str | py.StackedStr) and py.call_count(one.value) > 1
            for one in values
        )
        if many or nests_calls or len(values) == 1:
            items += [one.text_item for one in values]
        else:
            items.append(py.as_str(py.spaced(one.value for one in values)))
    return items


def _echoed(t: Translator, word: n.Word) -> list[LoweredArgument]:
    """In `"a ${list[@]}"` the elements come out with blanks between, as if they were joined."""
    parts = flat_parts(word)
    if len(parts) > 1 and all(quoted for _, quoted in parts):
        return [LoweredArgument(word, word_text.text(t, word))]
    return arguments.arguments(t, [word])


def echo_line(t: Translator, words: tuple[n.Word, ...]) -> tuple[list[py.Expr], str] | None:
    """What to print with blanks between, and what ends it; None if only the run can tell."""
    options, words = _echo_options(words)
    for part in words[0].parts if words else ():
        if any(
            re.match(r"\s*-[neE]+(\s|$)", text) for text in t.facts.result(part).constants or ()
        ):
            return None
    items = _merged([one for word in words for one in _echoed(t, word)])
    if "e" in options:
        if any("\\c" in word.span.text for word in words):
            return None
        items = [_unescaped(t, words, line_text(items))]
    return items, "" if "n" in options else "\n"


def _unescaped(t: Translator, words: tuple[n.Word, ...], text: py.Expr) -> py.Expr:
    """The escapes are read here and now, unless a value can hold one or complete one."""
    parts = [part for word in words for part, _ in flat_parts(word)]
    shapes = [t.facts.result(one) for one in parts if not isinstance(one, n.Literal | n.Quoted)]
    is_open = any(
        one.from_outside or one.from_output or arguments.writes_any(one, "\\") for one in shapes
    )
    texts = [piece for piece in text.pieces if isinstance(piece, str)]
    if text.constant is None and (is_open or any(map(_OPEN_ESCAPE.search, texts))):
        return py.call("unescape", text)
    return py.concat(*[unescape(one) if isinstance(one, str) else one for one in text.pieces])


def line_text(items: list[py.Expr]) -> py.Expr:
    if any(isinstance(item, py.Starred) for item in items):
        return py.joined(py.as_list(items))
    return items[0] if len(items) == 1 else py.as_str(py.spaced(items))


def _printf_text(t: Translator, words: tuple[n.Word, ...]) -> py.Expr:
    found = arguments.arguments(t, words)
    layout = found[0].value.constant if found else None
    if layout is not None and not any(one.many for one in found):
        if text := _filled(layout, [one.value for one in found[1:]]):
            return text
    return py.call("printf", *[one.text_item for one in found])


def _filled(layout: str, values: list[py.Expr]) -> py.Expr | None:
    """A format of `%s`, and of `%d` for integers, used as often as its values need."""
    pieces = re.findall(r"(?s)%[sd]|(?:%%|[^%])+|%", layout)
    count = sum(piece in ("%s", "%d") for piece in pieces)
    rounds, left = divmod(len(values), count) if count else (1, len(values))
    if left or not rounds or "%" in pieces or re.search(r"\\[^nte\\0]|\\0(?!33)", layout):
        return None
    remaining, filled = iter(values), list[str | py.Expr]()
    for piece in pieces * rounds:
        value = next(remaining) if piece in ("%s", "%d") else py.string(printf(piece))
        if piece == "%d" and py.as_number(value).type is not py.Type.INT:
            return None
        filled.append(value)
    return py.as_str(py.concat(*filled))


def _text_of(t: Translator, command: n.Simple) -> py.Expr:
    words = command.words[1:]
    name = command_name(command)
    if name == "echo":
        line = echo_line(t, words)
        if line is None:
            return py.call("echo_text", *arguments.items(t, words))
        return py.as_str(py.concat(line_text(line[0]), line[1]))
    if name == "printf":
        return _printf_text(t, words[literal_text(words[0]) == "--" :])
    if name == "pwd":
        physical = "P" in split_options(words)[0]
        return py.concat(py.call("os.getcwd") if physical else own_path.current_folder(t), "\n")
    return redirects.input_text(t, _given_text(command)[0])


def _given_text(command: n.Simple) -> list[n.Redirect]:
    return [one for one in command.redirects if one.operator.startswith("<<")]


def prints_text(t: Translator, command: n.Command) -> bool:
    if not isinstance(command, n.Simple) or functions.is_call(t, command):
        return False
    name = command_name(command)
    if name == "cat":
        inputs = [one for one in command.redirects if one.operator.startswith("<")]
        plain = len(inputs) == 1 and inputs == _given_text(command) and not inputs[0].descriptor
        return plain and len(command.words) == 1
    if name == "printf":
        return len(command.words) > 1 and "v" not in split_options(command.words[1:], "v")[0]
    return name in ("echo", "pwd")


def other_redirects(command: n.Simple) -> list[n.Redirect]:
    return [one for one in command.redirects if not one.operator.startswith("<<")]


def printed_text(t: Translator, command: n.Command) -> py.Expr | None:
    """All that a command prints, if it does nothing else."""
    if not prints_text(t, command) or not isinstance(command, n.Simple) or other_redirects(command):
        return None
    if not programs.can_expand_ahead(t, command):
        return None
    return _text_of(t, command)


def print_command(t: Translator, command: n.Simple, want: Want) -> bool:
    """Emit a command that prints text, unless its redirections need the general form."""
    others = other_redirects(command)
    forms = [(one.descriptor.lstrip("1"), one.operator, literal_text(one.target)) for one in others]
    if forms[1:] == [("2", ">&", "1")]:
        forms = forms[:1]
    if len(forms) == 1 and forms[0][0] == "" and forms[0][1] in (">", ">>", "&>", "&>>"):
        path = redirects.target(t, others[0].target)
        if not (forms[0][2] or "").startswith("/dev/std"):
            extra = [py.Keyword("append", py.TRUE)] if forms[0][1].endswith(">>") else []
            text = _text_of(t, command)
            if py.is_multiline(text) and not t.frame.lazy:
                text = t.hold("text", text)
            t.finish(t.invoke("write", path, text, *extra), want)
            return True
    if forms not in ([], [("", ">&", "2")], [("2", ">&", "1")]):
        return False
    extra = [py.Keyword("file", py.global_name("sys.stderr"))] if forms == [("", ">&", "2")] else []
    line = echo_line(t, command.words[1:]) if command_name(command) == "echo" else None
    if line is None:
        text = _text_of(t, command)
        *pieces, last = text.pieces or [""]
        line = [text], ""
        if (
            isinstance(last, str)
            and last.endswith("\n")
            and not (isinstance(text, py.Str) and text.block)
        ):
            line = [py.concat(*pieces, last[:-1])], "\n"
    items = [_bare(item) for item in line[0] if item != py.EMPTY or len(line[0]) > 1]
    t.emit(py.call("print", *items, *([] if line[1] else [py.Keyword("end", py.EMPTY)]), *extra))
    t.finish(None, want)
    return True


def _bare(item: py.Expr) -> py.Expr:
    """`print` needs no `str` around a number."""
    is_wrapped = isinstance(item, py.Str) and py.is_conversion(item)
    return item.children[0] if is_wrapped and item.children[0].type is py.Type.INT else item


def printf_to_variable(t: Translator, command: n.Simple, want: Want) -> None:
    options, words = split_options(command.words[1:], "v")
    target = options.get("v")
    name = literal_text(target) if target else None
    if name is None or not name.isidentifier() or not words:
        raise Unsupported(command, "this form of printf")
    assignments.store(t, command, name, _printf_text(t, words).typed(py.Type.STR))
    t.finish(None, want)


def echo_ahead(t: Translator, printer: n.Command, command: n.Command | None) -> bool:
    """Where a script prints a command and then runs it, build the arguments once."""
    if (
        not (isinstance(printer, n.Simple) and isinstance(command, n.Simple))
        or len(printer.words) < 4
    ):
        return False
    if not prints_text(t, printer) or command_name(printer) != "echo" or printer.redirects:
        return False
    if [word.span.text for word in printer.words[1:]] != [word.span.text for word in command.words]:
        return False
    simple = (n.Simple, n.Word, n.Literal, n.Quoted, n.DoubleQuoted, n.Param)
    if not all(isinstance(one, simple) for one in walk(printer)) or command_name(command) is None:
        return False
    if any(one.writes or one.name in ("RANDOM", "?") for one in t.index.inside(command)):
        return False
    holes = [
        [t.frame.holes.get(one) for word in words for one in walk(word)]
        for words in (printer.words[1:], command.words)
    ]
    if holes[0] != holes[1] or not programs.is_program(t, command):
        return False
    try:
        with t.within(command=command), t.attempt():
            found = programs.argv(t, command, command.words)
    except Unsupported:
        return False
    t.echoed[command] = t.hold("command", found) if programs.is_new_list(found) else found
    t.emit(py.call("print", py.spread(t.echoed[command])))
    return True
