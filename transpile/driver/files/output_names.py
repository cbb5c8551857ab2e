"""Choose an output's name. It depends on the script and its folders, not on the batch."""

import os
import re
from collections import defaultdict
from collections.abc import Callable, Collection
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.files.script_search import InputScript, is_folded_launcher, is_script
from transpile.emit.header import Generated, read_generated
from transpile.model.launch.script_names import stem_of


def output_stems(name: str) -> tuple[str, str]:
    """`run` and `run_sh` for run.sh. Either may get `_launcher` added."""
    return stem_of(name), re.sub(r"\W", "_", name)


class Namer:
    """Names the outputs of one batch, each once."""

    def __init__(self, folder: Path | None, suffix: str) -> None:
        self._folder = folder
        self._suffix = suffix
        self._claimed: set[str] = set()
        self._listings: dict[Path, dict[str, list[str]]] = {}

    def choose(self, script: InputScript, reserved: Collection[str]) -> Path:
        """The output's path, whose stem is not in `reserved`. Raises ScriptError."""
        name = script.relative.name
        home = None if script.path is None else script.path.parent
        folder = self._folder / script.relative.parent if self._folder else home or Path()
        folders = {folder, home or folder}

        def is_own(earlier: Generated) -> bool:
            return earlier.came_from(name)

        stems = [stem + ending for stem in output_stems(name) for ending in ("", "_launcher")]
        if name != stems[0] and self._has_other_script(home, stems[0], name):
            del stems[:2]
        candidates = {stem: stem + self._suffix for stem in stems}
        free = [
            folder / file
            for stem, file in candidates.items()
            if stem not in reserved
            and (stem == name or not self._has_other_script(home, stem, name))
            and not any(_is_taken(place / file, is_own) for place in folders)
            and os.path.abspath(folder / file) not in self._claimed
        ]
        if not free:
            message = f"every name for the output is taken ({', '.join(candidates.values())})"
            raise ScriptError(Diagnostic("error", message, script.name))
        # A free name that exists holds this script's earlier output, which callers may rely on.
        chosen = next(filter(os.path.exists, free), free[0])
        self._claimed.add(os.path.abspath(chosen))
        return chosen

    def is_free_for_fold(self, stem: str, folder: Path, home: Path) -> bool:
        """May a new folded launcher in `folder` have this name? Its scripts are below `home`."""
        file = stem + self._suffix
        return not (
            self._has_other_script(home, stem, "")
            or _is_taken(folder / file, lambda _: False)
            or _is_taken(home / file, lambda earlier: earlier.is_folded)
        )

    def _has_other_script(self, folder: Path | None, stem: str, own_name: str) -> bool:
        if folder is None:
            return False
        if folder not in self._listings:
            self._listings[folder] = _names_by_stem(folder)
        names = self._listings[folder].get(stem, ())
        others = [folder / name for name in names if name != own_name]
        return any(is_script(path) and not is_folded_launcher(path) for path in others)


def _names_by_stem(folder: Path) -> dict[str, list[str]]:
    by_stem = defaultdict(list)
    try:
        for name in os.listdir(folder):
            by_stem[stem_of(name)].append(name)
    except OSError:
        return {}
    return by_stem


def _is_taken(path: Path, is_own: Callable[[Generated], bool]) -> bool:
    if os.path.lexists(path):
        earlier = read_generated(path)
        return earlier is None or not is_own(earlier)
    try:  # run.py would shadow the package run/, if that holds Python files of the user's
        with os.scandir(path.with_suffix("")) as entries:
            files = (Path(entry.path) for entry in entries if entry.name.endswith(path.suffix))
            return any(read_generated(file) is None for file in files)
    except OSError:
        return False
