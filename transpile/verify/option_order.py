"""Puts named options in one order, so that commands which differ only in theirs are equal.

An option stays with its values and with its program. Options of one name keep their order.
"""

import os
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from transpile.packs import Rules

_OPTION = re.compile(r"(?:--?|~|\+*(?=[^=]*=))([A-Za-z_][\w./@-]*)(?:=|\Z)")
_SHELL_WORD = re.compile(r"""(?:[^\s'";]|'[^']*'|"(?:\\.|[^"\\])*")+|\S""")
_SEPARATOR = re.compile(r"--|[;&|]+|<+|[\d&]?>.*")
_QUOTED = re.compile(r"""([\w-]+=|)(['"])(.*)\2""", re.S)


def ordered_words(words: Sequence[str], rules: Rules) -> list[str]:
    ordered: list[str] = []
    options: list[list[str]] = []
    # In `-x A=1 -x B=2`, the settings are values.
    repeated = {word for word, count in Counter(words).items() if count > 1 and _is_bare(word)}
    awaits_program = True  # after the program, `a.py` and `python` are values like any other
    for before, word in zip(("", *words), words, strict=False):
        if _SEPARATOR.fullmatch(word):
            is_fixed = awaits_program = True
        elif awaits_program and _is_program(before, word, rules):
            is_fixed, awaits_program = True, False
        elif awaits_program:
            is_fixed = word == "-m" or _starts_commands(word, rules)
        else:
            is_fixed = False
        # Variables ahead of a command are no options of it.
        ends_variables = not _name(word) and bool(options) and _is_variable(options[-1][-1])
        if is_fixed or ends_variables or not (options or _name(word)):
            ordered += [*_by_name(options), word]
            options = []
        elif _name(word) and (word.startswith("-") or before not in repeated):
            options.append([word])
        else:
            options[-1].append(word)
    return ordered + _by_name(options)


def ordered_text(text: str, rules: Rules) -> str:
    """The same for a command in a string. Text with fewer than two options is left as it is."""
    if sum(bool(_name(word)) for word in text.split()) < 2:
        return text
    lines = _command_lines(text.replace("\\\n", " ").split("\n"))
    return "\n".join(_ordered_line(line, rules) for line in lines)


def _command_lines(lines: Iterable[str]) -> list[str]:
    """A line that begins with an option goes on from the one before it."""
    joined: list[str] = []
    for line in filter(None, map(str.strip, lines)):
        if joined and _name(line.split()[0]):
            joined[-1] += f" {line}"
        else:
            joined.append(line)
    return joined


def _ordered_line(line: str, rules: Rules) -> str:
    words = []
    for word in _SHELL_WORD.findall(line):
        if quoted := _QUOTED.fullmatch(word):
            start, quote, inside = quoted.groups()
            word = start + quote + ordered_text(inside, rules) + quote
        words.append(word)
    return " ".join(ordered_words(words, rules))


def _name(word: str) -> str:
    """Empty for a word that is no option. Spellings that may set the same thing are one name."""
    found = _OPTION.match(word)
    return found[1].replace("_", "-").removeprefix("no-") if found else ""


def _by_name(options: list[list[str]]) -> list[str]:
    return [word for option in sorted(options, key=lambda one: _name(one[0])) for word in option]


def _is_bare(word: str) -> bool:
    return word.startswith("-") and "=" not in word


def _is_variable(word: str) -> bool:
    return bool(re.match(r"[A-Z_][A-Z\d_]*=", word))


def _is_program(before: str, word: str, rules: Rules) -> bool:
    if before == "-m":
        return rules.command_for_module(word) is None
    return word.endswith((".py", ".sh")) and not _name(word)


def _starts_commands(word: str, rules: Rules) -> bool:
    return not _name(word) and bool(rules.commands_named(os.path.basename(word)))
