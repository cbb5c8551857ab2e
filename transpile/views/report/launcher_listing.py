"""A folded launcher as the report shows it, beside each of its scripts."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

from transpile.emit.header import without_helpers
from transpile.secrets import Secrets
from transpile.views.report.links import with_line_links
from transpile.views.report.page_data import Link, Listing, ScriptDetails
from transpile.views.report.page_masking import shown_lines
from transpile.views.report.word_matching import appended_text, plain_name

_SETTING = re.compile(r"""\s*(?:export |os\.environ\[)?["']?[-+]*([A-Za-z_][\w.-]*)""")
# A short recipe or table has all of its settings on one line.
_FURTHER_SETTING = re.compile(r"""(?<=--)[A-Za-z][\w.-]*|(?:(?<=[("])|(?<=, ))\w+(?==|":)""")


class LauncherListing:
    def __init__(self, code: str, recipes: Iterable[str], secrets: Secrets) -> None:
        lines = shown_lines(code, secrets)
        end = without_helpers(code).count("\n") + 1
        self._lines, self._left_out = lines[:end], len(lines[end:])
        self._recipes = {name: _recipe_lines(self._lines, name) for name in recipes}
        self._by_setting: dict[str, list[int]] = defaultdict(list)
        for number, line in enumerate(self._lines, 1):
            further = map(plain_name, _FURTHER_SETTING.findall(line))
            for name in {_setting_of(line), *further} - {""}:
                self._by_setting[name].append(number)

    def beside(self, script: ScriptDetails, recipe: str) -> Listing:
        """Many scripts share each line, so lines are linked by the variable or option they set."""
        own = self._recipes[recipe]
        foreign = {number for rows in self._recipes.values() if rows != own for number in rows}
        links = []
        for number, line in enumerate(script.lines, 1):
            everywhere = self._by_setting.get(_setting_of(line), ())
            named = [one for one in everywhere if one not in foreign]
            # The recipe's own value takes the place of the default.
            chosen = [one for one in named if one in own] or named
            links += [Link(number, number, one, one) for one in chosen]
        removed = script.edited.removed if script.edited else []
        listing = Listing(
            self._lines, links, removed, left_out=self._left_out, recipe_line=own.start
        )
        return with_line_links(listing, script.lines, script.blocks, foreign)


def _recipe_lines(lines: Sequence[str], recipe: str) -> range:
    """Its entry in Python's table or its arm in the shell's, which indentation holds together."""
    opening = re.compile(rf"""( +)["']?{re.escape(recipe)}["']?(?:\)|: Recipe\()""")
    for number, line in enumerate(lines, 1):
        if found := opening.match(line):
            last = number
            while last < len(lines) and lines[last].startswith(f"{found[1]} "):
                last += 1
            return range(number, last + 1)
    return range(0)


def _setting_of(line: str) -> str:
    line = appended_text(line)
    found = _SETTING.match(line)
    is_setting = found and ("=" in line or line.lstrip(" \t\"'").startswith("-"))
    return plain_name(found[1]) if found and is_setting else ""
