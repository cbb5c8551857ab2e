"""Make text fit for the page: no secrets, and no characters that hide or reorder others."""

import unicodedata

from transpile.secrets import NO_SECRETS, Secrets


def shown(text: str, secrets: Secrets = NO_SECRETS) -> str:
    return _visible(secrets.mask(text))


def shown_lines(code: str, secrets: Secrets) -> list[str]:
    return [_visible(line) for line in secrets.mask_code(code).removesuffix("\n").split("\n")]


def _visible(text: str) -> str:
    return "".join(map(_spelled, text))


def _spelled(char: str) -> str:
    if "\udc80" <= char <= "\udcff":  # a byte that is not valid in the file's encoding
        return f"\\x{ord(char) - 0xDC00:02x}"
    plain = char.isprintable() or char in "\t\n" or unicodedata.category(char) == "Zs"
    return char if plain else ascii(char)[1:-1]
