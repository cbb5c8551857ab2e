"""Which accelerator a script is written for, and where it chooses between several."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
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
from transpile.syntax.words import command_name, literal_text

_TOKEN = re.compile(r"""[^\s"'`;|&(){},\\$<>]+""")
_EVIDENCE_SHOWN = 4
_LOOKUPS = ("command", "which", "type", "hash")
_UNSETS = re.compile(
    r"""\b(?:unset(?:[ \t]|\\\n)(?:[\w \t"'-]|\\\n)*"""
    r"""|env\s(?:[^;&|\n]|\\\n)*(?<!\S)(?:-u|--unset)[ =]+["']?)\Z"""
)
_LOOK_BACK = 400


class Token(NamedTuple):
    """A variable's name, or a run of literal text up to a blank or punctuation."""

    text: str
    span: Span


class VendorChoice(NamedTuple):
    """A statement that tests which vendor's device is there."""

    span: Span
    signs: tuple[Token, ...]  # the vendors' names and tools that it asks for


@dataclass(frozen=True)
class Detection:
    """The verdict is on what the script does outside its choices between vendors."""

    candidates: tuple[Accelerator, ...]  # several if the evidence fits them equally
    evidence: tuple[Token, ...]  # empty for a verdict by elimination
    default: Accelerator | None = None  # the verdict when nothing points elsewhere
    serves: tuple[Accelerator, ...] = ()  # all that it is for, if it chooses between several
    probe: Token | None = None  # what shows that it chooses

    def source_for(self, target: Accelerator) -> Accelerator:
        """What a port starts from. It is the target itself if there is nothing to port."""
        if target not in self.candidates:
            return next(iter(self.candidates), target)
        # A name that unrelated vendors share does not show that the script is on either.
        others = (one for one in self.candidates if one is not target)
        related = all(one.id in target.outranks or target.id in one.outranks for one in others)
        return target if related else self.default or target

    def describe(self) -> str:
        """The verdict and its reasons, as a phrase about the script."""
        names = " or ".join(one.id for one in self.candidates)
        if self.evidence:
            concern = " (--from settles it)" if len(self.candidates) > 1 else ""
            verdict = f"written for {names}{concern}, going by {shown(self.evidence)}"
        else:
            verdict = f"taken to be written for {names}, as nothing points elsewhere"
        if self.probe is None:
            return verdict
        served = " and ".join(one.id for one in self.serves)
        return f"serves {served}, going by {shown([self.probe])}; the shared part is {verdict}"


def shown(evidence: Sequence[Token]) -> str:
    return ", ".join(f"{one.text} (line {one.span.line})" for one in evidence[:_EVIDENCE_SHOWN])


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


def is_unset(name: Span) -> bool:
    """Whether `unset` or `env -u` is given this name, also in text for another shell."""
    start = max(0, name.start - _LOOK_BACK)
    return _UNSETS.search(name.source.text, start, name.start) is not None


def detect(job: Job, rules: Rules) -> Detection:
    """Comments, unsets and branches that choose between vendors are no evidence."""
    choices = _choices_in(job.index.nodes, rules)
    first: dict[str, Token] = {}
    for token in _tokens_of(job.index.nodes, _evidence_test(rules)):
        if token.text in first or is_unset(token.span):
            continue
        if not any(one.span.contains(token.span) for one in choices):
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
        strong = [sign for sign in matching(one.strong) if not _is_anothers(sign.text, one, rules)]
        weak = matching(one.weak)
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
    signs = [sign for choice in choices for sign in choice.signs]
    asked = [one for sign in signs for one in _asked_for(sign, rules)[:1]]
    serves = tuple(dict.fromkeys((*candidates[:1], *asked)))
    probe = next((sign for sign in signs if serves[0] not in _asked_for(sign, rules)), None)
    return Detection(
        candidates,
        tuple(dict.fromkeys(evidence[candidates[0]])) if candidates else (),
        next((one for one in accelerators.all.values() if one.default), None),
        serves if probe else (),
        probe,
    )


def _is_anothers(name: str, accelerator: Accelerator, rules: Rules) -> bool:
    """Of two vendors that have a prefix in common, a name points to the one that spells it out."""
    if name not in rules.accelerators.known_names or accelerator.spells(name):
        return False
    return name in _name_set(rules.accelerators.declared[accelerator.id].owns)


