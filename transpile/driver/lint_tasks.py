"""What lint is asked to do for one script, and what comes of it. No analysis is loaded here."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.files.atomic_writes import edit_in_place, write_file
from transpile.driver.files.script_search import InputScript
from transpile.lint.reports import Place, Repaired, Report, Safety
from transpile.lint.rule_catalog import UNREADABLE_FILE, RuleDescription
from transpile.lint.settings import LintSettings, SettingsFinder
from transpile.secrets import mask


@dataclass(frozen=True)
class LintTask:
    script: InputScript
    settings: LintSettings = field(default_factory=LintSettings)
    fix: Safety | None = None  # "unsafe" includes the safe repairs


@dataclass(frozen=True)
class Linted:
    script: InputScript
    reports: tuple[Report, ...]
    repaired: Repaired | None = None
    notes: tuple[Diagnostic, ...] = ()  # such as why a repair was not made


def lint_tasks(
    scripts: Sequence[InputScript], finder: SettingsFinder, fix: Safety | None
) -> list[LintTask]:
    """For the scripts that are not excluded. Raises ScriptError for faulty settings or packs."""
    tasks = []
    for script in scripts:
        if settings := finder.settings_for(script.place):
            if settings.packs:
                from transpile.packs import load_rules

                load_rules(settings.packs)
            tasks.append(LintTask(script, settings, fix))
    return tasks


def unsearched_folders(errors: Sequence[Diagnostic], finder: SettingsFinder) -> list[Linted]:
    """A finding for each error of `find_scripts`, unless the folder's settings leave it out."""
    return [
        Linted(InputScript.for_folder(error), (file_report(UNREADABLE_FILE, error),))
        for error in errors
        if (settings := finder.settings_for(Path(error.path, "*")))
        and UNREADABLE_FILE.id in settings.selection.rules
    ]


def save_repairs(path: Path, repaired: Repaired) -> None:
    """Replace the file, or the one behind a symbolic link. Raises ScriptError if it cannot."""
    try:
        write_file(edit_in_place(path, repaired.old_data, repaired.data))
    except OSError as error:
        message = f"not repaired: {error.strerror}"
        raise ScriptError(Diagnostic("error", message, str(path))) from None


def file_report(rule: RuleDescription, error: Diagnostic) -> Report:
    return Report(rule.id, rule.severity, mask(error.message), Place(error.path))
