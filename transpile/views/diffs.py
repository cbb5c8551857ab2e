"""Unified diffs of scripts and outputs, with secrets masked."""

import os
from collections.abc import Iterator
from difflib import SequenceMatcher

from transpile.emit.header import without_helpers
from transpile.secrets import MASK, Secrets, secrets_in
from transpile.secrets.python_code import secrets_in_python


def diff_lines(old: str | None, new: str, name: str, secrets: Secrets) -> Iterator[str]:
    """None stands for a file that does not exist. `secrets` are those of the new text's job."""
    # Compared as written, so that a changed secret shows as a changed line. Masked whole, since
    # a secret's name may lie outside the hunk.
    matcher = SequenceMatcher(None, _lines(old or ""), _lines(new))
    if name.endswith(".py"):  # an earlier launcher may hold a secret that has since been replaced
        secrets |= secrets_in_python(without_helpers(old or ""))
    else:
        secrets |= secrets_in(old or "") | secrets_in(new)
    before, after = (_lines(secrets.mask_code(text)) for text in (old or "", new))
    yield from (f"--- {os.devnull if old is None else name}", f"+++ {name}")
    for hunk in matcher.get_grouped_opcodes():
        first, last = hunk[0], hunk[-1]
        yield f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@"
        for kind, old_start, old_end, new_start, new_end in hunk:
            was, now = before[old_start:old_end], after[new_start:new_end]
            if kind != "equal":
                yield from (f"-{_masked_alike(line, now)}" for line in was)
            yield from ((" " if kind == "equal" else "+") + line for line in now)


def _masked_alike(old: str, new_lines: list[str]) -> str:
    """Where a secret has replaced other text, that was the earlier secret."""
    for line in new_lines:
        head, hidden, tail = line.partition(MASK)
        if hidden and old.startswith(head) and old[len(head) :].endswith(tail) and MASK not in old:
            return line
    return old


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"
