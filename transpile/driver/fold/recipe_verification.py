"""`fold --verify`: compare each recipe with its script, before any launcher is written."""

import tempfile
from collections.abc import Generator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from transpile.diagnostics import Diagnostic
from transpile.driver.convert.options import Options
from transpile.driver.convert.output_verification import OutputPair, pairs_to_verify, verify_pair
from transpile.driver.convert.results import Status
from transpile.driver.convert.translation import Translation, diagnostic_of
from transpile.driver.fold.candidates import Candidate
from transpile.driver.fold.drafts import LauncherDraft
from transpile.driver.fold.launcher_files import finished_code
from transpile.driver.fold.launcher_names import LauncherPlaces
from transpile.driver.workers import map_each
from transpile.verify.results import Verdict, Verification
from transpile.verify.verification import verify


class _RecipeCheck(NamedTuple):
    script: Path
    recipe: str
    output: Path
    copy: Path  # of the launcher, beside its helper file
    port: OutputPair | None  # the script and its ported text, if a port changed it


def verify_recipes(
    drafts: Sequence[LauncherDraft],
    candidates: Mapping[Path, Candidate],
    places: LauncherPlaces,
    options: Options,
    scratch: Path,
) -> Generator[Verification, None, None]:
    """One for each recipe, in order."""
    checks = []
    for draft in drafts:
        copy = Path(tempfile.mkdtemp(dir=scratch), draft.output.name)
        copy.write_bytes(finished_code(draft, places, options).encode(errors="surrogateescape"))
        if draft.helpers:
            copy.with_name(draft.helpers.name).write_bytes(draft.helpers.code.encode())
        for recipe in draft.fold.recipes:
            port = _port_of(candidates[recipe.script].translation)
            checks.append(_RecipeCheck(recipe.script, recipe.name, draft.output, copy, port))
    crashed = partial(_unverified, "the process that was verifying it died")
    return map_each(partial(_verify, options.packs), checks, crashed, largest=1)


def _port_of(translation: Translation) -> OutputPair | None:
    if translation.code is None:
        return None
    result = translation.result(Status.OUTDATED)
    as_shell = replace(result, output=translation.script.path, code=translation.code)
    return pairs_to_verify([as_shell])[0]


def _verify(packs: Sequence[Path], check: _RecipeCheck) -> Verification:
    """After a port, the ported script is compared with the original, and the recipe with that."""
    ported = verify_pair(packs, check.port) if check.port else None
    if isinstance(ported, Diagnostic):
        return _unverified(ported.message, check)
    if ported and ported.verdict is Verdict.DIFFERS:
        return replace(ported, converted=str(check.output))
    text = check.port.code if check.port else None
    try:
        found = verify(
            check.script, check.copy, packs=packs, recipe=check.recipe, original_text=text
        )
    except Exception as error:
        return _unverified(diagnostic_of(error, str(check.script)).message, check)
    if ported and ported.verdict is Verdict.NOT_VERIFIED and found.verdict is Verdict.SAME:
        found = ported
    return replace(found, converted=str(check.output))


def _unverified(reason: str, check: _RecipeCheck) -> Verification:
    return Verification(str(check.script), str(check.output), Verdict.NOT_VERIFIED, reason)
