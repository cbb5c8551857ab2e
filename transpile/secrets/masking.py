"""Where the secrets of some scripts are written, and text with those secrets masked."""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, lru_cache

from transpile.secrets.signs import assignments_in, signs_in
from transpile.secrets.values import Doubt, can_be_secret
from transpile.secrets.words import Spelled, parts_of
from transpile.syntax.source import Span

MASK = "***"

Range = tuple[int, int]

_LONGEST_CHAIN = 8  # of variables that hand a secret on
_QUOTING = "\\'\""
_LAST_WORD = re.compile(r"([^\W_]+)[\W_]*\Z")


@dataclass(frozen=True, repr=False)
class Secrets:
    """Plain data, which can cross processes. It holds the secrets as written, so never store it."""

    # By the text of the script, since a script is read anew for each process and each port.
    ranges: Mapping[str, Sequence[Range]] = field(default_factory=dict)
    values: frozenset[str] = frozenset()  # those that no script spells, such as given arguments
    names: frozenset[str] = frozenset()  # the variables, options and keys that hold one

    @staticmethod
    def union(several: Iterable[Secrets]) -> Secrets:
        ranges: dict[str, list[Range]] = {}
        values: set[str] = set()
        names: set[str] = set()
        for one in several:
            for script, more in one.ranges.items():
                ranges[script] = _merged([*ranges.get(script, ()), *more])
            values |= one.values
            names |= one.names
        return Secrets(ranges, frozenset(values), frozenset(names))

    def __or__(self, other: Secrets) -> Secrets:
        return self if other == NO_SECRETS else Secrets.union((self, other))

    def mask(self, text: str, behind: str = "") -> str:
        """For a message or a value. It may quote a file that was not searched, so signs count.

        `behind` are the words ahead of it, such as its option, where those are shown apart.
        """
        whole = f"{behind} {text}" if behind else text
        ranges = _merged([*self.ranges_in(whole), *_search(whole)[0]])
        return _starred(whole, ranges, len(whole) - len(text))

    def mask_code(self, text: str) -> str:
        """For a script, or what was made of one. The lines stay as many as they were."""
        return _starred(text, self.ranges_in(text))

    def mask_from(self, span: Span, text: str) -> str:
        """For text that is known to come from a span: masks even the secrets that are common."""
        script = span.source.text
        for start, end in self.ranges.get(script, ()):
            if start < span.end and span.start < end:
                pattern = _pattern(script[max(start, span.start) : min(end, span.end)])
                text = re.sub(pattern, MASK, text) if pattern else text
        return text

    def ranges_in(self, text: str) -> list[Range]:
        """The places that are known to hold a secret, and those that repeat one."""
        return self._in_scripts.get(text) or _merged(self._repeats_in(text))

    def _repeats_in(self, text: str) -> list[Range]:
        return [found.span("secret") for one in self._patterns for found in one.finditer(text)]

    @cached_property
    def _in_scripts(self) -> dict[str, list[Range]]:
        return {text: _merged([*own, *self._repeats_in(text)]) for text, own in self.ranges.items()}

    @cached_property
    def _patterns(self) -> list[re.Pattern[str]]:
        patterns = {_pattern(line) for value in self.values for line in value.split("\n")}
        for script, ranges in self.ranges.items():
            rest = _starred(script, ranges)
            for start, end in ranges:
                lead = _LAST_WORD.search(script[max(start - 40, 0) : start])
                for value in script[start:end].split("\n"):
                    # A password such as `root` or `1234` may be ordinary text elsewhere.
                    is_common = not _is_distinct(value) and re.search(_pattern(value), rest)
                    patterns.add(_pattern(value, lead[1] if is_common and lead else ""))
        return [re.compile(one) for one in patterns if one]


NO_SECRETS = Secrets()


def mask(text: str) -> str:
    """For text that belongs to no script."""
    return secrets_in(text).mask_code(text)


@lru_cache(32)  # scripts share the files that they source
def secrets_in(script: str) -> Secrets:
    """What the text alone says. It need not parse."""
    ranges, names = _search(script)
    return Secrets({script: ranges} if ranges else {}, names=frozenset(names))


