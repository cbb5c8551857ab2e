"""Finds the file that a word names, for a script that is sourced or started."""

import glob
import posixpath
import re
from dataclasses import replace
from itertools import islice
from pathlib import Path

from transpile.model.interpret.shell import MAX_NESTING, Shell
from transpile.model.interpret.state import START_FOLDER
from transpile.model.ir.paths import explore
from transpile.model.ir.values import ALWAYS, Field, Text, render
from transpile.model.job import Call, Reference
from transpile.syntax import nodes

_MOST_LEVELS = 4  # of folders, from a script's own upward
_MOST_CANDIDATES = 64  # files that one computed name may mean


def refer(
    shell: Shell, call: Call, target: Field, *, is_sourced: bool, follow: bool = True
) -> nodes.Script | None:
    """Record a reference to a script. Returns its tree if it is to be followed."""
    path = find(shell, target)
    tree = shell.job.project.script(path) if path else None
    script = tree if follow else None
    if script is not None:
        running = any(
            one.path and shell.job.project.resolve(one.path) == path for one in shell.files
        )
        if running or shell.nesting >= MAX_NESTING or shell.skips_detail or shell.state.dead:
            script = None
    reference = Reference(is_sourced, target, call, path, script, tree)
    if is_sourced and follow and not reference.is_certain:
        found = map(shell.job.project.script, _files_that_fit(shell, target))
        reference = replace(reference, candidates=tuple(filter(None, found)))
    shell.job.references.append(reference)
    return script


def _files_that_fit(shell: Shell, target: Field) -> list[Path]:
    """For `conf/$MODEL.sh`, each such file; for `$ROOT/lib.sh`, the nearest one above."""
    own = shell.files[-1].path
    pieces = (glob.escape(one.text) if isinstance(one, Text) else "*" for one in target.value)
    pattern = re.sub(r"^\*+/", "", re.sub(r"\*+", "*", "".join(pieces)))
    if own is None or pattern.startswith("/*") or not pattern.strip("*/"):
        return []
    for folder in own.absolute().parents[:_MOST_LEVELS]:
        if found := list(islice(shell.job.project.glob(folder, pattern), _MOST_CANDIDATES)):
            return [shell.job.project.resolve(one) for one in found]
    return []


def find(shell: Shell, target: Field) -> Path | None:
    """The file that a word names, if it is the same on all paths where defaults apply."""
    found = {
        (render(path.resolve(target.value)), render(path.resolve(shell.state.folder)))
        for path in explore(ALWAYS, limit=2)
    }
    if len(found) != 1 or target.glob:
        return None
    ((name, folder),) = found
    start = render(START_FOLDER)
    places = [file.path.absolute().parent for file in shell.files[::-1] if file.path]
    if not places:  # text with no file of its own has no neighbours
        return None
    for place in (*places, Path.cwd()):
        for text in (posixpath.join(folder, name), name):
            text = str(place) + text[len(start) :] if text.startswith(start) else text
            if "$" not in text and shell.job.project.is_file(place / text):
                return shell.job.project.resolve(place / text)
    return None
