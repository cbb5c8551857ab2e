"""Redirections as keyword arguments, in the order in which they apply."""

from __future__ import annotations

from collections.abc import Iterable

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Translator, Unsupported
from transpile.emit.python.lower.words import arguments, word_text
from transpile.model.ir.option_words import BLANKS, written_text
from transpile.syntax import nodes as n
from transpile.syntax.words import literal_text

Streams = dict[str, py.Expr]
STDOUT, STDERR = py.global_name("STDOUT"), py.global_name("STDERR")
NULL = py.global_name("os.devnull", py.Type.STR)
DEVNULL = py.global_name("DEVNULL")
_OWN_DESCRIPTORS = ("/dev/std", "/dev/fd/", "/proc/self/")  # of whichever process opens them
_NAMES = {"0": "stdin", "1": "stdout", "2": "stderr"}


def target(t: Translator, word: n.Word) -> py.Expr:
    """The file that a word names. A value from outside is not split here."""
    found = arguments.arguments(t, [word])
    if len(found) == 1 and not found[0].many:
        return NULL if found[0].value.constant == "/dev/null" else py.as_str(found[0].value)
    if len(found) == 1 and found[0].splittable and not any(char in word.span.text for char in "*?"):
        shapes = [t.facts.result(part) for part in word.parts if isinstance(part, n.Param)]
        if not any(one.written and not one.written.isdisjoint(BLANKS + "*?") for one in shapes):
            return py.as_str(found[0].splittable)
    return py.call("only_path", py.as_list([one.text_item for one in found]))


def input_text(t: Translator, redirect: n.Redirect) -> py.Expr:
    if redirect.heredoc is None:
        return py.concat(word_text.text(t, redirect.target), "\n")
    lines = redirect.heredoc.span.text.count("\n")
    if not redirect.heredoc.quoted and "\\\n" in redirect.heredoc.span.text:
        body = n.DoubleQuoted(redirect.heredoc.span, redirect.heredoc.parts)
        return py.as_str(word_text.text(t, n.Word(body.span, (body,))))
    return py.as_str(word_text.parts_text(t, redirect.heredoc.parts, block=lines > 1))


def streams(t: Translator, redirects: Iterable[n.Redirect]) -> Streams:
    found: Streams = {}
    for redirect in redirects:
        for name, value in _streams_of(t, redirect):
            if name in found:
                if name == "stderr" and value == found[name] == STDOUT and list(found)[-1] == name:
                    continue
                raise Unsupported(redirect, "one stream is redirected twice")
            found[name] = value
    return found


def from_text(text: py.Expr) -> py.Expr:
    return py.call("text_input", text)


def may_fail(found: Streams) -> bool:
    """Is a file among them that may not open?"""
    paths = (path for one in found.values() for path in py.call_arguments(one, "File")[:1])
    others = (one for one in found.values() if one.constant is not None and one != py.NONE)
    return any(not py.is_call_of(one, "output_of", "input_to") for one in paths) or any(others)


def suit_popen(t: Translator, found: Streams) -> bool:
    """Does `subprocess` mean the same by these keywords? It takes no account of their order."""
    order = [name for name in found if name != "stdin"]
    for name, value in found.items():
        if py.is_call_of(value, "File"):
            # The launcher would wait at a named pipe, where only the command has to.
            if py.string("r+") in value.nodes or t.index.named("mkfifo"):
                return False
            if _may_name_descriptor(t, py.call_arguments(value, "File")[0]):
                return False
        elif (name, value) in (("stderr", STDOUT), ("stdout", STDERR)):
            # `2>&1` must follow the redirection of the output, and `>&2` precede that of errors.
            is_in_order = order[-1 if name == "stderr" else 0] == name
            if not is_in_order or (name == "stderr" and found.get("stdout") == STDERR):
                return False
        elif value != DEVNULL and not py.is_call_of(value, "text_input"):
            return False
    return found.keys() <= set(_NAMES.values())


def _may_name_descriptor(t: Translator, path: py.Expr) -> bool:
    """A computed path may be one if the script spells one out in an assignment."""
    if path.constant is not None:
        return path.constant.startswith(_OWN_DESCRIPTORS)
    values = (one.value for one in t.index.parents if isinstance(one, n.Assignment))
    texts = [written_text(one) for one in values if isinstance(one, n.Word)]
    return any(prefix in text for text in texts for prefix in _OWN_DESCRIPTORS)


def _streams_of(t: Translator, redirect: n.Redirect) -> list[tuple[str, py.Expr]]:
    operator, descriptor = redirect.operator, redirect.descriptor
    if descriptor.startswith("{") or (operator.startswith("<<") and descriptor not in ("", "0")):
        raise Unsupported(redirect, f"the redirection {descriptor}{operator}")
    if operator.startswith("<<"):
        return [("stdin", from_text(input_text(t, redirect)))]
    descriptor = descriptor or ("0" if operator.startswith("<") else "1")
    name = _NAMES.get(descriptor, f"fd{descriptor}")
    text = literal_text(redirect.target)
    if operator in (">&", "<&"):
        if text == "-":
            return [(name, py.NONE)]
        if text is not None and text.isdigit():
            return [(name, {"1": STDOUT, "2": STDERR}.get(text) or py.number(int(text)))]
        named_file = any(char in redirect.target.span.text for char in "./") or text
        if operator == "<&" or redirect.descriptor or not named_file:
            raise Unsupported(redirect, "a descriptor that is chosen at run time")
        operator = "&>"
    written = written_text(redirect.target)
    if written.startswith("/dev/udp/") or "/dev/tcp/" in written:
        raise Unsupported(redirect, "/dev/tcp exists only in bash")
    if name == "stdin" and not operator.startswith("<"):
        raise Unsupported(redirect, "standard input is opened for writing")
    path = target(t, redirect.target)
    mode = {">>": "a", "&>>": "a", "<>": "r+", "<": "r"}.get(operator)
    path = DEVNULL if path == NULL else py.call("File", path, *([py.string(mode)] if mode else []))
    return [(name, path), ("stderr", STDOUT)] if operator.startswith("&") else [(name, path)]
