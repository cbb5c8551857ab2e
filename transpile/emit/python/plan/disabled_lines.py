"""Recognise a setting that the owner has commented out, so that it stays by its variable."""

import re
from typing import NamedTuple

# An indented line is an example in a longer text.
_SETTING = re.compile(r"#+ ?(export +)?([A-Za-z_]\w*)\+?=", re.ASCII)


class DisabledSetting(NamedTuple):
    name: str
    exports: bool


def disabled_setting(comment: str) -> DisabledSetting | None:
    """`# NAME=value` or `# export NAME=value`."""
    found = _SETTING.match(comment)
    return DisabledSetting(found[2], bool(found[1])) if found else None
