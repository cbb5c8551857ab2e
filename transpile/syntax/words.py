"""Questions about a word that its syntax alone can answer."""

import re
from collections.abc import Iterable

from transpile.syntax.nodes import DoubleQuoted, Literal, Part, Quoted, Simple, Word

_WILDCARD = re.compile(r"[*?]|[+@!]\(")


def literal_text(word: Word) -> str | None:
    """The value after quote removal, or None if it holds an expansion.

    Patterns and braces count as text; a tilde that bash expands does not.
    """
    return _text_of(word.parts)


def _text_of(parts: Iterable[Part]) -> str | None:
    chunks = []
    for part in parts:
        if isinstance(part, (Literal, Quoted)):
            chunks.append(part.text)
        elif isinstance(part, DoubleQuoted) and (inner := _text_of(part.parts)) is not None:
            chunks.append(inner)
        else:
            return None
    return "".join(chunks)


def plain_text(word: Word) -> str | None:
    """The text of a word with no quote and no expansion, otherwise None."""
    chunks = []
    for part in word.parts:
        if not isinstance(part, Literal):
            return None
        chunks.append(part.text)
    return "".join(chunks)


def has_glob(word: Word) -> bool:
    """Whether the word's own unquoted text makes it a pattern."""
    text = "".join(part.text if isinstance(part, Literal) else "_" for part in word.parts)
    if _WILDCARD.search(text):
        return True
    return any("]" in component.partition("[")[2] for component in text.split("/"))


def command_name(simple: Simple) -> str | None:
    """The command's first word, if it has one that holds no expansion."""
    return literal_text(simple.words[0]) if simple.words else None
