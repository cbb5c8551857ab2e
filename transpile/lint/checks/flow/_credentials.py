"""Recognises credentials. Masking may err towards hiding; a finding may not."""

from __future__ import annotations

import re

from transpile.model.values import Symbol, Value, pieces
from transpile.secrets import is_secret_name

MENTION = re.compile(r"token(?!iz|s)|key|secret|passw|_pat\b|_pwd\b|_pass\b")
_AMBIGUOUS = re.compile(r"(?i)(?:key|token|auth|credentials?|pass|ak|sk)[_\d]*\Z")
_SERVICE = re.compile(
    r"(?i)api|hf|hub|hugging|wandb|swanlab|access|auth.?token|secret|git|openai|ngc|mlflow|comet"
    r"|neptune|slack|bot|session|bearer|modelscope|sshpass|\A-*token\Z"
)


def names_credential(name: str) -> bool:
    """In ML most keys and tokens are no secrets, so those need the name of a service too."""
    return is_secret_name(name) and bool(not _AMBIGUOUS.search(name) or _SERVICE.search(name))


def credential_in(value: Value) -> str | None:
    """The name of a credential's variable that some of the value came through."""
    for piece in pieces(value):
        names = [read.name for read in piece.via]
        if isinstance(piece, Symbol) and piece.name.isidentifier():
            names.append(piece.name)
        for name in names:
            if MENTION.search(name.lower()) and names_credential(name):
                return name
    return None
