import re
from collections.abc import Iterator

from transpile.lint.checks import Finding, Label, LintContext, rule
from transpile.model.index.script_index import ScriptIndex
from transpile.model.index.shell_options import option_changes
from transpile.model.ir.option_words import written_text
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.words import command_name, plain_text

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
    index, shebang = context.index, context.index.shebang
    started = [written_text(word) for one in index.named("exec") for word in one.words[1:2]]
    restarts = any(name.endswith("bash") for name in started)
    if shebang and shebang.shell in ("sh", "dash") and not restarts:
        yield from _report(Span(context.source, 0, len(shebang.line)), index, "write `#!/bin/bash`")
    for reference in context.job.references:
        call = reference.call
        by_sh = call.name in ("sh", "/bin/sh", "dash") and call.span.source is context.source
        if by_sh and reference.script:
            other = context.job.index_of(reference.script)
            yield from _report(call.span, other, "start it with `bash`")


def _report(span: Span, index: ScriptIndex, advice: str) -> Iterator[Finding]:
    found: dict[str, Span] = {}
    for node in index.nodes:
        if (feature := _feature(node)) and len(found) < _MOST_LABELS:
            found.setdefault(feature, node.span)
    if found:
        yield Finding(
            span,
            f"the script uses {', '.join(found)}, which sh lacks on Debian and Ubuntu",
            advice,
            tuple(Label(place, f"{feature} needs bash") for feature, place in found.items()),
        )


def _feature(node: nodes.Node) -> str | None:
    """What dash lacks to run the node, as a message names it."""
    if isinstance(node, nodes.Param):
        if node.name in _VARIABLES:
            return f"`${node.name}`"
        if node.operator == ":" or node.operator.startswith(tuple("/^,@")):
            return f"`${{name{node.operator}...}}`"
        return "`${!name}`" if node.prefix == "!" else None
    if isinstance(node, nodes.Assignment) and node.append:
        return "`+=`"
    if isinstance(node, nodes.Redirect) and node.operator in ("<<<", "&>", "&>>"):
        return f"`{node.operator}`"
    if isinstance(node, nodes.Pipeline) and "|&" in node.operators:
        return "`|&`"
    if isinstance(node, nodes.Function) and re.match(r"function\s", node.span.text):
        return "`function`"
    if isinstance(node, nodes.Declaration) and node.builtin in ("declare", "typeset"):
        return f"`{node.builtin}`"
    if isinstance(node, nodes.Word) and re.search(r"\{\d+\.\.\d+\}", plain_text(node) or ""):
        return "brace ranges"
    if isinstance(node, nodes.Simple):
        name = command_name(node)
        if name in _BUILTINS:
            return f"`{name}`"
        if name == "set" and "pipefail" in option_changes(node):
            return "`pipefail`"
        if name in ("[", "test") and "==" in map(plain_text, node.words):
            return "`==` in a test"
    return _SYNTAX.get(type(node))
