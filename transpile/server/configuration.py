"""A script's settings, packs and baseline, read so that a change to any of them is noticed."""

from pathlib import Path
from typing import NamedTuple

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.lint_baseline import Baseline
from transpile.driver.lint_batch import depend_on_packs
from transpile.lint.settings import SETTINGS_FILES, GivenSettings, LintSettings, SettingsFinder
from transpile.packs.loading import forget_packs, load_rules
from transpile.project import Project


class Configuration(NamedTuple):
    settings: LintSettings | None  # None if the script is excluded, or there is a fault
    baseline: Baseline | None = None
    fault: Diagnostic | None = None


def configuration_of(project: Project, script: Path | None) -> Configuration:
    return project.once(_read, script)


def _read(project: Project, script: Path | None) -> Configuration:
    folders = (script or Path("-")).absolute().parents
    for path in (folder / name for folder in folders for name in SETTINGS_FILES):
        project.exists(path)  # so that it is watched
    try:
        settings = SettingsFinder(GivenSettings()).settings_for(script)
        if settings is None:
            return Configuration(None)
        if settings.packs:
            _reload_packs(project, settings.packs)
        if settings.baseline is None:
            return Configuration(settings)
        project.exists(settings.baseline)
        return Configuration(settings, Baseline(settings.baseline))
    except ScriptError as error:
        return Configuration(None, fault=error.diagnostic)


def _reload_packs(project: Project, places: tuple[Path, ...]) -> None:
    depend_on_packs(project, places)
    forget_packs()
    load_rules(places)
