"""Finds the secrets in text, and masks them in what is shown to a user.

For a script that has a job model, start from `model.secret_spans.secrets_of`, which knows more.
"""

from transpile.secrets.masking import MASK, NO_SECRETS, Secrets, mask, secrets_among, secrets_in
from transpile.secrets.names import is_secret_name
from transpile.secrets.values import is_harmless

__all__ = [
    "MASK",
    "NO_SECRETS",
    "Secrets",
    "is_harmless",
    "is_secret_name",
    "mask",
    "secrets_among",
    "secrets_in",
]
