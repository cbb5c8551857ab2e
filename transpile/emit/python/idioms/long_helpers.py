"""Notes on the lines for which no idiom was found, and which bring in a long helper."""

from collections.abc import Iterator

from transpile.diagnostics import Diagnostic
from transpile.emit.python import tree as py

_REASONS = {
    "this value may hold an expression": ("calculate", "calculated_number"),
    "this text is handed to bc": ("bc",),
    "the form of this test is only known when it runs": ("test", "bracket"),
    "this printf has no plain form in Python": ("printf",),
    "this pattern has no plain form in Python": ("matches", "substitute", "trim_end", "trim_start"),
    "this regular expression has no plain form in Python": ("regex_match",),
    "this ulimit does more than set one constant limit": ("ulimit",),
}
_REASON_FOR = {helper: why for why, helpers in _REASONS.items() for helper in helpers}


def long_helper_notes(module: py.LauncherModule) -> Iterator[Diagnostic]:
    """One note for each reason, at the first line that it holds for."""
    left = set(_REASONS)
    for statement in py.statements_in(module.body):
        used = [node for line, _ in py.clauses_of(statement) for node in py.nodes_of(line)]
        for node in used:
            why = _REASON_FOR.get(node.name) if isinstance(node, py.HelperName) else None
            if why and why in left and statement.origin:
                left.remove(why)
                message = f"{why}, so the launcher carries longer helpers"
                yield Diagnostic.at("note", statement.origin, message)
