"""Account for every script of a fold, and find what the owner has left to do."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from transpile.diagnostics import Diagnostic
from transpile.driver.convert.generated_files import start_command
from transpile.driver.convert.helper_files import unused_helper_files
from transpile.driver.convert.options import Options
from transpile.driver.convert.results import PortRecord, Result, Status
from transpile.driver.fold.candidates import Candidate
from transpile.driver.fold.drafts import LauncherDraft
from transpile.driver.fold.fold_results import FoldedLauncher, FoldOutcome, StayedScript
from transpile.driver.fold.launcher_names import LauncherPlaces, real_place
from transpile.emit.header import own_text
from transpile.project.files import Project, shown_path
from transpile.project.tree_search import files_naming
from transpile.rewrite.fold.recipes import Recipe
from transpile.secrets import Secrets
from transpile.verify.results import Verification

_Candidates = Mapping[Path, Candidate]


def outcome_of(
    drafts: Sequence[LauncherDraft],
    launchers: Sequence[FoldedLauncher],
    candidates: _Candidates,
    verifications: Mapping[Path, Verification],
    places: LauncherPlaces,
    options: Options,
) -> FoldOutcome:
    folded = {
        recipe.script: _folded_result(candidates[recipe.script], recipe, launcher, options)
        for draft, launcher in zip(drafts, launchers, strict=True)
        for recipe in draft.fold.recipes
    }
    unread = [one for path, one in candidates.items() if path not in folded and not one.stayed]
    diagnostics = [error for one in unread for error in one.translation.diagnostics]
    diagnostics += _stale_launchers(places, folded)
    if options.shared_runtime and options.write and (shared := options.target.shared_helpers):
        diagnostics += unused_helper_files([one.output for one in launchers], shared)
    launchers = [_with_secrets(one, candidates) for one in launchers]
    named, notes = _with_naming_files(launchers, candidates)
    return FoldOutcome(
        named,
        [_masked_stay(one.stayed, one) for one in candidates.values() if one.stayed],
        diagnostics + notes,
        {path: verifications[path] for path in candidates if path in verifications},
        [folded.get(path) or _other_result(one) for path, one in candidates.items()],
    )


def _folded_result(
    candidate: Candidate, recipe: Recipe, launcher: FoldedLauncher, options: Options
) -> Result:
    translation = candidate.translation
    choice = f"{launcher.output.name} {recipe.name} --"
    start = start_command(translation, choice, options.target.interpreter or "bash")
    start = re.sub(r"\bsbatch\b", lambda _: shlex.join(["sbatch", *recipe.sbatch]), start)
    return replace(translation.result(launcher.status), output=launcher.output, start=start)


def _other_result(candidate: Candidate) -> Result:
    """A script that stays is as it was, whatever a port would have done to it."""
    if candidate.stayed is None:
        return candidate.translation.result(Status.FAILED)
    result = candidate.translation.result(Status.KEPT)
    return replace(result, diagnostics=(), account=PortRecord(), start="")


def _with_secrets(launcher: FoldedLauncher, candidates: _Candidates) -> FoldedLauncher:
    scripts = (candidates[script].translation for script in launcher.recipes.values())
    secrets = Secrets.union(one.secrets for one in scripts)
    diagnostics = tuple(one.masked(secrets) for one in launcher.diagnostics)
    return replace(launcher, diagnostics=diagnostics, secrets=secrets)


def _masked_stay(stayed: StayedScript, candidate: Candidate) -> StayedScript:
    return replace(stayed, reason=candidate.translation.secrets.mask(stayed.reason))


def _stale_launchers(places: LauncherPlaces, folded: Mapping[Path, Result]) -> Iterator[Diagnostic]:
    for launcher, scripts in places.unclaimed_launchers():
        outputs = sorted({str(folded[one].output) for one in scripts if one in folded})
        now = f"are now in {', '.join(outputs)}" if outputs else "no longer fold"
        message = f"this earlier launcher is stale, and was left as it is: its scripts {now}"
        yield Diagnostic("warning", message, str(shown_path(launcher)))


def _with_naming_files(
    launchers: Sequence[FoldedLauncher], candidates: _Candidates
) -> tuple[list[FoldedLauncher], list[Diagnostic]]:
    """The search covers each script's repository, or else the folder that was given."""
    replaced = [candidates[script] for one in launchers for script in one.recipes.values()]
    folders = {one.translation.script.searched or one.path.parent for one in replaced}
    roots = {Project().checkout_of(real) or real for real in (one.resolve() for one in folders)}
    found = files_naming([real_place(one.path) for one in replaced], roots, own_text)
    named = []
    for launcher in launchers:
        family = {real_place(one): candidates[one] for one in launcher.recipes.values()}
        files = {
            file
            for script in family
            for file in found.by_script.get(script, ())
            # Near-copies name each other in comments, which go when they go.
            if file not in family or script in family[file].translation.dependencies.needed
        }
        named.append(replace(launcher, named_by=tuple(sorted(map(shown_path, files)))))
    message = "the search for files that name the scripts stopped at its limit"
    where = str(shown_path(Path(os.path.commonpath(roots)))) if roots else ""
    return named, [] if found.complete else [Diagnostic("note", message, where)]
