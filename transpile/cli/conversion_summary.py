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
from transpile.driver.files.script_search import is_folded_launcher
from transpile.project.files import shown_path
from transpile.rewrite.fold.savings import estimate_saving
from transpile.secrets import Secrets, mask
from transpile.verify.result_text import counted

_MOST_EQUAL_NOTES = 3
_MOST_NAMES = 12


def show_summary(
    results: Sequence[Result], diagnostics: list[Diagnostic], language: str, verbose: bool
) -> None:
    for result in results:
        if result.status is not Status.FAILED:
            show_changes(result, verbose)
    terminal.show_diagnostics(diagnostics if verbose else merge_repeated_notes(diagnostics))
    kept = {
        Path(one.script.name).resolve()
        for one in results
        if one.status is Status.KEPT and not is_folded_launcher(one.script.path)
    }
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
        secrets = Secrets.union(one.secrets for one in results)
        if len(names) > _MOST_NAMES and not verbose:
            names[_MOST_NAMES:] = [f"and {len(names) - _MOST_NAMES} more (-v lists them)"]
        show_wrapped(
            "Also needed, from paths that were not found: " + secrets.mask(", ".join(names))
        )
    diagnostics = list(dict.fromkeys(diagnostics))  # scripts may share a sourced file
    if count_lint_errors(diagnostics):
        show_wrapped(
            "Converting keeps lint errors. `transpile lint` explains them, and can repair some."
        )
    if tally := _tally(results, diagnostics):
        terminal.show_message(tally)


def show_fold_hint(results: Sequence[Result]) -> None:
    saving = estimate_saving([one.profile for one in results if one.profile])
    if saving.launchers and saving.lines_after < saving.lines_before:
        terminal.show_message(
            f"`transpile fold` would replace about {saving.scripts} of these scripts with "
            f"{counted(saving.launchers, 'launcher')}: {saving.lines_before} lines of code with "
            f"about {saving.lines_after}, plus helpers."
        )


def show_changes(result: Result, verbose: bool) -> None:
    account = result.account
    entries = [*account.entries, *account.offers, *(result.cleanups if verbose else ())]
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
        terminal.show_message(terminal.printable(result.secrets.mask(line)))


def merge_repeated_notes(diagnostics: list[Diagnostic]) -> list[Diagnostic]:
    """A note that many scripts share is given once."""
    counts = Counter(one.message for one in diagnostics if one.level == "note")
    common = {message for message, count in counts.items() if count > _MOST_EQUAL_NOTES}
    return [one for one in diagnostics if one.level != "note" or one.message not in common] + [
        Diagnostic("note", f"{message} (-v lists them)", f"{counts[message]} places")
        for message in sorted(common)
    ]


def _show_files(title: str, paths: Collection[Path]) -> None:
    if paths:
        show_wrapped(f"{title} {_by_folder(paths)}")


def _by_folder(paths: Collection[Path]) -> str:
    """Such as `a.sh, jobs/{b.sh, c.sh}`."""
    names_in = defaultdict(list)
    for path in sorted(paths):
        names_in[os.path.dirname(shown_path(path))].append(path.name)
    return ", ".join(
        os.path.join(
            folder, f"{{{', '.join(names)}}}" if folder and names[1:] else ", ".join(names)
        )
        for folder, names in names_in.items()
    )


def show_wrapped(text: str) -> None:
    terminal.show_message(wrapped(text, "  "))


def wrapped(text: str, indent: str) -> str:
    shown = terminal.printable(mask(text))
    return textwrap.fill(
        shown, 100, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False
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
