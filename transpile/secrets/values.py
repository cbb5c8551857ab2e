"""Whether text can be a credential, judged by its look."""

import re
from enum import IntEnum


class Doubt(IntEnum):
    """How unsure it is that a place holds a secret. With more doubt, fewer texts count as one."""

    NONE = 0  # `PASSWORD=...`: any text
    SOME = 1  # `echo "the password: ..."`: letters with digits
    MUCH = 2  # `GROUP_KEY=...`: only random text


_SETTINGS = frozenset({"", "true", "false", "none", "null", "0", "1"})
_NO_VALUE = re.compile(
    r"""
    (?i: yes | no | on | off | empty | unset | .? | \W* | \d{1,3} )
    # Left for the reader to fill in.
    | <[^<>]*> | \[[A-Za-z_ -]*\] | \{+[\w. ]*\}+ | (?i: (?:[a-z]+[-_])? x{3,} )
    | (?i: (?:[a-z]+[-_ ])* your [a-z_ -]* )
    | (?:[A-Z]+_)* (?:KEY|TOKEN|SECRET|PASSWORD|VALUE)
    # An option, a pattern, a format or a colour.
    | --[a-z][a-z_-]*(?:[= ].*)? | (?: \.[*+] | \[\^ | \\[(K] | %s | \\033 | \\e\[ ).*
    """,
    re.VERBOSE,
)
_PATH = re.compile(r"(?:~|\.{0,2}|\$\w+|\$\{[^{}]*\})/[^+=]*|[\w./-]+\.(?:json|txt|pem|ya?ml|key)")
_RUN = re.compile(r"[A-Za-z0-9]+")
_WORDS = re.compile(r"[A-Z]{,4}(?:[A-Z]?[a-z]{2,14}(?![a-z])){1,5}\d{0,2}|[A-Z]{1,14}|\d+")
_SHORTEST_RANDOM = 12


def is_harmless(value: str) -> bool:
    """Whether a value is no credential, whatever its name: a switch's setting, or nothing."""
    return value.lower() in _SETTINGS


def is_path(text: str) -> bool:
    """A key in base64 can begin with a slash too."""
    return bool(_PATH.fullmatch(text)) and ("." in text or not is_random(text))


def is_random(text: str) -> bool:
    """As opposed to words and numbers, or a name that is made of them."""
    odd = [len(run) for run in _RUN.findall(text) if not _WORDS.fullmatch(run)]
    return max(odd, default=0) >= _SHORTEST_RANDOM or (" " not in text and sum(odd) >= 16)


def can_be_secret(text: str, doubt: Doubt) -> bool:
    if is_harmless(text) or _NO_VALUE.fullmatch(text) or is_path(text):
        return False
    if doubt is Doubt.SOME and len(text) > 5 and re.search(r"[A-Za-z]\d|\d[A-Za-z]", text):
        return True
    return doubt is Doubt.NONE or is_random(text)
