import re
import unicodedata
from collections.abc import Iterator

from transpile.lint.checks import Edit, Finding, LintContext, Repair, rule
from transpile.lint.checks.text._lookalike_characters import lookalikes

_CHARACTERS = re.compile(
    "[\uff01-\uff5e\u3000-\u3002\u3010\u3011\u00a0\u2002-\u200b\u202f\u2060\ufeff]"
)
_ASCII = {"\u3001": ",", "\u3002": ".", "\u3010": "[", "\u3011": "]"}


@rule("fullwidth-punctuation", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A full-width or invisible character stands where ASCII was meant.

    Input methods and web pages leave colons, commas and blanks that only look like ASCII. Neither
    bash nor the program takes them for separators. Retype them. Messages and prose are left alone.
    """
    for spans in lookalikes(context, _CHARACTERS):
        found = spans[0].text
        meant = _meant(found)
        yield Finding(
            spans[0],
            f"this is U+{ord(found):04X} ({unicodedata.name(found).lower()}), "
            "which is passed on as ordinary text",
            f"write an ASCII `{meant}`" if meant else "delete it",
            repair=Repair.of(*(Edit(span, _meant(span.text)) for span in spans)),
        )


def _meant(character: str) -> str:
    plain = _ASCII.get(character) or unicodedata.normalize("NFKC", character)
    return plain if plain.isascii() else ""
