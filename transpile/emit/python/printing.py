"""echo, printf and `cat <<EOF`."""

from __future__ import annotations

import re
from itertools import groupby

from transpile.emit.python import arguments, assignments, functions, programs, redirects, texts
from transpile.emit.python.code import (
    EMPTY,
    TRUE,
    Expr,
    Type,
    as_list,
    as_str,
    call,
    concat,
    joined,
    provided,
    string,
)
from transpile.emit.python.context import Translator, Unsupported, Want
from transpile.emit.python.option_tables import Argument
from transpile.emit.python.runtime.printing import unescape
from transpile.model.index.usage import split_options
from transpile.model.ir.option_words import flat_parts
from transpile.syntax import nodes as n
from transpile.syntax.words import command_name, literal_text


def _echo_options(words: tuple[n.Word, ...]) -> tuple[str, tuple[n.Word, ...]]:
    options = ""
    while words and re.fullmatch(r"-[neE]+", text := literal_text(words[0]) or ""):
        options, words = options + text[1:], words[1:]
    escapes = options.rfind("e") > options.rfind("E")
    return "n" * ("n" in options) + "e" * escapes, words


def _merged(found: list[Argument]) -> list[Expr]:
    """The items to print, with neighbours that are single words joined into one string."""
    items: list[Expr] = []
    for many, run in groupby(found, lambda argument: argument.many):
        values = list(run)
        if many or any(
            one.value.pieces is None and one.value.code.count("(") > 1 for one in values
        ):
            items += [one.text_item for one in values]
        else:
            spaced = [piece for one in values for piece in (" ", one.value)][1:]
            items.append(as_str(concat(*spaced)) if len(spaced) > 1 else as_str(values[0].value))
    return items


def _echoed(t: Translator, word: n.Word) -> list[Argument]:
    """In `"a ${list[@]}"` the elements come out with blanks between, as if they were joined."""
    parts = flat_parts(word)
    if len(parts) > 1 and all(quoted for _, quoted in parts):
        return [Argument(word, texts.text(t, word))]
    return arguments.arguments(t, [word])


def echo_line(t: Translator, words: tuple[n.Word, ...]) -> tuple[list[Expr], str] | None:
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
        text = line_text(items)
        constant = text.constant
        items = [call("unescape", text) if constant is None else string(unescape(constant))]
    return items, "" if "n" in options else "\n"


def line_text(items: list[Expr]) -> Expr:
    if any(item.code.startswith("*") for item in items):
        return joined(as_list(items))
    spaced = [piece for item in items for piece in (" ", item)][1:]
    return items[0] if len(items) == 1 else as_str(concat(*spaced))


def _printf_text(t: Translator, words: tuple[n.Word, ...]) -> Expr:
    found = arguments.arguments(t, words)
    layout = found[0].value.constant if found and not found[0].many else None
    pieces = re.split(r"(%s)", layout) if layout is not None else []
    simple = pieces and not any(re.search(r"%|\\[^nt]", piece) for piece in pieces[::2])
    if not simple or any(one.many for one in found) or len(pieces) // 2 != len(found) - 1:
        return call("printf", *[one.text_item for one in found])
    values = iter(found[1:])
    return as_str(concat(*[next(values).value if one == "%s" else unescape(one) for one in pieces]))


def _text_of(t: Translator, command: n.Simple) -> Expr:
    words = command.words[1:]
    match command_name(command):
        case "echo":
            line = echo_line(t, words)
            if line is None:
                return call("echo_text", *arguments.items(t, words))
            return as_str(concat(line_text(line[0]), line[1]))
        case "printf":
            return _printf_text(t, words[literal_text(words[0]) == "--" :])
        case "pwd":
            physical = "P" in split_options(words)[0]
            return concat(call("os.getcwd" if physical else "pwd"), "\n")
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


def printed_text(t: Translator, command: n.Command) -> Expr | None:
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
            extra = [Expr(f"append={TRUE.code}")] if forms[0][1].endswith(">>") else []
            text = _text_of(t, command)
            if text.code.count("\n") > 1 and not t.frame.lazy:
                text = t.hold("text", text)
            t.finish(t.invoke("write", path, text, *extra), want)
            return True
    if forms not in ([], [("", ">&", "2")], [("2", ">&", "1")]):
        return False
    extra = [Expr(f"file={provided('sys.stderr').code}")] if forms == [("", ">&", "2")] else []
    line = echo_line(t, command.words[1:]) if command_name(command) == "echo" else None
    if line is None:
        text = _text_of(t, command)
        pieces = list(text.pieces or ())
        line = [text], ""
        if (
            pieces
            and isinstance(last := pieces[-1], str)
            and last.endswith("\n")
            and '"""' not in text.code
        ):
            line = [concat(*pieces[:-1], last[:-1])], "\n"
    items = [item for item in line[0] if item != EMPTY or len(line[0]) > 1]
    t.emit(call("print", *items, *([] if line[1] else [Expr('end=""')]), *extra))
    t.finish(None, want)
    return True


def printf_to_variable(t: Translator, command: n.Simple, want: Want) -> None:
    options, words = split_options(command.words[1:], "v")
    target = options.get("v")
    name = literal_text(target) if target else None
    if name is None or not name.isidentifier() or not words:
        raise Unsupported(command, "this form of printf")
    assignments.store(t, command, name, _printf_text(t, words).typed(Type.STR))
    t.finish(None, want)
