"""The words of a command, grouped into options whose values keep their places in the source."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from typing import Literal

from transpile.model.ir.values import Field, Text, Value, leaves, pieces
from transpile.syntax.source import Span

# "unknown" is a word that only the running script knows, and that may hold further options.
Kind = Literal["flag", "override", "positional", "assignment", "unknown"]

_FLAG = re.compile(r"--?[A-Za-z_]|--\w")
_OPTION_GROUP = re.compile(r"(?i)(?:args|opts?|options?|flags|params)\}?\Z")
_OVERRIDE = re.compile(r"(?:\+\+?|~)?([A-Za-z_][\w.@/-]*)=|~([A-Za-z_][\w.@/-]*)\Z")


@dataclass(slots=True, eq=False)
class Option:
    """Never changed once it is handed out; not frozen only because a great many are made."""

    kind: Kind
    name: str  # a pack's canonical name, a Hydra key without + or ~, or else the spelling
    spelling: str  # as written, without its value; empty for a positional
    values: tuple[Field, ...]  # one that shared a word with the name is cut out of that word
    words: tuple[Field, ...]  # what the command receives
    listed: bool = False  # a pack describes it
    shares_word: bool = False  # with the next option, as `-i` in `-it` does

    @property
    def value(self) -> Field | None:
        return self.values[0] if self.values else None

    @property
    def text(self) -> str | None:
        """Its first value, if there is one and it is all known."""
        return self.values[0].text if self.values else None

    @property
    def span(self) -> Span | None:
        return self.words[0].span

    def __str__(self) -> str:
        return " ".join(map(str, self.words))


def last_option(options: Sequence[Option], *names: str) -> Option | None:
    """The one that counts, where a repeated option overrides the earlier ones."""
    for option in reversed(options):
        if option.name in names:
            return option
    return None


def loose_word(kind: Kind, word: Field) -> Option:
    return Option(kind, "", "", (word,), (word,))


class Groupings:
    """The paths of a job share most of their words, and so get the same options for them."""

    def __init__(self) -> None:
        self.begun_by = cache(_begun_by)
        self.is_value = cache(_is_value)
        self.with_values = cache(_with_values)


def program_options(words: Sequence[Field], known: Groupings | None = None) -> tuple[Option, ...]:
    """Group a program's arguments. Its parser is not known, so a flag takes the plain words up to
    the next flag or override."""
    known = known or Groupings()
    options: list[Option] = []
    end = 0
    while end < len(words):
        option = known.begun_by(words[end])
        start = end = end + 1
        if option.kind == "flag" and not option.values:
            while end < len(words) and known.is_value(words[end], end == start):
                end += 1
        values = tuple(words[start:end])
        options.append(known.with_values(option, values) if values else option)
    return tuple(options)


def _with_values(flag: Option, values: tuple[Field, ...]) -> Option:
    return Option("flag", flag.name, flag.spelling, values, flag.words + values)


def _begun_by(word: Field) -> Option:
    head = word.known_start
    if _FLAG.match(head):
        spelling, equals, _ = head.partition("=")
        if not equals:
            spelling = str(word)
        values = (without_start(word, len(spelling) + 1),) if equals else ()
        return Option("flag", spelling, spelling, values, (word,))
    if override := _OVERRIDE.match(head):
        values = (without_start(word, override.end()),) if override[1] else ()
        name = override[1] or override[2]
        return Option("override", name, override[0].rstrip("="), values, (word,))
    return loose_word("unknown" if is_opaque(word) else "positional", word)


def _is_plain_key(override: re.Match[str]) -> bool:
    return override[0][0] not in "+~" and "." not in override[0]


def _is_value(word: Field, is_first: bool) -> bool:
    """Does the word belong to the flag ahead of it?"""
    head = word.known_start
    if _FLAG.match(head):
        return False
    override = _OVERRIDE.match(head)
    # `--arg a=b` is a flag's value, but `--multirun model.size=7` is a switch and an override.
    if override and not (is_first and _is_plain_key(override)):
        return False
    shown = str(word)
    if shown == "--" or shown.startswith(("$@", "${@")):
        return False
    if not is_opaque(word):
        return True
    # `--bf16 $EXTRA_ARGS` is a switch and more options, where `--load $DIR` is one option.
    return is_first and not _OPTION_GROUP.search(shown)


def is_flag(word: Field) -> bool:
    return _FLAG.match(word.known_start) is not None


def is_opaque(word: Field) -> bool:
    """Whether nothing of the word is known, not even that it is one word."""
    if word.many:
        return True
    return len(word.value) == 1 and getattr(word.value[0], "split", False)


def known_end(word: Field) -> str:
    if word.text is not None:
        return word.text
    text = ""
    for piece in reversed(word.value):
        if not isinstance(piece, Text):
            break
        text = piece.text + text
    return text


def base_name(word: Field) -> str | None:
    """The last part of a path, which may be known when the folder is not."""
    end = known_end(word)
    return end.rpartition("/")[2] if "/" in end or word.text is not None else None


def without_start(word: Field, count: int) -> Field:
    """The word less its first characters, which must be known."""
    value = list(word.value)
    while count and value and isinstance(first := value[0], Text):
        if len(first.text) > count:
            span = first.span
            if span and first.verbatim:
                span = Span(span.source, span.start + count, span.end)
            value[0] = Text(first.text[count:], span, first.via)
            break
        count -= len(first.text)
        del value[0]
    return word.with_value(tuple(value))


def split_value(value: Value, separator: str) -> list[Value]:
    """Cut a value wherever its known text holds the separator."""
    parts: list[Value] = [()]
    for piece in value:
        if not isinstance(piece, Text) or separator not in piece.text:
            parts[-1] += (piece,)
            continue
        offset = 0
        for index, text in enumerate(piece.text.split(separator)):
            if index:
                parts.append(())
            span = piece.span
            if span and piece.verbatim:
                span = Span(span.source, span.start + offset, span.start + offset + len(text))
            if text:
                parts[-1] += (Text(text, span, piece.via),)
            offset += len(text) + len(separator)
    return parts


def places(value: Value) -> tuple[Span, ...]:
    """Where the parts of a value were written; for a computed part, the assignment that made it."""
    found: list[Span] = []
    for leaf in leaves(value):
        if leaf.span:
            found.append(leaf.span)
        elif leaf.via:
            writes = [write.span for write in leaf.via[0].writes.values()]
            found += writes or [leaf.via[0].span]
    return tuple(dict.fromkeys(found))


def variables_in(value: Value) -> tuple[str, ...]:
    """The names of the variables that a value came through."""
    return tuple(dict.fromkeys(read.name for piece in pieces(value) for read in piece.via))
