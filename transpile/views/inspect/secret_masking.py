"""Masking that follows a secret from the name that marks it to wherever its value ends up."""

from collections.abc import Iterator, Mapping, Sequence

from transpile.model.ir.values import Field, Text, Value, leaves, render
from transpile.model.job import Job
from transpile.model.launch.launches import Launch
from transpile.model.launch.options import Option, program_options
from transpile.secrets import MASK, is_harmless, is_secret_name, mask

# Shorter text is hidden only beside its name, since it would match all over.
_MIN_FOLLOWED = 6


class Masker:
    def __init__(self, job: Job, found: Sequence[Launch], env: Mapping[str, str]) -> None:
        texts = {*_secret_texts(job, found), *(v for k, v in env.items() if is_secret_name(k))}
        followed = (text for text in texts if len(text) >= _MIN_FOLLOWED)
        self.secrets = sorted(followed, key=len, reverse=True)

    def text(self, text: str) -> str:
        return mask(without(self.secrets, text))

    def value(self, value: Value, name: str = "") -> str:
        """A value, given the name of the variable or option that holds it."""
        hidden = is_secret_name(name) and not all(map(is_harmless, _texts(value)))
        return MASK if hidden else self.text(render(value))

    def words(self, option: Option) -> list[str]:
        """The words of an option, as its command receives them."""
        if not option.values or not is_secret_name(option.name):
            return [self.text(str(word)) for word in option.words]
        values = [self.value(value.value, option.name) for value in option.values]
        if len(option.words) > len(values):
            return [option.spelling, *values]
        return [f"{option.spelling}={values[0]}", *values[1:]]

    def command(self, words: Sequence[Field]) -> list[str]:
        return [word for option in program_options(words) for word in self.words(option)]


def without(secrets: Sequence[str], text: str) -> str:
    for secret in secrets:
        text = text.replace(secret, MASK)
    return text


def _texts(value: Value) -> Iterator[str]:
    return (leaf.text for leaf in leaves(value) if isinstance(leaf, Text))


def _secret_texts(job: Job, found: Sequence[Launch]) -> Iterator[str]:
    for write in job.writes:
        if is_secret_name(write.name):
            yield from _texts(write.value)
    for read in job.inputs:
        if is_secret_name(read.name) or is_secret_name(read.stored_in or ""):
            yield from (*_texts(read.default or ()), *read.tested_against)
    commands = [call.words for call in job.calls]
    commands += [stage.words for launch in found for stage in launch.stages]
    for words in commands:
        line = " ".join(map(str, words))
        # Whatever `mask` takes out of a whole command is a secret, as in `wandb login $X`.
        masked = mask(line)
        if masked != line:
            kept = (text for word in words for text in _texts(word.value))
            yield from (text for text in kept if text not in masked and _is_one_value(text))


def _is_one_value(text: str) -> bool:
    return "=" not in text.rstrip("=") and "://" not in text and not any(map(str.isspace, text))
