"""Match scripts with their conversions, and verify the pairs on all cores."""

from collections.abc import Generator, Mapping, Sequence
from functools import partial
from pathlib import Path

from transpile.driver.files.output_names import output_stems
from transpile.driver.files.script_search import InputScript
from transpile.driver.workers import map_each
from transpile.emit.header import read_generated
from transpile.verify.ranks.compared_scripts import PortDetails
from transpile.verify.results import Verdict, Verification
from transpile.verify.verification import verify

_Pair = tuple[Path, Path | None]  # a script, and its conversion if one was found


def verify_scripts(
    scripts: Sequence[InputScript],
    converted: Path,
    args: Sequence[str] | None,
    env: Mapping[str, str],
    packs: Sequence[Path],
    by_rank: bool,
) -> Generator[Verification, None, None]:
    """One result for each script, in order. `converted` is a file, or a folder to look in."""
    pairs = [(Path(one.name), _find_conversion(one, converted)) for one in scripts]
    work = partial(_verify, args, env, packs, PortDetails() if by_rank else None)
    return map_each(work, pairs, partial(_unverified, "the process that verified it was killed"))


def _find_conversion(script: InputScript, converted: Path) -> Path | None:
    """The file whose header names the script; else a shell script or Python of its name."""
    if not converted.is_dir():
        return converted
    original, folder = Path(script.name), converted / script.relative.parent
    stems = output_stems(original.name)
    named = [folder / f"{stem}{ending}.py" for stem in stems for ending in ("_launcher", "")]
    headers = {path: read_generated(path) for path in named if path.is_file()}
    for path, header in headers.items():
        if header and header.came_from(original.name):
            return path
    if folder.resolve() == original.parent.resolve():
        return None  # an unmarked train.py beside train.sh is the program that it starts
    candidates = [folder / original.name, *(path for path in headers if not headers[path])]
    return next((path for path in candidates if path.is_file()), None)


def _verify(
    args: Sequence[str] | None,
    env: Mapping[str, str],
    packs: Sequence[Path],
    by_rank: PortDetails | None,
    pair: _Pair,
) -> Verification:
    original, converted = pair
    if converted is None:
        return _unverified("no conversion was found", pair)
    return verify(original, converted, args=args, env=env, packs=packs, by_rank=by_rank)


def _unverified(reason: str, pair: _Pair) -> Verification:
    return Verification(str(pair[0]), str(pair[1] or ""), Verdict.NOT_VERIFIED, reason)
