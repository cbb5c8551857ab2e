"""Fold many scripts. Workers read, fold, emit and verify; this process groups, names and writes."""

import os
from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TypeVar

from transpile.diagnostics import Diagnostic
from transpile.driver.convert.edited_scripts import without_outputs
from transpile.driver.convert.options import Options
from transpile.driver.convert.results import Status
from transpile.driver.convert.translation import Translation
from transpile.driver.convert.whole_jobs import jobs_of
from transpile.driver.convert.write_plan import WritePlan
from transpile.driver.files.script_search import InputScript, find_scripts, is_folded_launcher
from transpile.driver.fold.candidates import Candidate, at_original_line, read_candidate
from transpile.driver.fold.drafts import (
    Family,
    FamilyDrafts,
    LauncherDraft,
    draft_family,
    emit_drafts,
)
from transpile.driver.fold.fold_outcome import outcome_of
from transpile.driver.fold.fold_results import FoldOutcome
from transpile.driver.fold.launcher_files import with_helper_files, write_launcher
from transpile.driver.fold.launcher_names import LauncherPlaces, real_place
from transpile.driver.workers import map_each, map_in_chunks, scratch_folder
from transpile.rewrite.fold.families import find_families
from transpile.verify.results import Verdict, Verification

OnProgress = Callable[[str, int, int], object]  # the stage, and how many items of how many are done
_Item = TypeVar("_Item")

_ALONE = "no other script is like it"
_DIED = "the process that was folding it died"
_OWN_FOLDER = "its scripts use their own folder, so it belongs beside them"
_LAID_OUT_TOGETHER = 4


def find_scripts_to_fold(
    paths: Sequence[Path], options: Options
) -> tuple[list[InputScript], list[Diagnostic]]:
    """A script that several paths lead to is spelled by the outermost, whatever their order."""

    def without_launchers(scripts: Sequence[InputScript]) -> list[InputScript]:
        own = [one for one in scripts if not (one.searched and is_folded_launcher(one.path))]
        # A fold copies no script, so only those that are on record as a conversion's are outputs.
        return without_outputs(own, Options(folder=options.folder))

    def outermost_first(path: Path) -> tuple[Path, int, str]:
        real = path.resolve() if os.path.isdir(path) else real_place(path)
        return real, len(path.parts), str(path)

    return find_scripts(sorted(paths, key=outermost_first), without_launchers)


def fold_all(
    scripts: Sequence[InputScript], options: Options, verify: bool, on_progress: OnProgress
) -> FoldOutcome:
    """Nothing is written until every family is folded and verified. Raises OSError."""
    scripts = sorted(scripts, key=lambda one: real_place(Path(one.name)))
    options = replace(options, given=tuple(Path(os.path.realpath(one.name)) for one in scripts))
    with scratch_folder() as scratch:
        batch = _FoldBatch(scripts, options, Path(scratch), on_progress)
        drafts = batch.fold(verify)
    launchers = [write_launcher(one, batch.places, options) for one in drafts]
    return outcome_of(
        drafts, launchers, batch.candidates, batch.verifications, batch.places, options
    )


