from collections.abc import Iterator

from transpile.lint.checks import Finding, LintContext, rule
from transpile.lint.checks.hydra._commands import named, own_overrides

_TRUTH_WORDS = "true false yes no y n on off".split()
_WANTED = {"int": "an integer", "float": "a number", "bool": "`true` or `false`"}


@rule("hydra-value-type", "error")
def check(context: LintContext) -> Iterator[Finding]:
    """A Hydra override gives a field of a structured config a value of another type.

    OmegaConf checks the fields of a dataclass, and stops the job. For an `int`, that includes
    `1e5` and `2.0`.
    """
    for command, override, span in own_overrides(context):
        key, text = override.before.at(override.path), override.option.text
        if key is None or key.type is None or text is None or not command.is_complete:
            continue
        is_plain = not set(text) & set("$(,?") and text.strip().lower() != "null"
        if is_plain and override.prefix != "~" and not _fits(text.strip(" '\""), key.type):
            message = f"{named(override.path, key)} must be {_WANTED[key.type]}"
            yield Finding(span, f"{message}, and Hydra refuses this value")


def _fits(text: str, wanted: str) -> bool:
    try:
        float(text) if wanted == "float" else int(text)
    except ValueError:
        return wanted == "bool" and text.lower() in _TRUTH_WORDS
    return True
