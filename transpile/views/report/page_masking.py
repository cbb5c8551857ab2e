"""Make text fit for the page: no secrets, and no characters that hide or reorder others."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from difflib import SequenceMatcher

from transpile.secrets import MASK, mask
from transpile.views.inspect.secret_masking import without

# Whole values, and the pieces that survive being quoted and escaped in another way.
_PIECES = (re.compile(r"""[^\s"'=]{6,}"""), re.compile(r"[\w+/.-]{6,}"))


def masked_pieces(texts: Iterable[str], masking: Callable[[str], str]) -> tuple[str, ...]:
    """What masking takes out of the texts, so that it can be hidden where no name marks it."""
    found: set[str] = set()
    for text in texts:
        if (masked := masking(text)) != text:
            kept = set(masked.split("\n"))
            changed = "\n".join(line for line in text.split("\n") if line not in kept)
            pieces = {piece for pattern in _PIECES for piece in pattern.findall(changed)}
            # A piece with a part that stays, such as `${KEY:-value}`, is more than the secret.
            found |= {
                piece for piece in pieces if piece not in masked and masking(piece) in (piece, MASK)
            }
    return tuple(sorted(found, key=lambda piece: (len(piece), piece), reverse=True))


def shown(text: str, secrets: Sequence[str] = ()) -> str:
    return _visible(mask(without(secrets, text)))


def shown_lines(text: str, secrets: Sequence[str], masking: Callable[[str], str]) -> list[str]:
    """As many lines as the text has, even where a secret spans several."""
    text = text.removesuffix("\n")
    lines, masked = text.split("\n"), without(secrets, masking(text)).split("\n")
    if len(masked) != len(lines):
        padded: list[str] = []
        for _, start, end, low, high in SequenceMatcher(None, lines, masked).get_opcodes():
            padded += [*masked[low:high], *[MASK] * (end - start)][: end - start]
        masked = padded
    return [_visible(line) for line in masked]


def _visible(text: str) -> str:
    return "".join(map(_spelled, text))


def _spelled(char: str) -> str:
    if "\udc80" <= char <= "\udcff":  # a byte that is not valid in the file's encoding
        return f"\\x{ord(char) - 0xDC00:02x}"
    plain = char.isprintable() or char in "\t\n" or unicodedata.category(char) == "Zs"
    return char if plain else ascii(char)[1:-1]
