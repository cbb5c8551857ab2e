"""Find a line's counterpart by its words, where the source map is silent or too coarse."""

import re
from collections import defaultdict
from collections.abc import Container, Sequence

from transpile.rewrite.fold.recipes import FIELD_PREFIX

_WORD = re.compile(r"[^\W_]+(?:[-_][^\W_]+)*")
_APPEND = re.compile(r"""\s*(?:export )?(\w+)(?:\+=|=["(]\s*"?\$\{?\1\b(?:\[@\])?\}?)[\s"'(]*""")
_MOST_PLACES = 50  # a word that is on more lines than this points at none of them


def appended_text(line: str) -> str:
    """`--x 1"` for `ARGS+=" --x 1"`, whose variable an output names once at most."""
    found = _APPEND.match(line)
    return line[found.end() :] if found else line


def plain_name(name: str) -> str:
    """The same for `--num-layers`, `NUM_LAYERS` and the field of a fold that holds either."""
    return re.sub("[.-]", "_", name.lower()).removeprefix(FIELD_PREFIX)


class WordMatcher:
    """Searches the lines of one output. They are numbered from 1."""

    def __init__(self, lines: Sequence[str]) -> None:
        self._words = {number: _words_of(line) for number, line in enumerate(lines, 1)}
        self._comments = {number for number, line in enumerate(lines, 1) if is_comment(line)}
        self._places: dict[str, list[int]] = defaultdict(list)
        for number, words in self._words.items():
            for word in words:
                self._places[word].append(number)

    def find(self, line: str, among: Container[int], after: int, share: float) -> range:
        """The lines that hold this share of the line's words. Of equals, those from `after` on."""
        wanted = _words_of(appended_text(line))
        places = (self._places.get(word, []) for word in wanted)
        candidates = {
            number
            for some in places
            if len(some) <= _MOST_PLACES
            for number in some
            if number in among and (number in self._comments) == is_comment(line)
        }
        if not candidates:
            return range(0)

        def rank(number: int) -> tuple[int, ...]:
            words = self._words[number]
            return -len(wanted & words), number < after, len(words - wanted), abs(number - after)

        first = last = min(candidates, key=rank)
        missing = wanted - self._words[first]
        # Several options on one line of the script have a line each in the output.
        while last + 1 in candidates and missing & self._words[last + 1]:
            last += 1
            missing -= self._words[last]
        while first - 1 in candidates and missing & self._words[first - 1]:
            first -= 1
            missing -= self._words[first]
        return range(first, last + 1) if len(missing) <= (1 - share) * len(wanted) else range(0)


def is_comment(line: str) -> bool:
    return line.lstrip().startswith("#")


def _words_of(line: str) -> set[str]:
    return set(map(plain_name, _WORD.findall(line)))
