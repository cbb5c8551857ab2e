"""Tell a misspelt or misplaced command from a script that is missing."""

from __future__ import annotations

import os
from collections.abc import Collection

_CONVERT = "transpile PATH..."
# What other tools call these commands.
_SYNONYMS = {
    "convert": _CONVERT,
    "translate": _CONVERT,
    "transpile": _CONVERT,
    "port": f"{_CONVERT} --launcher NAME",
    "clean": f"{_CONVERT} --to shell",
    "format": f"{_CONVERT} --to shell",
    "fmt": f"{_CONVERT} --to shell",
    "diff": f"{_CONVERT} --diff",
    "check": "transpile lint",
    "fix": "transpile lint --fix",
    "show": "transpile inspect",
    "help": "transpile --help",
    "version": "transpile --version",
}


def meant_command(word: str, commands: Collection[str]) -> str | None:
    """The command that a word in a script's place probably stands for."""
    if not word.isalpha() or os.path.lexists(word):
        return None
    from difflib import get_close_matches

    known = _SYNONYMS | {name: f"transpile {name}" for name in commands}
    near = get_close_matches(word.lower(), [*commands, "convert"], 1, cutoff=0.66)
    return known.get(word.lower()) or (known[near[0]] if near else None)
