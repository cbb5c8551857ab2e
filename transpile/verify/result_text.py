"""A verification as lines for people to read, with secrets masked."""

import shlex
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher
from itertools import groupby

from transpile.secrets import Secrets
from transpile.verify.results import Difference, Scenario, Verdict, Verification

_MOST_DIFFERENCES = 6
_MOST_LINES = 10
_MOST_BRANCHES = 5
_WIDEST = 200
_TITLES = {
    "launch": "a program that only one starts",
    "argv": "arguments",
    "stdin": "standard input",
    "stdout": "standard output",
    "status": "exit status",
    "order": "order of programs",
    "concurrency": "programs running at once",
    "directives": "scheduler lines",
    "wrapper": "wrappers",
    "removal": "removal:",
    "signal": "signals that reach the program",
    "ranks": "ranks of",
    "address": "meeting address",
    "meeting": "the ranks do not meet",
}


def describe(result: Verification) -> list[str]:
    """In a diff, `-` is the original and `+` the conversion."""
    return [_cut(result.secrets.mask(line), 3 * _WIDEST) for line in _describe(result)]


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 'es' if noun.endswith('ch') else 's'}"


def ranges(numbers: Iterable[int]) -> str:
    """Such as `0-3, 8`."""
    runs = groupby(enumerate(sorted(set(numbers))), key=lambda pair: pair[1] - pair[0])
    ends = [[number for _, number in run] for _, run in runs]
    return ", ".join(f"{run[0]}-{run[-1]}" if run[1:] else str(run[0]) for run in ends)


def _cut(line: str, width: int) -> str:
    return line if len(line) <= width else line[:width] + "..."


def _describe(result: Verification) -> Iterator[str]:
    head = f"{result.verdict.value}: {result.original}"
    if result.verdict is Verdict.NOT_VERIFIED:
        yield f"{head} ({result.reason})"
        return
    unit = "rank" if result.by_rank else "launch"
    figures = [counted(len(result.scenarios), "scenario"), counted(result.launches, unit)]
    if total := len(result.reached) + len(result.not_reached):
        figures.append(f"{len(result.reached)} of {counted(total, 'branch')}")
    if result.ruled_out:
        figures.append(f"{len(result.ruled_out)} ruled out by constants")
    yield f"{head} ({', '.join(figures)})"
    yield from (f"  {note}" for note in result.notes)

    # One fault shows in many scenarios, so the first of each kind stands for the others.
    distinct: dict[str, Difference] = {}
    for difference in result.differences:
        distinct.setdefault(_title(difference), difference)
    shown = list(distinct.values())[:_MOST_DIFFERENCES]
    scenario = None
    for difference in shown:
        if difference.scenario != scenario:
            scenario = difference.scenario
            yield f"  with {describe_scenario(scenario)}"
        where = f", in rank {ranges(difference.ranks)}" if difference.ranks else ""
        yield f"    {_title(difference)}{where}"
        yield from (f"      {line}" for line in diff_lines(difference, result.secrets))
        if difference.aspect == "status":
            errors = result.secrets.mask(difference.errors)
            yield from (f"      ! {line}" for line in errors.splitlines())
    if hidden := len(result.differences) - len(shown):
        others = len(distinct) - len(shown)
        kinds = f"{others} of a kind not shown" if others else "of the kinds above"
        yield f"  and {counted(hidden, 'more difference')} ({kinds})"
    for branch in result.not_reached[:_MOST_BRANCHES]:
        yield f"  not reached: line {branch.line}: {branch.text}"
    if rest := result.not_reached[_MOST_BRANCHES:]:
        yield f"  not reached either: line {', '.join(str(branch.line) for branch in rest)}"
    reasons: dict[str, list[str]] = {}
    for skipped, reason in result.skipped:
        reasons.setdefault(reason, []).append(skipped.name)
    for reason, names in reasons.items():
        yield f"  not compared ({', '.join(dict.fromkeys(names))}): {reason}"


def describe_scenario(scenario: Scenario) -> str:
    text = scenario.name + (f": {scenario.inputs}" if scenario.args or scenario.env else "")
    if scenario.sourced:
        text += f", which set {Scenario('', env=scenario.sourced).inputs.removesuffix(' SCRIPT')}"
    if scenario.target:
        text += f", at `{' '.join(scenario.target.start.split()[:3])}`"
        text += f" (start {scenario.target.occurrence})" * (scenario.target.occurrence > 1)
    if scenario.output != Scenario.output:
        text += f", programs printing {scenario.output!r}"
    return text + ", from the folder above" * scenario.from_parent


def _title(difference: Difference) -> str:
    title = f"{_TITLES.get(difference.aspect, difference.aspect)} {difference.name}".rstrip()
    old, new = difference.launches
    return f"{title} of {old.argv[0]}" if old and new else title


def diff_lines(difference: Difference, secrets: Secrets) -> list[str]:
    """Compared as written and masked afterwards, so that a changed secret still shows as a line."""
    old, new = _shown(difference, difference.original), _shown(difference, difference.converted)
    if old is None or new is None:
        old, new = (["(none)"] if side is None else side or ["(empty)"] for side in (old, new))
    was, now = _masked(old, secrets), _masked(new, secrets)
    if difference.aspect == "launch":
        was, now = ([_cut(line, _WIDEST) for line in side] for side in (was, now))
    lines: list[str] = []
    changed, half = 0, _MOST_LINES // 2
    for kind, start, end, low, high in SequenceMatcher(None, old, new, False).get_opcodes():
        if kind != "equal":
            changed += end - start + high - low
            lines += [f"- {line}" for line in was[start:end][:half]]
            lines += [f"+ {line}" for line in now[low:high][:half]]
    del lines[_MOST_LINES:]
    if changed > len(lines):
        lines.append(f"and {counted(changed - len(lines), 'more changed line')}")
    return lines


def _masked(lines: list[str], secrets: Secrets) -> list[str]:
    """Each after the one before it, which may be what marks it as a secret (`login KEY`)."""
    return [
        secrets.mask(line, behind=before) for before, line in zip(["", *lines], lines, strict=False)
    ]


def _shown(difference: Difference, side: tuple[str, ...] | None) -> list[str] | None:
    if side is None:
        return None
    if difference.aspect == "environment":
        return [f"{difference.name}={shlex.quote(side[0])}"]
    if difference.aspect == "launch":
        return [shlex.join(side)]
    if difference.aspect != "argv":
        return list(side)
    lines: list[str] = []  # an option and its value share one
    for before, word in zip(("", *side), side, strict=False):
        if before.startswith("-") and "=" not in before and not word.startswith("-"):
            lines[-1] += f" {shlex.quote(word)}"
        else:
            lines.append(shlex.quote(word))
    return lines
