"""Recognises credentials more strictly than masking does, since a false finding costs more."""

import re
from functools import lru_cache

from transpile.model.ir.values import Symbol, Value, pieces
from transpile.secrets import is_secret_name

_CREDENTIAL_WORD = re.compile(r"token(?!iz|s)|key|secret|passw|_pat\b|_pwd\b|_pass\b")
_AMBIGUOUS = re.compile(r"(?i)(?:key|token|auth|credentials?|pass|ak|sk)[_\d]*\Z")
_SERVICE = re.compile(
    r"(?i)api|hf|hub|hugging|wandb|swanlab|access|auth.?token|secret|git|openai|ngc|mlflow|comet"
    r"|neptune|slack|bot|session|bearer|modelscope|sshpass|\A-*token\Z"
)


def names_credential(name: str) -> bool:
    """In ML most keys and tokens are no secrets, so those need the name of a service too."""
    return is_secret_name(name) and bool(not _AMBIGUOUS.search(name) or _SERVICE.search(name))


@lru_cache(maxsize=4096)
def is_credential(name: str) -> bool:
    """Whether a variable or an option is sure to hold one."""
    return _CREDENTIAL_WORD.search(name.lower()) is not None and names_credential(name)


def credential_in(value: Value) -> str | None:
    """The name of a credential's variable that some of the value came through."""
    for piece in pieces(value):
        for read in piece.via:
            if is_credential(read.name):
                return read.name
        if isinstance(piece, Symbol) and piece.name.isidentifier() and is_credential(piece.name):
            return piece.name
    return None
