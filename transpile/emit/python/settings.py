"""`set`, `shopt` and the options on the `#!` line."""

from __future__ import annotations

import re

from transpile.emit.python import arguments, reads
from transpile.emit.python.code import Expr, call, listing, string
from transpile.emit.python.context import Refusal, Translator, Unsupported, Want
from transpile.model.index.shell_options import GLOBBING, set_changes, shebang_options
from transpile.model.index.usage import split_options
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
        t.report("warning", node, message)
    named = [
        Expr(f"{_OPTIONS[name]}={on}")
        for name, on in found.items()
        if name in _OPTIONS and (on or name in t.usage.options or t.variables.has_sources)
    ]
    if "errtrace" in found and (t.usage.traps("ERR") or t.sourced.traps.commands):
        named.append(Expr(f"inherit_error_trap={found['errtrace']}"))
    if named:
        t.emit(call("set_options", *named))
    if "allexport" in found and t.facts.steps:
        t.emit(call("bash", string("set -a" if found["allexport"] else "set +a")))
    if "noglob" in found:
        t.emit(call("set_globbing", Expr(f"enabled={not found['noglob']}")))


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
        t.emit(f"{reads.ARGV.code}[:] = {listing(arguments.items(t, words[explicit:])).code}")
    t.finish(None, want)


def shopt(t: Translator, command: n.Simple, want: Want) -> None:
    options, words = split_options(command.words[1:])
    if not words or len({"s", "u"} & options.keys()) != 1:
        raise Unsupported(command, "shopt that asks about the shell's state")
    for name in (literal_text(word) or word.span.text for word in words):
        if "o" in options:
            _emit_options(t, command, {name: "s" in options})
        elif name in GLOBBING:
            t.emit(call("set_globbing", Expr(f"{name}={'s' in options}")))
        elif name != "expand_aliases":
            t.report("warning", command, f"the launcher has no counterpart of shopt {name}")
    t.finish(None, want)


def shebang(t: Translator) -> None:
    found = shebang_options(t.script)
    if other := re.match(r"#!.*\b(zsh|t?csh|ksh|fish)\b", t.script.source.line_text(1)):
        t.report(
            "warning", t.script, f"written for {other[1]}, and converted as bash would read it"
        )
    if found.pop("l", False):
        t.emit(call("login"))
    _emit_options(t, t.script, found)
