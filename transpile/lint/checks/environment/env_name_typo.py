from collections.abc import Iterator
from functools import cache, lru_cache

from transpile.lint.checks import Finding, LintContext, Repair, rule
from transpile.lint.checks.environment._exported_variables import (
    handed_on,
    is_exported,
    is_read,
    rename_repair,
)
from transpile.packs import Rules
from transpile.packs.environment import Environment
from transpile.syntax.source import Span

_SHORTEST = 10
_SHORTEST_WITH_TWO_TYPOS = 18


@rule("env-name-typo", "warning")
def check(context: LintContext) -> Iterator[Finding]:
    """A variable meant for a program is a near miss of a well-known name.

    Nothing reads `CUDA_VISIBEL_DEVICES`, so the setting is ignored without a word. Correct the
    name, or ignore this rule if your own code reads it.
    """
    known = _known_names(context.rules)
    for write in context.own_writes:
        name = write.name
        if name in known or len(name) < _SHORTEST:
            continue
        if (meant := _meant(context.rules, name)) is None:
            continue
        if not is_exported(context, name) and (context.job.reads_of(name) or not name.isupper()):
            continue
        if not context.job.writes_of(meant) and not is_read(context, name):
            yield _finding(write.span, name, meant, rename_repair(context, write, meant))
    for span, name in context.once(handed_on):
        if name not in known and not context.job.writes_of(name):
            if meant := _meant(context.rules, name):
                yield _finding(span, name, meant, None)


def _finding(span: Span, name: str, meant: str, repair: Repair | None) -> Finding:
    message = f"{name} looks like a misspelling of {meant}, and would be ignored"
    return Finding(span, message, f"write {meant}", repair=repair)


@cache
def _known_names(rules: Rules) -> set[str]:
    listed = [name for pack in rules.of_type(Environment) for name in pack.variables]
    return {*rules.accelerators.known_names, *filter(str.isidentifier, listed)}


@lru_cache(maxsize=4096)
def _meant(rules: Rules, name: str) -> str | None:
    alike = _by_initial(rules).get(name[0].upper(), ())
    meant = next((one for one in alike if _is_typo(name, one)), None)
    return None if meant is None or _differs_in_vendor(rules, name, meant) else meant


def _differs_in_vendor(rules: Rules, name: str, known: str) -> bool:
    """As PYTORCH_MUSA_ALLOC_CONF does from PYTORCH_CUDA_ALLOC_CONF."""
    vendors = {one.upper() for pack in rules.accelerators.all.values() for one in pack.aliases}
    words = set(name.split("_")) ^ set(known.split("_"))
    return len(words) == 2 and words <= vendors


@cache
def _by_initial(rules: Rules) -> dict[str, list[str]]:
    found: dict[str, list[str]] = {}
    for name in sorted(_known_names(rules)):
        found.setdefault(name[0].upper(), []).append(name)
    return found


def _is_typo(name: str, known: str) -> bool:
    if abs(len(name) - len(known)) > 2 or len(known) < _SHORTEST:
        return False
    if name.upper() == known.upper():
        return known.isupper() and "PROXY" not in known and "_" in known
    if name[0] != known[0]:
        return False
    if len(name) == len(known) and sorted(name.split("_")) == sorted(known.split("_")):
        return True
    ours, theirs = name.split("_")[0], known.split("_")[0]
    # NCCL, HCCL and MCCL differ by a letter, and are different vendors.
    if len(ours) == len(theirs) <= 4 and sorted(ours) != sorted(theirs):
        return False
    allowed = 1 + (len(known) >= _SHORTEST_WITH_TWO_TYPOS and ours == theirs)
    return _within_edits(name, known, allowed) and not _differs_in_a_short_word(name, known)


def _differs_in_a_short_word(name: str, known: str) -> bool:
    """Such as MIN and MAX, or NPU and HIP."""
    pairs = zip(name.split("_"), known.split("_"), strict=False)
    return any(len(a) == len(b) <= 3 and sorted(a) != sorted(b) for a, b in pairs)


def _within_edits(first: str, second: str, allowed: int) -> bool:
    """Do that many added, dropped, changed or swapped letters make one of the other?"""
    while first and first[0] == second[:1]:
        first, second = first[1:], second[1:]
    if first == second or not allowed:
        return first == second
    rests = [(first[1:], second), (first, second[1:]), (first[1:], second[1:])]
    rests += [(first[2:], second[2:])] * (first[:2] == second[1::-1])
    return any(_within_edits(a, b, allowed - 1) for a, b in rests)
