"""`set`, `shopt` and the options on the `#!` line."""

from __future__ import annotations

from transpile.emit.python import tree as py
from transpile.emit.python.lower.translator import Refusal, Translator, Unsupported, Want
from transpile.emit.python.lower.words import arguments
from transpile.model.index.builtin_options import split_options
from transpile.model.index.shell_options import GLOBBING, set_changes
from transpile.syntax import nodes as n
from transpile.syntax.words import literal_text

_OPTIONS = {
    "errexit": "exit_on_error",
    "nounset": "require_variables",
    "pipefail": "pipefail",
    "xtrace": "trace",
}
_HARMLESS = frozenset({"allexport", "errtrace", "verbose", "hashall", "history", "histexpand"})


def _emit_options(t: Translator, node: n.Node, found: dict[str, bool]) -> None:
    if unknown := found.keys() - _OPTIONS.keys() - _HARMLESS - {"noglob"}:
        message = f"the launcher has no counterpart of the shell option {min(unknown)}"
        t.warn(node, message)
    for name, on in found.items():
        if name in _OPTIONS and (on or name in t.index.options or t.variables.has_sources):
            t.set_option(_OPTIONS[name], py.boolean(on))
    if "errtrace" in found and (t.index.traps("ERR") or t.sourced.traps.commands):
        t.set_option("inherit_error_trap", py.boolean(found["errtrace"]))
    if "allexport" in found and t.facts.steps:
        t.emit(py.call("bash", py.string("set -a" if found["allexport"] else "set +a")))
    if "noglob" in found:
        t.emit(py.call("set_globbing", py.Keyword("enabled", py.boolean(not found["noglob"]))))


def set_command(t: Translator, command: n.Simple, want: Want) -> None:
    words = command.words[1:]
    found, used = set_changes([literal_text(word) for word in words])
    words = words[used:]
    explicit = bool(words) and literal_text(words[0]) == "--"
    if not (found or words) or "o" in found:
        raise Unsupported(command, "set that lists the shell's state")
    if words and not explicit and words[0].span.text[0] in "-+$":
        raise Refusal(command, "the options of this `set` are chosen at run time")
    _emit_options(t, command, found)
    if words:
        t.emit(
            py.Assign(
                py.Slicing(py.ARGV, None, None), py.listing(arguments.items(t, words[explicit:]))
            )
        )
    t.finish(None, want)


def shopt(t: Translator, command: n.Simple, want: Want) -> None:
    options, words = split_options(command.words[1:])
    if not words or len({"s", "u"} & options.keys()) != 1:
        raise Unsupported(command, "shopt that asks about the shell's state")
    for name in (literal_text(word) or word.span.text for word in words):
        if "o" in options:
            _emit_options(t, command, {name: "s" in options})
        elif name in GLOBBING:
            t.emit(py.call("set_globbing", py.Keyword(name, py.boolean("s" in options))))
        elif name != "expand_aliases":
            t.warn(command, f"the launcher has no counterpart of shopt {name}")
    t.finish(None, want)


def shebang(t: Translator) -> None:
    line = t.index.shebang
    found = dict(line.options) if line else {}
    if line and line.shell in ("zsh", "csh", "tcsh", "ksh", "fish"):
        t.warn(t.script, f"written for {line.shell}, and converted as bash would read it")
    if found.pop("l", False):
        t.emit(py.call("login_shell" if t.follows_whole_shell else "login"))
    _emit_options(t, t.script, found)
