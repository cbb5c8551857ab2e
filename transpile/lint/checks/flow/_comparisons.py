"""Reads `[ ]`, `test` and `[[ ]]` alike, as operators with their operands."""

from itertools import groupby
from typing import NamedTuple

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
