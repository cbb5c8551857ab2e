"""`set`, `shopt` and the options on the `#!` line."""

from __future__ import annotations

import re

from transpile.emit.python import arguments, reads
from transpile.emit.python.code import Expr, call, listing, string
from transpile.emit.python.context import Refusal, Translator, Unsupported, Want
from transpile.model.usage import split_options
from transpile.syntax import nodes as n
from transpile.syntax.words import literal_text

_LETTERS = {"e": "errexit", "u": "nounset", "x": "xtrace", "f": "noglob", "a": "allexport"}
_LETTERS |= {"E": "errtrace", "v": "verbose", "h": "hashall", "m": "monitor", "H": "histexpand"}
_OPTIONS = {
    "errexit": "exit_on_error",
    "nounset": "require_variables",
    "pipefail": "pipefail",
    "xtrace": "trace",
}
_HARMLESS = frozenset({"allexport", "errtrace", "verbose", "hashall", "history", "histexpand"})
_GLOBBING = frozenset({"nullglob", "dotglob", "globstar", "extglob"})


def changes(texts: list[str | None]) -> tuple[dict[str, bool], int]:
    """The options that `set` turns on or off, and how many of its words those take."""
    found: dict[str, bool] = {}
    used = 0
    while used < len(texts) and re.fullmatch(r"[-+][A-Za-z]+", text := texts[used] or ""):
        used += 1
        for letter in text[1:]:
            name = _LETTERS.get(letter, letter)
            if letter == "o" and used < len(texts):
                name, used = texts[used] or "", used + 1
            found[name] = text[0] == "-"
    return found, used


def _emit_options(t: Translator, node: n.Node, found: dict[str, bool]) -> None:
    if unknown := found.keys() - _OPTIONS.keys() - _HARMLESS - {"noglob"}:
        message = f"the launcher has no counterpart of the shell option {min(unknown)}"
        t.report("warning", node, message)
    ever_on = {
        name
        for command in t.usage.named("set")
        for name, on in changes([literal_text(word) for word in command.words[1:]])[0].items()
        if on
    } | _shebang_options(t).keys()
    named = [
        Expr(f"{_OPTIONS[name]}={on}")
        for name, on in found.items()
        if name in _OPTIONS and (on or name in ever_on or t.variables.has_sources)
    ]
    if named:
        t.emit(call("set_options", *named))
    if "allexport" in found and t.facts.steps:
        t.emit(call("bash", string("set -a" if found["allexport"] else "set +a")))
    if "noglob" in found:
        t.emit(call("set_globbing", Expr(f"enabled={not found['noglob']}")))


def set_command(t: Translator, command: n.Simple, want: Want) -> None:
    words = command.words[1:]
    found, used = changes([literal_text(word) for word in words])
    words = words[used:]
    explicit = bool(words) and literal_text(words[0]) == "--"
    if not (found or words) or "o" in found:
        raise Unsupported(command, "set that lists the shell's state")
    if words and not explicit and words[0].span.text[0] in "-+$":
        raise Refusal(command, "the options of this `set` are chosen at run time")
    _emit_options(t, command, found)
    if words:
        t.emit(f"{reads.ARGV.code}[:] = {listing(arguments.items(t, words[explicit:])).code}")
    t.finish(None, want)


def shopt(t: Translator, command: n.Simple, want: Want) -> None:
    options, words = split_options(command.words[1:])
    if not words or len({"s", "u"} & options.keys()) != 1:
        raise Unsupported(command, "shopt that asks about the shell's state")
    for name in (literal_text(word) or word.span.text for word in words):
        if "o" in options:
            _emit_options(t, command, {name: "s" in options})
        elif name in _GLOBBING:
            t.emit(call("set_globbing", Expr(f"{name}={'s' in options}")))
        elif name != "expand_aliases":
            t.report("warning", command, f"the launcher has no counterpart of shopt {name}")
    t.finish(None, want)


def _shebang_options(t: Translator) -> dict[str, bool]:
    first = t.script.source.line_text(1)
    words = first.split() if first.startswith("#!") else []
    start = next((place for place, word in enumerate(words) if word.endswith("sh")), len(words))
    rest = ["-l" if word == "--login" else word for word in words[start + 1 :]]
    return changes(list(rest))[0]


def shebang(t: Translator) -> None:
    found = _shebang_options(t)
    if other := re.match(r"#!.*\b(zsh|t?csh|ksh|fish)\b", t.script.source.line_text(1)):
        t.report(
            "warning", t.script, f"written for {other[1]}, and converted as bash would read it"
        )
    if found.pop("l", False):
        t.emit(call("login"))
    _emit_options(t, t.script, found)
    _inherit_error_trap(t)


def _inherit_error_trap(t: Translator) -> None:
    """Under `set -E`, an ERR trap also fires in functions and subshells."""
    lines = [[literal_text(word) for word in one.words[1:]] for one in t.usage.named("set")]
    first = t.script.source.line_text(1)
    if first.startswith("#!"):
        lines += [[word] for word in first.split()]
    traps = [word.span.text for one in t.usage.named("trap") for word in one.words]
    if "ERR" in traps and any(changes(line)[0].get("errtrace") for line in lines):
        t.emit(call("set_options", Expr("inherit_error_trap=True")))
