"""The helper files of `--runtime shared`.

A file is named by the hash of its code and never changed, so each launcher keeps running on the
very helpers that it was given. Its opening comment says what it was built for.
"""

import hashlib
import re
import textwrap
from collections.abc import Set
from functools import cache
from pathlib import Path

from transpile.emit.python.bundle import bundle_for, helper_module, helper_names
from transpile.emit.target import HelperFile, SharedHelpers

# A launcher imports it until the file is chosen. It is as long as a real name, for the layout.
UNCHOSEN = "launch_helpers_unchosen"

_IMPORT = re.compile(r"(?m)^from (launch_helpers_\w{8}) import ")
_RECORD = re.compile(r"(?m)^# Built for:(.*(?:\n#  .*)*)")


def needs_of(used: Set[str]) -> frozenset[str]:
    """Of all that a launcher names, what its helper file depends on."""
    return frozenset(name for name in used if name.partition(".")[0] in helper_names())


class PythonHelpers(SharedHelpers):
    pattern = "launch_helpers_*.py"

    def build(self, needs: frozenset[str]) -> HelperFile:
        return _helper_file(needs)

    def serves(self, name: str, text: str, needs: frozenset[str]) -> HelperFile | None:
        record = _RECORD.search(text)
        built_for = needs_of(set(record[1].split())) if record else frozenset()
        file = _helper_file(built_for)
        if file.name != name:  # another version wrote it
            return None
        if needs <= built_for:
            return file
        has_all = bundle_for({*built_for, *needs}).code == bundle_for({*built_for}).code
        return file if has_all else None

    def file_of(self, code: str) -> str | None:
        found = _IMPORT.search(code)
        return f"{found[1]}.py" if found else None

    def pointed_at(self, code: str, file: HelperFile) -> str:
        module = Path(file.name).stem
        return re.sub(rf"(?m)^from {UNCHOSEN} ", f"from {module} ", code, count=1)


@cache
def _helper_file(needs: frozenset[str]) -> HelperFile:
    names = " ".join(sorted(needs | {"run_main"}))
    record = textwrap.fill(f"# Built for: {names}", 100, subsequent_indent="#   ")
    shebang, rest = helper_module(needs).split("\n", 1)
    code = f"{shebang}\n{record}\n{rest}"
    return HelperFile(f"launch_helpers_{hashlib.sha256(code.encode()).hexdigest()[:8]}.py", code)