def secrets_among(args: Iterable[str], env: Mapping[str, str]) -> Secrets:
    """Those that a user hands to a script."""
    variables = (f"{name}={shlex.quote(value)}" for name, value in env.items())
    return secrets_in(" ".join([*variables, shlex.join(args)]))


def masked_line(span: Span, secrets: Secrets) -> tuple[str, str, str]:
    """The first line of a span: before it, within it and after it."""
    source, line = span.source, span.line
    start = source.line_start(line)
    end = start + len(source.line_text(line))
    cuts = start, span.start, min(max(span.start, span.end), end), end
    return split_masked(source.text, secrets.ranges_in(source.text), cuts)


def split_masked(
    text: str, ranges: Sequence[Range], cuts: tuple[int, int, int, int]
) -> tuple[str, str, str]:
    """The three masked parts between the cuts. An inner cut moves out of a secret, to its edge."""
    start, left, right, end = cuts
    for low, high in ranges:
        if low < left < high:
            left, right = max(low, start), right if right > left else max(low, start)
        if low < right < high and right > left:
            right = min(high, end)
    parts = (start, left), (left, right), (right, end)
    before, within, after = (_starred(text, ranges, *part) for part in parts)
    return before, within, after


def _starred(text: str, ranges: Sequence[Range], start: int = 0, end: int | None = None) -> str:
    """The text, or a part of it, with a mask on each line of each range. They must be in order."""
    end = len(text) if end is None else end
    shown = []
    for low, high in ranges:
        if low < end and high > start:
            low, high = max(low, start), min(high, end)
            shown += [text[start:low], re.sub(".+", MASK, text[low:high])]
            start = high
    return "".join(shown) + text[start:end]


def _search(text: str) -> tuple[list[Range], set[str]]:
    """The secrets behind signs, and behind `A=` where `TOKEN=$A` is; and the names of both."""
    ranges: list[Range] = []
    names: set[str] = set()
    followed: dict[str, Doubt] = {}
    signs = signs_in(text)
    for _ in range(_LONGEST_CHAIN):
        holders: dict[str, Doubt] = {}
        for sign in signs:
            for part in parts_of(text, sign):
                if isinstance(part, Spelled):
                    ranges.append(part)
                    names.add(sign.name)
                elif part.isidentifier() and sign.doubt < followed.get(part, len(Doubt)):
                    followed[part] = holders[part] = sign.doubt
            if sign.doubt is Doubt.NONE:
                names.add(sign.name)
        if not holders:
            break
        names.update(name for name, doubt in holders.items() if doubt is Doubt.NONE)
        signs = assignments_in(text, holders)
    return _merged(ranges), names - {""}


def _pattern(value: str, lead: str = "") -> str:
    """Matches a secret however it is quoted. With a `lead`, only soon after that word."""
    letters = [one for one in re.sub(r"([{}])\1+", r"\1", value.strip()) if one not in _QUOTING]
    if not letters:
        return ""
    if len(letters) == len(value) and value.isalnum():
        body = value
    else:  # an f-string doubles its braces
        body = "[\\\\'\"]*".join(re.escape(one) + "+" * (one in "{}") for one in letters)
    if _is_distinct(value):
        return f"(?P<secret>{body})"
    ahead = rf"(?i:{lead})(?![^\W_])[\s\S]{{0,40}}?" if lead else ""
    return rf"{ahead}(?:(?<![^\W_])|(?<=-p)|(?<=\\n))(?P<secret>{body})(?![^\W_])"


def _is_distinct(value: str) -> bool:
    """Is it unlikely to turn up by chance?"""
    return can_be_secret(value, Doubt.SOME)


def _merged(ranges: Iterable[Range]) -> list[Range]:
    merged: list[Range] = []
    for start, end in sorted(ranges):
        if merged and start <= merged[-1][1]:
            merged[-1] = merged[-1][0], max(end, merged[-1][1])
        else:
            merged.append((start, end))
    return merged
