"""Matches the scripts of a folder with their conversions, and verifies them on all cores."""

from __future__ import annotations

import re
from collections.abc import Generator, Mapping, Sequence
from functools import partial
from pathlib import Path

from transpile.driver.files.naming import stem_of
from transpile.driver.workers import map_in_chunks
from transpile.emit.header import read_generated
from transpile.verify.ranks.sides import Ported
from transpile.verify.results import Verdict, Verification
from transpile.verify.verification import verify

Pair = tuple[Path, Path | None]


def find_conversion(original: Path, folder: Path) -> Path | None:
    """The file whose header names the script; else a shell script or Python of its name."""
    stems = [stem_of(original.name), re.sub(r"\W", "_", original.name)]
    named = [folder / f"{stem}{ending}.py" for stem in stems for ending in ("_launcher", "")]
    headers = {path: read_generated(path) for path in named if path.is_file()}
    for path, header in headers.items():
        if header and header.came_from(original.name):
            return path
    if folder.resolve() == original.parent.resolve():
        return None  # an unmarked train.py beside train.sh is the program that it starts
    candidates = [folder / original.name, *(path for path in headers if not headers[path])]
    return next((path for path in candidates if path.is_file()), None)


def verify_pairs(
    pairs: Sequence[Pair],
    args: Sequence[str] | None,
    env: Mapping[str, str],
    packs: Sequence[Path] = (),
    by_rank: bool = False,
) -> Generator[Verification, None, None]:
    """One result for each pair, in order."""
    crashed = partial(_unverified, reason="the process that verified it was killed")
    return map_in_chunks(
        partial(_verify_all, args, env, packs, Ported() if by_rank else None), pairs, crashed
    )


def _verify_all(
    args: Sequence[str] | None,
    env: Mapping[str, str],
    packs: Sequence[Path],
    by_rank: Ported | None,
    pairs: Sequence[Pair],
) -> list[Verification]:
    return [
        verify(original, converted, args=args, env=env, packs=packs, by_rank=by_rank)
        if converted
        else _unverified((original, None), "no conversion was found")
        for original, converted in pairs
    ]


def _unverified(pair: Pair, reason: str) -> Verification:
    return Verification(str(pair[0]), str(pair[1] or ""), Verdict.NOT_VERIFIED, reason)
