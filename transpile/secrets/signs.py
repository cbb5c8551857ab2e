"""The signs that a secret follows: a name, a command such as `login`, a URL, a known prefix.

They are read from plain text, so they serve for comments, for a script that does not parse, and
for a command as the model spells it out.
"""

import re
from collections import deque
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

from transpile.secrets.names import NAME_CLUE, doubt_of_name
from transpile.secrets.values import Doubt


class Sign(NamedTuple):
    """A word of shell that may hold a secret, with its quotes and expansions."""

    start: int
    end: int
    doubt: Doubt
    name: str = ""  # of the variable, option or key, where that is the sign


_EXPANSION = r"\$\{(?:[^{}\n]|\{[^{}\n]*\})*\}|\$\((?:[^()\n]|\([^()\n]*\))*\)|`[^`\n]*`"
# Otherwise the quote closes the string in which the sign stands, as in `grep 'token=' file`.
_OPENS = r"(?!\s|[|;)]+(?:\s|[a-z]+ ))"
_QUOTED = (
    rf"""\\"{_OPENS}[^"\n]*?\\"|\$?'{_OPENS}[^'\n]*'?"""
    rf"""|"{_OPENS}(?:{_EXPANSION}|[^"\\\n]|\\.)*"?"""
)
_PLAIN = rf"""{_EXPANSION}|\\[^\n"]|,(?![\w.-]+=)(?=\w)|\[\w*\]|[^\s"'`;&|<>(){{}}\\,\]]"""
_GLUED = r"""(?:"[^\s"',:]+"|'[^\s"',:]+')"""
_WORD = rf"(?:(?:{_QUOTED})|{_PLAIN})(?:{_PLAIN}|{_GLUED})*"
_VALUE = rf"(?=(?P<value>{_WORD}))(?P=value)"  # an atomic group, or it would backtrack for ever
_WORD_AT = re.compile(_WORD)
_GAP = r"(?:[ \t]|\\\n)+"
_ARGUMENTS = r"(?:[^\n;|&]|\\\n){0,300}?"
_NO_FLAG = r"(?!-)"

_NAME = re.compile(r"[\w.-]+")
_LONGEST_NAME = 100
_DEEPEST = 8  # values within values, as in `token=token=...`: each is read to the end of the word
_SEPARATOR = re.compile(
    rf"""(?P<assigns>["']?\]?\+?=(?!=)|:[-=])
    |(?P<colon>\\?["']?:(?:\s+(?=\\?["'])|[ \t]*))
    |(?P<equals>\}}?["']?\]?[ \t]+[=!]?=[ \t]+)
    |(?P<blank>["']?(?:{_GAP}|,\s*(?=["'])|\((?=["'])))""",
    re.VERBOSE,
)
_ARRAY = re.compile(r"\(([^()]*)\)")
_ENDS_ENTRY = re.compile(r"""["',}]|[ \t]*(?:#|$)""", re.MULTILINE)
_NEXT_OPTION = re.compile(r"""["']?(?:-|\+*[\w.]+=[^=])""")
_NO_LITERAL = re.compile(r"(?:os|sys|args|self)\.[a-z_]|[a-z_.]+\(")  # Python, in a here-document
# What follows an option in a message or a usage text.
_PROSE = re.compile(
    r"(?:is|are|was|takes|needs|has|alone|and|or|goes|to|the|for|if|in|with|must|requires?|"
    r"option|flag|argument|[A-Z][a-z]+ [A-Za-z]+)[.,:]?(?![^\s\"'])"
)

