"""Fold a family, and emit its launchers: the second part that runs in the workers."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from transpile.diagnostics import Diagnostic
from transpile.driver.convert.options import Options
from transpile.driver.convert.translation import diagnostic_of
from transpile.driver.fold.candidates import load_member
from transpile.emit.header import without_helpers
from transpile.emit.target import EmitOptions, HelperFile, LayoutError
from transpile.packs import load_rules
from transpile.rewrite.fold.folding import fold_family
from transpile.rewrite.fold.profiles import code_lines
from transpile.rewrite.fold.recipes import Fold

Family = dict[Path, Path]  # for each script, the file that holds its member


@dataclass(frozen=True)
class LauncherDraft:
    """A launcher on its way to a file."""

    fold: Fold
    reserved_names: frozenset[str]
    output: Path = Path()  # once it is named
    code: str = ""  # once it is emitted; without the header
    needs: frozenset[str] | None = None  # of a shared helper file
    helpers: HelperFile | None = None  # that file, once the whole folder is known
    diagnostics: tuple[Diagnostic, ...] = ()
    refusal: str = ""  # why it could not be emitted

    @property
    def scripts(self) -> list[Path]:
        return [recipe.script for recipe in self.fold.recipes]


@dataclass(frozen=True)
class FamilyDrafts:
    drafts: list[LauncherDraft] = field(default_factory=list)
    stayed: dict[Path, str] = field(default_factory=dict)


def draft_family(options: Options, family: Family) -> FamilyDrafts:
    try:
        stored = {script: load_member(file) for script, file in family.items()}
        folded = fold_family([one.member for one in stored.values()], load_rules(options.packs))
    except Exception as error:
        return FamilyDrafts(stayed=dict.fromkeys(family, diagnostic_of(error, "").message))
    drafts = []
    for fold in folded.folds:
        reserved = (stored[recipe.script].reserved_names for recipe in fold.recipes)
        drafts.append(LauncherDraft(fold, frozenset().union(*reserved)))
    return FamilyDrafts(drafts, folded.stayed)


def emit_drafts(
    options: Options, scratch: Path, drafts: Sequence[LauncherDraft]
) -> list[LauncherDraft]:
    """They are laid out together, and none can stop another."""
    emitted = [_emit(one, options) for one in drafts]
    codes = [one.code for one in emitted if not one.refusal]
    layouts = iter(options.target.lay_out(codes, scratch))
    return [one if one.refusal else _laid_out(one, next(layouts)) for one in emitted]


def _emit(draft: LauncherDraft, options: Options) -> LauncherDraft:
    fold = replace(draft.fold, name=os.path.splitext(draft.output.name)[0])
    wanted = EmitOptions(options.python, options.shared_runtime)
    try:
        output = options.target.emit_fold(fold, load_rules(options.packs), wanted)
    except Exception as error:
        return replace(draft, refusal=diagnostic_of(error, fold.name).message)
    diagnostics = tuple(_of_launcher(one, draft) for one in output.diagnostics)
    return replace(draft, code=output.code, needs=output.needs, diagnostics=diagnostics)


def _of_launcher(diagnostic: Diagnostic, draft: LauncherDraft) -> Diagnostic:
    """The lines of the merged text are in no file, so the message quotes its line."""
    if diagnostic.path != draft.fold.source.name:
        return diagnostic
    line = diagnostic.excerpt.strip()
    message = f"{diagnostic.message} (at `{line}`)" if line else diagnostic.message
    return Diagnostic(diagnostic.level, message, str(draft.output))


def _laid_out(draft: LauncherDraft, code: str | LayoutError) -> LauncherDraft:
    if isinstance(code, LayoutError):
        return replace(draft, refusal=str(code))
    if code_lines(code) > code_lines(without_helpers(code)) >= draft.fold.script_lines:
        return replace(draft, refusal="it would be longer than the scripts, even without helpers")
    return replace(draft, code=code)
