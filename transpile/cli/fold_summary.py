"""What a fold says at its end. It stays short on a tree of hundreds of scripts."""

import json
import os
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path

from transpile.cli import terminal
from transpile.cli.conversion_summary import (
    merge_repeated_notes,
    show_changes,
    show_wrapped,
    wrapped,
)
from transpile.cli.verify import format_verification
from transpile.diagnostics import Diagnostic
from transpile.driver.convert.results import Status
from transpile.driver.fold.fold_results import FoldedLauncher, FoldOutcome, StayedScript
from transpile.secrets import mask
from transpile.verify.result_text import counted
from transpile.verify.results import Verdict

_MOST_OF_A_LAUNCHER = 12  # scripts, or files that name them
_MOST_OF_A_REASON = 4
_MOST_REASONS = 10
_MOST_NOTES = 20


def launchers_as_json(outcome: FoldOutcome) -> str:
    launchers = [
        {
            "launcher": str(launcher.output),
            "recipes": {name: str(script) for name, script in launcher.recipes.items()},
        }
        for launcher in outcome.launchers
        if launcher.status is not Status.FAILED
    ]
    return json.dumps(launchers, indent=2) + "\n"


def describe_launchers(outcome: FoldOutcome, diff: bool, verbose: bool) -> str:
    """What standard output gets."""
    text = ""
    for launcher in outcome.launchers:
        if diff and launcher.status is Status.OUTDATED and launcher.previous != launcher.code:
            name = str(launcher.output)
            text += terminal.format_diff(launcher.previous, launcher.code, name, launcher.secrets)
        elif not diff and launcher.status is not Status.FAILED:
            text += "".join(f"{line}\n" for line in _describe(launcher, verbose))
    return text


def _describe(launcher: FoldedLauncher, verbose: bool) -> Iterator[str]:
    sizes = f"{launcher.script_lines} lines of code in {launcher.lines}"
    if launcher.own_lines < launcher.lines:
        sizes += f" ({launcher.own_lines} without its helpers)"
    head = f"{launcher.output}{_state(launcher)}: {len(launcher.recipes)} scripts, {sizes}"
    yield terminal.printable(head)
    if verbose:
        for recipe, script in launcher.recipes.items():
            yield terminal.printable(f"  {recipe} replaces {script}")
    else:
        scripts = _some(list(launcher.recipes.values()), _MOST_OF_A_LAUNCHER)
        yield wrapped(f"  replaces {scripts}", "    ")
    if launcher.named_by:
        files = _some(launcher.named_by, None if verbose else _MOST_OF_A_LAUNCHER)
        yield wrapped(f"  still named in {files}", "    ")


def _state(launcher: FoldedLauncher) -> str:
    if launcher.status is Status.WRITTEN:
        return ""
    if launcher.status is Status.UNCHANGED:
        return " is up to date"
    if launcher.previous == launcher.code:
        return " lacks its helper file"
    return " is missing" if launcher.previous is None else " is out of date"


def _some(paths: Sequence[Path], most: int | None) -> str:
    """Such as `jobs/{a.sh, old/b.sh} and 3 more`."""
    shown = [str(one) for one in sorted(paths)[:most]]
    folder = "".join(os.path.commonprefix(shown).rpartition("/")[:2]) if shown[1:] else ""
    names = ", ".join(one.removeprefix(folder) for one in shown)
    rest = len(paths) - len(shown)
    return (f"{folder}{{{names}}}" if folder else names) + (f" and {rest} more" if rest else "")


def show_fold_summary(outcome: FoldOutcome, verbose: bool) -> None:
    folded = [one for one in outcome.results if one.output and one.status is not Status.FAILED]
    for result in folded:
        show_changes(result, verbose)
    diagnostics = [one for launcher in outcome.launchers for one in launcher.diagnostics]
    diagnostics += [one for result in folded for one in result.diagnostics]
    diagnostics += outcome.diagnostics
    terminal.show_diagnostics(diagnostics if verbose else _with_few_notes(diagnostics))
    for verification in outcome.verifications.values():
        if verbose or verification.verdict is not Verdict.SAME:
            terminal.show_message(format_verification(verification).removesuffix("\n"))
    if verbose:
        for one in outcome.stayed:
            place = f"{one.path}:{one.line}" if one.line else one.path
            terminal.show_message(terminal.printable(mask(f"{place}: stayed: {one.reason}")))
    else:
        _show_reasons(outcome.stayed)
    if outcome.verifications:
        counts = Counter(one.verdict for one in outcome.verifications.values())
        parts = [f"{counts[verdict]} {verdict.value}" for verdict in Verdict if counts[verdict]]
        terminal.show_message(f"Recipes: {', '.join(parts)}.")
    if outcome.results:
        terminal.show_message(_tally(outcome))


def _with_few_notes(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    merged = list(dict.fromkeys(merge_repeated_notes(diagnostics)))
    # Those that are given once for many places come last, and matter most.
    left_out = set([one for one in merged if one.level == "note"][:-_MOST_NOTES])
    shown = [one for one in merged if one not in left_out]
    if left_out:
        shown.append(Diagnostic("note", "-v lists their notes", f"{len(left_out)} more places"))
    return shown


def _show_reasons(stayed: Sequence[StayedScript]) -> None:
    groups = defaultdict(list)
    for script in stayed:
        groups[script.reason].append(script.path)
    reasons = sorted(groups, key=lambda reason: (-len(groups[reason]), reason))
    for reason in reasons[:_MOST_REASONS]:
        show_wrapped(f"{len(groups[reason])} stayed: {reason}")
        terminal.show_message(wrapped(f"  {_some(groups[reason], _MOST_OF_A_REASON)}", "    "))
    if rest := sum(len(groups[reason]) for reason in reasons[_MOST_REASONS:]):
        terminal.show_message(f"{rest} more stayed for other reasons.")
    if rest or any(len(paths) > _MOST_OF_A_REASON for paths in groups.values()):
        terminal.show_message("-v lists each script, with its reason.")


def _tally(outcome: FoldOutcome) -> str:
    launchers = [one for one in outcome.launchers if one.status is not Status.FAILED]
    scripts = sum(len(one.recipes) for one in launchers)
    head = "Nothing was folded"
    if launchers:
        is_done = all(one.status is not Status.OUTDATED for one in launchers)
        before = sum(one.script_lines for one in launchers)
        after = sum(one.lines for one in launchers)
        head = (
            f"{scripts} scripts {'folded' if is_done else 'would fold'} into "
            f"{counted(len(launchers), 'launcher')}, {before} lines of code in {after}"
        )
    results = outcome.results
    parts = {
        "for a person to finish": sum(
            one.account.needs_a_person for one in results if one.status is not Status.FAILED
        ),
        "stayed": len(outcome.stayed),
        "failed": sum(one.status is Status.FAILED for one in results),
    }
    return "; ".join([head, *(f"{count} {label}" for label, count in parts.items() if count)]) + "."