_PREFIXES = (
    r"hf_[a-z0-9]{16}|sk-(?<![a-z]sk-)|gh[pousr]_\w{16}|github_pat_|glpat-|xox[abprs]-|wandb_v1_"
    r"|nvapi-|akia|asia|aiza|eyj"
)
_TOKEN = (
    r"(?<![A-Za-z0-9])(?P<value>hf_[A-Za-z0-9]{16,}|sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{16,}"
    r"|gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[abprs]-[\w-]{10,}"
    r"|wandb_v1_\w{20,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|nvapi-[\w-]{20,}"
    r"|(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
)
_READS_SECRET = r"(?:--password-stdin|--with-token|\blogin\b|\bsudo -S|\bpasswd\b)"
_READER_CLUE = "login|passw|with-token|sudo -s"
_ECHO = r"""\b(?:echo|printf)(?: -[ne]+| ["']%s(?:\\n)?["']| %s)? +"""
_USER = r"""["']?(?:\$\{[^{}\n]*\}|\$(?!\{)|[^\s:/@"'$])*"""
_TRACKER_LOGIN = rf"\b(?:wandb|swanlab) +login(?:{_GAP}(?:--host{_GAP}|-)\S+){{0,4}}"
_LAST_ARGUMENT = r"""(?= *(?:$|[;&|#"'>\\])| +(?:-|2>))"""  # and not a word of prose

# Each is tried only on text that, in lower case, has a match of its first pattern.
_CONTEXTS = (
    (_PREFIXES, _TOKEN, Doubt.NONE),
    ("private key", r"PRIVATE KEY-----\s*(?P<value>[\w+/=\\\s]*[\w+/=])", Doubt.NONE),
    ("login", rf"{_TRACKER_LOGIN}{_GAP}{_NO_FLAG}{_VALUE}{_LAST_ARGUMENT}", Doubt.NONE),
    ("login", rf"\blogin(?:{_GAP}-\S+){{0,4}}(?:{_GAP}|\(){_NO_FLAG}{_VALUE}", Doubt.MUCH),
    ("login", rf"\w +login\b{_ARGUMENTS}\s-(?:[pkt]|-key)(?:=|{_GAP}){_VALUE}", Doubt.NONE),
    ("login", rf"\w +login\b{_ARGUMENTS}\s-p(?=\S){_VALUE}", Doubt.SOME),
    ("login", rf"\bmachine\s+\S+\s+login\s+\S+\s+password +{_VALUE}", Doubt.NONE),
    (_READER_CLUE, rf"{_ECHO}{_VALUE} *\|{_ARGUMENTS}{_READS_SECRET}", Doubt.NONE),
    (_READER_CLUE, rf"{_READS_SECRET}{_ARGUMENTS}<<< *{_VALUE}", Doubt.NONE),
    ("chpasswd", rf"{_ECHO}{_USER}:(?P<value>[^\s\"']+)\S* *\|{_ARGUMENTS}chpasswd", Doubt.NONE),
    ("sshpass", rf"\bsshpass{_GAP}-p(?:{_GAP})?{_VALUE}", Doubt.NONE),
    ("mysql", rf"\bmysql\w*{_ARGUMENTS}\s-p(?=\S){_VALUE}", Doubt.NONE),
    ("redis-cli", rf"\bredis-cli{_ARGUMENTS}\s-a{_GAP}{_VALUE}", Doubt.NONE),
    ("o[bs]sutil", rf"\bo[bs]sutil{_ARGUMENTS}\s-k(?:=|{_GAP}){_VALUE}", Doubt.NONE),
    (
        "curl",
        rf"\bcurl\b{_ARGUMENTS}\s(?:-[uU]|--(?:proxy-)?user)(?:=|{_GAP})?{_USER}:{_VALUE}",
        Doubt.NONE,
    ),
    ("bearer", rf"(?i:\bBearer) +{_VALUE}", Doubt.SOME),
    ("authorization", rf"(?i:\bAuthorization\W+(?:Basic|Bearer|token)) +{_VALUE}", Doubt.NONE),
    (r"://\S*@", rf"://{_USER}:(?P<value>[^\s/]+)@", Doubt.NONE),
    (r"://\S*@", r"\bhttps?://(?P<value>[^\s/:@]+)(?::x-oauth-basic)?@", Doubt.MUCH),
    ("hook", r"://\S{0,200}hook\S{0,200}/(?P<value>[\w-]+)", Doubt.MUCH),
    ("signature=", r"(?i:[?&][\w-]*signature=)(?P<value>[\w%+/=-]+)", Doubt.MUCH),
)
_CLUES = {clue: re.compile(clue) for clue, _, _ in _CONTEXTS}
# `aws configure set NAME VALUE`, `mpirun -genv NAME VALUE`
_SETS_NAME = re.compile(r"""(?:\bset|env|ENV|\bconfig) +(?:--\w+ +)?["']?(?:\S*:)?\Z""")


