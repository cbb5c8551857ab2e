"""Write a folded launcher, unless that would lose something."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from transpile.diagnostics import Diagnostic
from transpile.driver.convert.generated_files import REPLACING, helper_writes
from transpile.driver.convert.helper_files import choose_helper_files
from transpile.driver.convert.options import Options
from transpile.driver.convert.results import Status
from transpile.driver.files.atomic_writes import FileWrite, write_together
from transpile.driver.files.permissions import folded_launcher_mode
from transpile.driver.files.provenance import record_source, recorded_source
from transpile.driver.fold.drafts import LauncherDraft
from transpile.driver.fold.fold_results import FoldedLauncher
from transpile.driver.fold.launcher_names import LauncherPlaces, real_place
from transpile.emit.header import Generated, add_fold_header, read_generated


def with_helper_files(drafts: Sequence[LauncherDraft], options: Options) -> list[LauncherDraft]:
    shared = options.target.shared_helpers
    needs = {one.output: one.needs for one in drafts if one.needs is not None}
    files = choose_helper_files(needs, shared) if shared else {}
    return [replace(one, helpers=files.get(one.output)) for one in drafts]


def finished_code(draft: LauncherDraft, places: LauncherPlaces, options: Options) -> str:
    code, target = draft.code, options.target
    if draft.helpers and target.shared_helpers:
        code = target.shared_helpers.pointed_at(code, draft.helpers)
    return add_fold_header(code, places.listed_scripts(draft), target.comment)


def write_launcher(
    draft: LauncherDraft, places: LauncherPlaces, options: Options
) -> FoldedLauncher:
    output, code = draft.output, finished_code(draft, places, options)
    earlier = read_generated(output)
    launcher = FoldedLauncher(
        output,
        Status.WRITTEN,
        {recipe.name: recipe.script for recipe in draft.fold.recipes},
        code,
        draft.fold.script_lines,
        earlier.text if earlier else None,
        draft.diagnostics,
    )
    try:
        writes = helper_writes(draft.helpers, output.parent, options) if draft.helpers else []
    except FileExistsError as error:
        return _failed(launcher, str(error))
    changes = launcher.previous != code
    if changes:
        data, seen = code.encode(errors="surrogateescape"), earlier.data if earlier else None
        mode = folded_launcher_mode(draft.scripts)
        writes.append(FileWrite(output, data, seen, mode, draft.scripts[0]))
    if not (writes and options.write):
        return replace(launcher, status=Status.OUTDATED if writes else Status.UNCHANGED)
    if earlier and changes and not options.force and (loss := _loss(output, earlier, places)):
        return _failed(launcher, f"{loss}; {REPLACING}")
    for write, fault in write_together(writes).items():
        return _failed(launcher, f"cannot write {write.path}: {fault.strerror}")
    record_source(draft.scripts[0], output)
    return launcher


def _loss(output: Path, earlier: Generated, places: LauncherPlaces) -> str | None:
    """What the earlier launcher holds that the given scripts may not."""
    if earlier.edited:
        return "it was edited after it was generated"
    folder = os.path.realpath(output.parent)
    for script in earlier.folded_scripts:
        if Path(os.path.normpath(os.path.join(folder, script))) not in places.given:
            return f"it has a recipe for {script}, which is not among the scripts now"
    source = recorded_source(output)
    if source and source.exists() and source not in map(real_place, places.given.values()):
        return f"it was generated from other scripts, such as {os.path.relpath(source)}"
    return None


def _failed(launcher: FoldedLauncher, message: str) -> FoldedLauncher:
    error = Diagnostic("error", message, str(launcher.output))
    return replace(launcher, status=Status.FAILED, diagnostics=(error,))
