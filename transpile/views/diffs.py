"""Unified diffs of scripts and outputs, with secrets masked."""

import os
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from transpile.secrets import mask, secrets_in


def diff_lines(old: str | None, new: str, name: str, secrets: Sequence[str] = ()) -> Iterator[str]:
    """None stands for a file that does not exist. `secrets` are those that neither text marks."""
    # Compared as written, so that a changed secret shows as a changed line. Masked whole, since
    # a secret's name may lie outside the hunk.
    matcher = SequenceMatcher(None, _lines(old or ""), _lines(new))
    known = (*secrets, *secrets_in(old or ""), *secrets_in(new))
    before, after = _lines(mask(old or "", known)), _lines(mask(new, known))
    yield from (f"--- {os.devnull if old is None else name}", f"+++ {name}")
    for hunk in matcher.get_grouped_opcodes():
        first, last = hunk[0], hunk[-1]
        yield f"@@ -{_range(first[1], last[2])} +{_range(first[3], last[4])} @@"
        for kind, old_start, old_end, new_start, new_end in hunk:
            if kind != "equal":
                yield from (f"-{line}" for line in before[old_start:old_end])
            sign = " " if kind == "equal" else "+"
            yield from (sign + line for line in after[new_start:new_end])


def _lines(text: str) -> list[str]:
    return text.removesuffix("\n").split("\n") if text else []


def _range(start: int, end: int) -> str:
    return f"{start + (end > start)},{end - start}"