_name_set = lru_cache(maxsize=256)(NameSet)


@lru_cache(maxsize=4)
def _evidence_test(rules: Rules) -> Callable[[str], bool]:
    """Whether a token points to any vendor. Scripts have most of their tokens in common."""
    everyone = (*rules.accelerators.all.values(), *rules.accelerators.declared.values())
    names = NameSet(name for one in everyone for name in (*one.strong, *one.weak, *one.hints))
    return lru_cache(maxsize=8192)(names.__contains__)


def vendor_branches(script: nodes.Script, rules: Rules) -> list[Span]:
    """The statements that test which vendor's device is there."""
    return [one.span for one in _choices_in(walk(script), rules)]


def _asked_for(sign: Token, rules: Rules) -> list[Accelerator]:
    """Those whose name or tool it is."""
    text = sign.text.strip("*").lower()
    return [
        one for one in rules.accelerators.all.values() if text in one.aliases or text in one.tools
    ]


def _choices_in(tree: Iterable[nodes.Node], rules: Rules) -> list[VendorChoice]:
    found = []
    for node in tree:
        tests: list[nodes.Node]
        if isinstance(node, nodes.If):
            tests = [branch.condition for branch in node.branches]
        elif isinstance(node, nodes.Case):
            tests = [pattern for arm in node.arms for pattern in arm.patterns]
        elif isinstance(node, nodes.AndOr) and _opens_with_test(node):
            tests = [node.commands[0]]
        else:
            continue
        signs = tuple(token for test in tests for token in tokens(test) if _asked_for(token, rules))
        if signs and _chooses(node, signs, rules):
            found.append(VendorChoice(node.span, signs))
    return found


def _opens_with_test(chain: nodes.AndOr) -> bool:
    """A command whose output is thrown away counts too, as in `npu-smi info >/dev/null && ...`."""
    first = chain.commands[0]
    if not isinstance(first, nodes.Simple):
        return isinstance(first, nodes.Conditional)
    is_silenced = any(literal_text(one.target) == "/dev/null" for one in first.redirects)
    is_probe = (is_silenced or command_name(first) in _LOOKUPS) and chain.operators[0] == "&&"
    return is_probe or command_name(first) in ("[", "test")


def _chooses(node: nodes.Node, signs: Sequence[Token], rules: Rules) -> bool:
    """Whether a statement that asks for a vendor leaves a way for another."""
    inside = list(walk(node))
    if isinstance(node, nodes.If):
        has_alternative = len(node.branches) > 1 or node.otherwise is not None
    else:
        has_alternative = not isinstance(node, nodes.AndOr) or len(set(node.operators)) > 1
    exits = any(isinstance(one, nodes.Simple) and command_name(one) == "exit" for one in inside)
    if exits and not has_alternative:
        return False  # it insists on that vendor
    asked = [(sign.text, one) for sign in signs for one in _asked_for(sign, rules)]
    if others := [(text, one) for text, one in asked if not one.default]:
        is_named = any(text not in one.tools for text, one in others)
        sets_something = any(isinstance(one, nodes.Assignment) for one in inside)
        return is_named or has_alternative or sets_something
    # It asks for the default vendor only, and so counts if it holds names of that and of another.
    guarded = _guarded(node, signs)
    named = {
        one.default
        for one in rules.accelerators.all.values()
        for token in tokens(node)
        if token.text in _name_set((*one.strong, *one.weak))
        if one.default or not any(body.span.contains(token.span) for body in guarded)
    }
    return has_alternative and named == {True, False}


def _guarded(node: nodes.Node, signs: Sequence[Token]) -> list[nodes.Node]:
    """What runs only where the vendor that it asks for is there, and so serves no other."""
    pairs: list[tuple[nodes.Node, nodes.Node]] = []
    if isinstance(node, nodes.If):
        pairs = [(one.condition, one.body) for one in node.branches]
    elif isinstance(node, nodes.AndOr) and node.operators[0] == "&&":
        pairs = [(node.commands[0], node.commands[1])]
    return [
        body
        for test, body in pairs
        if any(test.span.contains(sign.span) for sign in signs)
        if {"!", "!=", "-z", "-eq"}.isdisjoint(test.span.text.split())
    ]
