"""Which accelerator a script is written for, and where it chooses between several."""

import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from transpile.model.job import Job
from transpile.packs import Rules
from transpile.packs.accelerators import Accelerator
from transpile.packs.names import NameSet
from transpile.syntax import nodes
from transpile.syntax.source import Span
from transpile.syntax.walk import walk
from transpile.syntax.words import command_name

_TOKEN = re.compile(r"""[^\s"'`;|&(){},\\$<>]+""")


class Token(NamedTuple):
    """A variable's name, or a run of literal text up to a blank or punctuation."""

    text: str
    span: Span


@dataclass(frozen=True)
class Detection:
    candidates: tuple[Accelerator, ...]  # several if the evidence fits them equally
    evidence: tuple[Token, ...]  # empty for a verdict by elimination


def tokens(root: nodes.Node) -> Iterator[Token]:
    """Those below a node, including the ones in strings that a shell may run later."""
    return _tokens_of(walk(root))


def _tokens_of(tree: Iterable[nodes.Node], wanted: Callable[[str], bool] = bool) -> Iterator[Token]:
    for node in tree:
        if isinstance(node, (nodes.Assignment, nodes.Param)):
            if wanted(node.name):
                yield Token(node.name, node.span)
        elif isinstance(node, (nodes.Literal, nodes.Quoted)):
            source, start, _ = node.span
            for found in _TOKEN.finditer(node.span.text):
                if wanted(found[0]):
                    yield Token(found[0], Span(source, start + found.start(), start + found.end()))


def detect(job: Job, rules: Rules) -> Detection:
    """Comments and branches that choose between vendors are no evidence."""
    choices = _vendor_branches_in(job.index.nodes, rules)
    first: dict[str, Token] = {}
    for token in _tokens_of(job.index.nodes, _evidence_test(rules)):
        if token.text not in first and not any(one.contains(token.span) for one in choices):
            first[token.text] = token
    for line in job.directives:
        text = "=".join(line.words)  # `--gres dcu:4` reads as `--gres=dcu:4`
        first.setdefault(text, Token(text, line.span))

    def matching(patterns: Iterable[str]) -> list[Token]:
        wanted = _name_set(tuple(patterns))
        return [token for text, token in first.items() if text in wanted]

    accelerators = rules.accelerators
    scores, evidence = {}, {}
    for one in accelerators.all.values():
        strong, weak = matching(one.strong), matching(one.weak)
        hints = matching(one.hints) if strong or weak else []
        evidence[one] = (*strong, *weak, *hints[:1])
        # Scripts for other vendors are full of the default one's names, but not the reverse.
        scores[one] = (bool(strong) and not one.default, len(strong), len(weak) + len(hints))
    for one in accelerators.all.values():
        if one.outranks and matching(accelerators.declared[one.id].strong):
            scores = {
                other: score for other, score in scores.items() if other.id not in one.outranks
            }
    best = max(scores.values(), default=(False, 0, 0))
    candidates = tuple(
        one for one, score in scores.items() if score == best and (any(best) or one.default)
    )
    return Detection(candidates, evidence[candidates[0]] if candidates else ())


_name_set = lru_cache(maxsize=256)(NameSet)


@lru_cache(maxsize=4)
def _evidence_test(rules: Rules) -> Callable[[str], bool]:
    """Whether a token points to any vendor. Scripts have most of their tokens in common."""
    everyone = (*rules.accelerators.all.values(), *rules.accelerators.declared.values())
    names = NameSet(name for one in everyone for name in (*one.strong, *one.weak, *one.hints))
    return lru_cache(maxsize=8192)(names.__contains__)


def vendor_branches(script: nodes.Script, rules: Rules) -> list[Span]:
    """The statements that test which vendor's device is there."""
    return _vendor_branches_in(walk(script), rules)


def _vendor_branches_in(tree: Iterable[nodes.Node], rules: Rules) -> list[Span]:
    everyone = rules.accelerators.all.values()
    aliases = {alias for one in everyone if not one.default for alias in one.aliases}
    tools = {tool for one in everyone for tool in one.tools}
    found = []
    for node in tree:
        tests: list[nodes.Node]
        if isinstance(node, nodes.If):
            tests = [branch.condition for branch in node.branches]
        elif isinstance(node, nodes.Case):
            tests = [pattern for arm in node.arms for pattern in arm.patterns]
        elif isinstance(node, nodes.AndOr) and _is_test(node.commands[0]):
            tests = [node.commands[0]]
        else:
            continue
        asked = {token.text.strip("*").lower() for test in tests for token in tokens(test)}
        if asked & aliases or (asked & tools and _serves_several(node, asked, everyone)):
            found.append(node.span)
    return found


def _is_test(command: nodes.Command) -> bool:
    if isinstance(command, nodes.Simple):
        return command_name(command) in ("[", "test")
    return isinstance(command, nodes.Conditional)


def _serves_several(node: nodes.Node, asked: set[str], everyone: Iterable[Accelerator]) -> bool:
    """Whether a statement that probes for one vendor's tool also holds another's names."""
    texts = {token.text for token in tokens(node)}
    if not isinstance(node, nodes.If) or (len(node.branches) == 1 and not node.otherwise):
        return False
    for one in everyone:
        signals = NameSet((*one.strong, *one.weak, *one.tools))
        probed = asked.intersection(one.tools)
        if probed and not one.default:
            return True
        if not probed and any(text in signals for text in texts):
            return True
    return False