class _FoldBatch:
    def __init__(
        self,
        scripts: Sequence[InputScript],
        options: Options,
        scratch: Path,
        on_progress: OnProgress,
    ) -> None:
        self._scripts, self._scratch, self._on_progress = scripts, scratch, on_progress
        # They are sent with each chunk, and only a port needs the whole list there.
        self._options = options if options.ports else replace(options, given=())
        self.places = LauncherPlaces(scripts, options)
        self.candidates: dict[Path, Candidate] = {}
        self.verifications: dict[Path, Verification] = {}

    def fold(self, verify: bool) -> list[LauncherDraft]:
        """The launchers to write, in order of path. Every other script has got its reason."""
        self._read()
        if self._options.ports:
            self._hold_back_parts_of_ports()
        profiles = {path: one.profile for path, one in self.candidates.items() if one.profile}
        paths = list(profiles)
        families = [[paths[n] for n in sorted(one)] for one in find_families([*profiles.values()])]
        done: list[LauncherDraft] = []
        while families:
            drafts = self._emit(self.places.name(self._draft(families)))
            sound, families = self._verify(drafts) if verify else (drafts, [])
            done += sound
        return with_helper_files(sorted(done, key=lambda one: one.output), self._options)

    def _read(self) -> None:
        def crashed(script: InputScript) -> Candidate:
            return Candidate(Translation(script).failed("the process that was reading it died"))

        work = partial(read_candidate, self._options, self._scratch)
        reading = map_each(work, self._scripts, crashed)
        for candidate in self._counted("Reading", len(self._scripts), reading):
            self.candidates[candidate.path] = candidate

    def _hold_back_parts_of_ports(self) -> None:
        """A launcher would use the other scripts of its job as they are, and so be half a port."""
        plans = {
            WritePlan(one.translation, one.translation.result(Status.KEPT)): one
            for one in self.candidates.values()
        }
        for plan, job in jobs_of(list(plans)).items():
            unported = [plans[one].path for one in job[1:] if plans[one].needs_port]
            if unported and plans[plan].profile:
                advice = "port the job with --to shell first"
                self._stay(
                    plans[plan].path, f"it uses {unported[0]}, which is not ported; {advice}"
                )

    def _draft(self, families: list[list[Path]]) -> list[LauncherDraft]:
        def crashed(family: Family) -> FamilyDrafts:
            return FamilyDrafts(stayed=dict.fromkeys(family, _DIED))

        large_first = []
        for family in sorted(families, key=lambda one: (-len(one), one)):
            if len(family) == 1:
                self._stay(family[0], _ALONE)
            else:
                files = {path: self.candidates[path].stored for path in family}
                large_first.append({path: file for path, file in files.items() if file})
        folding = map_each(partial(draft_family, self._options), large_first, crashed, largest=1)
        drafts = []
        for folded in self._counted("Folding", len(large_first), folding):
            drafts += folded.drafts
            for path, reason in folded.stayed.items():
                self._stay(path, reason)
        return drafts

    def _emit(self, named: list[LauncherDraft]) -> list[LauncherDraft]:
        def crashed(draft: LauncherDraft) -> LauncherDraft:
            return replace(draft, refusal=_DIED)

        waiting = [one for one in named if not one.refusal]
        work = partial(emit_drafts, self._options, self._scratch)
        emitting = map_in_chunks(work, waiting, crashed, _LAID_OUT_TOGETHER)
        drafts = [one for one in named if one.refusal]
        drafts += self._counted("Generating", len(waiting), emitting)
        for draft in (one for one in drafts if one.refusal):
            self.places.release(draft)
            for script in draft.scripts:
                self._stay(script, f"its family's launcher cannot be made: {draft.refusal}")
        return [self._with_notes(one) for one in drafts if not one.refusal]

    def _with_notes(self, draft: LauncherDraft) -> LauncherDraft:
        notes = [at_original_line(one, self.candidates) for one in draft.fold.diagnostics]
        is_moved = os.path.realpath(draft.output.parent) != os.path.realpath(draft.fold.folder)
        if draft.fold.uses_own_folder and is_moved:
            notes.append(Diagnostic("note", _OWN_FOLDER, str(draft.output)))
        return replace(draft, diagnostics=(*notes, *draft.diagnostics))

    def _verify(self, drafts: list[LauncherDraft]) -> tuple[list[LauncherDraft], list[list[Path]]]:
        """Those whose recipes all hold, and what is left of the others, to be folded again."""
        from transpile.driver.fold.recipe_verification import verify_recipes

        drafts = with_helper_files(drafts, self._options)
        running = verify_recipes(drafts, self.candidates, self.places, self._options, self._scratch)
        count = sum(len(one.scripts) for one in drafts)
        for verification in self._counted("Verifying", count, running):
            self.verifications[Path(verification.original)] = verification
        sound, families = [], []
        for draft in drafts:
            verdicts = {one: self.verifications[one].verdict for one in draft.scripts}
            if Verdict.DIFFERS not in verdicts.values():
                sound.append(draft)
                continue
            self.places.release(draft)
            rest = []
            for script, verdict in verdicts.items():
                if verdict is Verdict.DIFFERS:
                    self._stay(script, "its recipe differed from it in the sandbox")
                else:
                    del self.verifications[script]  # it says nothing of the next launcher
                    rest.append(script)
            if len(rest) == 1:
                self._stay(rest[0], "the recipes of all its near-copies differed")
            elif rest:
                families.append(sorted(rest, key=real_place))
        return sound, families

    def _stay(self, script: Path, reason: str) -> None:
        self.candidates[script] = self.candidates[script].staying(reason)

    def _counted(
        self, stage: str, total: int, running: Generator[_Item, None, None]
    ) -> list[_Item]:
        items = []
        with closing(running):  # ends the workers, whatever stops the loop
            self._on_progress(stage, 0, total)
            for item in running:
                items.append(item)
                self._on_progress(stage, len(items), total)
        return items
