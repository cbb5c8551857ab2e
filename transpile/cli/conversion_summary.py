"""What a conversion says at its end. It stays short on a tree of hundreds of scripts."""

import os
import textwrap
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from pathlib import Path

from transpile.cli import terminal
from transpile.diagnostics import Diagnostic
from transpile.driver.convert.lint_errors import count_lint_errors
from transpile.driver.convert.needed_scripts import dependencies_left
from transpile.driver.convert.results import Result, Status
from transpile.secrets import mask

_MOST_EQUAL_NOTES = 3
_MOST_NAMES = 12


def show_summary(
    results: Sequence[Result], diagnostics: list[Diagnostic], language: str, verbose: bool
) -> None:
    for result in results:
        if result.status is not Status.FAILED:
            _show_changes(result, verbose)
    terminal.show_diagnostics(diagnostics if verbose else _merge_repeated_notes(diagnostics))
    kept = {Path(one.script.name).resolve() for one in results if one.status is Status.KEPT}
    launchers = [one for one in results if one.data is None]
    dependencies = dependencies_left(results)
    needed = {path for one in dependencies for path in one.needed}
    _show_files("Left as shell, being only there to be sourced:", kept)
    _show_files("Still needed by the launchers:", needed)
    done = [one for one in launchers if one.status is not Status.FAILED]
    _show_files(
        "Ported as shell too, for the launchers to call in place of the originals:",
        {one.shell_copy.resolve() for one in done if one.shell_copy},
    )
    ported = {
        Path(one.script.name).resolve()
        for one in done
        if one.account.entries and not one.shell_copy
    }
    _show_files(
        f"Called in their old form, as only their {language} is ported (see --relink):",
        ported & needed,
    )
    if names := sorted({name for one in dependencies for name in one.not_found}):
        if len(names) > _MOST_NAMES and not verbose:
            names[_MOST_NAMES:] = [f"and {len(names) - _MOST_NAMES} more (-v lists them)"]
        _show("Also needed, from paths that were not found: " + ", ".join(names))
    diagnostics = list(dict.fromkeys(diagnostics))  # scripts may share a sourced file
    if count_lint_errors(diagnostics):
        _show("Converting keeps lint errors. `transpile lint` explains them; --fix repairs some.")
    if tally := _tally(results, diagnostics):
        terminal.show_message(tally)


def _show_changes(result: Result, verbose: bool) -> None:
    entries = [*result.account.entries, *(result.cleanups if verbose else ())]
    lines = [
        f"{result.script.name}:{entry.line}: {entry.effect}: {entry.reason} [{entry.rule}]"
        for entry in sorted(entries, key=lambda entry: entry.line)
    ]
    if start := result.start:
        lines += [
            f"{result.script.name}: start it so:",
            *(f"    {line}" for line in start.split("\n")),
        ]
    for line in dict.fromkeys(lines):
        terminal.show_message(terminal.printable(mask(line)))


def _merge_repeated_notes(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """A note that many scripts share is given once."""
    counts = Counter(one.message for one in diagnostics if one.level == "note")
    common = {message for message, count in counts.items() if count > _MOST_EQUAL_NOTES}
    return [one for one in diagnostics if one.level != "note" or one.message not in common] + [
        Diagnostic("note", f"{message} (-v lists them)", f"{counts[message]} places")
        for message in sorted(common)
    ]


def _show_files(title: str, paths: Collection[Path]) -> None:
    by_folder = defaultdict(list)
    for path in sorted(paths):
        shown = path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path
        by_folder[os.path.dirname(shown)].append(path.name)
    groups = [
        os.path.join(
            folder, f"{{{', '.join(names)}}}" if folder and names[1:] else ", ".join(names)
        )
        for folder, names in by_folder.items()
    ]
    if groups:
        _show(f"{title} {', '.join(groups)}")


def _show(text: str) -> None:
    shown = terminal.printable(mask(text))
    terminal.show_message(
        textwrap.fill(
            shown, 100, subsequent_indent="  ", break_long_words=False, break_on_hyphens=False
        )
    )


def _tally(results: Sequence[Result], diagnostics: list[Diagnostic]) -> str:
    """The closing line. One script that failed or was printed has said all there is to say."""
    counts = Counter(one.status for one in results)
    if counts.total() <= 1 and counts.keys() <= {Status.FAILED, Status.RETURNED}:
        return ""
    lint_errors = count_lint_errors(diagnostics)
    warnings = sum(diagnostic.level == "warning" for diagnostic in diagnostics) - lint_errors
    parts = {
        "converted": counts[Status.WRITTEN],
        "up to date": counts[Status.UNCHANGED],
        "would change": counts[Status.OUTDATED],
        "shown": counts[Status.RETURNED],
        "for a person to finish": sum(
            one.account.needs_a_person for one in results if one.status is not Status.FAILED
        ),
        "left as shell": counts[Status.KEPT],
        "not converted": counts[Status.FAILED],
        "warning" if warnings == 1 else "warnings": warnings,
        "lint error" if lint_errors == 1 else "lint errors": lint_errors,
    }
    return ", ".join(f"{count} {label}" for label, count in parts.items() if count) + "."
