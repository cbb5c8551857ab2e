"""Choose the helper file that each output of a folder imports."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from transpile.diagnostics import Diagnostic
from transpile.driver.convert.translation import Translation
from transpile.emit.header import read_generated, with_body
from transpile.emit.target import HelperFile, SharedHelpers


def choose_helper_files(
    needs: Mapping[Path, frozenset[str]], shared: SharedHelpers
) -> dict[Path, HelperFile]:
    """By the path of each output.

    If the earlier outputs of a folder still have all that they need, they keep their files.
    Otherwise those of this batch share one: a file that is there, or else a new one.
    """
    by_folder: dict[Path, list[Path]] = defaultdict(list)
    for output in needs:
        by_folder[output.parent].append(output)
    chosen: dict[Path, HelperFile] = {}
    for folder, outputs in by_folder.items():
        earlier = {one: _earlier_file(one, shared) for one in outputs}
        kept = {one: _serving(path, needs[one], shared) for one, path in earlier.items() if path}
        if len(kept) == len(outputs) and all(kept.values()):
            chosen |= {one: file for one, file in kept.items() if file}
            continue
        together = frozenset().union(*(needs[one] for one in outputs))
        present = [*filter(None, earlier.values()), *sorted(folder.glob(shared.pattern))]
        serving = (_serving(one, together, shared) for one in dict.fromkeys(present))
        file = next(filter(None, serving), None) or shared.build(together)
        chosen |= dict.fromkeys(outputs, file)
    return chosen


def with_helper_file(one: Translation, file: HelperFile, shared: SharedHelpers) -> Translation:
    assert one.code is not None
    details = one.details
    if details and details.generated:
        lines = [shared.pointed_at(line, file) for line in details.generated.lines]
        details = replace(details, generated=replace(details.generated, lines=lines))
    code = with_body(one.code, lambda body: shared.pointed_at(body, file))
    return replace(one, code=code, helpers=file, details=details)


def unused_helper_files(outputs: Sequence[Path], shared: SharedHelpers) -> Iterator[Diagnostic]:
    """They are left in place, since a file elsewhere may import them."""
    for folder in dict.fromkeys(one.parent for one in outputs):
        files = sorted(folder.glob(shared.pattern))
        if len(files) < 2:
            continue
        for other in folder.glob(f"*{files[0].suffix}"):
            with suppress(OSError):
                text = other.read_bytes() if other.is_file() else b""
                files = [one for one in files if one.stem.encode() not in text]
        for one in files:
            yield Diagnostic("note", "nothing in its folder imports it any more", str(one))


def _earlier_file(output: Path, shared: SharedHelpers) -> Path | None:
    earlier = read_generated(output)
    name = shared.file_of(earlier.text) if earlier else None
    return output.with_name(name) if name else None


def _serving(path: Path, needs: frozenset[str], shared: SharedHelpers) -> HelperFile | None:
    found = read_generated(path)
    return shared.serves(path.name, found.text, needs) if found else None
