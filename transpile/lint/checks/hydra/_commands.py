"""A script's Hydra overrides, and the keys that faulty ones were meant for."""

from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher, get_close_matches

from transpile.lint.checks import LintContext
from transpile.lint.similar_names import are_counterparts, is_misspelling, words_of
from transpile.model.files.hydra_configs import HydraCommand, ValueOverride
from transpile.project.hydra.config_keys import ConfigKey, KeyPath
from transpile.syntax.source import Span

_SIMILAR = 0.7
_ENDINGS = ("s", "es", "ed", "d", "ing")


def own_overrides(context: LintContext) -> Iterator[tuple[HydraCommand, ValueOverride, Span]]:
    """The overrides of values that the linted script spells."""
    for command in context.hydra_commands:
        for override in command.value_overrides:
            if span := context.word_span(override.option.words[0]):
                yield command, override, span


def named(path: KeyPath, key: ConfigKey) -> str:
    return f"`{'.'.join(path)}`" + (f" ({key.place})" if key.place else "")


def misspelt(name: str, names: Iterable[str]) -> str | None:
    """One of the names from which this differs by no more than a slip or an ending."""
    for other in closest(name, names):
        if is_misspelling(name, other) or _stems(name) & _stems(other):
            return other
    return None


def _stems(name: str) -> set[str]:
    text = "_".join(words_of(name))
    return {text.removesuffix(ending) for ending in _ENDINGS if len(text) > 4}


def closest(name: str, names: Iterable[str]) -> list[str]:
    return get_close_matches(name, list(names), 3, _SIMILAR)


def key_meant(keys: ConfigKey, path: KeyPath) -> KeyPath | None:
    """For a path that is absent: one that is spelt a little otherwise, or the key's new place."""
    above, depth = keys.deepest(path)
    slip = misspelt(path[depth], above.keys)
    others = (name for name in above.keys if not are_counterparts(name, path[depth]))
    near = [slip] if slip else closest(path[depth], others)
    respelt = [(*path[:depth], name, *path[depth + 1 :]) for name in near]
    respelt = [one for one in respelt if keys.at(one)]
    if slip and respelt:
        return respelt[0]
    namesakes = [one for one, _ in keys.walk() if one[-1] == path[-1]]
    # A name of one word, such as `path`, has many namesakes that mean something else.
    is_telling = namesakes and len(words_of(path[-1])) > 1
    likeness = {
        one: SequenceMatcher(None, ".".join(path), ".".join(one)).ratio()
        for one in (namesakes if is_telling else respelt + namesakes)
    }
    return max(likeness, key=lambda one: likeness[one], default=None)


def advice_for(command: HydraCommand, keys: ConfigKey, path: KeyPath) -> str:
    """Names the nearest key, if there is one."""
    meant = key_meant(keys, path)
    key = keys.at(meant) if meant else None
    if not meant or not key:
        return ""
    if any(one.path == meant for one in command.value_overrides):
        return f"delete this override: the command already sets {named(meant, key)}"
    return f"did you mean {named(meant, key)}?"
