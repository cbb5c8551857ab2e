"""Bash's own syntax in a script that sh runs."""

from __future__ import annotations

import re
from collections.abc import Iterator

from transpile.lint.checks.text._source_lookup import span_of
from transpile.lint.context import LintContext
from transpile.lint.finding import Finding, Label
from transpile.lint.registry import rule
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import walk
from transpile.syntax.words import plain_text

_SH = re.compile(r"#!\s*\S*/(?:env\s+)?(?:sh|dash)(?!\S).*")
_BUILTINS = ("source", "let", "pushd", "popd", "shopt", "mapfile", "readarray", "disown")
_VARIABLES = ("BASH_SOURCE", "RANDOM", "PIPESTATUS", "SECONDS", "BASH_REMATCH")
_SYNTAX: dict[type, str] = {
    nodes.ArrayLiteral: "an array",
    nodes.Subscript: "an array",
    nodes.Conditional: "`[[ ]]`",
    nodes.ArithCommand: "`(( ))`",
    nodes.ArithFor: "`for (( ))`",
    nodes.ProcessSub: "process substitution",
}
_MOST_LABELS = 3


@rule("bashism-under-sh", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A script that sh runs needs bash.

    On Debian and Ubuntu sh is dash, which has no arrays, `[[ ]]`, `source` or slices. The script
    stops, or goes on without that line. Name bash in the shebang, and start the script with bash.
    """
    text = context.source.text
    if (shebang := _SH.match(text)) and not re.search(r"\bexec\s+\S*bash\b", text):
        span = span_of(context, shebang)
        yield from _report(span, context.script, "write `#!/bin/bash`")
    for reference in context.job.references:
        call = reference.call
        by_sh = call.name in ("sh", "/bin/sh", "dash") and call.span.source is context.source
        if by_sh and reference.script:
            yield from _report(call.span, reference.script, "start it with `bash`")


def _report(span: Span, script: nodes.Script, advice: str) -> Iterator[Finding]:
    found: dict[str, Span] = {}
    for node in walk(script):
        if (feature := _feature(node)) and len(found) < _MOST_LABELS:
            found.setdefault(feature, node.span)
    if found:
        yield Finding(
            span,
            f"where sh is dash, as on Debian and Ubuntu, the script lacks {', '.join(found)}",
            advice,
            tuple(Label(place, f"{feature} needs bash") for feature, place in found.items()),
        )


def _feature(node: nodes.Node) -> str | None:
    match node:
        case nodes.Param(name=name) if name in _VARIABLES:
            return f"`${name}`"
        case nodes.Param(operator=operator) if operator == ":" or operator.startswith(
            tuple("/^,@")
        ):
            return f"`${{name{operator}...}}`"
        case nodes.Param(prefix="!"):
            return "`${!name}`"
        case nodes.Assignment(append=True):
            return "`+=`"
        case nodes.Redirect(operator="<<<" | "&>" | "&>>" as operator):
            return f"`{operator}`"
        case nodes.Pipeline(operators=operators) if "|&" in operators:
            return "`|&`"
        case nodes.Function() if re.match(r"function\s", node.span.text):
            return "`function`"
        case nodes.Declaration(builtin="declare" | "typeset" as builtin):
            return f"`{builtin}`"
        case nodes.Word() if re.search(r"\{\d+\.\.\d+\}", plain_text(node) or ""):
            return "brace ranges"
        case nodes.Simple(words=[first, *rest]):
            command, arguments = plain_text(first), [plain_text(word) for word in rest]
            if command in _BUILTINS:
                return f"`{command}`"
            if command == "set" and "pipefail" in arguments:
                return "`pipefail`"
            if command in ("[", "test") and "==" in arguments:
                return "`==` in a test"
    return _SYNTAX.get(type(node))