def signs_in(text: str) -> Iterator[Sign]:
    clues, names = _clues_in(text)
    for clue, pattern, doubt in _CONTEXTS:
        if clue in clues:
            for found in re.finditer(pattern, text, re.MULTILINE):
                yield Sign(*found.span("value"), doubt)
    ends: deque[int] = deque([0], _DEEPEST)
    for name, doubt in names:
        if name.start() >= ends[0] and (signs := list(_signs_behind(name, doubt))):
            ends.append(signs[-1].end)
            yield from signs


def has_clue(text: str) -> bool:
    """Without one, no sign can be put together from its words."""
    return any(_clues_in(text))


def assignments_in(text: str, doubts: Mapping[str, Doubt]) -> Iterator[Sign]:
    """The values of these variables, whose own names are no signs."""
    names = "|".join(map(re.escape, doubts))
    for name in re.finditer(rf"(?<![\w.-])(?:{names})(?=\+?=|:[-=])", text):
        yield from _signs_behind(name, doubts[name[0]])


@lru_cache(32)
def _clues_in(text: str) -> tuple[set[str], list[tuple[re.Match[str], Doubt]]]:
    """The clues to commands and URLs, and the names of credentials. Most scripts have neither."""
    lower = text.encode("ascii", "replace").decode().lower()  # so that offsets stay as they are
    names, done = [], 0
    for clue in NAME_CLUE.finditer(lower):
        start = clue.start()
        while start > done and _NAME.match(text, start - 1, start):
            start -= 1
        if start >= done and (name := _NAME.match(text, start)):
            done = name.end()
            if len(name[0]) <= _LONGEST_NAME and (doubt := doubt_of_name(name[0])) is not None:
                names.append((name, doubt))
    return {clue for clue, pattern in _CLUES.items() if pattern.search(lower)}, names


def _signs_behind(name: re.Match[str], doubt: Doubt) -> Iterator[Sign]:
    text, separator = name.string, _SEPARATOR.match(name.string, name.end())
    if separator is None:
        return
    if separator["assigns"] and (array := _ARRAY.match(text, separator.end())):
        for element in _WORD_AT.finditer(text, *array.span(1)):
            yield Sign(*element.span(), max(doubt, Doubt.SOME), name[0])
    elif word := _WORD_AT.match(text, separator.end()):
        if (of_place := _doubt_of_place(name, separator, word)) is not None:
            yield Sign(*word.span(), max(doubt, of_place), name[0])


def _doubt_of_place(
    name: re.Match[str], separator: re.Match[str], word: re.Match[str]
) -> Doubt | None:
    """Prose has the same names as code: "the token is", "no password: exiting"."""
    text = name.string
    ahead = text[max(name.start() - 60, 0) : name.start()].rpartition("\n")[2]
    if word[0] == name[0] or _NO_LITERAL.match(text, word.start()):
        return None
    if separator["assigns"]:
        return Doubt.NONE
    if separator["equals"]:
        return Doubt.SOME if "$" in ahead[-2:] or word[0][0] not in "\"'" else Doubt.NONE
    if separator["colon"]:
        if ahead.endswith("${"):  # a slice, or `:?`
            return None
        is_key = not ahead.strip(" \t#-") or ahead.rstrip().endswith(("'", '"', "{", ","))
        return Doubt.NONE if is_key and _ENDS_ENTRY.match(text, word.end()) else Doubt.SOME
    if _NEXT_OPTION.match(word[0]) or ahead.endswith(("$", "${")):
        return None
    is_flag = name[0].startswith("-") or ahead.endswith(("–", "—"))
    if (is_flag or _SETS_NAME.search(ahead)) and not _PROSE.match(text, word.start()):
        return Doubt.NONE if is_flag else Doubt.SOME
    return Doubt.MUCH
