"""Option strings as the words that they turn into when they are used unquoted."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache

from transpile.syntax import nodes as n
from transpile.syntax.source import Span

BLANKS = " \t\n"
_OPTION = re.compile(r"--?[A-Za-z]|--[\0\w]")
_PATH_OR_VALUE = re.compile(r"[/=]|\.[A-Za-z]\w*$")
_AHEAD_OF_A_WORD = re.compile(r"\0+([A-Za-z]|\.+/|--)")
_OVERRIDE_KEY = re.compile(r"(\+{0,2}[A-Za-z_][\w.@/-]*)=")
_NAMES_OPTIONS = re.compile(r"(?i)(args?|opts?|options?|flags|params|extra|[@*])\Z")
_WHOLE_WORD = re.compile(r"""(?:[^'"\\]|\\.|'[^'\0]*'|"(?:[^"\\\0]|\\.)*")*""")
_RUNS = re.compile(r"[ \t\n]+|[^ \t\n]+")


def flat_parts(word: n.Word) -> list[tuple[n.Part, bool]]:
    """A word's parts with the double quotes opened, each with whether it is quoted."""
    found: list[tuple[n.Part, bool]] = []
    for part in word.parts:
        if isinstance(part, n.DoubleQuoted):
            found += [(inner, True) for inner in part.parts] or [(n.Literal(part.span, ""), True)]
        else:
            found.append((part, isinstance(part, (n.Quoted, n.Tilde))))
    return found


@lru_cache(maxsize=256)  # each stage asks again about the same long strings
def split_tokens(word: n.Word, keep_quotes: bool = False) -> tuple[n.Word, ...]:
    """Cut a word at the blanks in its text. The expansions in it lose their quotes.

    With `keep_quotes`, only unquoted blanks cut it: so bash reads the word in `${x:+word}`.
    """
    tokens: list[list[n.Part]] = [[]]
    parts = word.parts if keep_quotes else [part for part, _ in flat_parts(word)]
    for part in parts:
        if not isinstance(part, n.Literal) and (keep_quotes or not isinstance(part, n.Quoted)):
            tokens[-1].append(part)
            continue
        source, offset = part.span.source, part.span.start
        for run in _RUNS.findall(part.text):
            if run[0] in BLANKS:
                tokens.append([])
                continue
            found = source.text.find(run, offset, part.span.end)
            start = offset if found < 0 else found
            offset = min(start + len(run), part.span.end) if found >= 0 else offset
            span = Span(source, start, offset)
            tokens[-1].append(n.Literal(span, run) if keep_quotes else n.Quoted(span, run, "'"))
    return tuple(
        n.Word(Span(word.span.source, parts[0].span.start, parts[-1].span.end), tuple(parts))
        for parts in tokens
        if parts
    )


def assigned_tokens(assignment: n.Assignment) -> list[n.Word]:
    if isinstance(assignment.value, n.Word):
        return [*split_tokens(assignment.value)]
    return [token for one in assignment.value.elements for token in split_tokens(one.value)]


def written_text(word: n.Word) -> str:
    """The word's own text, with a NUL in place of each expansion."""
    return _text_of(word.parts)


def _text_of(parts: Iterable[n.Part]) -> str:
    text = ""
    for part in parts:
        if isinstance(part, (n.Literal, n.Quoted)):
            text += part.text
        else:
            text += _text_of(part.parts) if isinstance(part, n.DoubleQuoted) else "\0"
    return text


def lone_param(word: n.Word) -> n.Param | None:
    """The variable that is the whole word, quoted or not."""
    parts = flat_parts(word)
    return parts[0][0] if len(parts) == 1 and isinstance(parts[0][0], n.Param) else None


def is_whole_value(param: n.Param) -> bool:
    return not (param.operator or param.prefix) and (param.index is None or param.index.every)


def is_option(word: n.Word) -> bool:
    return _OPTION.match(written_text(word)) is not None


def closes_its_quotes(tokens: Sequence[n.Word]) -> bool:
    """If a shell reads their text again, is every blank sure to be outside quotes?"""
    return all(_WHOLE_WORD.fullmatch(written_text(token)) for token in tokens)


def names_options(name: str) -> bool:
    """Does a variable's name say that it holds options?"""
    return _NAMES_OPTIONS.search(name) is not None


def override_key(text: str) -> str:
    """What stands ahead of the `=` in `+optim.lr=1`; empty for any other kind of argument."""
    found = _OVERRIDE_KEY.match(text)
    return found[1] if found else ""


def are_overrides(keys: Sequence[str]) -> bool:
    """Are these several settings of a program, and not variables for `env`?"""
    return len(keys) > 2 and any("." in key for key in keys)


def takes_value(word: n.Word | None) -> bool:
    """Is it an option whose value may be the next word?"""
    return word is not None and is_option(word) and "=" not in written_text(word)


def splitting_parts(word: n.Word, is_value: bool = False) -> set[n.Part]:
    """The expansions in which a value from outside splits, as in bash.

    The others are joined to text as a path or an option's value, and stay in one argument.
    """
    parts = [part for part, _ in flat_parts(word)]
    expansions = [part for part in parts if not isinstance(part, (n.Literal, n.Quoted, n.Tilde))]
    if not expansions:
        return set()
    text = written_text(word)
    if not text.strip("\0") or not (is_value or _PATH_OR_VALUE.search(text)):
        return set(expansions)
    found: set[n.Part] = set()
    # Behind a complete word it adds words, and ahead of one it may be a wrapper and its options.
    body = text.rstrip("\0")
    complete = body[-1].isalnum() or body[-1] in "]})"
    if (trailing := len(text) - len(body) - (not complete)) > 0:
        found.update(expansions[-trailing:])
    if not is_value and _AHEAD_OF_A_WORD.match(text):
        found.update(expansions[: len(text) - len(text.lstrip("\0"))])
    return found
