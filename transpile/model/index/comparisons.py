"""Reads `[ ]`, `test` and `[[ ]]` alike, as operators with their operands."""

from itertools import groupby
from typing import NamedTuple

from transpile.model.index.script_index import ScriptIndex
from transpile.model.ir.option_words import lone_param
from transpile.syntax import nodes
from transpile.syntax.words import command_name, literal_text


class Comparison(NamedTuple):
    operator: str | None  # None if it is computed; "-n" for a lone word
    left: nodes.Word  # or the only operand
    right: nodes.Word | None = None
    negated: bool = False


def comparisons(node: nodes.Node | None) -> list[Comparison]:
    """Those of a test command, or of one test inside `[[ ]]`."""
    if isinstance(node, nodes.UnaryTest):
        return [Comparison(node.operator, node.operand)]
    if isinstance(node, nodes.BinaryTest):
        return [Comparison(node.operator, node.left, node.right)]
    if not isinstance(node, nodes.Simple) or command_name(node) not in ("[", "test"):
        return []
    groups = groupby(node.words[1:], lambda word: literal_text(word) in ("-a", "-o", "]"))
    found = []
    for words in (list(group) for separates, group in groups if not separates):
        negated = literal_text(words[0]) == "!"
        words = words[negated:]
        if len(words) == 3:
            found.append(Comparison(literal_text(words[1]), words[0], words[2], negated))
        elif len(words) in (1, 2):
            operator = literal_text(words[0]) if len(words) == 2 else "-n"
            found.append(Comparison(operator, words[-1], None, negated))
    return found


def compared_texts(index: ScriptIndex) -> dict[str, set[str]]:
    """For each variable, the literal texts that a test or a `case` holds it against."""
    pairs = [
        pair
        for node in index.nodes
        for one in comparisons(node)
        if one.right and one.operator in ("=", "==", "!=")
        for pair in ((one.left, one.right), (one.right, one.left))
    ]
    for case in index.nodes_of(nodes.Case):
        pairs += [(case.subject, pattern) for arm in case.arms for pattern in arm.patterns]
    found: dict[str, set[str]] = {}
    for subject, other in pairs:
        if (param := lone_param(subject)) and (text := literal_text(other)):
            found.setdefault(param.name, set()).add(text)
    return found
