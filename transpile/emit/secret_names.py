"""Tells a launcher's dry run which of its names hold a secret.

It is given names and not values, so that it stays right when its owner changes a key.
"""

import re
import shlex
from collections.abc import Iterator

from transpile.model.job import Job
from transpile.model.secret_spans import secrets_of
from transpile.rewrite.fold.recipes import Fold, shell_text
from transpile.secrets import Secrets, is_secret_name, secrets_in


def launcher_secrets(job: Job, fold: Fold | None) -> Secrets:
    """With those of its recipes, and the variables that may bring one from outside."""
    inputs = frozenset(filter(is_secret_name, job.from_caller - job.fixed.keys()))
    table = "\n".join([*_recipe_lines(fold), fold.source.text]) if fold else ""
    return secrets_of(job) | secrets_in(table) | Secrets(names=inputs)


def plain_names(secrets: Secrets) -> list[str]:
    """In lower case, with `_` for each dash or dot: `--api-key` and `API_KEY` are one name."""
    names = (name.strip("-.") for name in secrets.names)
    return sorted({re.sub(r"\W", "_", name.lower(), flags=re.ASCII) for name in names if name[1:]})


def _recipe_lines(fold: Fold) -> Iterator[str]:
    for recipe in fold.recipes:
        values = {one.variable: fold.written_value(recipe, one) for one in fold.fields}
        for name, value in (values | dict(recipe.env)).items():
            yield f"{name}={shlex.quote(shell_text(value))}"
        for option, words in recipe.options.items():
            yield f"{option.rstrip('=')}={shlex.join(words or ())}"
