"""Shell patterns, regular expressions and the string operators of `${...}`."""

from __future__ import annotations

import os
import re

REMATCH: list[str] = []
_CLASSES = {
    "alnum": r"[^\W_]",
    "alpha": r"[^\W\d_]",
    "blank": r"[ \t]",
    "cntrl": r"[\0-\x1f\x7f]",
    "digit": "[0-9]",
    "graph": r"[^\0- \x7f]",
    "lower": "[a-z]",
    "print": r"[^\0-\x1f\x7f]",
    "punct": r"[!-/:-@\[-`{-~]",
    "space": r"[ \t-\r]",
    "upper": "[A-Z]",
    "word": r"\w",
    "xdigit": "[0-9A-Fa-f]",
}


def matches(text: object, *patterns: object) -> bool:
    """Whether any of the shell patterns matches the whole text."""
    return any(_compiled(pattern, str(text)).fullmatch(str(text)) for pattern in patterns)


def literal(text: object) -> str:
    """The pattern that matches just this text."""
    return re.sub(r"[][\\*?()|!^+@]", r"\\\g<0>", str(text))


def _compiled(pattern: object, text: str) -> re.Pattern[str]:
    """A shell pattern as a regular expression, for use on this text."""
    bracket = r"\[(?:[!^]|(?![!^]))(?:\[:\w+:]|\\.|.)(?:\[:\w+:]|\\.|[^]\\])*]"
    groups = [["", ""]]  # each open group: its operator, then its alternatives
    tokens = re.findall(rf"(?s){bracket}|\\.|[?*+@!]\(|.", str(pattern))
    for index, token in enumerate(tokens):
        if token[1:] == "(" and token[0] != "\\" and ")" in tokens[index:]:
            groups.append([token[0], ""])
        elif token == "|" and len(groups) > 1:
            groups[-1].append("")
        elif token == ")" and len(groups) > 1:
            kind, *choices = groups.pop()
            group = f"(?:{'|'.join(choices)})"
            if kind == "!":  # any stretch that the group does not match, by what it leaves
                tails = [rf".{{{left}}}\Z" for left in range(len(text) + 1)]
                group = "(?:" + "|".join(f"(?!{group}{tail}).*(?={tail})" for tail in tails) + ")"
            groups[-1][-1] += group + kind.strip("@!")
        elif token[0] == "[" and len(token) > 1:
            groups[-1][-1] += _bracket(token[1:-1], negations="!^", member=r"\\?.")
        elif token[0] == "\\":
            groups[-1][-1] += re.escape(token[-1])
        else:
            groups[-1][-1] += {"*": ".*", "?": "."}.get(token[0], re.escape(token[0]))
            groups[-1][-1] += re.escape(token[1:])
    return re.compile(groups[0][1] if len(groups) == 1 else re.escape(str(pattern)), re.DOTALL)


def _bracket(body: str, negations: str, member: str) -> str:
    """The inside of `[...]` as a regular expression."""
    negated = body[0] in negations
    choices = ["(?!)"]
    for name, low, high in re.findall(
        rf"(?s)\[:(\w+):]|({member})(?:-({member}))?", body[negated:]
    ):
        if name:
            choices.append(_CLASSES.get(name, "(?!)"))
        elif low[-1] <= (high or low)[-1]:
            choices.append(f"[{re.escape(low[-1])}-{re.escape((high or low)[-1])}]")
    return f"(?:(?{'!' if negated else '='}{'|'.join(choices)}).)"


def remove_prefix(text: str, prefix: str) -> str:
    """`str.removeprefix`, which Python 3.8 lacks."""
    return text[len(prefix) :] if text.startswith(prefix) else text


def remove_suffix(text: str, suffix: str) -> str:
    """`str.removesuffix`, which Python 3.8 lacks."""
    return text[: len(text) - len(suffix)] if text.endswith(suffix) else text


def trim_start(text: object, pattern: object, longest: bool = False) -> str:
    """The text without the shortest, or longest, beginning that matches."""
    text = str(text)
    regex = _compiled(pattern, text)
    cuts = [cut for cut in range(len(text) + 1) if regex.fullmatch(text, 0, cut)]
    return text[cuts[-1 if longest else 0] :] if cuts else text


