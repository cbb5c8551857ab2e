"""Whether a variable, an option or a key is named like a credential."""

import re
from functools import lru_cache

from transpile.secrets.values import Doubt

_PIECE = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_ENDINGS = (
    *("secret", "secrets", "password", "passwd", "passphrase", "credential", "credentials"),
    *("apikey", "accesskey", "secretkey", "authtoken", "accesstoken", "sshpass"),
)
# Alone, these mostly mean other things.
_ABBREVIATIONS = frozenset({"pwd", "pass", "pat", "auth", "ak", "sk", "pw"})
_WEAK_WORDS = frozenset({"keys", "passwords", "cookie", "authorization", "creds", "sig"})
_TRAILERS = frozenset({"value", "str", "string", "b64", "base"})
# In ML a token is mostly a piece of text, and a key mostly names a field of a record.
_PLAIN_BEFORE = frozenset(
    """
    bos eos eod eot pad unk sep cls mask start end stop special image img video audio vision per
    max min num next first last new prefix suffix padding think by drop prompt response answer
    input output text json jsonl label content data dataset reward fn question target source src
    tgt column field sort metric cache query chat message messages system history instruction
    chosen rejected caption meta model ckpt checkpoint state dict primary public pub template
    forward backward single two one second multi use no recv high low total train warmup decay
    context begin sentinel separator placeholder patch step tool assistant
    """.split()  # noqa: SIM905
)
# A key or token of these is a credential.
_ISSUERS = frozenset(
    """
    api access secret private auth oauth bearer session refresh license app client account admin my
    hf hub huggingface face wandb swanlab comet neptune mlflow clearml modelscope ms sdk kaggle
    openai anthropic gemini azure aws ngc github gitlab gh git slack bot vault pypi npm
    """.split()  # noqa: SIM905
)
# `TOKEN_FILE` and `SECRET_NAME` say where a secret is.
_ABOUT = frozenset({"file", "path", "dir", "name", "id", "ids", "url", "arn", "type", "env", "var"})
# Lint shows the very lines in which a name is mistyped.
_SLIP = re.compile(
    r"(?i)(?<![a-z])(?:kye|tokn|tken|toekn|tokne|tkoen|secert|secrt|pasword|passwrd|passwrod)\Z"
)
# In lower case, every name that may be a credential's has a match.
NAME_CLUE = re.compile(
    r"t(?:oken(?!iz)|okn|ken|oekn|koen)|k(?:ey|ye)|sec(?:ret|ert|rt)|pas[sw]|cred|auth|cookie"
    r"|(?:pwd?|pat|sig|[as]k(?<![a-z]..))(?![a-z])"
)


def is_secret_name(name: str) -> bool:
    """Whether it ends like the name of a credential. Its value may still be harmless."""
    return _doubt_of_end(_pieces(name)) is not None


@lru_cache(4096)
def doubt_of_name(name: str) -> Doubt | None:
    """None for a name that says nothing of a secret."""
    pieces = _pieces(_SLIP.sub("secret", name))
    if (doubt := _doubt_of_end(pieces)) is not None:
        # A token in the environment is seldom a piece of text.
        return min(doubt, Doubt.SOME) if name.isupper() and pieces[-1] == "token" else doubt
    if pieces in (("pass",), ("pw",)):
        return Doubt.SOME
    # As in `API_KEYS` and `TOKEN_FOR_UPLOADS`.
    pairs = zip(("", *pieces), pieces, strict=False)
    is_named = any(_hints(before, word) for before, word in pairs)
    return Doubt.MUCH if is_named and pieces[-1] not in _ABOUT else None


def _hints(before: str, word: str) -> bool:
    if word in ("token", "tokens"):
        return not before or before in _ISSUERS
    is_weak = word in _WEAK_WORDS or word in _ABBREVIATIONS or word.endswith(("token", "key"))
    return (is_weak or word.endswith(_ENDINGS)) and before not in _PLAIN_BEFORE


@lru_cache(4096)
def _pieces(name: str) -> tuple[str, ...]:
    pieces = [piece.lower() for piece in _PIECE.findall(name)]
    while pieces and (pieces[-1].isdigit() or pieces[-1] in _TRAILERS):
        pieces.pop()
    return tuple(pieces)


def _doubt_of_end(pieces: tuple[str, ...]) -> Doubt | None:
    *_, before, last = ("", "", *pieces)
    if last.endswith(_ENDINGS) or pieces[-3:] == ("access", "key", "id"):
        return Doubt.NONE
    if before in _PLAIN_BEFORE:
        return None
    if last in ("token", "key"):
        return Doubt.NONE if before in _ISSUERS or pieces == ("token",) else Doubt.MUCH
    if last in _ABBREVIATIONS and before:
        return Doubt.NONE if last in ("pwd", "pass", "pw") else Doubt.SOME
    return None
