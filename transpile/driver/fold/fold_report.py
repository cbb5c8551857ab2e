"""`fold --report`: each script beside its launcher."""

from dataclasses import replace
from pathlib import Path

from transpile.diagnostics import Diagnostic
from transpile.driver.convert.options import Options
from transpile.driver.convert.report_file import pages_of, write_pages
from transpile.driver.convert.results import Result
from transpile.driver.fold.fold_results import FoldedLauncher, FoldOutcome
from transpile.views.report.launcher_listing import LauncherListing
from transpile.views.report.page_data import ScriptDetails


def write_fold_report(path: Path, outcome: FoldOutcome, options: Options) -> None:
    """Raises ScriptError."""
    results = {Path(one.script.name): one for one in outcome.results}
    for launcher in outcome.launchers:
        results |= _beside(launcher, [results[one] for one in launcher.recipes.values()])
    for stayed in outcome.stayed:
        note = Diagnostic("note", f"stayed: {stayed.reason}", str(stayed.path), stayed.line)
        results[stayed.path] = replace(results[stayed.path], diagnostics=(note,))
    pages = pages_of(list(results.values()), outcome.verifications)
    for page in pages:
        page.state = {"converted": "folded", "left as shell": "stayed"}.get(page.state, page.state)
    of_no_script = [one for one in outcome.diagnostics if Path(one.path) not in results]
    errors = [one for one in of_no_script if one.level == "error"]
    write_pages(path, "Fold", pages, errors, options, verified=bool(outcome.verifications))


def _beside(launcher: FoldedLauncher, results: list[Result]) -> dict[Path, Result]:
    details = [one.details or ScriptDetails() for one in results]
    listing = LauncherListing(launcher.code, launcher.recipes, launcher.secrets)
    beside = {}
    for recipe, result, own in zip(launcher.recipes, results, details, strict=True):
        name, output = result.script.name, str(launcher.output)
        note = Diagnostic("note", f"it is the recipe {recipe} of {output}", name)
        messages = [one for one in launcher.diagnostics if one.path in (name, output)]
        beside[Path(name)] = replace(
            result,
            diagnostics=(note, *result.diagnostics, *messages),
            details=replace(own, generated=listing.beside(own, recipe), secrets=launcher.secrets),
        )
    return beside