def trim_end(text: object, pattern: object, longest: bool = False) -> str:
    """The text without the shortest, or longest, ending that matches."""
    text = str(text)
    regex = _compiled(pattern, text)
    cuts = [cut for cut in range(len(text) + 1) if regex.fullmatch(text, cut)]
    return text[: cuts[0 if longest else -1]] if cuts else text


def substitute(
    text: object, pattern: object, replacement: object, every: bool = False, anchor: str = ""
) -> str:
    """Replace the first match, every match, or one at the start (#) or end (%)."""
    text = str(text)
    if pattern == "" and not anchor:
        return text
    regex = _compiled(pattern, text)
    finder = re.compile(regex.pattern + r"\Z", re.DOTALL) if anchor == "%" else regex
    result, done, position = "", 0, 0
    while found := (finder.match if anchor == "#" else finder.search)(text, position):
        start, end = found.span()
        if "(" in str(pattern):  # of several alternatives, the longest counts
            end = max(cut for cut in range(end, len(text) + 1) if regex.fullmatch(text, start, cut))
        result += f"{text[done:start]}{replacement}"
        done, position = end, max(end, start + 1)
        if not every or anchor or position >= len(text):
            break
    return result + text[done:]


def substring(text: object, offset: int, length: int | None = None) -> str:
    """Part of the text; a negative offset or length counts from the end."""
    text = str(text)
    if abs(offset) > len(text):
        return ""
    rest = text[offset:]
    if length is not None and -length > len(rest):
        raise ValueError(f"{length}: substring expression < 0")
    return rest[:length]


def regex_match(text: object, ere: object) -> bool:
    """Search for a POSIX extended regular expression, and keep its groups in REMATCH."""
    text = str(text)
    bracket = r"\[(?:\^|(?!\^))(?:\[:\w+:]|.)(?:\[:\w+:]|[^]])*]"
    regex = re.sub(rf"(?s){bracket}|\\.|[*+?]{{2,}}|\(\?|\$", _python_regex, str(ere))
    REMATCH.clear()
    try:
        found = re.search(regex, text, re.DOTALL)
    except re.error:
        return False
    if not found:
        return False
    for left in range(len(text) - found.end() if "|" in regex else 0):  # POSIX takes the longest
        longer = re.compile(rf"(?:{regex})(?=.{{{left}}}\Z)", re.DOTALL).match(text, found.start())
        if longer:
            found = longer
            break
    REMATCH.extend([found[0], *found.groups("")])
    return True


def _python_regex(found: re.Match[str]) -> str:
    """One piece of a POSIX regular expression that Python spells differently."""
    token = found[0]
    if token[0] == "[":
        return _bracket(token[1:-1], negations="^", member=".")
    if token[0] in "*+?":
        return token[0] if len(set(token)) == 1 else "*"
    special = {"$": r"\Z", "(?": "(*", r"\<": r"\b(?=\w)", r"\>": r"\b(?<=\w)"}
    return special.get(token, token if token[-1] in "wWsSbB123456789" else re.escape(token[-1]))


def quoted(text: object) -> str:
    """The text as a shell would read it back: `printf %q`."""
    text = str(text)
    if not re.search(r"[\0-\x1f\x7f-\x9f\udc80-\udcff]", text):
        return re.sub(r"""[][ '"\\|&;()<>!{}*?^$`,]|^[#~]|(?<=[=:])~""", r"\\\g<0>", text) or "''"

    def escape(found: re.Match[str]) -> str:
        index = "\a\b\x1b\f\n\r\t\v\\'".find(found[0])
        octal = "".join(f"\\{byte:03o}" for byte in os.fsencode(found[0]))
        return octal if index < 0 else "\\" + "abEfnrtv\\'"[index]

    return "$'" + re.sub(r"[\0-\x1f\x7f-\x9f\udc80-\udcff\\']", escape, text) + "'"


def home(user: str = "") -> str:
    """The folder that `~` or `~user` stands for."""
    if not user and "HOME" in os.environ:
        return os.environ["HOME"]
    return os.path.expanduser(f"~{user}")
