"""The words of a command, grouped into options whose values keep their places in the source."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from transpile.model.values import Field, Text, Value, leaves, pieces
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
    return next((option for option in reversed(options) if option.name in names), None)


def loose_word(kind: Kind, word: Field) -> Option:
    return Option(kind, "", "", (word,), (word,))


def program_options(words: Sequence[Field]) -> tuple[Option, ...]:
    """Group a program's arguments. Its parser is not known, so a flag takes the plain words up to
    the next flag or override."""
    options: list[Option] = []
    is_open = False
    for word in words:
        head = known_start(word)
        if _FLAG.match(head):
            spelling, equals, _ = head.partition("=")
            if not equals:
                spelling = str(word)
            values = (without_start(word, len(spelling) + 1),) if equals else ()
            options.append(Option("flag", spelling, spelling, values, (word,)))
            is_open = not equals
            continue
        override = _OVERRIDE.match(head) if "=" in head or "~" in head else None
        # `--arg a=b` is a flag's value, but `--multirun model.size=7` is a switch and an override.
        if override and is_open and not options[-1].values and _is_plain_key(override):
            override = None
        if override:
            values = (without_start(word, override.end()),) if override[1] else ()
            name = override[1] or override[2]
            options.append(Option("override", name, override[0].rstrip("="), values, (word,)))
        elif is_open and _continues(options[-1], word):
            last = options[-1]
            last.values += (word,)
            last.words += (word,)
            continue
        else:
            options.append(loose_word("unknown" if is_opaque(word) else "positional", word))
        is_open = False
    return tuple(options)


def _is_plain_key(override: re.Match[str]) -> bool:
    return override[0][0] not in "+~" and "." not in override[0]


def _continues(flag: Option, word: Field) -> bool:
    shown = str(word)
    if shown == "--" or shown.startswith(("$@", "${@")):
        return False
    if not is_opaque(word):
        return True
    # `--bf16 $EXTRA_ARGS` is a switch and more options, where `--load $DIR` is one option.
    return not flag.values and not _OPTION_GROUP.search(shown)


def is_flag(word: Field) -> bool:
    return _FLAG.match(known_start(word)) is not None


def is_opaque(word: Field) -> bool:
    """Whether nothing of the word is known, not even that it is one word."""
    if word.many:
        return True
    return len(word.value) == 1 and getattr(word.value[0], "split", False)


def known_start(word: Field) -> str:
    if len(word.value) == 1:
        return only.text if isinstance(only := word.value[0], Text) else ""
    text = ""
    for piece in word.value:
        if not isinstance(piece, Text):
            break
        text += piece.text
    return text


def known_end(word: Field) -> str:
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
                span = span._replace(start=span.start + count)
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
