"""A file of known findings, so that an old tree reports only its new ones."""

import json
import os
import re
from collections import Counter
from collections.abc import Collection, Iterable
from pathlib import Path

from transpile.diagnostics import Diagnostic, ScriptError
from transpile.driver.files.atomic_writes import FileWrite, write_file
from transpile.lint.reports import Report

FORMAT = 1
# Fingerprints are of masked lines. A file without this number was written when lines like these
# were masked otherwise.
_MASKING = 2
_ONCE_MASKED_OTHERWISE = re.compile(
    r"(?i)\*\*\*|://\S*@|(token|key|secrets?|pass(\w*d|phrase)?|pwd|auth|login|bearer)(?![a-z])"
)
_Known = Counter[tuple[str, str]]  # rule and fingerprint


class Baseline:
    """Paths are kept relative to the file, so that lint may start in any folder."""

    def __init__(self, path: Path, may_be_missing: bool = False) -> None:
        self.path = path
        self._folder = os.path.realpath(path.parent)
        self._seen: bytes | None = None
        self._older: set[str] = set()  # the scripts whose entries are from that time
        self._files = {} if may_be_missing and not os.path.lexists(path) else self._read()

    def new_among(self, script: str, reports: Iterable[Report]) -> list[Report]:
        """An entry excuses one finding, so a second copy of a known line is new."""
        left = Counter(self._files.get(self._key(script), ()))
        new = []
        for report in reports:
            entry = report.rule, report.fingerprint
            left[entry] -= 1
            if left[entry] < 0:
                new.append(report)
        return _not_masked_otherwise(new, left) if self._key(script) in self._older else new

    def record(self, script: str, reports: Iterable[Report], checked: Collection[str]) -> None:
        """Entries of other scripts, and of rules that did not run, stay."""
        key = self._key(script)
        kept = [one for one in self._files.get(key, Counter()).elements() if one[0] not in checked]
        if not kept:
            self._older.discard(key)
        self._files[key] = Counter([*kept, *((one.rule, one.fingerprint) for one in reports)])

    def save(self) -> None:
        findings = [
            {"path": path, "rule": rule, "fingerprint": fingerprint}
            for path, known in sorted(self._files.items())
            if path == "<stdin>" or os.path.lexists(os.path.join(self._folder, path))
            for rule, fingerprint in sorted(known.elements())
        ]
        # One finding a line, for short diffs and few merge conflicts.
        rows = ",".join(f"\n    {json.dumps(one)}" for one in findings)
        is_older = any(one["path"] in self._older for one in findings)
        masking = "" if is_older else f'\n  "masking": {_MASKING},'
        text = f'{{\n  "format": {FORMAT},{masking}\n  "findings": [{rows}\n  ]\n}}\n'
        try:
            write_file(FileWrite(Path(os.path.realpath(self.path)), text.encode(), self._seen))
        except OSError as error:
            raise self._fault(f"cannot write the baseline: {error.strerror}") from None

    def _key(self, script: str) -> str:
        if script == "<stdin>":
            return script
        folder, name = os.path.split(script)
        return os.path.relpath(os.path.join(os.path.realpath(folder), name), self._folder)

    def _read(self) -> dict[str, _Known]:
        files: dict[str, _Known] = {}
        try:
            self._seen = self.path.read_bytes()
            content = json.loads(self._seen)
            if (version := content["format"]) != FORMAT:
                raise self._fault(f"this baseline has format {version}; only {FORMAT} is known")
            for one in content["findings"]:
                path, rule, fingerprint = (str(one[key]) for key in ("path", "rule", "fingerprint"))
                files.setdefault(path, Counter())[rule, fingerprint] += 1
            if "masking" not in content:
                self._older = set(files)
        except FileNotFoundError:
            raise self._fault("no such baseline; --write-baseline creates it") from None
        except OSError as error:
            raise self._fault(f"cannot read the baseline: {error.strerror}") from None
        except (ValueError, KeyError, TypeError, RecursionError):
            raise self._fault("this is not a baseline file") from None
        return files

    def _fault(self, message: str) -> ScriptError:
        return ScriptError(Diagnostic("error", message, str(self.path)))


def _not_masked_otherwise(reports: list[Report], left: _Known) -> list[Report]:
    """An entry that matched nothing excuses a finding of its rule on a line that may be its own."""
    spare = Counter(rule for rule, _ in left.elements())
    new = []
    for report in reports:
        if spare[report.rule] and _ONCE_MASKED_OTHERWISE.search("".join(report.place.excerpt)):
            spare[report.rule] -= 1
        else:
            new.append(report)
    return new
