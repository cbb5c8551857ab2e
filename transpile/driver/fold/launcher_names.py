"""Choose each folded launcher's path, and find the launchers of earlier runs."""

import hashlib
import os
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from transpile.driver.convert.options import Options
from transpile.driver.files.output_names import Namer
from transpile.driver.files.script_search import InputScript
from transpile.driver.fold.drafts import LauncherDraft
from transpile.emit.header import read_generated
from transpile.model.launch.script_names import stem_of
from transpile.rewrite.fold.recipes import Fold

_WORD = re.compile(r"[^\W_]+(?:\.\d+[^\W_]*)*")  # `qwen2.5` is one
_MOST_WORDS = 3


class LauncherPlaces:
    """The tree that the launchers go into: that of the scripts, or its mirror under `-o`."""

    def __init__(self, scripts: Sequence[InputScript], options: Options) -> None:
        self._folder, self._suffix = options.folder, options.target.suffix
        self._scripts = {Path(one.name): one for one in scripts}
        self._namer = Namer(options.folder, self._suffix)
        self._earlier: dict[Path, dict[str, set[Path]]] = {}
        self._claimed: set[Path] = set()
        self.given = {self.place_of(path): path for path in self._scripts}

    def place_of(self, script: Path) -> Path:
        """Where a script is in this tree, or would be. It is absolute."""
        return real_place(self._folder / self._scripts[script].relative if self._folder else script)

    def listed_scripts(self, draft: LauncherDraft) -> list[str]:
        """The paths from a launcher to the places of its scripts."""
        folder = os.path.realpath(draft.output.parent)
        return sorted(os.path.relpath(self.place_of(one), folder) for one in draft.scripts)

    def earlier_in(self, folder: Path) -> dict[str, set[Path]]:
        """The folded launchers that are there, by stem, with the places of their scripts."""
        folder = Path(os.path.realpath(folder))
        if folder not in self._earlier:
            self._earlier[folder] = dict(_folded_launchers(folder, self._suffix))
        return self._earlier[folder]

    def name(self, drafts: Sequence[LauncherDraft]) -> list[LauncherDraft]:
        """Give each an output, unless every name is taken.

        A family keeps the launcher that it has. A name that two families want goes to neither, so
        that it does not pass from one to the other as they grow. The names that they try next are
        made of their own scripts' alone.
        """
        folders = [self._folder_of(one.fold) for one in drafts]
        choices = [_stems(one.fold) for one in drafts]
        stems = self._kept_stems(drafts, folders, choices)
        while True:
            wishes = {
                number: stem
                for number, draft in enumerate(drafts)
                if number not in stems
                if (stem := self._next_free(draft, folders[number], choices[number]))
            }
            if not wishes:
                break
            paths = {number: self._key(folders[number], stem) for number, stem in wishes.items()}
            counts = Counter(paths.values())
            for number, path in paths.items():
                if counts[path] == 1:
                    stems[number] = wishes[number]
                    self._claimed.add(path)
        return [
            replace(draft, output=folders[number] / (stems[number] + self._suffix))
            if number in stems
            else replace(draft, refusal=f"every name for it is taken ({draft.fold.name})")
            for number, draft in enumerate(drafts)
        ]

    def release(self, draft: LauncherDraft) -> None:
        self._claimed.discard(real_place(draft.output))

    def unclaimed_launchers(self) -> Iterator[tuple[Path, set[Path]]]:
        """The earlier launchers of the given scripts that no family has kept, with those."""
        if not self.given:
            return
        top = os.path.commonpath([place.parent for place in self.given])
        if self._folder:
            top = os.path.realpath(self._folder)
        folders = {one for place in self.given for one in place.parents if one.is_relative_to(top)}
        for folder in sorted(folders):
            for stem, places in self.earlier_in(folder).items():
                path = self._key(folder, stem)
                if path not in self._claimed and (given := places & self.given.keys()):
                    yield path, {self.given[place] for place in given}

    def _key(self, folder: Path, stem: str) -> Path:
        return real_place(folder / (stem + self._suffix))

    def _folder_of(self, fold: Fold) -> Path:
        if self._folder is None:
            return fold.folder
        parents = [self._scripts[one.script].relative.parent for one in fold.recipes]
        return self._folder / os.path.commonpath(parents)

    def _kept_stems(
        self, drafts: Sequence[LauncherDraft], folders: Sequence[Path], choices: Sequence[list[str]]
    ) -> dict[int, str]:
        """An earlier launcher goes to the family that has most of its scripts."""
        claims = []
        for number, draft in enumerate(drafts):
            own = set(map(self.place_of, draft.scripts))
            for stem, places in self.earlier_in(folders[number]).items():
                if own & places and stem not in draft.reserved_names:
                    is_copy = stem not in choices[number]  # such as `pretrain_old`
                    claims.append((-len(own & places), is_copy, min(own), stem, number))
        stems: dict[int, str] = {}
        for *_, stem, number in sorted(claims):
            path = self._key(folders[number], stem)
            if number not in stems and path not in self._claimed:
                stems[number] = stem
                self._claimed.add(path)
        return stems

    def _next_free(self, draft: LauncherDraft, folder: Path, choices: list[str]) -> str | None:
        """Takes it off `choices`, with all before it."""
        while choices:
            stem = choices.pop(0)
            if stem in draft.reserved_names or self._key(folder, stem) in self._claimed:
                continue
            if self._namer.is_free_for_fold(stem, folder, draft.fold.folder):
                return stem
        return None


def real_place(path: Path) -> Path:
    """With the links among its folders followed, but not the file's own."""
    return Path(os.path.realpath(path.parent), path.name)


def _folded_launchers(folder: Path, suffix: str) -> Iterator[tuple[str, set[Path]]]:
    try:
        names = sorted(name for name in os.listdir(folder) if name.endswith(suffix))
    except OSError:
        return
    for name in names:
        if (earlier := read_generated(folder / name)) and earlier.is_folded:
            places = {Path(os.path.normpath(folder / one)) for one in earlier.folded_scripts}
            yield name.removesuffix(suffix), places


def _stems(fold: Fold) -> list[str]:
    """The names that a launcher may have, the best first."""
    scripts = sorted(Path(os.path.relpath(one.script, fold.folder)) for one in fold.recipes)
    paths = [_WORD.findall(str(one.with_name(stem_of(one.name)))) for one in scripts]
    known = _WORD.findall(fold.name.lower())
    counts = Counter(word for words in paths for word in dict.fromkeys(words))
    # The commonest words say most about the whole family.
    usual = [word for word, _ in counts.most_common() if word.lower() not in known]
    digest = hashlib.sha256(os.fsencode(scripts[0])).hexdigest()[:6]
    stems = [fold.name, f"{fold.name}_launcher"]
    for words in filter(None, (*(usual[: count + 1] for count in range(_MOST_WORDS)), [digest])):
        is_partial = 0 < counts[words[-1]] < len(scripts)  # so the name must not seem to fit all
        # A dot would keep it from being imported.
        stem = "_".join([fold.name, *words, *["etc"] * is_partial]).replace(".", "_").lower()
        stems += [stem, f"{stem}_launcher"]
    return list(dict.fromkeys(stems))
