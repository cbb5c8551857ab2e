"""Hiding credentials in text that is shown to a user."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache, partial
from itertools import islice

MASK = "***"

_NAME_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_SECRET_ENDINGS = (
    *("secret", "secrets", "password", "passwd", "passphrase", "credential", "credentials"),
    *("apikey", "accesskey", "secretkey", "authtoken", "accesstoken", "sshpass"),
)
# Secret after another word only: PWD and PASS alone mean other things.
_SECRET_SUFFIXES = frozenset({"pwd", "pass", "pat", "auth", "ak", "sk"})
_CLUE = re.compile("|".join((*_SECRET_ENDINGS, *sorted(_SECRET_SUFFIXES), "token", "key")))
# In ML a token is mostly a piece of text, and a key mostly names a field of a record.
_PLAIN_BEFORE = frozenset(
    """
    bos eos eod eot pad unk sep cls mask start end stop special image img video audio vision per
    max min num next first last new prefix suffix padding think by drop prompt response answer
    input output text json jsonl label content data dataset reward fn question target source src
    tgt column field sort metric cache query chat message messages system history instruction
    chosen rejected caption meta model ckpt checkpoint state dict primary public pub template
    forward backward single two one second multi use no
    """.split()  # noqa: SIM905
)
_SLIP = re.compile(
    r"(?i)(?<![a-z])(?:kye|tokn|tken|toekn|tokne|tkoen|secert|secrt|pasword|passwrd|passwrod)\Z"
)
_PROSE = re.compile(r"\(\S+:\d+\)|\([\w-]+ \d|(?:is|takes|needs|has|alone|and|or|goes) ")
_TRAILERS = frozenset({"value", "str", "string", "b64", "base"})

_QUOTED = r"""\\"[^"\n]*?\\"|"(?:[^"\\\n]|\\.)*"|'[^'\n]*'"""
_VALUE = rf"""(?P<value>{_QUOTED}|["']?(?:\$\{{[^{{}}\n]*\}}|\\[^\n"]|[^\s"'`;&|<>)\\])+)"""
# Between two arguments: blanks in shell, a comma in a Python list.
_GAP = r"""(?:(?:[ \t]|\\\n)+|"\)?,\s+(?:\*\()?)"""
_NEXT = rf'{_GAP}"?'
_SAME_COMMAND = r"(?:[^\n;|&]|(?<=[,\\])\n){0,200}?"
# Finds only names and separators, so that a harmless value is searched in its turn.
_NAME = re.compile(
    rf"""(?<![\w.-])(?P<name>[\w.-]+)(?![\w.-])"""
    rf"""(?P<separator>=":[ \t]*|":\s+(?=")|\+?=(?!=)|:[-=]|\\?["']?:[ \t]*"""
    rf"""|["']?\]?[ \t]+==?[ \t]+|{_GAP}|["']?,?[ \t]+)"""
)
_ANY_NAME = re.compile(r"[\w.-]+")
_VALUE_AT = re.compile(_VALUE)
_EXPRESSION = re.compile(r"""\*?[\w.]+\(|[(\[]\s*f?["']|f["']|[\w.]+ or """)
_EXPRESSION_PART = re.compile(
    rf"""(?P<lookup>\(\s*"[A-Z_][A-Z0-9_]*")|(?P<text>{_QUOTED})|[][(){{}},\n]"""
)
_LONGEST_EXPRESSION = 8192
_MOST_EXPRESSION_PARTS = 48
_REFERENCE = re.compile(r"\$\{?[\w@*]+(?::?[-=?]\}|\})?|\$\{\w+:?\?.*\}")
_DEFAULTED = re.compile(r"(\$\{\w+:?[-=])(.+)(\})")
_HARMLESS = frozenset({"", "true", "false", "none", "null", "0", "1"})
_SHAPES = re.compile(
    r"(?<![A-Za-z0-9])(?:hf_[A-Za-z0-9]{16,}|sk-(?=[\w-]{0,200}[0-9A-Z])[\w-]{16,}"
    r"|gh[pousr]_[A-Za-z0-9]{16,}|github_pat_\w{20,}|glpat-[\w-]{16,}|xox[abprs]-[\w-]{10,}"
    r"|wandb_v1_\w{20,}|(?:AKIA|ASIA)[A-Z0-9]{16}|AIza[\w-]{30,}|nvapi-[\w-]{20,}"
    r"|(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*)"
)
# Each pattern with a piece of text, in lower case, without which it cannot match.
_IN_CONTEXT = (
    (
        "login",
        rf"\b(?:wandb|swanlab){_NEXT}login"
        rf'(?:{_NEXT}(?:--host{_NEXT}|-)(?:"?[^\s"]+)){{0,4}}{_GAP}(?!"?-){_VALUE}',
    ),
    ("login", rf"\bdocker{_NEXT}login\b{_SAME_COMMAND}{_NEXT}-p{_GAP}?{_VALUE}"),
    ("sshpass", rf"\bsshpass{_NEXT}-p{_GAP}?{_VALUE}"),
    ("curl", rf"\bcurl\b{_SAME_COMMAND}[\s\"](?:-u|--user)(?:=|{_GAP})?[\"']?[^\s:]+:{_VALUE}"),
    ("env", rf"-g?env{_NEXT}\w*(?:TOKEN|KEY|SECRET|PASSWORD){_GAP}{_VALUE}"),
    ("bearer", r"(?i)\bBearer[ \t]+(?P<value>[^\s\"'\\]+)"),
    ("authorization:", r"(?i)\bAuthorization:[ \t]*(?:Basic|token)[ \t]+(?P<value>[^\s\"'\\]+)"),
    ("://", r"://[^\s/:@\"']*:(?P<value>[^\s/\"']+)@"),
    ("@", r"\bhttps?://(?P<value>[^\s/:@\"']{16,})@"),
)

# Without one of these, a text names no credential.
_HINT = re.compile(
    r"(?:token|key|secrets?|pass|pwd|passw(?:or)?d|passphrase|credentials?|auth|login|[_.-]pat"
    r"|[_.-][as]k|bearer|curl)(?![a-z])|://\S*@"
)
_VARIABLE = re.compile(r"\$\{?([A-Za-z_]\w*)(?::?[-=?].*)?\}?")
_PYTHON_VARIABLE = re.compile(r"\{?([A-Za-z_]\w*)[]},]*")
_PASSED_VARIABLE = re.compile(r"\*?\w+\((\w+)\)")
_PYTHON_ASSIGNMENT = re.compile(r"^[ \t]*(\w+) = ", re.MULTILINE)
_PLAIN_WORD = re.compile(r"[-/.~<].*|.*[$\s*].*|[a-z_.-]{,11}|[A-Z_]+")
_SHORTEST_FOLLOWED = 6  # shorter text would match all over
_MOST_FOLLOWED = 256
_LONGEST_CHAIN = 4  # of variables that hand a secret on


@lru_cache(4096)
def is_secret_name(name: str) -> bool:
    """Whether a variable, option or Hydra key is named like a credential."""
    if not _CLUE.search(name.lower()):
        return False
    pieces = [piece.lower() for piece in _NAME_PIECE.findall(name)]
    while pieces and (pieces[-1].isdigit() or pieces[-1] in _TRAILERS):
        pieces.pop()
    if not pieces:
        return False
    last, before = pieces[-1], pieces[-2] if len(pieces) > 1 else ""
    if last.endswith(_SECRET_ENDINGS) or pieces[-3:] == ["access", "key", "id"]:
        return True
    if last in ("token", "key"):
        return before not in _PLAIN_BEFORE
    return last in _SECRET_SUFFIXES and bool(before) and before not in _PLAIN_BEFORE


def is_harmless(value: str) -> bool:
    """Whether a value is no credential, whatever its name: a switch's setting, or nothing."""
    return value.lower() in _HARMLESS


def mask(text: str, known: Iterable[str] = ()) -> str:
    """The text with credentials replaced. A mere reference such as `$HF_TOKEN` stays.

    A value that is hidden once is hidden throughout, and so are those in `known`.
    """
    shown, secrets = _follow(text)
    for secret in sorted({*secrets, *known}, key=len, reverse=True):
        shown = shown.replace(secret, MASK)
    return _SHAPES.sub(MASK, shown)


def secrets_in(text: str) -> tuple[str, ...]:
    """A script's credentials, for masking text in which they lack their names."""
    return _follow(text)[1] if _HINT.search(text.lower()) else ()


def _follow(text: str) -> tuple[str, tuple[str, ...]]:
    """The masked text and its secrets, with those of `A=...` where `TOKEN=$A` follows."""
    holders: set[str] = set()
    met: list[str] = []
    lower = text.lower()
    for clue, pattern in _IN_CONTEXT:
        if clue in lower:
            text = re.sub(pattern, partial(_hide_match, met=met), text)
    for _ in range(_LONGEST_CHAIN):
        shown = _mask_named(text, holders, met)
        if not met:
            return shown, ()
        assigned = set(_PYTHON_ASSIGNMENT.findall(text))
        names = {value: _variable_in(value, assigned) for value in met}
        new = {name for name in names.values() if name and not is_secret_name(name)} - holders
        if not new:
            break
        holders |= new
    secrets = [
        value
        for value, name in names.items()
        if not name and len(value) >= _SHORTEST_FOLLOWED and not _PLAIN_WORD.fullmatch(value)
    ]
    return shown, tuple(secrets[:_MOST_FOLLOWED])


def _variable_in(value: str, python_names: set[str]) -> str | None:
    """The name of the variable, if that is all that a value is."""
    if found := _VARIABLE.fullmatch(value):
        return found[1]
    found = _PYTHON_VARIABLE.fullmatch(value)
    return found[1] if found and found[1] in python_names else None


def _mask_named(text: str, holders: set[str], met: list[str]) -> str:
    pieces: list[str] = []
    done = 0
    for found in _named(text, holders):
        name, separator = found.groups()
        if found.start() < done:
            continue
        spaced = "=" not in separator and ":" not in separator
        # In prose, "the token is" and "unknown key: x" name no credential.
        looked_up = name.isupper() and text.endswith('("', 0, found.start())
        if spaced and not (looked_up or _is_flag_with_value(found)):
            continue
        if separator[0] == ":" and name == "key":
            continue
        if _EXPRESSION.match(text, found.end()):
            if passed := _PASSED_VARIABLE.match(text, found.end()):
                met.append(f"${passed[1]}")
            for start, end in _strings_in_expression(text, found.end()):
                pieces += [text[done:start], _hide(text[start:end], met)]
                done = end
            continue
        value = _VALUE_AT.match(text, found.end())
        if value is None or spaced and value[0].lstrip("\"'").startswith("-"):
            continue
        end = value.end()
        if separator in (":-", ":=") and "}" in value[0] and value[0][0] not in "\"'$":
            end = value.start() + value[0].index("}")
        pieces += [text[done : value.start()], _hide(text[value.start() : end], met)]
        done = end
    return "".join(pieces) + text[done:]


def _is_flag_with_value(found: re.Match[str]) -> bool:
    """Its dashes may be mistyped. A message about the option gives it no value."""
    before = found.string[max(found.start() - 1, 0) : found.start()]
    is_flag = found[1].startswith("--" if before.strip() else "-") or before in ("–", "—")
    return is_flag and not _PROSE.match(found.string, found.end())


def _is_meant_as_secret(name: str) -> bool:
    """Also with a slip, since lint shows just those lines."""
    return is_secret_name(_SLIP.sub("secret", name))


def _named(text: str, holders: set[str]) -> list[re.Match[str]]:
    """Each name of a credential or a holder, with the separator behind it."""
    names = set(_ANY_NAME.findall(text))
    names = {*filter(_is_meant_as_secret, names), *(names & holders)}
    return [found for found in _NAME.finditer(text) if found[1] in names] if names else []


def _strings_in_expression(text: str, start: int) -> Iterator[tuple[int, int]]:
    """Where the strings of a Python expression lie, apart from the names that it looks up."""
    depth = 0
    parts = _EXPRESSION_PART.finditer(text, start, start + _LONGEST_EXPRESSION)
    for part in islice(parts, _MOST_EXPRESSION_PARTS):
        if part["text"]:
            yield part.span()
        elif part[0][0] in "([{":
            depth += 1
        elif depth == 0:
            return
        elif part[0] in ")]}":
            depth -= 1


def _hide_match(found: re.Match[str], met: list[str]) -> str:
    start, end = (offset - found.start() for offset in found.span("value"))
    return found[0][:start] + _hide(found["value"], met) + found[0][end:]


def _hide(value: str, met: list[str]) -> str:
    """The value as shown. `met` gains it, without its quotes."""
    quote = next((mark for mark in ('\\"', '"', "'") if value.startswith(mark)), "")
    closing = quote if len(value) > len(quote) and value.endswith(quote) else ""
    inner = value[len(quote) : len(value) - len(closing)]
    met.append(inner)
    refers = quote != "'" and (inner.startswith("$(") or _REFERENCE.fullmatch(inner))
    if refers or is_harmless(inner):
        return value
    if defaulted := _DEFAULTED.fullmatch(inner):
        return f"{quote}{defaulted[1]}{_hide(defaulted[2], met)}}}{closing}"
    return f"{quote}{MASK}{closing}"
