"""The values, options and commands of a job as text, with its secrets masked."""

from collections.abc import Sequence
from functools import cache

from transpile.model.ir.values import Field, Value, render
from transpile.model.job import Job
from transpile.model.launch.options import Option
from transpile.model.secret_spans import masked_value, secrets_of
from transpile.secrets import Secrets


class Masker:
    def __init__(self, job: Job, given: Secrets) -> None:
        self.secrets = secrets_of(job) | given
        self.value = cache(self._value)  # the variants of a launch share most of their values

    def text(self, text: str) -> str:
        return self.secrets.mask(text)

    def _value(self, value: Value) -> str:
        return masked_value(value, render(value), self.secrets)

    def words(self, option: Option) -> list[str]:
        """The words of an option, as its command receives them."""
        return self.command(option.words)

    def command(self, words: Sequence[Field]) -> list[str]:
        return [self.value(word.value) for word in words]
