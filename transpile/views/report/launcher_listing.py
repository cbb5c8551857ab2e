"""A folded launcher as the report shows it, beside each of its scripts."""

import re
from collections import defaultdict
from collections.abc import Sequence

from transpile.emit.header import without_helpers
from transpile.secrets import mask
from transpile.views.report.page_data import Link, Listing, ScriptDetails
from transpile.views.report.page_masking import masked_pieces, shown_lines

_SETTING = re.compile(r"""\s*(?:export |os\.environ\[)?["']?[-+]*([A-Za-z_][\w.-]*)""")


class LauncherListing:
    def __init__(self, code: str, secrets: Sequence[str]) -> None:
        lines = shown_lines(code, (*secrets, *masked_pieces([code], mask)), mask)
        end = without_helpers(code).count("\n") + 1
        self._lines, self._left_out = lines[:end], len(lines[end:])
        self._by_setting: dict[str, list[int]] = defaultdict(list)
        for number, line in enumerate(self._lines, 1):
            if name := _setting_of(line):
                self._by_setting[name].append(number)

    def beside(self, script: ScriptDetails) -> Listing:
        """Many scripts share each line, so lines are linked by the variable or option they set."""
        links = [
            Link(number, number, other, other)
            for number, line in enumerate(script.lines, 1)
            for other in self._by_setting.get(_setting_of(line), ())
        ]
        removed = script.edited.removed if script.edited else []
        return Listing(self._lines, links, removed, left_out=self._left_out)


def _setting_of(line: str) -> str:
    found = _SETTING.match(line)
    is_setting = found and ("=" in line or line.lstrip(" \t\"'").startswith("-"))
    return re.sub("[.-]", "_", found[1].lower()) if found and is_setting else ""
